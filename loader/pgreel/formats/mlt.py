"""Reading MLT XML, the project files of Kdenlive and Shotcut.

A tractor plays its tracks together, a playlist plays its entries in a row, and a producer or chain plays a file.
Positions are frames at the project's rate from the start of each, and `out` is the last frame shown.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element

from pgreel.common.messages import printable, say
from pgreel.formats.nesting import Budget, Span
from pgreel.formats.sources import Finder, joined
from pgreel.formats.timecode import parse_rate, parse_time
from pgreel.media.rendering.clips import Clip
from pgreel_extension.runtime.errors import InputError

_SERVICES = ("tractor", "multitrack", "playlist", "producer", "chain")
_PLAYS_FILES = ("avformat", "avformat-novalidate", "timewarp", "xml", "consumer")
_FILE_NAMES = ("shotcut:resource", "kdenlive:originalurl", "warp_resource", "resource")
"""With a proxy, `resource` names that, and one of the first two names the original."""


def read_mlt(root: Element, finder: Finder) -> list[Clip]:
    """What the visible picture tracks show of the finder's videos. As in MLT, the last service is the project."""
    services = [each for each in root if each.tag in _SERVICES]
    if not services:
        raise InputError("it holds no timeline")
    return joined(_Reader(root, finder).service(services[-1], Span(0, math.inf)))


class _Reader:
    def __init__(self, root: Element, finder: Finder) -> None:
        self._services = {each.get("id"): each for each in root.iter() if each.tag in _SERVICES}
        self._finder, self._budget = finder, Budget()
        self._rate = Fraction(25)  # MLT's default.
        if (profile := root.find("profile[@frame_rate_num]")) is not None:
            self._rate = parse_rate(f"{profile.get('frame_rate_num')}/{profile.get('frame_rate_den', 1)}")

    def service(self, service: Element, shown: Span) -> Iterator[Clip]:
        if service.tag in ("producer", "chain"):
            yield from self._file(service, shown)
            return
        position = 0.0
        for item in service:
            self._budget.spend()
            if item.tag == "blank":
                position += self._seconds(item.get("length", "0"))
            elif item.tag in ("entry", "track", *_SERVICES):
                content = self._content(item)
                used = self._used(item, content)
                played = shown.shifted(used.start - position).within(*used)
                if not played.is_empty and item.get("hide") not in ("video", "both"):
                    yield from self.service(content, played)
                if service.tag == "playlist":
                    position += used.end - used.start

    def _content(self, item: Element) -> Element:
        if item.tag in _SERVICES:
            return item
        inline = next((each for each in item if each.tag in _SERVICES), None)
        if (content := self._services.get(item.get("producer", ""), inline)) is None:
            raise InputError(f"it uses the producer {item.get('producer')!r}, which it does not define")
        return content

    def _used(self, item: Element, content: Element) -> Span:
        """The item's own in and out points, or else those of what it plays."""
        points = {**_properties(content), **content.attrib, **item.attrib}
        last = points.get("out", "-1")
        end = math.inf if last == "-1" else self._seconds(last) + float(1 / self._rate)
        return Span(self._seconds(points.get("in", "0")), end)

    def _file(self, producer: Element, played: Span) -> Iterator[Clip]:
        given = {**producer.attrib, **_properties(producer)}
        names = [given[name] for name in _FILE_NAMES if name in given]
        has_picture = given.get("video_index") != "-1" and given.get("set.test_image") != "1"
        if not (names and has_picture and given.get("mlt_service", "avformat") in _PLAYS_FILES):
            return
        speed = 1.0
        if given.get("mlt_service") == "timewarp":  # Its resource is SPEED:FILE.
            prefix, _, names[-1] = names[-1].partition(":")
            speed = float(given.get("warp_speed", prefix).replace(",", "."))
        if (source := self._finder.find(*names)) is None:
            return
        if any(_remaps_time(link) for link in producer.iterfind("link")):
            say(printable(f"Passed over a clip of {source.path.name} with time remapping, which pgreel cannot follow."))
            return
        clip = played.scaled(speed, source.duration_s if speed < 0 else 0).clip(source)
        # MLT goes by the longest stream, and holds the last picture until that ends.
        yield replace(clip, start_s=max(clip.start_s, 0), end_s=min(clip.end_s, max(source.duration_s, clip.start_s)))

    def _seconds(self, position: str) -> float:
        frames = int(position) if position.lstrip("-").isdecimal() else parse_time(position, self._rate) * self._rate
        return float(round(frames) / self._rate)


def _properties(element: Element) -> dict[str, str]:
    return {each.get("name", ""): text for each in element.iterfind("property") if (text := (each.text or "").strip())}


def _remaps_time(link: Element) -> bool:
    given = {**link.attrib, **_properties(link)}
    return given.get("mlt_service") == "timeremap" and given.get("disable") != "1"
