"""Stored answers to topics."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Grouping,
    Index,
    Integer,
    Table,
    Text,
    func,
)

from . import footage  # noqa: F401
from .base import ANALYSTS_WRITE, OWNER_WRITES, metadata, part_of
from .topics import of_topic

Table(
    "runs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("recipe", Text, comment="NULL for a run that was imported or made from the analyst's own queries."),
    Column("collection", Text),
    Column("interactive", Boolean, nullable=False, server_default="false"),
    Column("description", Text),
    Column("created_by", Text, nullable=False, server_default=func.current_user()),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    CheckConstraint("name <> ''", name="name"),
    comment="A stored ranking of shots for each of several topics.",
    info=ANALYSTS_WRITE,
)

Table(
    "run_topics",
    metadata,
    Column("run", Text, ForeignKey("runs.name", onupdate="CASCADE", ondelete="CASCADE"), primary_key=True),
    of_topic(primary_key=True),
    Column("elapsed_s", Double, nullable=False),
    Column("searcher", Text),
    Index(None, "topic"),
    comment="The topics that a run answered, even with nothing.",
    info=ANALYSTS_WRITE,
)

Table(
    "run_results",
    metadata,
    Column("run", Text, primary_key=True),
    Column("topic", Text, primary_key=True),
    part_of("shots.shot_id", primary_key=True, index=True),
    Column("rank", Integer, nullable=False),
    Column("score", Double, nullable=False),
    ForeignKeyConstraint(
        ["run", "topic"], ["run_topics.run", "run_topics.topic"], onupdate="CASCADE", ondelete="CASCADE"
    ),
    comment="The shots that a run gave for a topic.",
    info=ANALYSTS_WRITE,
)

Table(
    "removed_results",
    metadata,
    Column("run", Text, primary_key=True),
    Column("topic", Text, primary_key=True),
    Column("removed_shot_id", BigInteger, primary_key=True),
    Column("shot_name", Text, nullable=False),
    Column("collection", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("score", Double, nullable=False),
    ForeignKeyConstraint(
        ["run", "topic"], ["run_topics.run", "run_topics.topic"], onupdate="CASCADE", ondelete="CASCADE"
    ),
    comment="Results of runs whose shots have been removed. They keep their ranks in measures and exports.",
    info=OWNER_WRITES,
)

# PRNA fills up with the longest shots.
_shots = metadata.tables["reel.shots"].c
Index("shots_length_idx", Grouping(_shots.end_s - _shots.start_s).desc(), _shots.shot_id)
