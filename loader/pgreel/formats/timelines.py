"""The timeline formats that pgreel reads and writes, and how a file's format is recognized."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

from pgreel.formats.edl import format_edl, read_edl
from pgreel.formats.fcpxml import format_fcpxml, read_fcpxml
from pgreel.formats.markup import read_xml
from pgreel.formats.mlt import read_mlt
from pgreel.formats.sources import Finder
from pgreel.formats.xmeml import read_xmeml
from pgreel.media.rendering.clips import Clip
from pgreel_extension.runtime.errors import InputError

WRITTEN_SUFFIXES = (".otio", ".fcpxml", ".edl")

_XML_READERS = {"fcpxml": read_fcpxml, "xmeml": read_xmeml, "mlt": read_mlt}
_XML_SUFFIXES = (".xml", ".fcpxml", ".mlt", ".kdenlive")
_BUNDLES = {".fcpxmld": "Info.fcpxml", ".otiod": "content.otio"}
"""Folders that hold a timeline under a fixed name."""
_ANY_EXPORT = "export it as .otio, .fcpxml, Final Cut Pro 7 .xml or .edl"
_ADVICE = {
    ".prproj": "in Premiere Pro, export it as Final Cut Pro XML",
    ".fcpbundle": "in Final Cut Pro, export it as XML",
    ".osp": "in OpenShot, export it as Final Cut Pro XML",
    **dict.fromkeys((".drp", ".drt"), "in DaVinci Resolve, export it as .otio"),
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), 'export it as "CSV UTF-8"'),
    **dict.fromkeys((".aaf", ".omf", ".avb", ".veg", ".aep", ".xges", ".flb", ".wfp", ".blend"), _ANY_EXPORT),
}


def writer_of(output: Path) -> Callable[[Sequence[Clip], str, Fraction], str]:
    """The function that gives a timeline's text, from its clips, title and rate, for one of WRITTEN_SUFFIXES."""
    if output.suffix.lower() == ".otio":
        from pgreel.formats.otio import format_otio

        return format_otio
    return {".fcpxml": format_fcpxml, ".edl": format_edl}[output.suffix.lower()]


def read_timeline(path: Path, finder: Finder, rate: Fraction | None = None) -> list[Clip] | None:
    """What a timeline shows of the finder's videos, or None if the file is no timeline. `rate` is for an EDL."""
    if path.is_dir() and path.suffix.lower() in _BUNDLES:
        path /= _BUNDLES[path.suffix.lower()]
    suffix = path.suffix.lower()
    if suffix in _ADVICE or path.is_dir():
        raise InputError(f"{path} is in a format that pgreel does not read; {_ADVICE.get(suffix, _ANY_EXPORT)}")
    if suffix in (".otio", ".otioz"):
        from pgreel.formats.otio import read_otio

        return read_otio(path, finder)
    if suffix == ".edl":
        return read_edl(path, finder, rate)
    return _read_xml(path, finder) if suffix in _XML_SUFFIXES else None


def _read_xml(path: Path, finder: Finder) -> list[Clip]:
    root = read_xml(path)
    if root.tag not in _XML_READERS:
        raise InputError(f"{path} holds <{root.tag}>, a format that pgreel does not read; {_ANY_EXPORT}")
    try:
        return _XML_READERS[root.tag](root, finder)
    except RecursionError:
        raise InputError(f"{path} cannot be read as a timeline: a sequence contains itself") from None
    except (InputError, ValueError, OverflowError) as error:
        raise InputError(f"{path} cannot be read as a timeline: {error}") from None
