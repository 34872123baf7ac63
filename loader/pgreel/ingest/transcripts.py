"""Storing lines of speech, whether they come from subtitles or from a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows

SUBTITLES = "subtitles"
PHRASE_GAP_S = 3.0
"""A phrase is found across two lines unless the pause between them is longer."""

_COLUMNS = {
    "video_id": "int8",
    "source": "text",
    "track": "text",
    "language": "text",
    "start_s": "float8",
    "end_s": "float8",
    "text": "text",
    "words": "text[]",
    "word_starts_s": "float4[]",
    "word_ends_s": "float4[]",
    "next_text": "text",
    "next_end_s": "float8",
}


class Word(NamedTuple):
    text: str
    """With the space before it, if any."""
    start_s: float
    end_s: float


class Line(NamedTuple):
    start_s: float
    end_s: float
    text: str
    language: str | None = None
    """None stands for that of the track."""
    words: Sequence[Word] = ()


@dataclass
class Track:
    """A row of reel.speech_tracks, with its lines in time order."""

    name: str
    source: str
    lines: Sequence[Line] = ()
    language: str | None = None
    forced: bool = False
    stamp: str | None = None
    problem: str | None = None


def store_track(connection: Connection, video_id: int, track: Track) -> None:
    connection.execute(
        """INSERT INTO reel.speech_tracks (video_id, track, source, language, forced, stamp, problem)
           VALUES (%s, %s, %s, %s, %s, %s, %s)""",
        [video_id, track.name, track.source, track.language, track.forced, track.stamp, track.problem],
    )
    copy_rows(connection, "speech", _COLUMNS, _rows(video_id, track))


def clear_tracks(connection: Connection, video_id: int, *, subtitles: bool) -> None:
    """Delete a video's subtitles, or else its transcription. Lines that a user inserted have no track, and stay."""
    connection.execute(
        """WITH gone AS (DELETE FROM reel.speech_tracks WHERE video_id = %s AND (source = %s) = %s RETURNING *)
           DELETE FROM reel.speech s USING gone WHERE (s.video_id, s.track) = (gone.video_id, gone.track)""",
        [video_id, SUBTITLES, subtitles],
    )


def _rows(video_id: int, track: Track) -> Iterator[tuple[Any, ...]]:
    for line, after in zip_longest(track.lines, track.lines[1:]):
        follows = after is not None and after.start_s - line.end_s <= PHRASE_GAP_S
        yield (
            *(video_id, track.source, track.name, line.language or track.language),
            *(round(line.start_s, 3), round(line.end_s, 3), line.text),
            *(map(list, zip(*line.words, strict=True)) if line.words else (None, None, None)),
            *((after.text, round(after.end_s, 3)) if follows else (None, None)),
        )
