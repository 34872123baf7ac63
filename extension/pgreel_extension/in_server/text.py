"""Turning phrases into classifiers, with the networks that are stored in the database."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

from pgreel_extension.in_server.backend import computing
from pgreel_extension.in_server.networks import stored_bytes, stored_session
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.text import siglip
from pgreel_extension.text.confidence import PROMPT, phrase_classifier, place_classifiers


def classifiers_of(phrases: Sequence[str], negatives: Sequence[bool]) -> list[tuple[list[float], float, bool]]:
    """A value of reel._phrase_classifier for each phrase."""
    classifiers = []
    with computing() as pause:
        for phrase, negative in zip(phrases, negatives, strict=True):
            weights, bias = phrase_classifier(embed_phrase(phrase, PROMPT))
            classifiers.append((weights.tolist(), bias, negative))
            pause()
    return classifiers


def place_classifier(place: str) -> tuple[list[float], float, bool]:
    if place not in (known := place_classifiers()):
        raise InputError(f"there is no place {place!r}; choose from {', '.join(known)}")
    weights, bias = known[place]
    return weights.tolist(), bias, False


@lru_cache(256)  # Paging through results, or changing a filter, repeats a phrase.
def embed_phrase(phrase: str, prompt: str = "") -> siglip.Vector:
    tokens = siglip.tokenize(_tokenizer(), phrase, prompt)
    return siglip.embed_phrase(stored_session(siglip.PHRASES), tokens, partial(stored_bytes, siglip.VOCABULARY))


@cache
def _tokenizer() -> Any:
    return siglip.open_tokenizer(stored_bytes(siglip.TOKENIZER))
