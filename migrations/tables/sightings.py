"""What screen time needs beside the descriptors: overlays, judged ranges of time, and kept results."""

from sqlalchemy import (
    DDL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    event,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from .base import ANALYSTS_WRITE, entered_for, identity, metadata, part_of
from .topics import of_topic

Table(
    "overlays",
    metadata,
    identity("overlay_id"),
    part_of("files.video_id", index=True),
    Column("box", ARRAY(Integer), nullable=False),
    Column("keyframe_ids", ARRAY(BigInteger), nullable=False, comment="The keyframes that show it."),
    Column("png", LargeBinary, nullable=False, comment="Its edges, with some of their surroundings."),
    Column("area", ARRAY(Integer), nullable=False, comment="The box of the frame that the PNG shows."),
    comment="Something that stays in place while the picture under it changes, such as a channel's logo.",
)

_ranges = Table(
    "judged_ranges",
    metadata,
    identity("range_id"),
    of_topic(),
    entered_for("files.video_id", index=True),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double, nullable=False),
    Column("relevant", Boolean, nullable=False),
    Column("judged_by", Text, nullable=False, server_default=func.current_user()),
    Column("judged_at", DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp()),
    Column("role", Text, server_default=func.current_user(), comment="The database role that judged."),
    CheckConstraint("0 <= start_s AND start_s <= end_s AND end_s < 'infinity'", name="times"),
    comment="Whether a topic is seen throughout a range of time, or nowhere in it. The latest judgment holds.",
    info=ANALYSTS_WRITE,
)
_GUARD = """
    CREATE TRIGGER guard_judgment BEFORE INSERT OR UPDATE OR DELETE ON reel.judged_ranges
    FOR EACH ROW EXECUTE FUNCTION reel._guard_judgment()"""
event.listen(_ranges, "after_create", DDL(_GUARD))

Table(
    "topic_checks",
    metadata,
    of_topic(primary_key=True),
    part_of("files.video_id", primary_key=True, index=True),
    Column("examined", Uuid, nullable=False, comment="A digest of the video and of the topic's examples."),
    Column("findings", LargeBinary, nullable=False, comment="The keyframes that may show the topic, before judgments."),
    Column("taught", Uuid, nullable=False, comment="A digest of the topic's judgments."),
    Column("confidences", JSONB, nullable=False, comment="The same keyframes, after judgments."),
    comment="A cache of what reel.sightings has found in each video. Its rows can be deleted at any time.",
    info=ANALYSTS_WRITE,
)
