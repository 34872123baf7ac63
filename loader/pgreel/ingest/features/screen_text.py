"""The feature `screen_text`: captions, slides, signs and credits, each line with its box and its time on screen."""

from __future__ import annotations

from bisect import bisect_left
from pathlib import Path
from typing import TYPE_CHECKING

from pgreel.database.connection import Connection, scalar
from pgreel.database.copy import copy_rows
from pgreel.ingest.features import Feature, StoredVideo, require_extra

if TYPE_CHECKING:
    from pgreel.ingest.screen_text.watching import TextWatcher

COLUMNS = {
    "video_id": "int8",
    "start_s": "float8",
    "end_s": "float8",
    "time_s": "float8",
    "text": "text",
    "box": "int4[]",
    "confidence": "float4",
    "next_text": "text",
    "next_box": "int4[]",
}


class ScreenText(Feature):
    name = "screen_text"

    def clear(self, connection: Connection, video_id: int) -> None:
        connection.execute("DELETE FROM reel.screen_text WHERE video_id = %s", [video_id])

    def prepare(self, connection: Connection) -> None:
        require_extra(self.name, "rapidocr")
        from pgreel.ingest.screen_text.ocr import model_paths

        model_paths()

    def watch(self) -> TextWatcher:
        from pgreel.ingest.screen_text.watching import TextWatcher

        return TextWatcher()

    def store(self, connection: Connection, video: StoredVideo) -> None:
        from pgreel.ingest.screen_text.stills import read_still
        from pgreel.ingest.screen_text.watching import SAMPLE_S

        if video.watcher.is_still:
            path = scalar(connection, "SELECT path FROM reel.videos WHERE video_id = %s", [video.video_id])
            lines = read_still(Path(path))
        else:
            lines = video.watcher.finish(video.footage.duration_s)
        cuts = [shot.start_s for shot in video.footage.shots]

        def at_cut(time_s: float) -> float:
            """A change between two samples that have a cut between them happened at the cut."""
            index = bisect_left(cuts, time_s - 0.7 * SAMPLE_S)
            return cuts[index] if index < len(cuts) and cuts[index] <= time_s + 0.7 * SAMPLE_S else round(time_s, 3)

        rows = (
            (
                *(video.video_id, min(at_cut(line.start_s), line.time_s), max(at_cut(line.end_s), line.time_s)),
                *(line.time_s, line.text, list(line.box), line.confidence),
                *(line.next_text, line.next_box and list(line.next_box)),
            )
            for line in sorted(lines, key=lambda line: (line.start_s, line.box.y, line.box.x))
        )
        copy_rows(connection, "screen_text", COLUMNS, rows)


FEATURE = ScreenText
