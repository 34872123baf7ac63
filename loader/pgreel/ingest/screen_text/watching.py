"""Following a video's text: when and where to look for lines, and how long each one stays."""

import copy
import math
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pgreel.ingest.screen_text import ocr, tracking
from pgreel.ingest.screen_text.lines import SURE, WrittenLine, covered, link
from pgreel.ingest.screen_text.tracking import CELL, Cells, Edges, Template
from pgreel.media.decoding.frames import VideoFrame, fit
from pgreel.media.footage import Frame, Watcher
from pgreel_extension.images.pictures import Box, Picture

SAMPLE_S = 0.25
_SAMPLE_PIXELS = 640 * 360
_KEPT_SAMPLES = 32
_READ_PIXELS = 1920 * 1080

_LOOK_PIXELS = 512 * 288
"""What the detector is given in an ordinary look. A part of the frame thus gets more detail than all of it."""
_LOOK_EVERY_S, _CAPTION_EVERY_S = 2.0, 0.7
_CLOSE_LOOK_AFTER = round(2.5 / SAMPLE_S)
_SMALL_PRINT = 14
"""The height of a line, in the detector's pixels, at which it begins to miss some."""
_PIXELS_A_SECOND, _SAVED_PIXELS = 25_000, 1_000_000
"""The allowance for looks beyond the regular ones and those at captions, which bounds the cost of busy footage."""
_READING_PIXELS = 10_000
"""The detector's pixels that cost as much as reading one square of a line."""
_LEAST_CONFIDENCE = 0.8


@dataclass
class _Sample:
    frame: VideoFrame
    edges: Edges

    @cached_property
    def picture(self) -> Picture:
        screen = self.frame.screen
        return _render(self.frame, *fit(screen.width, screen.height, _READ_PIXELS))


