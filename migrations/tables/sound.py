"""The sound of each shot. Training changes its generated column, so the table is in the schema of the feature sets."""

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import Boolean, Column, Computed, Double, Index, Table

from .base import metadata, part_of

Table(
    "sound",
    metadata,
    part_of("reel.shots.shot_id", "shot_id", primary_key=True, autoincrement=False),
    Column("part_1", VECTOR(4), nullable=False),
    Column("if_missing_dump_again_0", Boolean),  # See reel._set_scores.
    Column("score_1", Double, Computed("NULL::double precision", persisted=True)),
    Index(None, "score_1"),
    schema="reel_features",
    comment="The log-energy figures of each shot with sound, and the score of the model `indoor`.",
)
