"""The feature `text`: SigLIP's vector of each keyframe."""

from functools import partial

from pgreel.database import indexes
from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows
from pgreel.features import Feature, StoredVideo
from pgreel.media.footage import Keyframe
from pgreel.networks.store import Recipe, register
from pgreel_extension import text, vectors

_recipe = partial(
    Recipe,
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    files=("model.safetensors", "tokenizer.json"),
    megabytes=815,
    variable="PGREEL_TEXT_MODEL",
    instead="leave text out of --features",
)
PICTURES = _recipe(text.PICTURES, "pgreel.networks.siglip:build_pictures")
FOR_SEARCHES = (
    _recipe(text.TOKENIZER, "pgreel.networks.siglip:build_tokenizer"),
    _recipe(text.VOCABULARY, "pgreel.networks.siglip:build_vocabulary"),
    _recipe(text.PHRASES, "pgreel.networks.siglip:build_phrases"),
)
COLUMNS = dict.fromkeys(["keyframe_id", "shot_id", "video_id", "network_id"], "int8") | {"embedding": "bytea"}


class Text(Feature):
    name = "text"

    def prepare(self, connection: Connection) -> None:
        self.network = register(connection, PICTURES)
        for recipe in FOR_SEARCHES:
            register(connection, recipe)

    def describe(self, connection: Connection, keyframe: Keyframe) -> bytes:
        return vectors.halfvec(text.embed_picture(self.network.session(connection), keyframe.picture))

    def store(self, connection: Connection, video: StoredVideo) -> None:
        rows = (
            (keyframe.keyframe_id, keyframe.shot_id, video.video_id, self.network.network_id, embedding)
            for keyframe, embedding in video.described()
        )
        copy_rows(connection, "text_descriptors", COLUMNS, rows)

    def finish(self, connection: Connection, collection: str) -> None:
        indexes.maintain(connection, self.name)


FEATURE = Text
