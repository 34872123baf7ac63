"""Getting a network's graph: from the database, the machine's cache, a local folder or its publisher."""

import hashlib
import importlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
from filelock import FileLock

from pgreel.common.files import written_whole
from pgreel.common.messages import say
from pgreel.database.connection import Connection, scalar
from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_extension.runtime.networks import session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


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


@dataclass(frozen=True)
class Network:
    """A row of reel.networks. Each process reads the graph for itself, when it first needs it."""

    network_id: int
    name: str
    sha256: bytes

    def session(self, connection: Connection) -> "InferenceSession":
        return session(self.sha256, lambda: self.graph(connection))

    def graph(self, connection: Connection) -> bytes:
        """From this machine's cache if that has the same bytes, which is far quicker than from the server."""
        with suppress(OSError):
            for file in _builds(self.name):
                if hashlib.sha256(graph := file.read_bytes()).digest() == self.sha256:
                    return graph
        query = "SELECT graph FROM reel.networks WHERE network_id = %s"
        return scalar(connection, query, [self.network_id], binary=True)


def register(connection: Connection, recipe: Recipe) -> Network:
    """The database's graph of that name, which is stored first if there is none.

    So every loader of a database describes with the same weights, and only the first needs to have them.
    """
    query = "SELECT network_id, name, sha256 FROM reel.networks WHERE name = %s"
    stored = connection.execute(query, [recipe.name]).fetchone()
    if stored is None:
        insert = "INSERT INTO reel.networks (name, graph) VALUES (%s, %b) ON CONFLICT DO NOTHING"
        connection.execute(insert, [recipe.name, graph_of(recipe)])
        return register(connection, recipe)
    if os.environ.get(recipe.variable) and stored.sha256 != hashlib.sha256(graph_of(recipe)).digest():
        raise InputError(
            f"{recipe.variable} names other weights than this database's {recipe.name}, and their descriptors "
            f"cannot be compared; unset {recipe.variable}, or load into a new database"
        )
    return Network(*stored)


def graph_of(recipe: Recipe) -> bytes:
    """Build the graph, once for each machine and source of weights."""
    local = _local_folder(recipe)
    key = hashlib.sha256(f"{recipe.builder} {recipe.revision}".encode())
    for file in sorted(path for path in Path(__file__).parent.iterdir() if path.is_file()):
        key.update(file.read_bytes())
    for file in [local / name for name in recipe.files] if local else []:
        key.update(os.fsencode(f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}"))
    cache = _cache()
    cache.mkdir(parents=True, exist_ok=True)
    cached = cache / f"{recipe.name}-{key.hexdigest()[:16]}.onnx"
    with FileLock(cache / f"{recipe.name}.lock"):
        if not cached.exists():
            graph = _build(recipe, local or download(recipe))
            with written_whole(cached) as unfinished:
                unfinished.write_bytes(graph)
            for outdated in _builds(recipe.name)[2:]:
                outdated.unlink()
        return cached.read_bytes()


def _cache() -> Path:
    return Path(os.environ.get("PGREEL_CACHE") or platformdirs.user_cache_dir("pgreel")).expanduser() / "networks"


def _builds(name: str) -> list[Path]:
    """The cached graphs of that name, the latest first."""
    return sorted(_cache().glob(f"{name}-{'?' * 16}.onnx"), key=lambda file: -file.stat().st_mtime)


def download(recipe: Recipe) -> Path:
    """The publisher's files, in Hugging Face's own cache."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    found = [try_to_load_from_cache(recipe.repository, name, revision=recipe.revision) for name in recipe.files]
    if not all(isinstance(path, str) for path in found):
        say(f"Downloading {recipe.repository} from Hugging Face ({recipe.megabytes} MB, once).")
    try:
        paths = [hf_hub_download(recipe.repository, name, revision=recipe.revision) for name in recipe.files]
    except Exception as error:  # The client passes on the errors of its HTTP library, which share no base class.
        raise PgreelError(
            f"could not download {recipe.repository} ({type(error).__name__}).\nTry again with a network; or copy "
            f"{', '.join(recipe.files)} from https://huggingface.co/{recipe.repository} into a folder and set "
            f"{recipe.variable} to it; or {recipe.instead}."
        ) from None
    return Path(paths[0]).parent


def _local_folder(recipe: Recipe) -> Path | None:
    if not (named := os.environ.get(recipe.variable)):
        return None
    folder = Path(named).expanduser()
    if missing := [name for name in recipe.files if not (folder / name).is_file()]:
        raise InputError(f"{recipe.variable} is {named}, which is not a folder with {', '.join(missing)}")
    return folder


def _build(recipe: Recipe, folder: Path) -> bytes:
    from safetensors import SafetensorError

    module, _, function = recipe.builder.partition(":")
    try:
        return getattr(importlib.import_module(module), function)(folder)
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise PgreelError(f"{folder} does not hold the weights of {recipe.repository}: {error}") from None
