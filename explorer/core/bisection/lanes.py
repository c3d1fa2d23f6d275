"""Vectors of eight for bisection's kernels, so that one read of a row serves eight sums."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from explorer.core.simd import INDEX, Vector, as_vector, define, element, generate_load

LANES = 8


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Eight values of a contiguous array, from flat position `at`. Bounds are not checked."""
    return Vector(array.dtype, LANES)(array, types.intp), generate_load


@intrinsic
def like(_: Any, array: Any, value: Any) -> Any:
    """A scalar or lanes, as lanes in the precision of `array`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return as_vector(context, builder, args[1], value, signature.return_type)

    return Vector(array.dtype, LANES)(array, value), build


@intrinsic
def column_at(_: Any, columns: Any, at: Any, start: Any) -> Any:
    """The column of value `at` in a row that begins at `start`. Dense rows have `columns=None`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if columns == types.none:
            return builder.sub(args[1], args[2])
        column = builder.load(element(context, builder, signature, args))
        return context.cast(builder, column, columns.dtype, types.intp)

    return types.intp(columns, types.intp, types.intp), build


@intrinsic
def where(_: Any, bits: Any, chosen: Any, other: Any) -> Any:
    """Double-precision lanes: `chosen` where the lane's bit is set, else `other`."""
    result = Vector(types.float64, LANES)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow = builder.trunc(args[0], ir.IntType(LANES))
        mask = builder.bitcast(narrow, ir.VectorType(ir.IntType(1), LANES))
        first = as_vector(context, builder, args[1], chosen, result)
        return builder.select(mask, first, as_vector(context, builder, args[2], other, result))

    return result(types.intp, chosen, other), build


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """The largest of the eight values."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (value,) = args
        for distance in (4, 2, 1):
            places = ir.VectorType(INDEX, LANES)([n ^ distance for n in range(LANES)])
            value = _larger(builder, value, builder.shuffle_vector(value, value, places))
        return builder.extract_element(value, INDEX(0))

    return lanes.element(lanes), build


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def larger(a: Any, b: Any) -> Any:
    """The larger operand in each lane. For kernels only."""
    raise NotImplementedError


define(larger, _larger)
