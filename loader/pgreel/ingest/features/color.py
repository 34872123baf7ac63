"""The dominant colors of each keyframe's tiles."""

from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows
from pgreel.ingest.features import Feature, StoredVideo
from pgreel.media.footage import Keyframe
from pgreel_extension.color.descriptors import Descriptors
from pgreel_extension.color.packs import KeyframeTiles, pack_all

PACK_COLUMNS = {"video_id": "int8", "last_keyframe_id": "int8", "tiles": "bytea"}


class Color(Feature):
    name = "color"

    def describe(self, connection: Connection, keyframe: Keyframe) -> Descriptors:
        from pgreel_extension.color.dominant import describe_tiles

        return describe_tiles(keyframe.picture)

    def store(self, connection: Connection, video: StoredVideo) -> None:
        keyframes = (KeyframeTiles(each.keyframe_id, each.shot_id, tiles) for each, tiles in video.described())
        copy_rows(connection, "tile_packs", PACK_COLUMNS, ((video.video_id, *pack) for pack in pack_all(keyframes)))


FEATURE = Color
