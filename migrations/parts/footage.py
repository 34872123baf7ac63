"""What a file says about itself, and since when it is missing."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB


def upgrade() -> None:
    for column in (
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("camera", sa.Text),
        sa.Column("codec", sa.Text),
        sa.Column("metadata", JSONB, comment="The file's tags. NULL until a load has read them."),
        sa.Column("missing_since", sa.DateTime(timezone=True), comment="When a load first found the file gone."),
    ):
        op.add_column("files", column, schema="reel")
