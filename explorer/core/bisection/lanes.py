"""Eight numbers as one value in Numba kernels, so that one read of a row serves eight sums.

LLVM's vectoriser does not find these loops by itself, because they index through a row's columns.
The values are plain LLVM vectors, which compile for any processor. They take arithmetic and
comparison operators, with each other or with a scalar; a comparison gives a bit per lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_FLAGS = ("contract", "nsz", "afn")


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    """Convert lanes of the other precision, or repeat a scalar."""
    vector = context.get_value_type(lanes)
    if given == lanes:
        return value
    if isinstance(given, Lanes):
        return (builder.fpext if lanes.element == types.float64 else builder.fptrunc)(value, vector)
    scalar = context.cast(builder, value, given, lanes.element)
    first = builder.insert_element(vector(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Eight values of a contiguous array, from flat position `at`. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = _as_lanes(context, builder, args[2], lanes, Lanes(array.dtype))
        builder.store(value, _address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, lanes), build


@intrinsic
def like(_: Any, array: Any, value: Any) -> Any:
    """A scalar or lanes, as lanes in the precision of `array`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_lanes(context, builder, args[1], value, signature.return_type)

    return Lanes(array.dtype)(array, value), build


@intrinsic
def item(_: Any, array: Any, at: Any) -> Any:
    """`array[at]` without the test for a negative index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.load(builder.gep(data, [args[1]]))

    return array.dtype(array, types.intp), build


@intrinsic
def column_at(_: Any, columns: Any, at: Any, start: Any) -> Any:
    """The column of value `at` in a row that begins at `start`. Dense rows have `columns=None`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if columns == types.none:
            return builder.sub(args[1], args[2])
        data = context.make_array(columns)(context, builder, args[0]).data
        column = builder.load(builder.gep(data, [args[1]]))
        return context.cast(builder, column, columns.dtype, types.intp)

    return types.intp(columns, types.intp, types.intp), build


@intrinsic
def where(_: Any, bits: Any, chosen: Any, other: Any) -> Any:
    """Double-precision lanes: `chosen` where the lane's bit is set, else `other`."""
    result = Lanes(types.float64)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow = builder.trunc(args[0], ir.IntType(LANES))
        mask = builder.bitcast(narrow, ir.VectorType(ir.IntType(1), LANES))
        first = _as_lanes(context, builder, args[1], chosen, result)
        return builder.select(mask, first, _as_lanes(context, builder, args[2], other, result))

    return result(types.intp, chosen, other), build


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """The largest of the eight values."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (value,) = args
        for distance in (4, 2, 1):
            places = ir.VectorType(ir.IntType(32), LANES)([n ^ distance for n in range(LANES)])
            value = _larger(builder, value, builder.shuffle_vector(value, value, places))
        return builder.extract_element(value, ir.IntType(32)(0))

    return lanes.element(lanes), build


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _call(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *args: Any) -> Any:
        vector = args[0].type
        full_name = f"llvm.{name}.v{LANES}{vector.element.intrinsic_name}"
        kind = ir.FunctionType(vector, [vector] * len(args))
        function = cgutils.get_or_insert_function(builder.module, kind, full_name)
        return builder.call(function, args, fastmath=(*_FLAGS, "ninf"))

    return emit


def _greater(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(LANES))
    return builder.zext(bits, cgutils.intp_t)


def _define(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    """Give `function` a meaning for two operands. The first lanes among them set the precision."""

    def leading(*operands: Any) -> Any:
        return next((operand for operand in operands if isinstance(operand, Lanes)), None)

    type_callable(function)(lambda _: lambda a, b: leading(a, b) and (result or leading(a, b)))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = leading(*signature.args)
        operands = zip(args, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *each, lanes) for each in operands))

    for pair in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *pair)(build)


def larger(a: Any, b: Any) -> Any:
    """The larger operand in each lane. For kernels only."""
    raise NotImplementedError


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b, flags=_FLAGS))
_define(operator.pow, _call("pow"))
_define(operator.gt, _greater, types.intp)
_define(larger, _larger)
