"""Reading pgvector's binary form inside the server, where its Python package is not installed."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def read_halfvecs(values: Iterable[bytes]) -> NDArray[np.float32]:
    """A row for each result of `halfvec_send`."""
    return np.array([np.frombuffer(value, ">f2", offset=4) for value in values], np.float32)
