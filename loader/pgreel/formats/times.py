"""Reading a time from a table's cell: seconds (12.5, 12.5s), a clock time (1:10.5) or a timecode (00;00;10;12)."""

import re
from collections.abc import Callable

from pgreel.formats.sources import counts_with_drops, seconds_into
from pgreel.formats.tables import Row
from pgreel.formats.timecode import is_timecode, parse_time, parse_timecode, respelled
from pgreel.media.rendering.clips import Source
from pgreel_extension.runtime.errors import InputError

_MORE_THAN_A_NUMBER = re.compile(r"[:;]|\d\s?s[a-z]*$", re.IGNORECASE)


def read_seconds(row: Row, column: str, video: Callable[[], Source | None], *, is_length: bool = False) -> float:
    """Seconds into a video, or with `is_length` a duration. `video` is called only for a timecode.

    A timecode counts from the video's start timecode, or from its first frame if only that puts it inside the video.
    """
    text = row.text(column)
    if not _MORE_THAN_A_NUMBER.search(text):
        return row.number(column)
    try:
        source = video() if is_timecode(text) else None
        if source is None or is_length or not source.start_timecode:
            return parse_time(text, source.rate if source else None)
        seconds = seconds_into(source, parse_timecode(respelled(text, counts_with_drops(source)), source.rate))
        if seconds < 0:
            raise InputError(f"{text} is before the video's start timecode, {source.start_timecode}")
    except InputError as error:
        raise row.error(str(error)) from None
    return seconds
