"""Models that logical replication can carry, runs that outlive their shots, and hidden collections."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, ForeignKeyConstraint, Integer, Text
from sqlalchemy.dialects.postgresql import ARRAY, REAL

from pgreel_migrations.tables.base import Named


def upgrade() -> None:
    for column in (
        Column(
            "weights", ARRAY(REAL), comment="As in the generated column, for subscribers. NULL if 0.1.0 trained it."
        ),
        Column("bias", REAL),
        Column(
            "rewrite", BigInteger, comment="The N of the table's column if_missing_dump_again_N after this training."
        ),
    ):
        op.add_column("trained_models", column, schema="reel")
    for column in (
        Column("hidden_from", Named("regrole[]"), comment="See reel.hidden_collections."),
        Column("revealed_to", Named("regrole[]"), comment="Exceptions to hidden_from."),
    ):
        op.add_column("collections", column, schema="reel")
    op.create_table(
        "removed_results",
        Column("run", Text, primary_key=True),
        Column("topic", Text, primary_key=True),
        Column("removed_shot_id", BigInteger, primary_key=True),
        Column("shot_name", Text, nullable=False),
        Column("collection", Text, nullable=False),
        Column("rank", Integer, nullable=False),
        Column("score", Double, nullable=False),
        ForeignKeyConstraint(
            ["run", "topic"], ["reel.run_topics.run", "reel.run_topics.topic"], onupdate="CASCADE", ondelete="CASCADE"
        ),
        schema="reel",
        comment="Results of runs whose shots have been removed. They keep their ranks in measures and exports.",
    )
