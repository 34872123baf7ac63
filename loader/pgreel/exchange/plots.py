"""A model's scores over time, as lines of text or as a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgreel.common.messages import printable
from pgreel.database.connection import Connection
from pgreel.database.outputs import written_output
from pgreel.formats.timecode import format_clock
from pgreel_extension.runtime.errors import InputError

MAX_VIDEOS = 20
BARS = "▁▂▃▄▅▆▇█"
LINE_WIDTH = 60
WIDTH, HEIGHT, MARGIN, CAPTION = 1100, 110, 56, 30


class Curve(NamedTuple):
    name: str
    duration_s: float
    times: NDArray[np.float64]
    """The middle of each moment, rising."""
    scores: NDArray[np.float64]
    best: list[Any]
    """This video's rows of reel.highlights."""

    def sampled(self, count: int) -> NDArray[np.float64]:
        """The score in each of so many equal stretches. No peak is lost between two of them."""
        values = np.interp((np.arange(count) + 0.5) * self.duration_s / count, self.times, self.scores)
        np.maximum.at(values, (self.times / self.duration_s * count).astype(int), self.scores)
        return values


def fetch_curves(
    connection: Connection, model: str | None, best: Sequence[Any], phrase: str | None = None
) -> list[Curve]:
    """The curves of the first videos among rows of reel.highlights."""
    paths = dict(list({row.video_id: row.path for row in best}.items())[:MAX_VIDEOS])
    query = """SELECT video_id, max(end_s) AS duration_s, array_agg(ARRAY[(start_s + end_s) / 2, h_factor]) AS points
               FROM reel.moment_scores(%s, video_ids => %s::bigint[], phrase => %s) GROUP BY 1"""
    found = {row.video_id: row for row in connection.execute(query, [model, list(paths), phrase], binary=True)}
    curves = []
    for video_id, path in paths.items():
        times, scores = np.array(sorted(found[video_id].points)).T
        own = [row for row in best if row.video_id == video_id]
        curves.append(Curve(printable(Path(path).name), found[video_id].duration_s, times, scores, own))
    return curves


def _span(curves: list[Curve]) -> tuple[float, float]:
    """All curves share one scale."""
    low, high = min(curve.scores.min() for curve in curves), max(curve.scores.max() for curve in curves)
    return low, high if high > low else low + 1


def sparklines(curves: list[Curve]) -> str:
    lines = []
    for curve in curves:
        levels = np.interp(curve.sampled(LINE_WIDTH), _span(curves), (0, len(BARS) - 1)).round().astype(int)
        lines.append(f"{''.join(BARS[level] for level in levels)} {format_clock(curve.duration_s, 0):>7}  {curve.name}")
    return "\n".join(lines)


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"a plot is a .png or a .jpg file; got {path.name}")


def write_plot(connection: Connection, curves: list[Curve], path: Path, force: bool = False) -> None:
    from PIL import Image, ImageDraw, ImageFont

    from pgreel.exchange.captions import caption
    from pgreel.exchange.sheet import BACKGROUND, HIT, QUERY, TEXT

    step, (low, high) = HEIGHT + 2 * CAPTION, _span(curves)
    picture = Image.new("RGB", (WIDTH + 2 * MARGIN, step * len(curves)), BACKGROUND)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(13)
    for number, curve in enumerate(curves):
        top, bottom = number * step + CAPTION, number * step + CAPTION + HEIGHT
        across = (0, curve.duration_s), (MARGIN, MARGIN + WIDTH)
        name = caption(curve.name, WIDTH)
        picture.paste(TEXT, (MARGIN, top - name.height), name)
        for row in curve.best:
            left, right = np.interp((row.start_s, row.end_s), *across)
            draw.rectangle([left, top, right, bottom], "#4a4218", BACKGROUND if right - left > 4 else None)
        heights = np.interp(curve.sampled(WIDTH), (low, high), (bottom, top + 18))
        draw.line([(MARGIN + x, y) for x, y in enumerate(heights)], QUERY, 2, "curve")
        for row in curve.best[:20]:
            draw.text(
                (np.interp((row.start_s + row.end_s) / 2, *across), top + 2), str(row.rank), HIT, font, anchor="ma"
            )
        draw.line([(MARGIN, top), (MARGIN, bottom), (MARGIN + WIDTH, bottom)], "#6b7280")
        for score, y in (low, bottom), (high, top + 18):
            draw.text((MARGIN - 6, y), f"{score:.2f}", TEXT, font, anchor="rm")
        for time_s in np.linspace(0, curve.duration_s, 6):
            draw.text((np.interp(time_s, *across), bottom + 4), format_clock(time_s), TEXT, font, anchor="ma")
    with written_output(connection, path, force) as unfinished:
        picture.save(unfinished, quality=90)