class TextWatcher(Watcher):
    """Samples four frames a second. The detector sees only rows with new edges, and a followed line is not read again.

    Edges that stand still, as a caption's do, are looked at at once. Moving ones wait for the next regular look.
    Edges that stay for long and belong to no line get one close look, for small print.
    """

    def __init__(self) -> None:
        self.lines: list[WrittenLine] = []
        self.is_still = False
        self.readings = 0
        self._followed: dict[WrittenLine, Template] = {}
        self._lost: dict[WrittenLine, Box] = {}
        self._past: deque[tuple[float, Edges]] = deque(maxlen=_KEPT_SAMPLES)
        self._due_s, self._allowance = 0.0, float(_SAVED_PIXELS)
        self._looked_s = self._captioned_s = -math.inf

    def see(self, frame: Frame) -> None:
        if not isinstance(frame, VideoFrame):
            self.is_still = True
        elif frame.time_s >= self._due_s - 0.001:
            self._due_s = (math.floor(frame.time_s / SAMPLE_S + 0.01) + 1) * SAMPLE_S
            self._take(frame)

    def finish(self, end_s: float) -> list[WrittenLine]:
        for line in self._followed:
            line.end_s = max(end_s, line.start_s)
        return self.lines

    def _take(self, frame: VideoFrame) -> None:
        size = [max(CELL, side // CELL * CELL) for side in fit(frame.screen.width, frame.screen.height, _SAMPLE_PIXELS)]
        sample = _Sample(frame, tracking.edges_of(_render(frame, size[0], size[1], rough=True)))
        if not self._past:
            self._examined = np.zeros_like(sample.edges)
            self._age = np.zeros((size[1] // CELL, size[0] // CELL), int)
            self._seen_closely = np.zeros(self._age.shape, bool)
        previous_s, previous = self._past[-1] if self._past else (frame.time_s, sample.edges)
        self._allowance = min(_SAVED_PIXELS, self._allowance + _PIXELS_A_SECOND * (frame.time_s - previous_s))
        self._follow(sample, _between(previous_s, frame.time_s))

        self._examine(sample, tracking.survey(sample.edges, previous, self._examined))
        self._past.append((frame.time_s, sample.edges))

    def _examine(self, sample: _Sample, cells: tracking.Survey) -> None:
        self._age = np.where(cells.steady, self._age + 1, 0)
        self._seen_closely &= ~cells.new
        unknown = np.ones_like(cells.new)
        for line, template in self._followed.items():
            unknown[_cells_of(template.box)] &= line.confidence < SURE
        new, time_s = cells.new & unknown, sample.frame.time_s
        lasting = unknown & ~self._seen_closely & (self._age >= _CLOSE_LOOK_AFTER)

        def look(wanted: Cells, pixels: int = _LOOK_PIXELS) -> float:
            rows = tracking.in_rows(wanted)
            return self._look(sample, rows, cells.has_edges, pixels) if rows.any() else 0

        if sample.frame.duration_s > 2 * SAMPLE_S:  # A frame that is held, as in a screen recording, comes only once.
            look(new, _READ_PIXELS)
        elif time_s >= self._looked_s + _LOOK_EVERY_S and look(new):
            self._looked_s = time_s
        elif time_s >= self._captioned_s + _CAPTION_EVERY_S and look(new & cells.steady & cells.bold):
            self._captioned_s = time_s
        elif self._allowance > 0 and (spent := look(new & cells.steady)):
            self._allowance -= spent
        elif self._allowance > 0:
            self._allowance -= look(lasting, _READ_PIXELS)

    def _follow(self, sample: _Sample, changed_s: float) -> None:
        for line, template in list(self._followed.items()):
            if not template.follow(sample.edges) and not self._is_still_there(line, sample):
                line.end_s = changed_s
                self._lost[line] = template.box
                del self._followed[line]
                x, y, width, height = template.box
                self._examined[y : y + height, x : x + width] = 0
        oldest_s = changed_s - _KEPT_SAMPLES * SAMPLE_S
        self._lost = {line: box for line, box in self._lost.items() if line.end_s > oldest_s}

    def _is_still_there(self, line: WrittenLine, sample: _Sample) -> bool:
        """A line that grows, or has a busy background, stops matching its template. Reading it again settles it."""
        template = self._followed[line]
        if self._allowance <= -_SAVED_PIXELS or not template.has_trace(sample.edges):
            return False
        x, y, width, height = _scaled(template.box, _size(sample.edges), _size(sample.picture))
        corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]], np.float32)
        self._allowance -= _READING_PIXELS * width / height
        self.readings += 1
        if not line.reads_like(WrittenLine(*ocr.read_line(sample.picture, corners), line.box)):
            return False
        self._followed[line] = Template(sample.edges, template.box)
        return True

    def _look(self, sample: _Sample, cells: Cells, has_edges: Cells, pixels: int) -> float:
        """Find and read the lines in the rows of some cells. Returns how many pixels the detector was given."""
        picture = sample.picture
        height, width = picture.shape[:2]
        closest = max(1.0, min(2.0, ocr.SHORT_SIDE / min(width, height)))
        bands = _bands(cells, has_edges)
        areas = [_scaled(Box(*(CELL * n for n in band)), _size(sample.edges), (width, height)) for band in bands]
        scale = min(closest, math.sqrt(pixels / sum(area.width * area.height for area in areas)))
        spent = 0.0
        for area in areas:
            found = _find(picture, area, scale)
            spent += area.width * area.height * scale**2
            small = [
                box
                for box in map(ocr.box_around, found)
                if scale * box.height < _SMALL_PRINT < 2 * scale * box.width / 5
            ]
            if small and scale < closest:
                around, closer = _rows_around(small, area), min(closest, 2 * scale)
                found = _find(picture, around, closer) + [
                    each for each in found if covered(ocr.box_around(each), around) < 1
                ]
                spent += around.width * around.height * closer**2
            for corners in found:
                self._read(sample, corners)
        # Not the bands' margins: a line there may have been cut, and needs a look of its own.
        rows = cells.any(axis=1)
        self._examined[rows.repeat(CELL)] = sample.edges[rows.repeat(CELL)]
        self._seen_closely[rows] |= scale >= 0.75 or pixels > _LOOK_PIXELS
        frame_size = sample.frame.screen.width, sample.frame.screen.height
        link([(line, _scaled(each.box, _size(sample.edges), frame_size)) for line, each in self._followed.items()])
        return spent

    def _read(self, sample: _Sample, corners: ocr.Corners) -> None:
        frame, box = sample.frame, ocr.box_around(corners)
        template = Template(sample.edges, _scaled(box, _size(sample.picture), _size(sample.edges)))
        here = template.box
        near = {line: each.box for line, each in self._followed.items() if covered(here, each.box) > 0.2}
        if any(line.confidence >= SURE and _is_within(here, there) for line, there in near.items()):
            return
        self.readings += 1
        in_frame = _scaled(box, _size(sample.picture), (frame.screen.width, frame.screen.height))
        line = WrittenLine(*ocr.read_line(sample.picture, corners), in_frame, frame.time_s)
        if line.confidence < _LEAST_CONFIDENCE or len(line.letters) < 2:
            return
        line.start_s = line.end_s = self._first_seen_s(template, frame.time_s)
        if any(_is_within(here, there) and other.confidence >= line.confidence for other, there in near.items()):
            return
        for other, there in [*near.items(), *reversed(self._lost.items())]:
            if _is_same(other, there, line, here, other in near):
                other.absorb(line)
                self._lost.pop(other, None)
                line = other
                break
        else:
            self.lines.append(line)
        self._followed[line] = template
        for other, there in [*near.items(), *self._lost.items()]:
            if other is not line and _is_within(there, here) and (other in near or other.end_s > line.start_s):
                self._end(other, line.start_s)  # It has grown, or was read in part or wrongly.

    def _end(self, line: WrittenLine, end_s: float) -> None:
        self._followed.pop(line, None)
        self._lost.pop(line, None)
        line.end_s = end_s
        if end_s <= line.start_s:
            self.lines.remove(line)

    def _first_seen_s(self, template: Template, time_s: float) -> float:
        earlier = copy.copy(template)
        for past_s, edges in reversed(self._past):
            if not earlier.follow(edges):
                return _between(past_s, time_s)
            time_s = past_s
        return time_s


def _is_same(known: WrittenLine, there: Box, new: WrittenLine, here: Box, is_followed: bool) -> bool:
    """Whether a new reading continues a known line."""
    gap_s = -math.inf if is_followed else new.start_s - known.end_s
    if covered(here, there) > 0.5 and gap_s < 0:  # Both were there at once, so one is misread.
        return known.reads_like(new, is_misread=True)
    # A sign that moves too much to be followed is seen only at each regular look.
    is_moving = new.start_s > new.time_s - SAMPLE_S
    is_near = covered(here, Box(there.x, there.y - 2 * there.height, there.width, 5 * there.height)) > 0.5
    return (is_near or is_moving) and gap_s < (_LOOK_EVERY_S if is_moving else 1) and known.reads_like(new)


def _between(before_s: float, after_s: float) -> float:
    """When a change between two samples happened. If they are far apart, there was no frame between them."""
    return after_s if after_s - before_s > 1.5 * SAMPLE_S else (before_s + after_s) / 2


def _render(frame: VideoFrame, width: int, height: int, *, rough: bool = False) -> Picture:
    """With its black bars, where subtitles and credits may stand."""
    screen = frame.screen
    return screen.render(frame.source, Box(0, 0, screen.width, screen.height), width, height, rough=rough)


def _bands(cells: Cells, has_edges: Cells) -> list[Box]:
    """Boxes of cells around the rows of these cells, each wide enough to cut no line."""
    rows = np.convolve(cells.any(axis=1), np.ones(7))[3:-3] > 0
    bands = []
    for top, bottom in np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2).tolist():
        columns = np.flatnonzero(has_edges[top:bottom].any(axis=0))
        left, right = max(0, int(columns[0]) - 3), min(cells.shape[1], int(columns[-1]) + 4)
        bands.append(Box(left, top, right - left, bottom - top))
    return bands


