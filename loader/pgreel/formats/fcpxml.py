"""Final Cut Pro's FCPXML.

OpenTimelineIO's adapter cuts 29.97 frames a second down to 29, finds no file in version 1.9 and later, and ignores
speed changes, multicam clips and disabled clips. So this module reads and writes the XML itself.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from pgreel.formats.nesting import Budget, Span
from pgreel.formats.sources import Finder, counts_with_drops, origin
from pgreel.formats.timecode import parse_rate
from pgreel.media.rendering.clips import Clip, Source, prevailing
from pgreel_extension.runtime.errors import InputError

VERSION = "1.8"
"""The last in which an asset names its file in `src`, where older programs look for it."""

_ITEMS = {
    "asset-clip",
    "audio",
    "audition",
    "clip",
    "gap",
    "mc-clip",
    "ref-clip",
    "spine",
    "sync-clip",
    "title",
    "video",
}
_TIME = re.compile(r"-?\d{1,20}(\.\d{1,20}|/0*[1-9]\d{0,19})?s?", re.ASCII)
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ufffe\uffff]")
_CONFORM_LIMIT = 0.05
"""Final Cut plays a clip frame for frame if that changes its speed by less than this, as 25 in a project of 24."""


def format_fcpxml(clips: Sequence[Clip], title: str, rate: Fraction) -> str:
    root = Element("fcpxml", version=VERSION)
    resources = SubElement(root, "resources")
    formats: dict[tuple[Fraction, int, int], str] = {}

    def format_id(rate: Fraction, width: int, height: int) -> str:
        if (rate, width, height) not in formats:
            formats[rate, width, height] = name = f"r{len(resources) + 1}"
            size = {"width": str(width), "height": str(height)}
            SubElement(resources, "format", {"id": name, "frameDuration": _written(1 / rate), **size})
        return formats[rate, width, height]

    event = SubElement(SubElement(root, "library"), "event", name=_text(title))
    sequence = SubElement(SubElement(event, "project", name=_text(title)), "sequence", tcStart="0s", tcFormat="NDF")
    sequence.set("format", format_id(rate, *prevailing(clips, lambda source: (source.width, source.height))))
    assets = {}
    for source in dict.fromkeys(clip.source for clip in clips):
        assets[source] = _add_asset(resources, source, format_id(source.rate, source.width, source.height))
    spine, offset = SubElement(sequence, "spine"), Fraction(0)
    for clip in clips:
        offset += _add_clip(spine, clip, assets[clip.source], offset, rate)
    sequence.set("duration", _written(offset))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE fcpxml>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_asset(resources: Element, source: Source, format_id: str) -> Element:
    asset = {
        "id": f"r{len(resources) + 1}",
        "name": _text(source.path.stem),
        "src": source.path.as_uri(),
        "start": _written(origin(source) / source.rate),
        "duration": _written(Fraction(0) if source.is_still else source.frame_count / source.rate),
        "hasVideo": "1",
        "format": format_id,
    }
    sound = {"hasAudio": "1", "audioSources": "1", "audioChannels": "2"} if source.has_sound else {}
    return SubElement(resources, "asset", asset | sound)


def _add_clip(spine: Element, clip: Clip, asset: Element, offset: Fraction, rate: Fraction) -> Fraction:
    """Returns its duration, which is whole frames of the project and does not run past the end of the file."""
    source = clip.source
    available = math.floor((source.frame_count - clip.start_frame) * rate / source.rate)
    duration = max(1, min(clip.length(rate), available)) / rate
    common = {"name": asset.attrib["name"], "offset": _written(offset), "duration": _written(duration)}
    if source.is_still:
        picture = {"ref": asset.attrib["id"], "offset": "0s", "duration": _written(duration)}
        SubElement(SubElement(spine, "clip", common), "video", picture)
        return duration
    item = SubElement(spine, "asset-clip", common, ref=asset.attrib["id"], format=asset.attrib["format"])
    item.set("start", _written((origin(source) + clip.start_frame) / source.rate))
    item.set("tcFormat", "DF" if counts_with_drops(source) else "NDF")
    if source.rate != rate:
        SubElement(item, "conform-rate", scaleEnabled="0")  # Play at the real speed.
    return duration


def _written(seconds: Fraction) -> str:
    return f"{seconds}s"


def _text(name: str) -> str:
    return _NOT_IN_XML.sub(" ", name)


def read_fcpxml(root: Element, finder: Finder) -> list[Clip]:
    """What the projects show of the finder's videos. `root` comes from `read_xml`, so its names are in lower case."""
    sequences = root.findall(".//project/sequence")
    if not sequences:
        raise InputError("it holds no project; in Final Cut Pro, select the project before File > Export XML")
    reader = _Reader(root, finder)
    return [clip for sequence in sequences for clip in reader.sequence(sequence, Span())]


