"""Reading Final Cut Pro 7 XML (xmeml), which Premiere Pro and DaVinci Resolve export.

OpenTimelineIO's adapter returns nested sequences empty and does not apply speed changes, so this module reads the XML
itself.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pgreel.formats.nesting import Budget, Span
from pgreel.formats.sources import Finder
from pgreel.media.rendering.clips import Clip
from pgreel_extension.runtime.errors import InputError


def read_xmeml(root: Element, finder: Finder) -> list[Clip]:
    """What the picture tracks show of the finder's videos. A nested sequence counts only as far as it is used."""
    reader = _Reader(root, finder)
    nested = {reader.defined(each) for each in root.iterfind(".//clipitem/sequence")}
    sequences = dict.fromkeys(reader.defined(each) for each in root.iter("sequence"))
    if not (outermost := [each for each in sequences if each not in nested]):
        raise InputError("it holds no sequence")
    return [clip for sequence in outermost for clip in reader.sequence(sequence, Span())]


class _Reader:
    """A clip lies at `start` in its sequence, and shows the frames from `in` to `out`, counted at its own rate."""

    def __init__(self, root: Element, finder: Finder) -> None:
        described = (each for each in root.iter() if "id" in each.attrib and len(each))
        self._definitions = {(each.tag, each.get("id")): each for each in described}
        self._finder, self._budget = finder, Budget()

    def defined(self, element: Element) -> Element:
        """A file or sequence is described once, and elsewhere named by its id."""
        return element if len(element) else self._definitions.get((element.tag, element.get("id")), element)

    def sequence(self, sequence: Element, shown: Span) -> Iterator[Clip]:
        for track in filter(_is_enabled, sequence.iterfind("media/video/track")):
            rate, transition_start = _rate(sequence), 0.0
            for item in track:
                self._budget.spend()
                if item.tag == "transitionitem":
                    transition_start = _number(item, "start")
                elif item.tag == "clipitem" and _is_enabled(item):
                    start = _number(item, "start")
                    start = transition_start if start < 0 else start  # -1 stands for the start of the transition.
                    yield from self._clip(item, shown.shifted(-start / rate), rate)

    def _clip(self, item: Element, shown: Span, sequence_rate: float) -> Iterator[Clip]:
        """`shown` counts from the clip's beginning."""
        rate = _rate(item, sequence_rate)
        first, end = max(0, _number(item, "in")), _number(item, "out")
        if end < 0:
            end = first + (_number(item, "end") - _number(item, "start")) * rate / sequence_rate
        played = shown.shifted(first / rate).within(first / rate, end / rate)
        if played.is_empty:
            return
        if (sequence := item.find("sequence")) is not None:
            sequence = self.defined(sequence)
            length_s = _number(sequence, "duration", 0) / _rate(sequence, rate)
            yield from self.sequence(sequence, _retimed(item, played, rate, length_s))
            return
        file = item.find("file")
        file = Element("file") if file is None else self.defined(file)
        if file.find("mediasource") is not None and file.find("pathurl") is None:
            return  # A color matte, black video or the like.
        names = [file.findtext("pathurl"), file.findtext("name"), item.findtext("name")]
        if source := self._finder.find(*(name.strip() for name in names if name), item.get("id", "a clip")):
            played = _retimed(item, played, rate, source.duration_s)
            yield played.shifted(_number(item, "subclipinfo/startoffset", 0) / rate).clip(source)


def _retimed(item: Element, played: Span, rate: float, length_s: float) -> Span:
    """With a speed change, `in` and `out` count frames of the whole source as it plays at that speed."""
    effects = (each for each in item.iterfind("filter") if _is_enabled(each))
    effect = next((each for each in effects if each.findtext("effect/effectid", "").strip() == "timeremap"), None)
    if effect is None:
        return played
    given = {each.findtext("parameterid", "").strip(): each for each in effect.iterfind("effect/parameter")}
    empty = Element("parameter")
    speed = _number(given.get("speed", empty), "value", 100) / 100
    is_backward = speed < 0 or given.get("reverse", empty).findtext("value", "").strip().upper() == "TRUE"
    is_variable = _number(given.get("variablespeed", empty), "value", 0) != 0
    keyframes = given.get("graphdict", empty).findall("keyframe")
    curve = [(_number(each, "when") / rate, _number(each, "value") / rate) for each in keyframes]
    # Premiere's curve for a reversed clip does not hold the frames that it shows.
    if curve and (is_variable or not is_backward) and min(curve)[0] <= played.start < played.end <= max(curve)[0] + 0.1:
        return played.retimed(curve)
    return played.scaled(-abs(speed), length_s) if is_backward else played.scaled(speed)


def _is_enabled(element: Element) -> bool:
    return element.findtext("enabled", "").strip().upper() != "FALSE"


def _rate(element: Element, inherited: float | None = None) -> float:
    if inherited is not None and element.find("rate/timebase") is None:
        return inherited
    if (timebase := _number(element, "rate/timebase")) <= 0:
        raise InputError(f"a {element.tag} has the frame rate {timebase:g}")
    return timebase * 1000 / 1001 if element.findtext("rate/ntsc", "").strip().upper() == "TRUE" else timebase


def _number(element: Element, path: str, default: float | None = None) -> float:
    text = element.findtext(path, "").strip()
    try:
        value = float(text.replace(",", ".")) if text or default is None else default
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        name = element.findtext("name") or element.get("id", "")
        raise InputError(f"the {path} of the {element.tag} {name!r} is {text[:50]!r}; expected a number")
    return value
