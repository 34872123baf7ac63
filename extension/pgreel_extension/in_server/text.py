"""Turning phrases into SigLIP vectors, with the networks that are stored in the database."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from pgreel_extension.in_server.networks import stored_bytes, stored_session
from pgreel_extension.text import siglip


def embed_query(wanted: Sequence[str], unwanted: Sequence[str]) -> list[float]:
    """The mean of the wanted phrases, minus a part of the mean of the unwanted ones."""
    query = np.mean([embed_phrase(phrase) for phrase in wanted], axis=0)
    if unwanted:
        query -= siglip.NEGATIVE_WEIGHT * np.mean([embed_phrase(phrase) for phrase in unwanted], axis=0)
    return query.tolist()


def embed_phrase(phrase: str) -> siglip.Vector:
    tokens = siglip.tokenize(_tokenizer(), phrase)
    return siglip.embed_phrase(stored_session(siglip.PHRASES), tokens, partial(stored_bytes, siglip.VOCABULARY))


@cache
def _tokenizer() -> Any:
    return siglip.open_tokenizer(stored_bytes(siglip.TOKENIZER))
