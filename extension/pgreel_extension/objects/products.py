"""The products of a query's vectors with a cell's bits, by look-ups.

For each four bits of a cell, a table holds the 16 sums that they can pick from a vector. One row serves 32 vectors,
so 64 additions of rows give 32 exact products.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from pgreel_extension.objects.patches import BITS

LANES = 32
_NIBBLES = BITS // 4
_PICKS = (np.arange(16)[:, None] >> np.arange(3, -1, -1) & 1).astype(np.int16)
_CACHE_LINE = 64


def tables_of(vectors: NDArray[np.int8]) -> NDArray[np.int16]:
    """A table for each LANES vectors. No sum of 256 such values leaves 16 bits."""
    tables = _PICKS @ vectors.reshape(-1, LANES, _NIBBLES, 4).transpose(0, 2, 3, 1)
    room = np.empty(tables.nbytes + _CACHE_LINE, np.uint8)
    aligned = room[-room.ctypes.data % _CACHE_LINE :][: tables.nbytes].view(np.int16)
    aligned[:] = tables.ravel()
    return aligned.reshape(-1, _NIBBLES * 16 * LANES)


def _multiply(_typing: Any, table: Any, cell: Any, products: Any) -> Any:
    """Written as vector instructions, since LLVM will not keep the sums of a plain loop in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, bits, out = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        row, index = ir.VectorType(ir.IntType(16), LANES), ir.IntType(64)
        rows, total = builder.bitcast(rows, row.as_pointer()), row(None)
        for nibble in range(_NIBBLES):
            byte = builder.zext(builder.load(builder.gep(bits, [index(nibble // 2)])), index)
            value = builder.and_(byte, index(15)) if nibble % 2 else builder.lshr(byte, index(4))
            total = builder.add(
                total, builder.load(builder.gep(rows, [builder.add(value, index(16 * nibble))]), align=2)
            )
        builder.store(total, builder.bitcast(out, row.as_pointer()), align=2)

    return types.void(table, cell, products), generate


multiply: Any = intrinsic(_multiply)
"""In compiled code, `multiply(table, cell, products)` fills in LANES products from the first 32 bytes of a cell."""
