"""How the loops of searches and loads are compiled. None of them may allocate an array."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile

from pgreel_extension import __version__

# Without Numba's runtime, a slice costs no atomic count of references. Division by zero gives NaN or infinity.
_PLAIN: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = _PLAIN | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

inner: Any = njit(**_INNER)
"""For a function that only compiled code calls, which compiles faster."""
summing: Any = njit(fastmath={"reassoc", "nsz"}, **_INNER)
"""As `inner`, where sums may be taken in any order, so that they can be vectorized."""


class _Cache(FunctionCache):
    """Unlike Numba's own, it is quick to load, follows all of a subpackage, and never makes a call fail."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Compiled code holds the constants and functions of neighboring modules too.
        digest = hashlib.sha256(f"{__version__} {numba.__version__} {_INNER}".encode())
        for file in sorted(Path(function.__code__.co_filename).parent.glob("*.py")):
            digest.update(file.read_bytes())
        stamp = digest.hexdigest()[:16]
        if shared := os.environ.get(
            "NUMBA_CACHE_DIR"
        ):  # Builds of the extension then share what they have not changed.
            self._cache_path = str(Path(shared, function.__module__.rpartition(".")[0]))
        self._cache_file = IndexDataCacheFile(self.cache_path, f"{self._impl.filename_base}-{stamp}", stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first ready the whole compiler, which takes 0.25 s. Code without its runtime has no need."""
        try:
            return self._load_overload(signature, context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # The disk is full, or a damaged index could not be replaced.
            Path(self.cache_path).mkdir(parents=True, exist_ok=True)
            self._save_overload(signature, compiled)


def entry(function: Callable[..., Any]) -> Any:
    """For a function that Python calls. It is compiled once for each machine, and frees the GIL."""
    compiled = njit(nogil=True, **_PLAIN)(function)
    with suppress(RuntimeError):  # No folder can be written to.
        compiled._cache = _Cache(function)
    return compiled
