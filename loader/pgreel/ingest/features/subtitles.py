"""Subtitles, in every load: a video's text tracks, and the subtitle files beside it."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from pathlib import Path

from pgreel.common.messages import printable, say
from pgreel.database.connection import Connection, scalar
from pgreel.ingest.features import FileFeature
from pgreel.ingest.subtitles.files import Folder, language_code, read_file
from pgreel.ingest.transcripts import SUBTITLES, Track, clear_tracks, store_track

_UNREAD = "unread"
"""The stamp of a file that could not be opened. It matches no file, so the next load tries again."""
_MOST_NOTES = 20


class Subtitles(FileFeature):
    name = "subtitles"
    always = True
    _started_at: datetime | None = None

    def outdated(self, connection: Connection, collection: str, video_ids: list[int] | None = None) -> set[int]:
        rows = connection.execute(
            """SELECT video_id, path, (SELECT coalesce(jsonb_object_agg(track, stamp), '{}') FROM reel.speech_tracks t
                                       WHERE t.video_id = v.video_id AND stamp IS NOT NULL) AS stamps
               FROM reel.videos v
               WHERE collection = %s AND 'subtitles' = ANY (features) AND duration_s > 0
                 AND (%s::bigint[] IS NULL OR video_id = ANY (%s))""",
            [collection, video_ids, video_ids],
        )
        folder_at, changed = cache(Folder), set()
        for video_id, name, stamps in rows:
            folder = folder_at((path := Path(name)).parent)
            if folder.has(path) and stamps != {file.name: file.stamp for file in folder.subtitles_of(path)}:
                changed.add(video_id)
        return changed

    def clear(self, connection: Connection, video_id: int) -> None:
        clear_tracks(connection, video_id, subtitles=True)

    def prepare(self, connection: Connection) -> None:
        self._started_at = scalar(connection, "SELECT now()")

    def read(self, path: Path, threads: int, report: Callable[[float | None], None]) -> list[Track]:
        return read_subtitles(path, report)

    def write(self, connection: Connection, video_id: int, found: list[Track]) -> None:
        for track in found:
            store_track(connection, video_id, track)

    def finish(self, connection: Connection, renewed: bool) -> None:
        if self._started_at is None:
            return
        rows = connection.execute(
            """SELECT path, track, problem FROM reel.speech_tracks JOIN reel.videos USING (video_id)
               WHERE problem IS NOT NULL AND read_at >= %s ORDER BY 1, 2""",
            [self._started_at],
        ).fetchall()
        for path, track, problem in rows[:_MOST_NOTES]:
            say(printable(f"{path}: subtitles in {track}: {problem}"))
        if len(rows) > _MOST_NOTES:
            say(f"reel.speech_tracks lists {len(rows) - _MOST_NOTES:,} more subtitle problem(s).")


def read_subtitles(path: Path, report: Callable[[float], None]) -> list[Track]:
    """A video's subtitle files and then its tracks. One that only repeats an earlier one gives no lines."""
    from pgreel.ingest.subtitles.lines import is_flight_data, lines_of
    from pgreel.media.decoding import subtitles
    from pgreel.media.decoding.stills import is_still

    if is_still(path):
        return []
    found: list[tuple[subtitles.Subtitles, str | None]] = []
    for file in Folder(path.parent).subtitles_of(path):
        try:
            found.append((read_file(file), file.stamp))
        except OSError as error:
            found.append((subtitles.Subtitles(file.name, problem=f"it cannot be read: {error.strerror}"), _UNREAD))
    found += [(each, None) for each in subtitles.read_tracks(path, report)]
    tracks, seen = [], set()
    for each, stamp in found:
        lines = [] if is_flight_data(each.cues) else lines_of(each.cues)
        texts = tuple(line.text for line in lines)
        lines = [] if texts in seen else lines
        tracks.append(
            Track(each.name, SUBTITLES, lines, language_code(each.language), each.forced, stamp, each.problem)
        )
        seen.add(texts)
    return tracks


FEATURE = Subtitles
