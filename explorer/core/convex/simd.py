"""For Numba kernels: short vectors of floats as values, with +, - and *, and plain pointers.

Numba's own vectoriser keeps short loops in memory, which is three times slower in the kernel sums.
LLVM lowers these vectors to whatever the processor has. Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Given explicitly, so that a kernel's own flags cannot reorder the rounding in `decay`.
_FLAGS = ("contract", "nnan", "nsz")
_DOUBLE, _INDEX = ir.DoubleType(), ir.IntType(32)
# Exponents are clamped here: subnormal products are very slow.
DEEPEST = 300.0

Pointer = Any


class Vector(types.Type):
    def __init__(self, element: Any, length: int) -> None:
        self.element, self.length = element, length
        super().__init__(f"Vector({element}, {length})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.length))


def _repeated(builder: Any, value: Any, length: int) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, length)(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, length)(None))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(_: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            return left if isinstance(left, Vector) and right in (left, left.element) else None

        return typer

    @lower_builtin(operation, Vector, Vector)
    @lower_builtin(operation, Vector, types.Float)
    def generate(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        right = _repeated(builder, values[1], signature.return_type.length)
        return getattr(builder, instruction)(values[0], right, flags=_FLAGS)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, signature: Any, values: Any, length: int) -> Any:
    data = values[0]
    if isinstance(signature.args[0], types.Array):
        data = context.make_array(signature.args[0])(context, builder, data).data
    pointer = ir.VectorType(context.get_value_type(signature.args[0].dtype), length).as_pointer()
    return builder.bitcast(builder.gep(data, [values[1]]), pointer)


@intrinsic
def at(_: Any, array: Any, index: Any) -> Any:
    """A pointer to array[index] of a C-ordered array, from which to index its elements flatly.

    Indexing a pointer compiles several times quicker than indexing an array or a slice.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        view, offset = context.make_array(array)(context, builder, values[0]), values[1]
        for axis in range(1, array.ndim):
            offset = builder.mul(offset, builder.extract_value(view.shape, axis))
        return builder.gep(view.data, [offset], inbounds=True)

    return types.CPointer(array.dtype)(array, types.int64), generate


@intrinsic(prefer_literal=True)
def zeros(_: Any, array: Any, length: Any) -> Any:
    """A vector of zeros with the array's precision. Its length must be a constant."""
    kind = Vector(array.dtype, length.literal_value)
    return kind(array, length), lambda context, *_: context.get_value_type(kind)(None)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, length: Any) -> Any:
    """The `length` (a constant) elements from `start` of a pointer or a flat C-ordered array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, length.literal_value)
        return builder.load(address, align=4)

    return Vector(array.dtype, length.literal_value)(array, types.int64, length), generate


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, vector.length)
        builder.store(values[2], address, align=4)

    return types.void(array, types.int64, vector), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the elements."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(_DOUBLE, [_DOUBLE, values[0].type])
        name = f"llvm.vector.reduce.fadd.v{vector.length}f64"
        add = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add, [_DOUBLE(0), values[0]], fastmath=("reassoc", "nsz"))

    return types.float64(vector), generate


@intrinsic
def any_within(_: Any, vector: Any, limit: Any) -> Any:
    """Whether any element is at most `limit`."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        within = builder.fcmp_ordered("<=", values[0], _repeated(builder, values[1], vector.length))
        bits = ir.IntType(vector.length)
        return builder.icmp_unsigned("!=", builder.bitcast(within, bits), bits(0))

    return types.boolean(vector, vector.element), generate


@intrinsic
def above(_: Any, vector: Any, limit: Any) -> Any:
    """A bit for each element that is over `limit`, the first element's lowest."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        over = builder.fcmp_ordered(">", values[0], _repeated(builder, values[1], vector.length))
        return builder.zext(builder.bitcast(over, ir.IntType(vector.length)), ir.IntType(64))

    return types.int64(vector, vector.element), generate


@intrinsic
def decay(_: Any, exponent: Any) -> Any:
    """exp(-exponent) to 2e-12 (single precision: 3e-7), of a float or vector, from 0 up."""
    single = isinstance(exponent, Vector) and exponent.element == types.float32
    bits, fraction, degree, deepest = (32, 23, 5, 40.0) if single else (64, 52, 8, DEEPEST)

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        floats, integers = values[0].type, ir.IntType(bits)
        if isinstance(exponent, Vector):
            integers = ir.VectorType(integers, exponent.length)

        def multiply_add(left: Any, right: Any, constant: Any) -> Any:
            product = builder.fmul(left, right, flags=_FLAGS)
            return builder.fadd(product, constant, flags=_FLAGS)

        shallow = builder.fcmp_ordered("<", values[0], floats(deepest))
        clamped = builder.select(shallow, values[0], floats(deepest))
        # Adding this rounds to a whole number, and leaves it in the lowest bits.
        magic = floats(1.5 * 2.0**fraction)
        shifted = multiply_add(clamped, floats(1 / math.log(2)), magic)
        halvings = builder.fsub(shifted, magic, flags=_FLAGS)
        rest = multiply_add(halvings, floats(-math.log(2)), clamped)
        near_zero = [-math.log(2) / 2, math.log(2) / 2]
        series = np.polynomial.Chebyshev.interpolate(lambda x: np.exp(-x), degree, near_zero)
        *lower, value = map(floats, series.convert(kind=np.polynomial.Polynomial).coef.tolist())
        for coefficient in reversed(lower):
            value = multiply_add(value, rest, coefficient)
        exponent_bits = builder.shl(builder.bitcast(shifted, integers), integers(fraction))
        return builder.bitcast(builder.sub(builder.bitcast(value, integers), exponent_bits), floats)

    kind = exponent if isinstance(exponent, Vector) else types.float64
    return kind(kind), generate


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """From 1 to 1.062 times 2^exponent, for a float32 vector, clamped to 2^-100 to 2^30."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        value, floats = values[0], values[0].type
        for comparison, limit in (">", floats(-100.0)), ("<", floats(30.0)):
            value = builder.select(builder.fcmp_ordered(comparison, value, limit), value, limit)
        # These are the bits of the result: the whole part lands in its exponent field.
        scaled = builder.fmul(value, floats(2.0**23), flags=_FLAGS)
        bits = builder.fadd(scaled, floats(127 * 2.0**23 + 256), flags=_FLAGS)
        return builder.bitcast(builder.fptosi(bits, ir.VectorType(_INDEX, exponent.length)), floats)

    return exponent(exponent), generate
