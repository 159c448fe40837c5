"""The innermost loops, written with vector types so that their sums stay in registers.

LLVM maps these to whatever vector instructions the processor has. Left to find the vectors
itself, it keeps the sums in memory, and older versions of numba find none.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .machine import REGISTER_BYTES

LANES = 32  # as many as an int32 has bits

_INDEX = ir.IntType(32)


def _summing(term: Any) -> Any:
    """A compiled `f(keys, values, given, tile, sums)` that sets the lanes of `sums` to the sum
    over i of `term(keys[i], values[i], given, tile)`. All arrays are contiguous.

    The terms have the type of `values`, as has the tile; `sums` may be of higher precision. A
    term that is a tuple fills that many runs of lanes.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        keys, values, given, tile, sums = _arrays(context, builder, signature.args, arguments)
        vector, wide = (
            ir.VectorType(context.get_value_type(signature.args[k].dtype), LANES) for k in (1, 4)
        )
        rows = builder.bitcast(tile.data, vector.as_pointer())
        totals = [cgutils.alloca_once_value(builder, wide(None)) for _ in range(2)]
        with cgutils.for_range(builder, keys.nitems) as loop:
            key = _item(builder, keys.data, loop.index)
            a = _in_every_lane(builder, _item(builder, values.data, loop.index), vector)
            terms = term(builder, key, a, given.data, rows)
            terms = terms if isinstance(terms, tuple) else (terms,)
            for total, added in zip(totals, terms):
                added = added if vector == wide else builder.fpext(added, wide)
                plus = builder.add if _is_whole(added) else builder.fadd
                builder.store(plus(builder.load(total), added), total)
        out = builder.bitcast(sums.data, wide.as_pointer())
        for k, total in enumerate(totals[: len(terms)]):
            builder.store(builder.load(total), builder.gep(out, [_INDEX(k)]), align=4)

    @intrinsic
    def summed(typing: Any, keys: Any, values: Any, given: Any, tile: Any, sums: Any) -> Any:
        return types.void(keys, values, given, tile, sums), generate

    return summed


def _arrays(context: Any, builder: Any, kinds: Any, arrays: Any) -> list:
    return [context.make_array(kind)(context, builder, each) for kind, each in zip(kinds, arrays)]


def _in_every_lane(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, vector.count)(None))


