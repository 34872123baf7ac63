"""The codebooks of dense trajectories."""

from sqlalchemy import Column, Integer, LargeBinary, Table

from .base import metadata, part_of

Table(
    "codebooks",
    metadata,
    part_of("feature_sets.feature_set_id", primary_key=True),
    Column("trajectories", Integer, nullable=False, comment="How many it was learned from."),
    Column("arrays", LargeBinary, nullable=False, comment="The principal axes and the mixture, as a NumPy .npz file."),
    comment="What turns dense trajectories into the Fisher vectors of a feature set.",
)
