"""What text search knows of each keyframe."""

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import BigInteger, Column, ForeignKey, Table

from .base import metadata, part_of

Table(
    "text_descriptors",
    metadata,
    part_of("keyframes.keyframe_id", primary_key=True),
    Column("shot_id", BigInteger, nullable=False, index=True),
    Column("video_id", BigInteger, nullable=False, index=True),
    Column("network_id", BigInteger, ForeignKey("networks.network_id"), nullable=False, index=True),
    Column("embedding", HALFVEC(768), nullable=False, comment="At unit length."),
    comment="A keyframe as SigLIP sees it.",
)
