"""Turning cues into lines, each said once."""

import re
import textwrap

from pgreel.ingest.transcripts import Line
from pgreel.media.decoding.subtitles import Cue

_LONGEST_LINE = 2000
_TOUCHING_S = 0.05
_FLIGHT_DATA = re.compile(r"GPS ?\(|\[(latitude|iso) ?:|\bISO:? ?\d+,? (Shutter|EV)")


def is_flight_data(cues: list[Cue]) -> bool:
    """Drones log their position and exposure as subtitles."""
    return bool(cues) and all(_FLIGHT_DATA.search(" ".join(cue.lines)) for cue in cues[:10])


def lines_of(cues: list[Cue]) -> list[Line]:
    """Roll-up captions repeat the end of the cue before, and ASS repeats a line for each layer of an effect."""
    lines: list[Line] = []
    shown, shown_until_s = tuple[str, ...](), 0.0
    for cue in sorted((cue for cue in cues if cue.end_s >= 0), key=lambda cue: cue.start_s):
        repeated = 0
        if cue.start_s <= shown_until_s + _TOUCHING_S:
            repeated = max(n for n in range(len(shown) + 1) if shown[len(shown) - n :] == cue.lines[:n])
        if repeated == len(cue.lines):
            lines[-1] = lines[-1]._replace(end_s=max(lines[-1].end_s, cue.end_s))
        else:
            lines.append(Line(max(0.0, cue.start_s), cue.end_s, " ".join(cue.lines[repeated:])))
        shown, shown_until_s = cue.lines, lines[-1].end_s
    return [line._replace(text=part) for line in lines for part in _parts(line.text)]


def _parts(text: str) -> list[str]:
    """A transcript may give a whole speech as one cue, and the index has positions for only so many words a line."""
    return [text] if len(text) <= _LONGEST_LINE else textwrap.wrap(text, _LONGEST_LINE, break_on_hyphens=False)
