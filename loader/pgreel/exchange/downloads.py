"""Fetching videos through yt-dlp."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pgreel.common.messages import printable, say
from pgreel_extension.runtime.errors import InputError, PgreelError

_FORMAT = "bestvideo*+bestaudio/best/bestvideo*"
_PREFERENCES = ["res:720", "lang", "vcodec:h264", "acodec:aac"]
"""`res` is the shorter side, so upright video gets 720x1280. H.264 is the quickest to decode."""
_UNFINISHED = ".unfinished"
"""A folder for parts, which a later run resumes from. It is hidden, so that no load takes a picture without sound."""
_NEEDS_FFMPEG_TO_JOIN = "You have requested merging of multiple formats"


def requests(urls: Sequence[str], phrase: str | None, limit: int) -> list[str]:
    """What to ask yt-dlp for."""
    for url in urls:
        if not re.match(r"https?://[^/\s]", url, re.I):
            raise InputError(f"{url!r} is not an http or https URL; for a phrase use --search, for files pgreel load")
    wanted = [*urls, *([f"ytsearch{limit}:{phrase.strip()}"] if phrase and phrase.strip() else [])]
    if not wanted:
        raise InputError("give URLs, or a phrase with --search")
    return wanted


class _Log:
    """Shows yt-dlp's warnings and errors. It goes on after an error."""

    failed = False

    def debug(self, message: str) -> None:
        pass

    def warning(self, message: str) -> None:
        if not message.startswith(_NEEDS_FFMPEG_TO_JOIN):
            say(f"Warning: {printable(message)}")

    def error(self, message: str) -> None:
        self.failed = True
        say("\n".join(map(printable, message.removeprefix("ERROR: ").splitlines())))


def download(wanted: Sequence[str], parent: Path, name: str, limit: int) -> tuple[list[Path], bool]:
    """The files, in a folder of that name, and whether nothing failed. A file that is there is not fetched again."""
    try:
        from yt_dlp import YoutubeDL
    except ImportError:
        raise PgreelError("harvesting needs yt-dlp; install it with: pip install 'pgreel[harvest]'") from None

    folder = parent / re.sub(r"[^\w-]", "_", name)[:100]
    files: list[Path] = []
    log = _Log()
    options = {
        "format": _FORMAT,
        "format_sort": _PREFERENCES,
        "merge_output_format": "mp4/mkv",
        "fixup": "never",
        "paths": {"home": str(folder), "temp": _UNFINISHED},
        "outtmpl": "%(title).80B [%(id).60B %(address)s].%(ext)s",
        "playlistend": limit,
        "match_filter": _admit,
        "ignoreerrors": True,
        "overwrites": False,
        "cachedir": False,
        "socket_timeout": 30,
        "color": "never",
        "noprogress": True,
        "logger": log,
        "post_hooks": [lambda file: files.append(Path(file))],
    }
    # An empty folder as its place keeps yt-dlp from running an ffmpeg program, so every machine gets the same files.
    with TemporaryDirectory() as empty, YoutubeDL(options | {"ffmpeg_location": empty}) as fetcher:
        fetcher.add_post_processor(_joiner())
        for request in wanted:
            say(f"Fetching {request} into {folder}.")
            fetcher.download([request])
    with suppress(OSError):
        (folder / _UNFINISHED).rmdir()
    files = [file for file in files if file.is_file()]  # yt-dlp also reports those that could not be joined.
    if not files:
        raise PgreelError("no video was fetched")
    return list(dict.fromkeys(files)), not log.failed


def _joiner() -> Any:
    """A step for yt-dlp that makes one file of a picture and a sound that it has downloaded separately."""
    from yt_dlp.postprocessor import PostProcessor
    from yt_dlp.utils import PostProcessingError

    from pgreel.media.rendering.joining import join_streams

    class Joiner(PostProcessor):  # type: ignore[misc]
        def run(self, video: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
            parts = [each["filepath"] for each in video.get("requested_formats") or () if "filepath" in each]
            if parts:
                try:
                    join_streams(Path(parts[0]), Path(parts[-1]), Path(video["filepath"]))
                except InputError as error:
                    for part in parts:  # The next try must fetch a damaged part again.
                        Path(part).unlink(missing_ok=True)
                    raise PostProcessingError(str(error)) from None
            elif video.get("acodec") == "none":
                self.report_warning(f"{video.get('title')} is offered without sound")
            return parts, video

    return Joiner()


def _admit(video: dict[str, object], *, incomplete: bool) -> str | None:
    """Pass over live streams, which never end. Also tell apart files of one name from different addresses."""
    video["address"] = f"{zlib.crc32(str(video.get('webpage_url')).encode()):08x}"
    return "it is a live stream" if video.get("is_live") else None
