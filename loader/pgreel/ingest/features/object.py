"""The feature `object`: DINOv2's patches of each keyframe."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pgvector import Bit, HalfVector

from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows
from pgreel.ingest.features import StoredVideo
from pgreel.ingest.features._descriptors import Descriptors
from pgreel.ingest.networks.hub import Recipe
from pgreel.media.footage import Keyframe
from pgreel_extension.objects import cells, patches
from pgreel_extension.objects.regions import regions_of

DINOV2 = Recipe(
    name=patches.NETWORK,
    builder="pgreel.ingest.networks.dinov2:build",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    files=("model.safetensors",),
    megabytes=88,
    variable="PGREEL_OBJECT_MODEL",
    instead="load color only, with --features color",
)
_KEYFRAME = dict.fromkeys(["keyframe_id", "shot_id", "video_id"], "int8")
_DESCRIPTOR = _KEYFRAME | {"network_id": "int8", "grid_columns": "int2", "embedding": "halfvec", "patches": "bytea"}
_REGION = _KEYFRAME | {"region": "int2", "code": "bit"}


class Description(NamedTuple):
    """One keyframe's values for reel.object_descriptors and reel.object_regions."""

    grid_columns: int
    embedding: HalfVector
    patches: bytes
    codes: list[Bit]


Described = tuple[tuple[int, int, int], Description]
"""The ids of a keyframe, its shot and its video, and its description."""


class Objects(Descriptors):
    name = "object"
    recipe = DINOV2
    needs = ("overlays",)

    def describe(self, connection: Connection, keyframe: Keyframe) -> Description:
        embedding, grid = patches.embed_keyframe(self.network.session(connection), keyframe.picture)
        codes = [Bit(code.tobytes()) for code in patches.sign_bits(regions_of(grid))]
        return Description(grid.shape[1], HalfVector(embedding), cells.pack(keyframe.picture, grid), codes)

    def store(self, connection: Connection, video: StoredVideo) -> None:
        def described() -> Iterator[Described]:
            return (((frame.keyframe_id, frame.shot_id, video.video_id), each) for frame, each in video.described())

        store_descriptions(connection, self.network.network_id, described)


def store_descriptions(connection: Connection, network_id: int, described: Callable[[], Iterable[Described]]) -> None:
    descriptors = ((*ids, network_id, each.grid_columns, each.embedding, each.patches) for ids, each in described())
    copy_rows(connection, "object_descriptors", _DESCRIPTOR, descriptors)
    regions = ((*ids, *region) for ids, each in described() for region in enumerate(each.codes))
    copy_rows(connection, "object_regions", _REGION, regions)


FEATURE = Objects
