"""Videos for timelines to refer to. They have no file and no database."""

from fractions import Fraction
from pathlib import Path

from pgreel.formats.sources import Finder
from pgreel.formats.timelines import read_timeline
from pgreel.media.rendering.clips import Source

NTSC = Fraction(30000, 1001)
SOURCES = {
    Path(name).stem: Source(number, Path("/footage", name), 640, 360, 20.0, Fraction(rate), timecode, True, False, None)
    for number, (name, rate, timecode) in enumerate(
        [
            ("a25.mp4", 25, None),
            ("b60.mp4", 60, None),
            ("c30.mp4", 30, None),
            ("Beach Day 01.mp4", 25, None),
            ("camera.mov", 25, "10:00:00:00"),
            ("drop.mov", NTSC, "01:00:59;00"),
            ("fast.mov", 2 * NTSC, "23:59:50:00"),
        ]
    )
}


def kept(path, text=None, rate=None):
    """The name, start and end in seconds of each clip that a timeline uses."""
    if text is not None:
        path.write_text(text)
    clips = read_timeline(path, Finder(list(SOURCES.values())), rate and Fraction(rate))
    return [(clip.source.path.stem, round(clip.start_s, 3), round(clip.end_s, 3)) for clip in clips]
