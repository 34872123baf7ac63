"""Parsing a CMX 3600 edit decision list into events. edl.py works out what their timecodes mean."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pgreel.formats.tables import read_text
from pgreel_extension.runtime.errors import InputError

_TIME = r"(\d\d?[:;]\d\d[:;]\d\d[:;.,]\d{2,3})"
_EVENT = re.compile(r"(\d+)\s+(.+?)\s+(\S+)\s+(C|D|W\d+|K ?[BO]?)(?:\s+\(F\))?(?:\s+\d+)?" + rf"\s+{_TIME}" * 4, re.I)
_MOTION = re.compile(rf"M2\s+(.+?)\s+([+-]?\d{{1,9}}(?:[.,]\d*)?)\s+{_TIME}", re.I)
_NAME_NOTES = ("SOURCE FILE", "FROM FILE", "FROM CLIP", "TO CLIP NAME", "FROM CLIP NAME")
"""The notes that name an event's source, the most reliable first."""
_NAME = re.compile(rf"\*?\s*({'|'.join(_NAME_NOTES)})\s*:\s*(.+)", re.I)
_SHOTCUT_TRACK = re.compile(r"=== .+ ===")
_GENERATED = ("BL", "BLK", "BLACK", "BARS")


@dataclass
class Event:
    line: int
    number: int
    reel: str
    has_picture: bool
    source_times: list[str]
    record_times: list[str]
    drops: bool
    """Whether an FCM line has said that frames are dropped."""
    notes: dict[str, str] = field(default_factory=dict)
    speed: float | None = None
    """Source frames a second, from an M2 line. It is negative for reverse play."""

    @property
    def names(self) -> list[str]:
        return [*(self.notes[kind] for kind in _NAME_NOTES if kind in self.notes), self.reel]

    @property
    def shows_a_file(self) -> bool:
        return self.has_picture and self.reel.upper() not in _GENERATED


class EventList(NamedTuple):
    events: list[Event]
    """Only those that show a stretch of a file."""
    from_shotcut: bool


def read_events(path: Path) -> EventList:
    events: list[Event] = []
    group: list[Event] = []  # The lines of a transition have one number, and share the notes below them.
    drops = from_shotcut = False
    for number, line in enumerate(read_text(path).split("\n"), 1):
        line = line.strip()[:2000].replace("\xa0", " ")
        if line.upper().startswith("FCM"):
            drops = "NON" not in line.upper()
        elif _SHOTCUT_TRACK.fullmatch(line):
            from_shotcut = True
        elif found := _EVENT.match(line := line if line.startswith("*") else " ".join(line.split())):
            has_picture = found[3].upper() == "B" or "V" in found[3].upper()
            times = [re.sub("[.,]", ";", time) for time in found.groups()[4:]]
            event = Event(number, int(found[1]), found[2], has_picture, times[:2], times[2:], drops)
            # Shotcut puts each side's name under its own line, so a line after a name starts a new group.
            continues = group and group[-1].number == event.number and not any(each.notes for each in group)
            group = [*group, event] if continues else [event]
            events.append(event)
        elif line[:1].isdigit():
            raise InputError(f"{path}, line {number}: {line[:200]!r} is not an event with four timecodes")
        elif group and (found := _MOTION.match(line)):
            _moved(group, found[1], re.sub("[.,]", ";", found[3])).speed = float(found[2].replace(",", "."))
        elif group and (found := _NAME.match(line)):
            _named(group, found[1].upper()).notes[found[1].upper()] = found[2]
    if not events:
        raise InputError(f"{path} has no events; expected a CMX 3600 EDL")
    return EventList([each for each in events if each.shows_a_file and len(set(each.record_times)) > 1], from_shotcut)


def _moved(group: list[Event], reel: str, entry: str) -> Event:
    """The line that an M2 line refers to. Both sides of a dissolve may have the reel AX, so its timecode decides."""
    return max(reversed(group), key=lambda each: (each.reel == reel, each.has_picture, entry in each.source_times))


def _named(group: list[Event], kind: str) -> Event:
    """The line that a note names. A dissolve from black names only the clip that it leads to."""
    files = [each for each in group if each.shows_a_file] or group
    is_incoming = kind.startswith("TO") or (kind == "SOURCE FILE" and files[-1].notes) or kind in files[0].notes
    return files[-1] if is_incoming else files[0]
