"""Models that logical replication can carry."""

from alembic import op
from sqlalchemy import BigInteger, Column
from sqlalchemy.dialects.postgresql import ARRAY, REAL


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
