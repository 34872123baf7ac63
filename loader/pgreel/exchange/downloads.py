"""Fetching videos through yt-dlp."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from pgreel.common.messages import say
from pgreel_extension.runtime.errors import InputError, PgreelError

# One file with sound if there is one, since joining two streams needs the ffmpeg program.
_FORMAT = "best[height<=?720]/best/bestvideo[height<=?720]/bestvideo"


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
    """yt-dlp goes on after a failure, and reports it here."""

    failed = False

    def debug(self, message: str) -> None:
        pass

    warning = debug

    def error(self, message: str) -> None:
        self.failed = True
        say(message.removeprefix("ERROR: "))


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
        "paths": {"home": str(folder)},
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
    with YoutubeDL(options) as fetcher:
        for request in wanted:
            say(f"Fetching {request} into {folder}.")
            fetcher.download([request])
    if not files:
        raise PgreelError("no video was fetched")
    return list(dict.fromkeys(files)), not log.failed


def _admit(video: dict[str, object], *, incomplete: bool) -> str | None:
    """Pass over live streams, which never end. Also tell apart files of one name from different addresses."""
    video["address"] = f"{zlib.crc32(str(video.get('webpage_url')).encode()):08x}"
    return "it is a live stream" if video.get("is_live") else None
