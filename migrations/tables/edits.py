"""Which stretches of raw videos were kept: found by matching, or given by a person."""

from sqlalchemy import CheckConstraint, Column, Double, Table, Text

from .base import ANALYSTS_WRITE, entered_for, identity, metadata, part_of

Table(
    "edit_matches",
    metadata,
    identity("edit_match_id"),
    part_of("files.video_id", "raw_video_id", index=True),
    Column("raw_start_s", Double, nullable=False),
    Column("raw_end_s", Double, nullable=False),
    part_of("files.video_id", "edited_video_id", index=True),
    Column("edited_start_s", Double, nullable=False),
    Column("edited_end_s", Double, nullable=False),
    Column("score", Double, comment="How alike the two stretches look, up to 1."),
    CheckConstraint("0 <= raw_start_s AND raw_start_s < raw_end_s AND raw_end_s < 'Infinity'", name="raw"),
    CheckConstraint(
        "0 <= edited_start_s AND edited_start_s < edited_end_s AND edited_end_s < 'Infinity'", name="edited"
    ),
    comment="A stretch of a raw video that appears in an edited one.",
    info=ANALYSTS_WRITE,
)

Table(
    "kept_ranges",
    metadata,
    identity("kept_range_id"),
    entered_for("files.video_id", index=True),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double, nullable=False),
    Column("source", Text, comment="The timeline or table that the range was read from."),
    CheckConstraint("0 <= start_s AND start_s < end_s AND end_s < 'Infinity'", name="range"),
    comment="A stretch of a raw video that an editor kept, given directly.",
    info=ANALYSTS_WRITE,
)
