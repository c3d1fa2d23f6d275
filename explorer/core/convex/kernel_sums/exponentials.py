"""Exponentials of whole vectors, for Numba kernels."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from explorer.core.simd import FLAGS, INDEX, Vector

# Exponents are clamped here: subnormal products are very slow.
DEEPEST = 300.0


@intrinsic
def exp_minus(_: Any, exponent: Any) -> Any:
    """exp(-exponent) to 2e-12 (single precision: 3e-7), of a float or vector, from 0 up."""
    single = isinstance(exponent, Vector) and exponent.element == types.float32
    bits, fraction, degree, deepest = (32, 23, 5, 40.0) if single else (64, 52, 8, DEEPEST)

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        floats, integers = values[0].type, ir.IntType(bits)
        if isinstance(exponent, Vector):
            integers = ir.VectorType(integers, exponent.length)

        def multiply_add(left: Any, right: Any, constant: Any) -> Any:
            product = builder.fmul(left, right, flags=FLAGS)
            return builder.fadd(product, constant, flags=FLAGS)

        shallow = builder.fcmp_ordered("<", values[0], floats(deepest))
        clamped = builder.select(shallow, values[0], floats(deepest))
        # Adding this rounds to a whole number, and leaves it in the lowest bits.
        magic = floats(1.5 * 2.0**fraction)
        shifted = multiply_add(clamped, floats(1 / math.log(2)), magic)
        halvings = builder.fsub(shifted, magic, flags=FLAGS)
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
        scaled = builder.fmul(value, floats(2.0**23), flags=FLAGS)
        bits = builder.fadd(scaled, floats(127 * 2.0**23 + 256), flags=FLAGS)
        return builder.bitcast(builder.fptosi(bits, ir.VectorType(INDEX, exponent.length)), floats)

    return exponent(exponent), generate
