"""Downloading a network's weights from its publisher on Hugging Face."""

import json
import os
import shutil
import threading
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from filelock import FileLock

from pgreel.common.messages import progress, say
from pgreel_extension.runtime.errors import PgreelError

WEIGHTS = "model.safetensors"
PIECE_BYTES = 2**24


@dataclass(frozen=True)
class Recipe:
    """How to make one graph."""

    name: str
    """Its name in reel.networks. Give it a new one in any release that changes what the graph computes."""
    builder: str
    """`module:function`, which takes the publisher's folder and returns the graph. Imported only to build."""
    repository: str
    revision: str
    files: tuple[str, ...]
    megabytes: int
    variable: str
    """The environment variable that names a local folder with those files."""
    instead: str
    """What a user can do without the network."""
    tensors: str = ""
    """If the graph needs only a part of the weights: how the names of those tensors begin."""


def download(recipe: Recipe) -> Path:
    """A folder in Hugging Face's own cache that has what the recipe needs."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    found = [try_to_load_from_cache(recipe.repository, name, revision=recipe.revision) for name in recipe.files]
    is_cached = all(isinstance(path, str) for path in found)
    try:
        if not is_cached:
            if recipe.tensors and (folder := _download_part(recipe)):
                return folder
            size = "" if recipe.tensors else f"{recipe.megabytes} MB, "
            say(f"Downloading {recipe.repository} from Hugging Face ({size}once).")
        paths = [hf_hub_download(recipe.repository, name, revision=recipe.revision) for name in recipe.files]
    except Exception as error:  # The client passes on the errors of its HTTP library, which share no base class.
        raise PgreelError(
            f"could not download {recipe.repository} ({type(error).__name__}).\nTry again with a network; or copy "
            f"{', '.join(recipe.files)} from https://huggingface.co/{recipe.repository} into a folder and set "
            f"{recipe.variable} to it; or {recipe.instead}."
        ) from None
    return Path(paths[0]).parent


def _download_part(recipe: Recipe) -> Path | None:
    """Like the publisher's folder, but with only the recipe's tensors. An interrupted download is resumed."""
    from huggingface_hub import cached_assets_path, hf_hub_download

    folder = cached_assets_path("pgreel", recipe.repository, f"{recipe.revision}-{recipe.tensors}")
    with FileLock(folder / "lock"):
        if not (folder / WEIGHTS).exists():
            if not _serves_ranges(recipe):
                return None
            part = f"the {recipe.tensors.replace('_', ' ')} of {recipe.repository}"
            say(f"Downloading {part} from Hugging Face ({recipe.megabytes} MB, once).")
            for name in set(recipe.files) - {WEIGHTS}:
                shutil.copyfile(hf_hub_download(recipe.repository, name, revision=recipe.revision), folder / name)
            _append_tensors(_url(recipe), recipe.tensors, folder / "unfinished")
            (folder / "unfinished").rename(folder / WEIGHTS)
    return folder


def _append_tensors(url: str, prefix: str, path: Path) -> None:
    """A safetensors file is the size of a JSON header, that header, and the tensors. Those of a prefix lie together."""
    data_at = 8 + int.from_bytes(_fetch(url, 0, 8), "little")
    tensors: dict[str, Any] = json.loads(_fetch(url, 8, data_at))
    tensors = {name: tensor for name, tensor in tensors.items() if name.startswith(prefix)}
    first, *_, last = sorted(offset for tensor in tensors.values() for offset in tensor["data_offsets"])
    for tensor in tensors.values():
        tensor["data_offsets"] = [offset - first for offset in tensor["data_offsets"]]
    header = json.dumps(tensors).encode()
    header = len(header).to_bytes(8, "little") + header
    # In the background, the terminal shows the progress of the load.
    with path.open("ab") as file, progress(threading.current_thread() is threading.main_thread()) as display:
        file.write(header[file.tell() :])
        starts = range(first + file.tell() - len(header), last, PIECE_BYTES)
        for start in display.track(starts, description=""):
            file.write(_fetch(url, data_at + start, data_at + min(start + PIECE_BYTES, last)))


def _fetch(url: str, start: int, end: int) -> bytes:
    """The client tries again after a passing failure."""
    from huggingface_hub.utils import http_backoff  # type: ignore[attr-defined]

    response = http_backoff("GET", url, **_ranged(start, end))
    if response.status_code != HTTPStatus.PARTIAL_CONTENT or len(response.content) != end - start:
        raise ConnectionError
    return response.content


def _serves_ranges(recipe: Recipe) -> bool:
    """A mirror may serve only whole files."""
    from huggingface_hub import get_session

    with get_session().stream("GET", _url(recipe), **_ranged(0, 1)) as response:
        return response.status_code != HTTPStatus.OK


def _ranged(start: int, end: int) -> dict[str, Any]:
    from huggingface_hub import constants
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    return {"headers": headers, "timeout": constants.HF_HUB_DOWNLOAD_TIMEOUT}


def _url(recipe: Recipe) -> str:
    from huggingface_hub import hf_hub_url

    return hf_hub_url(recipe.repository, WEIGHTS, revision=recipe.revision)
