"""Counting bits in compiled code."""

from typing import Any

from numba.extending import intrinsic


def _count_ones(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


count_ones: Any = intrinsic(_count_ones)
