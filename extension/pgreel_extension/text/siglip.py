"""SigLIP: a picture and a phrase as unit vectors, whose inner product says how well they fit."""

from __future__ import annotations

import string
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_extension.runtime.network_names import SIGLIP_PICTURES

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

PICTURES = SIGLIP_PICTURES
PHRASES, VOCABULARY, TOKENIZER = (f"siglip-base-{part}-1" for part in ("phrases", "vocabulary", "tokenizer"))
"""Names in reel.networks."""
SIDE, PATCH, WIDTH = 224, 16, 768
TOKENS, END_TOKEN = 64, 1
MAX_CHARACTERS = 2000

Vector = NDArray[np.float32]
_CANONICAL = str.maketrans("▁", " ", string.punctuation)


def embed_picture(session: InferenceSession, picture: NDArray[np.uint8]) -> Vector:
    """Like the publisher, squeeze the whole picture into a square."""
    from PIL import Image

    square = np.asarray(Image.fromarray(picture).resize((SIDE, SIDE), Image.Resampling.BICUBIC), np.float32)
    patches = square.reshape(SIDE // PATCH, PATCH, SIDE // PATCH, -1).swapaxes(1, 2).reshape(1, -1, PATCH * PATCH * 3)
    return _unit(session.run(None, {"pixels": patches / 127.5 - 1})[0])


def open_tokenizer(description: bytes) -> CompiledTokenizer:
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_str(description.decode()).compile()
    except Exception as error:  # The library raises the base class.
        raise PgreelError(f"the tokenizer cannot be read: {error}") from None


def tokenize(tokenizer: CompiledTokenizer, phrase: str, prompt: str = "") -> list[int]:
    """TOKENS numbers, for the phrase in lower case and without punctuation, as in the model's training.

    The prompt goes before the phrase if there is room for it.
    """
    if len(phrase) > MAX_CHARACTERS:
        raise InputError(f"the phrase has {len(phrase):,} characters; the limit is {MAX_CHARACTERS:,}")
    words = phrase.lower().translate(_CANONICAL).split()
    tokens = list(tokenizer.encode(" ".join(words), add_special_tokens=False).ids)
    if not tokens:
        raise InputError(f"the phrase {phrase!r} has no words")
    if len(tokens) >= TOKENS:
        raise InputError(f"the phrase has {len(tokens)} tokens (words or parts of words); the limit is {TOKENS - 1}")
    opening = list(tokenizer.encode(prompt, add_special_tokens=False).ids) if prompt else []
    if len(opening) + len(tokens) < TOKENS:
        tokens = opening + tokens
    return tokens + [END_TOKEN] * (TOKENS - len(tokens))


def embed_phrase(session: InferenceSession, tokens: Sequence[int], vocabulary: Callable[[int, int], bytes]) -> Vector:
    """The vector of a tokenized phrase. `vocabulary(start, size)` reads bytes of the table of token vectors."""
    distinct, places = np.unique(tokens, return_inverse=True)
    size = 2 * WIDTH
    halves = b"".join(vocabulary(token * size, size) for token in distinct.tolist())
    vectors = np.frombuffer(halves, "<f2").reshape(-1, WIDTH).astype(np.float32)
    return _unit(session.run(None, {"tokens": vectors[None, places]})[0])


def _unit(values: Vector) -> Vector:
    return values.ravel() / np.linalg.norm(values)