class _Reader:
    """Each item lies at `offset` in its parent's time, and shows its own time from `start` on."""

    def __init__(self, root: Element, finder: Finder) -> None:
        self._resources = {each.get("id"): each for each in root.iterfind(".//resources/*")}
        self._finder, self._budget = finder, Budget()

    def sequence(self, sequence: Element, shown: Span, tracks: list[Element] | None = None) -> Iterator[Clip]:
        """The spine of a sequence, or some angles of a multicam clip. Their first items lie at the start timecode."""
        rate = 1 / (_seconds(self._resource(sequence, "format"), "frameduration") or math.inf)
        for track in sequence.findall("spine") if tracks is None else tracks:
            first = next((_seconds(each, "offset") for each in track if each.tag in _ITEMS), 0)
            yield from self._in_a_row(track, shown.shifted(min(0, first - _seconds(sequence, "tcstart"))), rate)

    def _in_a_row(self, parent: Element, shown: Span, rate: float) -> Iterator[Clip]:
        end = 0.0
        for item in (each for each in parent if each.tag in _ITEMS and not _is_connected(each)):
            offset = _seconds(item, "offset", end)
            yield from self._item(item, shown.shifted(-offset), rate)
            end = offset + self._duration(_active(item))

    def _item(self, item: Element, shown: Span, rate: float) -> Iterator[Clip]:
        """`shown` counts from the item's beginning."""
        self._budget.spend()
        item = _active(item)
        if item.tag == "spine":
            yield from self._in_a_row(item, shown, rate)
            return
        resource = self._resource(item, "ref") if "ref" in item.attrib else None
        start = _seconds(item, "start", 0 if resource is None else _seconds(resource, "start"))
        played = shown.within(0, self._duration(item))
        if not played.is_empty and item.get("enabled") != "0" and item.get("srcenable") != "audio":
            played = played.scaled(_conformed_speed(item, rate), start)
            if points := [(_seconds(each, "time"), _seconds(each, "value")) for each in item.findall("timemap/timept")]:
                played = played.retimed(points)
                played = Span(played.start, max(played.end, played.start + 1e-4))
            yield from self._content(item, resource, played, rate)
        # A connected clip may outlast the item, and stays visible when that is disabled.
        for connected in (each for each in item if each.tag in _ITEMS and _is_connected(each)):
            yield from self._item(connected, shown.shifted(start - _seconds(connected, "offset")), rate)

    def _content(self, item: Element, resource: Element | None, played: Span, rate: float) -> Iterator[Clip]:
        if resource is None:
            yield from self._in_a_row(item, played, rate)
        elif resource.tag == "asset" and item.tag != "audio":
            if resource.get("hasvideo") == "1" or resource.get("hasaudio") != "1":
                yield from self._asset(resource, played)
        elif (sequence := resource.find("sequence")) is not None:
            yield from self.sequence(sequence, played)
        elif (multicam := resource.find("multicam")) is not None:
            sources = item.findall("mc-source")
            chosen = {each.get("angleid") for each in sources if each.get("srcenable", "all") in ("all", "video")}
            angles = [each for each in multicam.findall("mc-angle") if each.get("angleid") in chosen]
            yield from self.sequence(multicam, played, angles)

    def _asset(self, asset: Element, played: Span) -> Iterator[Clip]:
        files = [asset, *(each for each in asset.findall("media-rep") if each.get("kind") != "proxy-media")]
        names = [*(each.get("src") for each in files), asset.get("name")]
        if source := self._finder.find(*filter(None, names), asset.attrib["id"]):
            yield played.shifted(-_seconds(asset, "start")).clip(source)

    def _duration(self, item: Element) -> float:
        if "duration" in item.attrib:
            return _seconds(item, "duration")
        return _seconds(self._resource(item, "ref"), "duration") if "ref" in item.attrib else 0

    def _resource(self, element: Element, attribute: str) -> Element:
        if (found := self._resources.get(name := element.get(attribute, ""))) is None:
            raise InputError(f"the {attribute} of a {element.tag} is {name!r}, which is not among its resources")
        return found


def _is_connected(item: Element) -> bool:
    return item.get("lane", "0") != "0"


def _active(item: Element) -> Element:
    """Of the alternatives in an audition, the first is the one in use."""
    return next((each for each in item if each.tag in _ITEMS), item) if item.tag == "audition" else item


def _conformed_speed(item: Element, rate: float) -> float:
    conform = item.find("conform-rate")
    if conform is None or conform.get("scaleenabled") == "0" or "srcframerate" not in conform.attrib:
        return 1
    speeds = (step * rate / parse_rate(conform.attrib["srcframerate"]) for step in (1, 2, 0.5))
    return next((speed for speed in speeds if abs(speed - 1) < _CONFORM_LIMIT), 1)


def _seconds(element: Element, attribute: str, default: float = 0) -> float:
    if (text := element.get(attribute)) is None:
        return default
    if not _TIME.fullmatch(text):
        raise InputError(f"the {attribute} of a {element.tag} is {text[:50]!r}; expected a time such as 1001/30000s")
    return float(Fraction(text.removesuffix("s")))
