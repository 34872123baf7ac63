"""The feature `text`: SigLIP's vector of each keyframe."""

from functools import partial

from pgvector import HalfVector

from pgreel.common.messages import say
from pgreel.database.connection import Connection, scalar
from pgreel.database.copy import copy_rows
from pgreel.ingest.features import StoredVideo
from pgreel.ingest.features._descriptors import Descriptors
from pgreel.ingest.networks.hub import Recipe
from pgreel.ingest.networks.store import register, register_meanwhile
from pgreel.media.footage import Keyframe
from pgreel_extension.text import siglip as text

_recipe = partial(
    Recipe,
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    files=("model.safetensors", "tokenizer.json"),
    variable="PGREEL_TEXT_MODEL",
    instead="leave text out of --features",
)
PICTURES = _recipe(text.PICTURES, "pgreel.ingest.networks.siglip:build_pictures", tensors="vision_model", megabytes=374)
_for_searches = partial(_recipe, tensors="text_model", megabytes=441, instead="search in other ways")
FOR_SEARCHES = (
    _for_searches(text.TOKENIZER, "pgreel.ingest.networks.siglip:build_tokenizer"),
    _for_searches(text.VOCABULARY, "pgreel.ingest.networks.siglip:build_vocabulary"),
    _for_searches(text.PHRASES, "pgreel.ingest.networks.siglip:build_phrases"),
)
COLUMNS = dict.fromkeys(["keyframe_id", "shot_id", "video_id", "network_id"], "int8") | {"embedding": "halfvec"}


class Text(Descriptors):
    name = "text"
    recipe = PICTURES

    def prepare(self, connection: Connection) -> None:
        super().prepare(connection)
        if missing := _missing(connection):
            register_meanwhile(connection, missing)

    def describe(self, connection: Connection, keyframe: Keyframe) -> HalfVector:
        return HalfVector(text.embed_picture(self.network.session(connection), keyframe.picture))

    def store(self, connection: Connection, video: StoredVideo) -> None:
        rows = (
            (keyframe.keyframe_id, keyframe.shot_id, video.video_id, self.network.network_id, embedding)
            for keyframe, embedding in video.described()
        )
        copy_rows(connection, "text_descriptors", COLUMNS, rows)

    def finish(self, connection: Connection, renewed: bool) -> None:
        super().finish(connection, renewed)
        # The load that stored the network for pictures may have been an earlier one, which was interrupted.
        if (missing := _missing(connection)) and scalar(connection, "SELECT reel._siglip_id() IS NOT NULL"):
            say("The footage is stored. Search by description needs one more network; waiting for it.")
            for recipe in missing:
                register(connection, recipe)


def _missing(connection: Connection) -> list[Recipe]:
    stored = scalar(connection, "SELECT ARRAY(SELECT name FROM reel.networks)")
    return [recipe for recipe in FOR_SEARCHES if recipe.name not in stored]


FEATURE = Text
