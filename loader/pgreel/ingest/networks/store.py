"""Getting a network's graph: from the database, the machine's cache, a local folder or its publisher."""

import hashlib
import importlib
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from pgreel.common.cache import user_cache
from pgreel.common.files import written_whole
from pgreel.database.connection import Connection, open_another, scalar
from pgreel.ingest.networks.hub import Recipe, download
from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_extension.runtime.networks import session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_registering: dict[str, threading.Lock] = {}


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
    with _registering.setdefault(recipe.name, threading.Lock()):
        if (stored := connection.execute(query, [recipe.name]).fetchone()) is None:
            insert = "INSERT INTO reel.networks (name, graph) VALUES (%s, %b) ON CONFLICT DO NOTHING"
            connection.execute(insert, [recipe.name, graph_of(recipe)])
            [stored] = connection.execute(query, [recipe.name])
    if os.environ.get(recipe.variable) and stored.sha256 != hashlib.sha256(graph_of(recipe)).digest():
        raise InputError(
            f"{recipe.variable} names other weights than this database's {recipe.name}, and their descriptors "
            f"cannot be compared; unset {recipe.variable}, or load into a new database"
        )
    return Network(*stored)


def register_meanwhile(connection: Connection, recipes: Iterable[Recipe]) -> None:
    """Begin to register these on a thread. A later `register` of each waits for it, and reports a failure."""

    def work() -> None:
        with suppress(Exception), open_another(connection) as own:
            for recipe in recipes:
                register(own, recipe)

    threading.Thread(target=work, daemon=True).start()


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
    return user_cache() / "networks"


def _builds(name: str) -> list[Path]:
    """The cached graphs of that name, the latest first."""
    return sorted(_cache().glob(f"{name}-{'?' * 16}.onnx"), key=lambda file: -file.stat().st_mtime)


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
