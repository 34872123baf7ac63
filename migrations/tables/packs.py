"""Compact copies of keyframes' descriptors, which searches scan. A video without them is searched from its own rows."""

from sqlalchemy import DDL, Column, LargeBinary, Table, event

from .base import metadata, part_of


def _packs(name: str, source: str, comment: str) -> None:
    table = Table(
        name,
        metadata,
        part_of("files.video_id", index=True),
        # The packs go when the rows that they copy go.
        part_of(f"{source}.keyframe_id", "last_keyframe_id", primary_key=True, autoincrement=False),
        Column("codes", LargeBinary, nullable=False),
        comment=comment,
    )
    event.listen(table, "after_create", DDL(f"ALTER TABLE reel.{name} ALTER codes SET STORAGE PLAIN"))


_packs("layout_packs", "keyframes", "The color layouts of a video's keyframes, as many as fit a page.")
_packs("text_packs", "text_descriptors", "The index of text search: short codes of a video's descriptors.")
