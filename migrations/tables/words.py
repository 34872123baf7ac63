"""What is said and what is written in the footage, and the written words of topics."""

from typing import Any

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Computed,
    DateTime,
    Double,
    Index,
    Integer,
    Table,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, REAL, TSVECTOR

from .base import ANALYSTS_WRITE, identity, metadata, part_of
from .topics import of_topic

_SHORT_PENDING_LIST = {"gin_pending_list_limit": 256}
"""In kB. Every search reads all of the entries that GIN has not merged yet."""


def _table_of_lines(name: str, *columns: Column[Any], comment: str) -> Table:
    """Searchable lines of text. The further columns include `terms`."""
    return Table(
        name,
        metadata,
        identity("line_id"),
        part_of("files.video_id"),
        Column("start_s", Double, nullable=False),
        Column("end_s", Double, nullable=False),
        Column("text", Text, nullable=False),
        *columns,
        CheckConstraint("start_s <= end_s", name="times"),
        Index(None, "video_id", "start_s"),
        Index(None, "terms", postgresql_using="gin", postgresql_with=_SHORT_PENDING_LIST),
        comment=comment,
    )


_table_of_lines(
    "speech",
    Column("language", Text, index=True, comment="An ISO 639 code such as en; NULL if unknown."),
    Column("source", Text, nullable=False, server_default="subtitles", comment="subtitles, or the model's name."),
    Column("track", Text, comment="Its name in reel.speech_tracks."),
    Column("words", ARRAY(Text), comment="The text in parts, if a model timed them. See reel.spoken_words."),
    Column("word_starts_s", ARRAY(REAL)),
    Column("word_ends_s", ARRAY(REAL)),
    Column("next_text", Text, comment="The line that follows at once, so that a phrase is found across both."),
    Column("next_end_s", Double),
    Column("terms", TSVECTOR, Computed("reel._terms(text, next_text, language)", persisted=True)),
    comment="A subtitle, or a line that a model transcribed.",
)

Table(
    "speech_tracks",
    metadata,
    part_of("files.video_id", primary_key=True),
    Column("track", Text, primary_key=True, comment="A subtitle file's name, `track N`, or a model's name."),
    Column("source", Text, nullable=False),
    Column("language", Text),
    Column("forced", Boolean, nullable=False, server_default="false", comment="It covers only some of the speech."),
    Column("stamp", Text, comment="For a subtitle file: its size and time of change when it was read."),
    Column("problem", Text, comment="Why it gave no lines."),
    Column("read_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    comment="Each subtitle file, subtitle track and transcription that a load has met.",
)

_table_of_lines(
    "screen_text",
    Column("box", ARRAY(Integer), nullable=False, comment="Where the line is at time_s."),
    Column("time_s", Double, comment="When it was read best."),
    Column("confidence", REAL),
    Column("next_text", Text, comment="The line below it, so that a phrase is found across both."),
    Column("next_box", ARRAY(Integer)),
    Column("terms", TSVECTOR, Computed("reel._terms(text, next_text, NULL::text)", persisted=True)),
    comment="A line of text in the picture, for as long as it stays there.",
)

Table(
    "topic_words",
    metadata,
    of_topic(primary_key=True),
    Column("words", Text, primary_key=True),
    comment="Words that count as a sighting of a topic where they are written on screen.",
    info=ANALYSTS_WRITE,
)