def _item(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.load(builder.gep(pointer, [index]), align=4)


def _lanes_at(builder: Any, pointer: Any, like: Any) -> Any:
    return builder.load(builder.bitcast(pointer, like.type.as_pointer()), align=4)


def _is_whole(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _least(builder: Any, a: Any, b: Any) -> Any:
    compare = builder.icmp_signed if _is_whole(a) else builder.fcmp_ordered
    return builder.select(compare("<", a, b), a, b)


def _call(builder: Any, name: str, vector: Any) -> Any:
    bits = 64 if vector.type.element == ir.DoubleType() else 32
    kind = ir.FunctionType(vector.type, [vector.type])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f{bits}")
    return builder.call(function, [vector])


def _tempered(builder: Any, a: Any, b: Any) -> tuple[Any, Any]:
    """|a² - b²| / h and h = √(a² + b²), which is kept above 0 for branches of no length."""
    tiny = a.type([1e-300 if a.type.element == ir.DoubleType() else 2.0**-120] * LANES)
    h = _call(
        builder, "sqrt", builder.fadd(builder.fadd(builder.fmul(a, a), tiny), builder.fmul(b, b))
    )
    gap = builder.fmul(_call(builder, "fabs", builder.fsub(a, b)), builder.fadd(a, b))
    return builder.fdiv(gap, h), h


# Along one sample's columns, for its distances to the lanes.


@_summing
def sum_products(builder: Any, column: Any, a: Any, slots: Any, tile: Any) -> Any:
    return builder.fmul(a, _item(builder, tile, _item(builder, slots, column)))


@_summing
def sum_excesses(builder: Any, column: Any, a: Any, slots: Any, tile: Any) -> Any:
    """a - min(a, b)."""
    b = _item(builder, tile, _item(builder, slots, column))
    return (builder.sub if _is_whole(a) else builder.fsub)(a, _least(builder, a, b))


@_summing
def sum_unshared(builder: Any, column: Any, a: Any, slots: Any, tile: Any) -> Any:
    """a, in the lanes whose bit of the slot is clear."""
    bits = builder.bitcast(_item(builder, slots, column), ir.VectorType(ir.IntType(1), LANES))
    return builder.select(bits, a.type(None), a)


@_summing
def sum_tempered(builder: Any, column: Any, a: Any, slots: Any, tile: Any) -> Any:
    """|a² - b²| / h + a - b, and h - b. Both are 0 wherever a is."""
    b = _item(builder, tile, _item(builder, slots, column))
    difference, h = _tempered(builder, a, b)
    return builder.fadd(difference, builder.fsub(a, b)), builder.fsub(h, b)


# Down one column's samples, with a weight for each pair, for that column's part in the distances.


@_summing
def sum_weighted(builder: Any, row: Any, a: Any, _: Any, weights: Any) -> Any:
    return builder.fmul(a, _item(builder, weights, row))


@_summing
def sum_weighted_minima(builder: Any, row: Any, a: Any, lanes: Any, weights: Any) -> Any:
    least = _least(builder, a, _lanes_at(builder, lanes, a))
    return builder.fmul(least, _item(builder, weights, row))


@_summing
def sum_weighted_tempered(builder: Any, row: Any, a: Any, lanes: Any, weights: Any) -> Any:
    """Twice the overlap: a + b - |a² - b²| / h."""
    b = _lanes_at(builder, lanes, a)
    twice = builder.fsub(builder.fadd(a, b), _tempered(builder, a, b)[0])
    return builder.fmul(twice, _item(builder, weights, row))


# Along a few rows of a symmetric matrix, for its product with a register's width of vectors.

ROWS_AT_ONCE = 8


@intrinsic
def multiply_both_ways(
    typing: Any, strip: Any, V: Any, down: Any, own: Any, across: Any, first: Any, left: Any
) -> Any:
    """With A = `strip[first : first + ROWS_AT_ONCE, left : left + len(V)]`, which is read once,
    add A V to `across` and A' `own` to `down`. The strip's last row stands in for any past it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        strip, *blocks = _arrays(context, builder, signature.args[:5], arguments)
        first, left = arguments[5:]
        number = context.get_value_type(signature.args[0].dtype)
        vector = ir.VectorType(number, REGISTER_BYTES // context.get_abi_sizeof(number))
        V, down, own, across = (builder.bitcast(each.data, vector.as_pointer()) for each in blocks)
        height, width = cgutils.unpack_tuple(builder, strip.shape)
        last = builder.sub(height, height.type(1))
        offsets = [height.type(offset) for offset in range(ROWS_AT_ONCE)]
        rows = []
        for offset in offsets:
            row = builder.add(first, offset)
            row = builder.select(builder.icmp_signed("<", row, last), row, last)
            rows.append(builder.gep(strip.data, [builder.add(builder.mul(row, width), left)]))

        def plus_product(total: Any, a: Any, b: Any) -> Any:
            return builder.fadd(total, builder.fmul(a, b, flags=["contract"]), flags=["contract"])

        def add_to(block: Any, index: Any, added: Any) -> None:
            total = builder.fadd(_item(builder, block, index), added, flags=["contract"])
            builder.store(total, builder.gep(block, [index]), align=4)

        factors = [_item(builder, own, offset) for offset in offsets]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in offsets]
        with cgutils.for_range(builder, cgutils.unpack_tuple(builder, blocks[0].shape)[0]) as loop:
            v, column = _item(builder, V, loop.index), vector([-0.0] * vector.count)
            for row, factor, total in zip(rows, factors, sums):
                a = _in_every_lane(builder, _item(builder, row, loop.index), vector)
                builder.store(plus_product(builder.load(total), a, v), total)
                column = plus_product(column, a, factor)
            add_to(down, loop.index, column)
        for offset, total in zip(offsets, sums):
            add_to(across, offset, builder.load(total))

    return types.void(strip, V, down, own, across, types.intp, types.intp), generate


# Along one row of a sparse matrix and back, for its Gram matrix times a few vectors.

VECTORS_AT_ONCE = REGISTER_BYTES // 8


@intrinsic
def there_and_back(typing: Any, columns: Any, values: Any, V: Any, own: Any, total: Any) -> Any:
    """For the row x, add xV to `own`, and then x'`own` to `total`. All arrays are contiguous."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        columns, values, *blocks = _arrays(context, builder, signature.args, arguments)
        vector = ir.VectorType(ir.DoubleType(), VECTORS_AT_ONCE)
        V, own, total = (builder.bitcast(each.data, vector.as_pointer()) for each in blocks)

        def entry(index: Any) -> tuple[Any, Any]:
            x = _in_every_lane(builder, _item(builder, values.data, index), vector)
            return _item(builder, columns.data, index), x

        running = cgutils.alloca_once_value(builder, builder.load(own, align=8))
        with cgutils.for_range(builder, columns.nitems) as loop:
            column, x = entry(loop.index)
            added = builder.fmul(x, _item(builder, V, column))
            builder.store(builder.fadd(builder.load(running), added), running)
        product = builder.load(running)
        builder.store(product, own, align=8)
        with cgutils.for_range(builder, columns.nitems) as loop:
            column, x = entry(loop.index)
            summed = builder.fadd(_item(builder, total, column), builder.fmul(x, product))
            builder.store(summed, builder.gep(total, [column]), align=8)

    return types.void(columns, values, V, own, total), generate
