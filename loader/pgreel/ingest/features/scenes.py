"""Scenes, by the best method that a video's other features allow."""

from pgreel.database.connection import Connection
from pgreel.ingest.features import Feature, StoredVideo


class Scenes(Feature):
    name = "scenes"
    always = True
    gains_from = ("color", "object")

    def store(self, connection: Connection, video: StoredVideo) -> None:
        connection.execute("SELECT reel.store_scenes(%s)", [video.video_id])


FEATURE = Scenes
