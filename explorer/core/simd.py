"""For Numba kernels: short vectors of floats as values, and plain pointers.

Numba's own vectoriser keeps short loops in memory, which is three times slower, and misses those
that index through a row's columns. LLVM lowers these vectors to whatever the processor has. They
take arithmetic with each other or with a scalar, and > gives a bit for each element, the first
element's lowest. Nothing here checks bounds, but a kernel that is given a strided or
Fortran array does not compile.
"""

import math
import operator
from collections.abc import Callable
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Given explicitly, so that a kernel's own flags cannot reorder the rounding.
FLAGS = ("contract", "nsz", "afn")
INDEX = ir.IntType(32)

Pointer = Any


def aligned(shape: tuple[int, ...], dtype: Any = float, fill: Any = np.empty) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = fill(size + 16, dtype)
    start = -addressof(c_char.from_buffer(spare.data)) % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


class Vector(types.Type):
    def __init__(self, element: Any, length: int) -> None:
        self.element, self.length = element, length
        super().__init__(f"Vector({element}, {length})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.length))


def as_vector(context: Any, builder: Any, value: Any, given: Any, kind: Vector) -> Any:
    """Convert a vector of the other precision, or repeat a scalar."""
    vector = context.get_value_type(kind)
    if given == kind:
        return value
    if isinstance(given, Vector):
        return (builder.fpext if kind.element == types.float64 else builder.fptrunc)(value, vector)
    scalar = context.cast(builder, value, given, kind.element)
    first = builder.insert_element(vector(None), scalar, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, kind.length)(None))


def define(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    """Give `function` a meaning for two operands. The first vector sets the precision."""

    def leading(*operands: Any) -> Any:
        return next((operand for operand in operands if isinstance(operand, Vector)), None)

    type_callable(function)(lambda _: lambda a, b: leading(a, b) and (result or leading(a, b)))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, operands = leading(*signature.args), zip(values, signature.args, strict=True)
        return emit(builder, *(as_vector(context, builder, *each, kind) for each in operands))

    for pair in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *pair)(generate)


def _call(builder: Any, name: str, result: Any, *values: Any, flags: tuple[str, ...]) -> Any:
    """LLVM's own function for the last value's kind of vector."""
    vector, kind = values[-1].type, ir.FunctionType(result, [value.type for value in values])
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, values, fastmath=flags)


def _bits(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    return builder.bitcast(
        builder.fcmp_ordered(comparison, left, right), ir.IntType(left.type.count)
    )


def any_within(vector: Any, limit: Any) -> bool:
    """Whether any element is at most `limit`. For kernels only."""
    raise NotImplementedError


define(operator.add, lambda code, a, b: code.fadd(a, b, flags=FLAGS))
define(operator.iadd, lambda code, a, b: code.fadd(a, b, flags=FLAGS))
define(operator.sub, lambda code, a, b: code.fsub(a, b, flags=FLAGS))
define(operator.mul, lambda code, a, b: code.fmul(a, b, flags=FLAGS))
define(operator.truediv, lambda code, a, b: code.fdiv(a, b, flags=FLAGS))
define(operator.pow, lambda code, a, b: _call(code, "pow", a.type, a, b, flags=(*FLAGS, "ninf")))
define(
    operator.gt, lambda code, a, b: code.zext(_bits(code, ">", a, b), cgutils.intp_t), types.intp
)
define(
    any_within, lambda code, a, b: cgutils.is_not_null(code, _bits(code, "<=", a, b)), types.boolean
)


def _view(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """The one way to an array's memory. Layout is part of its type, so the check costs nothing."""
    if kind.layout != "C" or not kind.aligned:
        raise TypingError(f"{kind} is not C-ordered: pass it through checks.checked first")
    return context.make_array(kind)(context, builder, array)


def element(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The address in the first argument, an array or a pointer, of the index in the second."""
    kind, data = signature.args[0], values[0]
    if isinstance(kind, types.Array):
        data = _view(context, builder, kind, data).data
    return builder.gep(data, [values[1]])


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Vector) -> Any:
    pointer = context.get_value_type(kind).as_pointer()
    return builder.bitcast(element(context, builder, signature, values), pointer)


def generate_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, signature.return_type)
    return builder.load(address, align=4)


@intrinsic
def at(_: Any, array: Any, index: Any) -> Any:
    """A pointer to array[index] of a C-ordered array, from which to index its elements flatly.

    Indexing a pointer compiles several times quicker than indexing an array or a slice.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        view, offset = _view(context, builder, array, values[0]), values[1]
        for axis in range(1, array.ndim):
            offset = builder.mul(offset, builder.extract_value(view.shape, axis))
        return builder.gep(view.data, [offset], inbounds=True)

    return types.CPointer(array.dtype)(array, types.int64), generate


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` without the test for a negative index."""
    return array.dtype(array, types.intp), lambda *parts: parts[1].load(element(*parts))


@intrinsic(prefer_literal=True)
def zeros(_: Any, array: Any, length: Any) -> Any:
    """A vector of zeros with the array's precision. Its length must be a constant."""
    kind = Vector(array.dtype, length.literal_value)
    return kind(array, length), lambda context, *_: context.get_value_type(kind)(None)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, length: Any) -> Any:
    """The `length` (a constant) elements from `start` of a pointer or a flat C-ordered array."""
    return Vector(array.dtype, length.literal_value)(array, types.int64, length), generate_load


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """The reverse of `load`, in the array's precision."""
    kind = Vector(array.dtype, vector.length)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = as_vector(context, builder, values[2], vector, kind)
        builder.store(value, _address(context, builder, signature, values, kind), align=4)

    return types.void(array, types.int64, vector), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the elements."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        scalar, flags = values[0].type.element, ("reassoc", "nsz")
        return _call(builder, "vector.reduce.fadd", scalar, scalar(0), values[0], flags=flags)

    return vector.element(vector), generate
