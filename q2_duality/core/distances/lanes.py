"""The innermost loop, written with vector types so that its sums stay in registers.

LLVM maps these to whatever vector instructions the processor has. Left to find the vectors
itself, it keeps the sums in memory, and older versions of numba find none.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32  # as many as an int32 has bits

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ZEROS = ir.Constant(_VECTOR, [0.0] * LANES)
_INDEX = ir.IntType(32)
_FIRST_LANE = ir.Constant(ir.VectorType(_INDEX, LANES), [0] * LANES)


def _summing(term: Any) -> Any:
    """A compiled `f(columns, values, slots, tile, sums)` that sets the lanes of `sums` to the sum
    over i of `term(values[i], tile, slots[columns[i]])`. All arrays are contiguous."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        columns, values, slots, tile, sums = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments)
        )
        rows, out = (builder.bitcast(array.data, _VECTOR.as_pointer()) for array in (tile, sums))
        total = cgutils.alloca_once_value(builder, _ZEROS)
        with cgutils.for_range(builder, columns.nitems) as loop:
            slot = _item(builder, slots.data, _item(builder, columns.data, loop.index))
            first = builder.insert_element(
                _ZEROS, _item(builder, values.data, loop.index), _INDEX(0)
            )
            a = builder.shuffle_vector(first, first, _FIRST_LANE)
            builder.store(builder.fadd(builder.load(total), term(builder, a, rows, slot)), total)
        builder.store(builder.load(total), out, align=8)

    @intrinsic
    def summed(typing: Any, columns: Any, values: Any, slots: Any, tile: Any, sums: Any) -> Any:
        return types.void(columns, values, slots, tile, sums), generate

    return summed


def _item(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.load(builder.gep(pointer, [index]), align=4)


@_summing
def sum_products(builder: Any, a: Any, tile: Any, slot: Any) -> Any:
    return builder.fmul(a, _item(builder, tile, slot))


@_summing
def sum_excesses(builder: Any, a: Any, tile: Any, slot: Any) -> Any:
    """a - min(a, b)."""
    b = _item(builder, tile, slot)
    return builder.fsub(a, builder.select(builder.fcmp_ordered("<", a, b), a, b))


@_summing
def sum_unshared(builder: Any, a: Any, tile: Any, slot: Any) -> Any:
    """a, in the lanes whose bit of the slot is clear."""
    return builder.select(builder.bitcast(slot, ir.VectorType(ir.IntType(1), LANES)), _ZEROS, a)
