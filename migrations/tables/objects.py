"""Networks, and what object search knows of each keyframe."""

from sqlalchemy import BigInteger, CheckConstraint, Column, Computed, ForeignKey, LargeBinary, SmallInteger, Table, Text

from .base import Named, identity, metadata, part_of

Table(
    "networks",
    metadata,
    identity("network_id"),
    Column("name", Text, nullable=False, unique=True),
    Column("graph", LargeBinary, nullable=False, comment="An ONNX model that holds all its weights, or a tokenizer."),
    Column("sha256", LargeBinary, Computed("sha256(graph)", persisted=True), nullable=False),
    comment="The neural networks that made the stored descriptors, and that describe queries.",
)

Table(
    "object_descriptors",
    metadata,
    part_of("keyframes.keyframe_id", primary_key=True),
    Column("shot_id", BigInteger, nullable=False, index=True),
    Column("video_id", BigInteger, nullable=False, index=True),
    Column("network_id", BigInteger, ForeignKey("networks.network_id"), nullable=False, index=True),
    Column("grid_columns", SmallInteger, nullable=False),
    Column("embedding", Named("halfvec(384)"), nullable=False, comment="The whole keyframe, at unit length."),
    Column("patches", LargeBinary, nullable=False, comment="256 sign bits for each cell of a grid, row by row."),
    CheckConstraint("grid_columns > 0 AND octet_length(patches) % (32 * grid_columns) = 0", name="grid"),
    comment="A keyframe as DINOv2 sees it.",
)
