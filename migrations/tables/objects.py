"""Networks, and what object search knows of each keyframe."""

from pgvector.sqlalchemy import BIT, HALFVEC
from sqlalchemy import BigInteger, CheckConstraint, Column, Computed, ForeignKey, LargeBinary, SmallInteger, Table, Text

from .base import identity, metadata, part_of, set_storage

_networks = Table(
    "networks",
    metadata,
    identity("network_id"),
    Column("name", Text, nullable=False, unique=True),
    Column("graph", LargeBinary, nullable=False, comment="An ONNX model that holds all its weights, or a tokenizer."),
    Column("sha256", LargeBinary, Computed("sha256(graph)", persisted=True), nullable=False),
    comment="The neural networks that made the stored descriptors, and that describe queries.",
)

# Weights do not shrink, and the attempt would triple the time of storing or restoring them.
set_storage(_networks, "graph", "EXTERNAL")

Table(
    "object_descriptors",
    metadata,
    part_of("keyframes.keyframe_id", primary_key=True),
    Column("shot_id", BigInteger, nullable=False, index=True),
    Column("video_id", BigInteger, nullable=False, index=True),
    Column("network_id", BigInteger, ForeignKey("networks.network_id"), nullable=False, index=True),
    Column("grid_columns", SmallInteger, nullable=False),
    Column("embedding", HALFVEC(384), nullable=False, comment="The whole keyframe, at unit length."),
    Column("patches", LargeBinary, nullable=False, comment="For each cell, by rows: 256 sign bits, Y, Cb, Cr."),
    CheckConstraint("grid_columns > 0 AND mod(octet_length(patches), 35 * grid_columns) = 0", name="grid"),
    comment="A keyframe as DINOv2 sees it.",
)

Table(
    "object_regions",
    metadata,
    part_of("object_descriptors.keyframe_id", primary_key=True),
    Column("shot_id", BigInteger, nullable=False),
    Column("video_id", BigInteger, nullable=False),
    Column("region", SmallInteger, primary_key=True),
    Column("code", BIT(256), nullable=False),
    comment="Up to 16 groups of like patches in each keyframe. An index on their codes gives a search its shortlist.",
)
