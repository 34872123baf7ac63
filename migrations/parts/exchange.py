"""A run's scores are stored in double precision, as trec_eval 10 compares them."""

from alembic import op


def upgrade() -> None:
    # Converted through text, so that 0.3 stays 0.3 and an exported run has the same digits as before.
    op.execute("""
        SET LOCAL extra_float_digits = 1;
        ALTER TABLE reel.run_results ALTER score TYPE double precision USING score::text::double precision;
        COMMENT ON COLUMN reel.run_results.score IS NULL
    """)
