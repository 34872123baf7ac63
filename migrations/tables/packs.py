"""Compact copies of keyframes' descriptors, which searches scan. A video without them is searched from its own rows."""

from sqlalchemy import Column, LargeBinary, Table

from .base import metadata, part_of, set_storage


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
    set_storage(table, "codes", "PLAIN")


_packs("layout_packs", "keyframes", "The color layouts of a video's keyframes, as many as fit a page.")
_packs("text_packs", "text_descriptors", "The index of text search: short codes of a video's descriptors.")
