"""The feature `object`: DINOv2's patches of each keyframe."""

from typing import NamedTuple

from pgreel.database import vectors
from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows
from pgreel.features import Feature, StoredVideo
from pgreel.media.footage import Keyframe
from pgreel.networks.store import Recipe, register
from pgreel_extension.objects import patches

DINOV2 = Recipe(
    name=patches.NETWORK,
    builder="pgreel.networks.dinov2:build",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    files=("model.safetensors",),
    megabytes=88,
    variable="PGREEL_OBJECT_MODEL",
    instead="load color only, with --features color",
)
_COLUMNS = dict.fromkeys(["keyframe_id", "shot_id", "video_id", "network_id"], "int8") | {
    "grid_columns": "int2",
    "embedding": "bytea",
    "patches": "bytea",
}


class Description(NamedTuple):
    grid_columns: int
    embedding: bytes
    patches: bytes


class Objects(Feature):
    name = "object"

    def prepare(self, connection: Connection) -> None:
        self.network = register(connection, DINOV2)

    def describe(self, keyframe: Keyframe) -> Description:
        embedding, grid = patches.describe(self.network.session(), keyframe.picture)
        return Description(grid.shape[1], vectors.halfvec(embedding), patches.sign_bits(grid).tobytes())

    def store(self, connection: Connection, video: StoredVideo) -> None:
        rows = (
            (keyframe.keyframe_id, keyframe.shot_id, video.video_id, self.network.network_id, *description)
            for keyframe, description in video.described()
        )
        copy_rows(connection, "object_descriptors", _COLUMNS, rows)


FEATURE = Objects
