"""From 0.1.0 to 0.2.0."""

import runpy
from pathlib import Path

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _adopt()
    for part in sorted(Path(__file__).parents[1].glob("parts/*.py")):
        runpy.run_path(str(part))["upgrade"]()


def _adopt() -> None:
    """0.1.0 did this after its migration, so an existing database has it already."""
    op.execute("""
        ALTER TABLE reel.tile_packs ALTER tiles SET STORAGE PLAIN;
        CREATE TABLE IF NOT EXISTS reel_features.sound (
            shot_id bigint PRIMARY KEY REFERENCES reel.shots ON DELETE CASCADE,
            part_1 vector(4) NOT NULL,
            if_missing_dump_again_0 boolean,
            score_1 double precision GENERATED ALWAYS AS (NULL::double precision) STORED
        );
        CREATE INDEX IF NOT EXISTS sound_score_1_idx ON reel_features.sound (score_1);
        COMMENT ON TABLE reel_features.sound IS 'The log-energy figures of each shot with sound, and the score of the model `indoor`.'
    """)
