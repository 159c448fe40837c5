"""The innermost loop, written with vector types so that its sums stay in registers.

LLVM maps these to whatever vector instructions the processor has. Left to find the vectors
itself, it keeps the sums in memory, and older versions of numba find none.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ZEROS = ir.Constant(_VECTOR, [0.0] * LANES)


def _summing(term: Any) -> Any:
    """A compiled `f(tile, slots, values, count, sums)` that sets, for every lane,
    `sums[lane]` to the sum over `i < count` of `term(values[i], tile[slots[i], lane])`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        tile, slots, values, sums = (
            context.make_array(signature.args[i])(context, builder, arguments[i]).data
            for i in (0, 1, 2, 4)
        )
        tile, sums = (builder.bitcast(array, _VECTOR.as_pointer()) for array in (tile, sums))
        total = cgutils.alloca_once_value(builder, _ZEROS)
        with cgutils.for_range(builder, arguments[3]) as loop:
            slot, value = (builder.load(builder.gep(a, [loop.index])) for a in (slots, values))
            first = builder.insert_element(_ZEROS, value, ir.IntType(32)(0))
            repeated = builder.shuffle_vector(
                first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES)
            )
            lanes = builder.load(builder.gep(tile, [slot]), align=8)
            builder.store(builder.fadd(builder.load(total), term(builder, repeated, lanes)), total)
        builder.store(builder.load(total), sums, align=8)

    @intrinsic
    def summed(typing: Any, tile: Any, slots: Any, values: Any, count: Any, sums: Any) -> Any:
        return types.void(tile, slots, values, types.intp, sums), generate

    return summed


def _excess(builder: Any, a: Any, b: Any) -> Any:
    """a - min(a, b)."""
    return builder.fsub(a, builder.select(builder.fcmp_ordered("<", a, b), a, b))


sum_excesses = _summing(_excess)
sum_products = _summing(lambda builder, a, b: builder.fmul(a, b))
