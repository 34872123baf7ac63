"""The feature `text`: SigLIP's vector of each keyframe."""

from functools import partial

from pgvector import HalfVector

from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows
from pgreel.ingest.features import StoredVideo
from pgreel.ingest.features._descriptors import Descriptors
from pgreel.ingest.networks.store import Recipe, register
from pgreel.media.footage import Keyframe
from pgreel_extension.text import siglip as text

_recipe = partial(
    Recipe,
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    files=("model.safetensors", "tokenizer.json"),
    megabytes=815,
    variable="PGREEL_TEXT_MODEL",
    instead="leave text out of --features",
)
PICTURES = _recipe(text.PICTURES, "pgreel.ingest.networks.siglip:build_pictures")
FOR_SEARCHES = (
    _recipe(text.TOKENIZER, "pgreel.ingest.networks.siglip:build_tokenizer"),
    _recipe(text.VOCABULARY, "pgreel.ingest.networks.siglip:build_vocabulary"),
    _recipe(text.PHRASES, "pgreel.ingest.networks.siglip:build_phrases"),
)
COLUMNS = dict.fromkeys(["keyframe_id", "shot_id", "video_id", "network_id"], "int8") | {"embedding": "halfvec"}


class Text(Descriptors):
    name = "text"
    recipe = PICTURES

    def prepare(self, connection: Connection) -> None:
        super().prepare(connection)
        for recipe in FOR_SEARCHES:
            register(connection, recipe)

    def describe(self, connection: Connection, keyframe: Keyframe) -> HalfVector:
        return HalfVector(text.embed_picture(self.network.session(connection), keyframe.picture))

    def store(self, connection: Connection, video: StoredVideo) -> None:
        rows = (
            (keyframe.keyframe_id, keyframe.shot_id, video.video_id, self.network.network_id, embedding)
            for keyframe, embedding in video.described()
        )
        copy_rows(connection, "text_descriptors", COLUMNS, rows)


FEATURE = Text
