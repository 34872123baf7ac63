"""What a load computes and stores. Each module here has a subclass of `Feature`, named by its `FEATURE`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from pgreel.common.discovery import modules_of
from pgreel.database.connection import Connection
from pgreel.media.footage import Footage, Keyframe, Watcher
from pgreel_extension.images.pictures import Box
from pgreel_extension.runtime.errors import InputError, PgreelError


@dataclass(frozen=True)
class StoredKeyframe:
    keyframe_id: int
    shot_id: int
    frame: int
    time_s: float
    area: Box


@dataclass(frozen=True)
class StoredVideo:
    """A video whose own row, shots and keyframes are in the open transaction, as one feature sees it."""

    video_id: int
    collection: str
    footage: Footage
    shot_ids: list[int]
    """In the order of `footage.shots`."""
    described: Callable[[], Iterator[tuple[StoredKeyframe, Any]]]
    """Each keyframe in time order with what `describe` gave for it, read from disk one at a time."""
    watcher: Any
    """What `watch` gave, after it has followed the video; or what a FileFeature's `read` gave."""


class Feature:
    """One kind of stored description. An instance is prepared once for a load, then pickled to each worker."""

    name: ClassVar[str]
    always: ClassVar[bool] = False
    """Part of every load, rather than a choice of --features."""
    needs: ClassVar[tuple[str, ...]] = ()
    """Features whose rows `store` reads: they are loaded too, and stored first."""
    gains_from: ClassVar[tuple[str, ...]] = ()
    """Features whose rows `store` reads if they are there: it runs last, and again when a video gains one."""

    def outdated(self, connection: Connection, collection: str, video_ids: list[int] | None = None) -> set[int]:
        """The videos whose rows of this feature are out of date. A load computes them again."""
        return set()

    def clear(self, connection: Connection, video_id: int) -> None:
        """Delete a video's rows before `store` is called for it again. Rows that people entered must stay."""

    def prepare(self, connection: Connection) -> None:
        """Fetch and register what the workers will need. Not called if there is nothing to load."""

    def describe(self, connection: Connection, keyframe: Keyframe) -> Any:
        """Describe one keyframe. Several threads call this at once, so it should use one core and free the GIL."""

    def watch(self) -> Watcher | None:
        """A new watcher for one video."""
        return None

    def store(self, connection: Connection, video: StoredVideo) -> None:
        raise NotImplementedError

    def finish(self, connection: Connection, renewed: bool) -> None:
        """Called after a load's last video, outside any transaction. `renewed` says that some were outdated."""


class FileFeature(Feature):
    """A feature that opens the file itself and needs no pictures, so that adding it to a video decodes none."""

    def open(self, connection: Connection) -> None:
        """Fetch what `read` needs from the database. Called in the worker, before each `read`."""

    def read(self, path: Path, threads: int, report: Callable[[float | None], None]) -> Any:
        """Do the work, outside any transaction. `report` takes the fraction done, or None before a long wait."""
        raise NotImplementedError

    def write(self, connection: Connection, video_id: int, found: Any) -> None:
        """Store what `read` gave."""
        raise NotImplementedError

    def store(self, connection: Connection, video: StoredVideo) -> None:
        self.write(connection, video.video_id, video.watcher)


def require_extra(feature: str, *modules: str) -> None:
    """Refuse a feature whose libraries are missing. They come with the package's extra of the same name."""
    if not all(map(find_spec, modules)):
        extra = feature.replace("_", "-")
        raise PgreelError(f"the feature {feature} needs more libraries; install pgreel with its extra `{extra}`")


def choose(names: Iterable[str]) -> list[Feature]:
    """The named features, those they need and those of every load, in the order of storing."""
    known = _known()
    chosen: dict[str, Feature] = {}

    def add(name: str) -> None:
        if name not in known:
            choices = ", ".join(each for each, feature in known.items() if not feature.always)
            raise InputError(f"unknown feature {name!r}; choose from {choices}")
        for needed in known[name].needs:
            add(needed)
        chosen.setdefault(name, known[name]())

    for name in [*(name for name, feature in known.items() if feature.always), *names]:
        add(name)
    return sorted(chosen.values(), key=lambda feature: bool(feature.gains_from))


def outdated_features(
    connection: Connection, collection: str, video_ids: list[int] | None = None, prepared: Iterable[Feature] = ()
) -> dict[int, set[str]]:
    """By video, the names of the features to compute again: the outdated ones, and those that are built on them.

    A worker passes the load's `prepared` features, which carry the settings of the machine that started the load.
    """
    found: dict[int, set[str]] = defaultdict(set)
    known = _known()
    features = {name: feature() for name, feature in known.items()} | {feature.name: feature for feature in prepared}
    for name, feature in features.items():
        for video_id in feature.outdated(connection, collection, video_ids):
            found[video_id] |= {name, *(other for other in known if name in known[other].needs)}
    return found


def _known() -> dict[str, type[Feature]]:
    return {module.FEATURE.name: module.FEATURE for module in modules_of(__name__)}