def _rows_around(boxes: list[Box], area: Box) -> Box:
    margin = 4 * max(box.height for box in boxes)
    top = max(area.y, min(box.y for box in boxes) - margin)
    bottom = min(area.y + area.height, max(box.y + box.height for box in boxes) + margin)
    return Box(area.x, top, area.width, bottom - top)


def _find(picture: Picture, area: Box, scale: float) -> list[ocr.Corners]:
    """The lines in an area. If its top or bottom cuts a line, the area grows."""
    x, y, width, height = area
    found = [
        each + np.array([x, y], np.float32) for each in ocr.find_lines(picture[y : y + height, x : x + width], scale)
    ]
    slack, whole = 2 / scale, []
    top, bottom = y, y + height
    for corners in found:
        box = ocr.box_around(corners)
        if y > 0 and box.y <= y + slack:
            top = min(top, max(0, y - box.height))
        elif y + height < len(picture) and box.y + box.height >= y + height - slack:
            bottom = max(bottom, min(len(picture), y + height + box.height))
        else:
            whole.append(corners)
    is_cut_midway = any(ocr.box_around(each).height > height / 2 for each in found) and len(whole) < len(found)
    return _find(picture, Box(x, top, width, bottom - top), scale) if is_cut_midway else whole


def _is_within(box: Box, other: Box) -> bool:
    """Whether a line's box adds no letter to another."""
    slack = min(box.height, other.height) / 2
    is_in_row = other.y <= box.y + box.height / 2 <= other.y + other.height
    return is_in_row and box.x >= other.x - slack and box.x + box.width <= other.x + other.width + slack


def _size(image: Picture | Edges) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def _scaled(box: Box, size: tuple[int, int], new_size: tuple[int, int]) -> Box:
    across, down = new_size[0] / size[0], new_size[1] / size[1]
    left, top = min(int(box.x * across), new_size[0] - 1), min(int(box.y * down), new_size[1] - 1)
    right = min(new_size[0], math.ceil((box.x + box.width) * across))
    bottom = min(new_size[1], math.ceil((box.y + box.height) * down))
    return Box(left, top, max(1, right - left), max(1, bottom - top))


def _cells_of(box: Box) -> tuple[slice, slice]:
    return slice(box.y // CELL, -(-(box.y + box.height) // CELL)), slice(box.x // CELL, -(-(box.x + box.width) // CELL))
