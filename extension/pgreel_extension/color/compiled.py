"""How the loops of this package are compiled. None of them may allocate an array."""

from typing import Any

from numba import njit

# Without Numba's runtime, a slice costs no atomic count of references. Division by zero gives NaN or infinity.
_PLAIN: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = _PLAIN | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

entry: Any = njit(cache=True, nogil=True, **_PLAIN)
"""For a function that Python calls."""
inner: Any = njit(**_INNER)
"""For a function that only compiled code calls, which compiles faster."""
summing: Any = njit(fastmath={"reassoc", "nsz"}, **_INNER)
"""As `inner`, where sums may be taken in any order, so that they can be vectorized."""
