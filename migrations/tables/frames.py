"""Frame signatures."""

from sqlalchemy import BigInteger, CheckConstraint, Column, Integer, LargeBinary, SmallInteger, Table
from sqlalchemy.dialects.postgresql import ARRAY

from .base import metadata, part_of, set_storage

_signatures = Table(
    "frame_signatures",
    metadata,
    part_of("files.video_id", primary_key=True),
    Column("minute", Integer, primary_key=True, comment="From 0 in each video."),
    Column("shot_ids", ARRAY(BigInteger), nullable=False, comment="The shots in order; 0 for frames in none."),
    Column("shot_sizes", ARRAY(SmallInteger), nullable=False, comment="How many signatures each of those shots has."),
    Column("codes", LargeBinary, nullable=False, comment="128 wavelet signs each: all first words, then all second."),
    Column("times", LargeBinary, nullable=False, comment="Seconds into the minute, as little-endian float4."),
    Column("thumbnails", LargeBinary, nullable=False, comment="8 rows of 16 gray levels each."),
    CheckConstraint(
        "length(times) > 0 AND length(codes) = 4 * length(times) AND length(thumbnails) = 32 * length(times)",
        name="sizes",
    ),
    comment="The signatures of some frames in one minute of a video.",
)

# A search reads all codes. They hardly shrink, and unpacking them would take half of its time.
set_storage(_signatures, "codes", "EXTERNAL")
