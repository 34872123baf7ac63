"""How the loops of searches and loads are compiled. None of them may allocate an array."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

# Without Numba's runtime, a slice costs no atomic count of references. Division by zero gives NaN or infinity.
_PLAIN: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = _PLAIN | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

inner: Any = njit(**_INNER)
"""For a function that only compiled code calls, which compiles faster."""
summing: Any = njit(fastmath={"reassoc", "nsz"}, **_INNER)
"""As `inner`, where sums may be taken in any order, so that they can be vectorized."""


class _QuickCache(FunctionCache):
    """Numba's own readies the whole compiler before it loads anything, which costs each connection 0.25 s.

    Code that does without Numba's runtime needs none of that.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        return self._load_overload(signature, context)


def entry(function: Callable[..., Any]) -> Any:
    """For a function that Python calls. It is compiled once for each machine, and frees the GIL."""
    compiled = njit(nogil=True, **_PLAIN)(function)
    compiled._cache = _QuickCache(function)
    return compiled
