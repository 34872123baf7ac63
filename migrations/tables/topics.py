"""Topics, with their examples and judgments."""

from sqlalchemy import (
    DDL,
    Boolean,
    CheckConstraint,
    Column,
    Computed,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    event,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, REAL

from .base import ANALYSTS_WRITE, entered_for, identity, metadata, part_of


def of_topic(primary_key: bool = False) -> Column[str]:
    key = ForeignKey("topics.name", onupdate="CASCADE", ondelete="CASCADE")
    return Column("topic", Text, key, nullable=False, primary_key=primary_key)


Table(
    "topics",
    metadata,
    Column("name", Text, primary_key=True),
    Column("description", Text),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    CheckConstraint("name <> ''", name="name"),
    comment="Something to search for, given by examples.",
    info=ANALYSTS_WRITE,
)

Table(
    "examples",
    metadata,
    identity("example_id"),
    of_topic(),
    Column("image", LargeBinary),
    entered_for("keyframes.keyframe_id", nullable=True, index=True),
    Column("phrase", Text),
    Column("box", ARRAY(Integer), comment="With a mask, the box around it."),
    Column("mask", LargeBinary, comment="A PNG of the example's size that is white on the object."),
    Column("negative", Boolean, nullable=False, server_default="false"),
    Column("source", Text, comment="The name of the file that it came from."),
    Column("source_shot", Text, comment="The name of the shot that it came from, if the topic file says so."),
    Column("sound", ARRAY(REAL), comment="For a frame of a clip: the clip's log-energy figures, as for a shot."),
    Column("from_clip", Boolean, nullable=False, server_default="false"),
    Column("digest", LargeBinary, Computed("sha256(coalesce(image, '') || coalesce(mask, ''))", persisted=True)),
    CheckConstraint("num_nonnulls(image, keyframe_id, phrase) = 1", name="kind"),
    UniqueConstraint("topic", "digest", "keyframe_id", "phrase", "box", postgresql_nulls_not_distinct=True),
    comment="An image, a stored keyframe or a phrase that shows what a topic is, or (negative) what it is not.",
    info=ANALYSTS_WRITE,
)

_judgments = Table(
    "judgments",
    metadata,
    of_topic(primary_key=True),
    entered_for("shots.shot_id", primary_key=True, index=True),
    Column("relevant", Boolean, nullable=False),
    Column("judged_by", Text, nullable=False, server_default=func.current_user()),
    Column("judged_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Column("elapsed_s", Double, comment="Since the search for this topic began."),
    entered_for("keyframes.keyframe_id", nullable=True, index=True, comment="The keyframe that was shown."),
    Column("box", ARRAY(Integer), comment="Where that keyframe shows the object."),
    Column("imported", Boolean, primary_key=True, server_default="false", comment="From an answer key."),
    CheckConstraint("elapsed_s >= 0 AND elapsed_s < 'infinity'", name="elapsed"),
    comment="Whether a shot shows a topic. It keeps the searchers' latest judgment apart from the answer key's.",
    info=ANALYSTS_WRITE,
)

_history = Table(
    "judgment_history",
    metadata,
    identity("judgment_id"),
    of_topic(),
    part_of("shots.shot_id"),
    Column("relevant", Boolean, comment="NULL withdraws the searcher's earlier verdict."),
    Column("judged_by", Text, nullable=False, server_default=func.current_user()),
    Column("judged_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Column("elapsed_s", Double),
    part_of("keyframes.keyframe_id", nullable=True, index=True),
    Column("box", ARRAY(Integer)),
    Column("role", Text, server_default=func.current_user(), comment="The database role that judged, if known."),
    Column("step", Uuid, nullable=False, server_default=func.gen_random_uuid(), comment="What one undo takes back."),
    Index(None, "shot_id", "topic"),
    Index(None, "topic", "step"),
    comment="Every judgment by a searcher, in order. reel.judgments holds the verdicts that result.",
    info=ANALYSTS_WRITE,
)
Index("judgment_history_searcher_idx", func.lower(func.btrim(_history.c.judged_by)), _history.c.judgment_id)

_JUDGMENTS_TRIGGER = """
    CREATE TRIGGER record_direct_judgment AFTER INSERT OR UPDATE OR DELETE ON reel.judgments
    FOR EACH ROW EXECUTE FUNCTION reel._record_direct_judgment()"""
_HISTORY_TRIGGERS = """
    CREATE TRIGGER guard_judgment BEFORE INSERT OR UPDATE OR DELETE ON reel.judgment_history
    FOR EACH ROW EXECUTE FUNCTION reel._guard_judgment();
    CREATE TRIGGER settle_verdict AFTER INSERT OR UPDATE OR DELETE ON reel.judgment_history
    FOR EACH ROW EXECUTE FUNCTION reel._settle_verdict()"""
event.listen(_judgments, "after_create", DDL(_JUDGMENTS_TRIGGER))
event.listen(_history, "after_create", DDL(_HISTORY_TRIGGERS))
