"""What the built-in model `standout` knows of each moment."""

from sqlalchemy import Boolean, Column, Computed, Double, Index, Table, false, text
from sqlalchemy.dialects.postgresql import REAL

from .base import metadata, part_of

STANDOUT = "action + 0.4 * burst + 0.75 * rarity + 0.4 * sound_peak - 0.3 * shake - blur - darkness"

Table(
    "moment_cues",
    metadata,
    part_of("moments.moment_id", primary_key=True),
    Column("action", REAL, nullable=False, comment="How fast things move apart from the camera, on a log scale."),
    Column("burst", REAL, nullable=False, comment="How far its best second of action exceeds the video's usual."),
    Column("rarity", REAL, nullable=False, comment="How unusual it looks within its video, from 0 to about 1."),
    Column("sound_peak", REAL, nullable=False, comment="Tens of decibels above the video's usual peak, up to 2."),
    Column("shake", REAL, nullable=False, comment="How abruptly the camera changes its speed, on a log scale."),
    Column("blur", REAL, nullable=False, comment="From 0 to 1."),
    Column("darkness", REAL, nullable=False, comment="From 0 to 1."),
    Column("estimated", Boolean, nullable=False, server_default=false(), comment="From 0.1.0, until the next load."),
    Column("standout", Double, Computed(STANDOUT, persisted=True), nullable=False),
    Index(None, "standout"),
    Index("moment_cues_estimated_idx", "moment_id", postgresql_where=text("estimated")),
    comment="The signs of a highlight in each moment, and their sum: the score of the built-in model `standout`.",
)
