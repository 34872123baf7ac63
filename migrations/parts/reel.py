"""The built-in model `standout`."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

_CUES = {
    "action": "How fast things move apart from the camera, on a log scale.",
    "burst": "How far its best second of action exceeds the video's usual.",
    "rarity": "How unusual it looks within its video, from 0 to about 1.",
    "sound_peak": "Tens of decibels above the video's usual peak, up to 2.",
    "shake": "How abruptly the camera changes its speed, on a log scale.",
    "blur": "From 0 to 1.",
    "darkness": "From 0 to 1.",
}
_STANDOUT = "action + 0.4 * burst + 0.75 * rarity + 0.4 * sound_peak - 0.3 * shake - blur - darkness"

# In 0.1.0's default features, values 386 and 388 are 0.3 * ln(1 + speed / 0.03) of the camera and of the liveliest
# part of the picture, and value 420 is a tenth of the peak log energy above the video's usual.
_ESTIMATE_CUES = """
    DO $$
    DECLARE
        features CONSTANT text := (SELECT 'reel_features.set_' || feature_set_id FROM reel.feature_sets
                                   WHERE name = 'default' AND dimensions = 431);
    BEGIN
        IF features IS NOT NULL THEN
            EXECUTE format($query$
                INSERT INTO reel.moment_cues
                    (moment_id, action, burst, rarity, sound_peak, shake, blur, darkness, estimated)
                SELECT moment_id, ln(1 + greatest(0, subject - 0.5 * camera) / 0.05), 0, 0,
                       least(2, greatest(0, peak / 0.1 / ln(10))), ln(1 + greatest(0, camera) / 0.2), 0, 0, true
                FROM (SELECT moment_id, 0.03 * (exp(least(v[386], 6) / 0.3) - 1) AS camera,
                             0.03 * (exp(least(v[388], 6) / 0.3) - 1) AS subject, v[420] AS peak
                      FROM (SELECT moment_id, part_1::real[] AS v FROM %s OFFSET 0) stored) speeds
                $query$, features);
        END IF;
    END
    $$"""


def upgrade() -> None:
    op.create_table(
        "moment_cues",
        sa.Column(
            "moment_id", sa.BigInteger, sa.ForeignKey("reel.moments.moment_id", ondelete="CASCADE"), primary_key=True
        ),
        *(sa.Column(name, postgresql.REAL, nullable=False, comment=comment) for name, comment in _CUES.items()),
        sa.Column(
            "estimated",
            sa.Boolean,
            nullable=False,
            server_default=sa.false(),
            comment="From 0.1.0, until the next load.",
        ),
        sa.Column("standout", sa.Double, sa.Computed(_STANDOUT, persisted=True), nullable=False),
        schema="reel",
        comment="The signs of a highlight in each moment, and their sum: the score of the built-in model `standout`.",
    )
    op.execute(sa.text(_ESTIMATE_CUES.replace(":", r"\:")))
    op.create_index("moment_cues_standout_idx", "moment_cues", ["standout"], schema="reel")
    op.create_index(
        "moment_cues_estimated_idx", "moment_cues", ["moment_id"], schema="reel", postgresql_where=sa.text("estimated")
    )
    op.execute("UPDATE reel.trained_models SET name = 'standout (trained)' WHERE name = 'standout'")
