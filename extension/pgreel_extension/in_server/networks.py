"""Reading the neural networks that the loader has stored in reel.networks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import plpy

from pgreel_extension.runtime.errors import PgreelError
from pgreel_extension.runtime.networks import session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def stored_session(name: str) -> InferenceSession:
    """The session that runs the stored network of that name."""
    return session(_stored(name, "sha256"), lambda: _stored(name, "graph"))


def stored_bytes(name: str, start: int = 0, size: int = 2**30) -> bytes:
    """A part of a stored file that is not a graph, such as a vocabulary."""
    return _stored(name, f"substr(graph, {start + 1:d}, {size:d})")


def _stored(name: str, expression: str) -> Any:
    for row in plpy.prepare(f"SELECT {expression} AS value FROM reel.networks WHERE name = $1", ["text"]).execute(
        [name]
    ):
        return row["value"]
    raise PgreelError(
        f"the database lacks the network {name}; wait for a running load to store it, "
        "or load again with the feature that uses it"
    )
