"""Collections, files, shots and keyframes."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from .base import Named, identity, metadata, part_of

Table(
    "collections",
    metadata,
    Column("name", Text, primary_key=True),
    Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    Column("loaded_at", DateTime(timezone=True), comment="When the last load with work to do ended."),
    CheckConstraint("name <> ''", name="name"),
    comment="A named set of videos.",
)

Table(
    "roots",
    metadata,
    Column("name", Text, primary_key=True),
    Column("directory", Text, nullable=False),
    CheckConstraint("name ~ '^[^:=]+$'", name="name"),
    comment="A named folder that files are found under, so that an archive can move.",
)

Table(
    "files",
    metadata,
    identity("video_id"),
    Column("collection", Text, ForeignKey("collections.name", onupdate="CASCADE"), nullable=False),
    Column("root", Text, ForeignKey("roots.name", onupdate="CASCADE"), comment="NULL for imported features: no file."),
    Column("relative_path", Text, nullable=False),
    Column("fingerprint", LargeBinary, comment="SHA-256 of the content."),
    Column("size_bytes", BigInteger),
    Column("modified_ns", BigInteger),
    Column("width", Integer),
    Column("height", Integer),
    Column("duration_s", Double),
    Column("frame_count", Integer),
    Column("frame_rate_numerator", BigInteger),
    Column("frame_rate_denominator", BigInteger),
    Column("start_timecode", Text),
    Column("recorded_at", DateTime(timezone=True)),
    Column("has_sound", Boolean),
    Column("features", ARRAY(Text), nullable=False, server_default="{}"),
    Column("shots_digest", LargeBinary, comment="Of the list of shots that was given, if any."),
    Column("loaded_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    Column("status", Text, nullable=False),
    Column("error", Text),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("camera", Text),
    Column("codec", Text),
    Column("metadata", JSONB, comment="The file's tags. NULL until a load has read them."),
    Column("missing_since", DateTime(timezone=True), comment="When a load first found the file gone."),
    CheckConstraint("status IN ('loaded', 'partial', 'failed')", name="status"),
    Index(None, "root", "relative_path"),
    Index(None, "fingerprint", "collection", unique=True, postgresql_where=text("status <> 'failed'")),
    comment="The rows behind reel.videos, which adds the whole path.",
)

Table(
    "file_copies",
    metadata,
    part_of("files.video_id", primary_key=True),
    Column("root", Text, ForeignKey("roots.name", onupdate="CASCADE"), primary_key=True),
    Column("relative_path", Text, primary_key=True),
    Column("modified_ns", BigInteger, nullable=False),
    comment="The rows behind reel.copies.",
)

Table(
    "scenes",
    metadata,
    identity("scene_id"),
    part_of("files.video_id"),
    Column("number", Integer, nullable=False),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double, nullable=False),
    UniqueConstraint("video_id", "number"),
    comment="Consecutive shots in one setting.",
)

Table(
    "shots",
    metadata,
    identity("shot_id"),
    part_of("files.video_id"),
    Column("number", Integer, nullable=False, comment="From 1 in each video."),
    Column("name", Text, comment="From the list of shots that the video was loaded with."),
    Column("start_frame", Integer, nullable=False),
    Column("end_frame", Integer, nullable=False),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double, nullable=False),
    Column("scene_id", BigInteger, ForeignKey("scenes.scene_id", ondelete="SET NULL"), index=True),
    UniqueConstraint("video_id", "number"),
    Index(None, "name", postgresql_where=text("name IS NOT NULL")),
    CheckConstraint("start_frame < end_frame", name="frames"),
    comment="An uninterrupted run of the camera. Ranges are half-open.",
)

Table(
    "keyframes",
    metadata,
    identity("keyframe_id"),
    part_of("shots.shot_id", index=True),
    Column("video_id", BigInteger, nullable=False, index=True),
    Column("time_s", Double, nullable=False),
    Column("frame", Integer, nullable=False),
    Column("area", ARRAY(Integer), nullable=False, comment="The described box: the frame less bars and border."),
    Column("color_layout", Named("reel.color_layout_codes")),
    comment="A frame that stands for a part of its shot.",
)

Table(
    "keyframe_pictures",
    metadata,
    part_of("keyframes.keyframe_id", primary_key=True),
    Column("jpeg", LargeBinary, nullable=False),
    comment="A small picture of each keyframe's area.",
)
