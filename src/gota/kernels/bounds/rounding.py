"""Elementary functions and sums with proved error bounds.

The platform's `tanh`, `exp` and `log` promise no accuracy, so proofs use these instead. They are
branch-free and vectorise. Assumed: IEEE 754 doubles, round to nearest, no reassociation (call them
from `rigorous` kernels only). Below, u = 2^-53 is the relative error of one operation.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gota.kernels.jit import rigorous
from gota.network import Array

UNIT_ROUNDOFF = 2.0**-53
TINY = 2.0**-1000  # above anything that a million operations lose to underflow

EXP_ERROR = 2.0**-46  # relative, for |x| <= EXP_LIMIT
EXP_LIMIT = 700.0
TANH_ERROR = 2.0**-46  # absolute, for every x
LOGISTIC_ERROR = 2.0**-46  # absolute for every x, and relative for x >= -EXP_LIMIT
LOG_ERROR = 2.0**-46  # relative, for normal x > 0
SOFTPLUS_ERROR = 2.0**-44  # times 1 + max(x, 0), for every x

_LOG2_E = 1.4426950408889634
_LN2_HEAD = 0.6931471803691238  # 32 significant bits, so its product with an exponent is exact
_LN2_TAIL = 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_EXP_SERIES = tuple(1.0 / math.factorial(k) for k in range(12, -1, -1))
_ATANH_SERIES = tuple(1.0 / k for k in range(21, 0, -2))


@intrinsic
def _bits(typing_context: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.int64))

    return types.int64(types.float64), generate


@intrinsic
def _from_bits(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), generate


@intrinsic
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused where the processor can: never less accurate than two operations."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:

        double = ir.DoubleType()
        kind = ir.FunctionType(double, [double] * 3)
        return builder.call(
            builder.module.declare_intrinsic("llvm.fmuladd", [double], kind), arguments
        )

    return types.float64(types.float64, types.float64, types.float64), generate


@rigorous
def exp(x: float) -> float:
    """e^x within EXP_ERROR; x is clipped to +-EXP_LIMIT.

    x = k ln 2 + r with |r| <= 0.347, and r is off by less than u. Relative to e^r, the series of
    degree 12 is off by 0.347^13 e^0.347 / 13! < 3u, and Horner's rule with rounded coefficients by
    25u e^(2 * 0.347) < 51u. Scaling by 2^k is exact. In all, 55u < 2^-47.
    """
    x = min(max(x, -EXP_LIMIT), EXP_LIMIT)
    shifted = x * _LOG2_E + _ROUNDER
    k = shifted - _ROUNDER
    r = multiply_add(k, -_LN2_TAIL, multiply_add(k, -_LN2_HEAD, x))
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = multiply_add(series, r, coefficient)
    return series * _from_bits((_bits(shifted) + 1023) << 52)


@rigorous
def tanh(x: float) -> float:
    """tanh x within TANH_ERROR, never beyond +-1.

    In (1 - e) / (1 + e), a relative error of 55u in e = exp(-2|x|) moves the result by at most
    2e / (1 + e)^2 * 55u < 28u, and the three operations add 3u.
    """
    e = exp(-2.0 * abs(x))
    return math.copysign((1.0 - e) / (1.0 + e), x)


@rigorous
def logistic(x: float) -> float:
    """1 / (1 + e^-x) within LOGISTIC_ERROR: 55u from `exp` and 2u from the operations."""
    return 1.0 / (1.0 + exp(-x))


@rigorous
def log(x: float) -> float:
    """ln x within LOG_ERROR, for normal x > 0.

    x = 2^k m with m in [0.707, 1.415], and ln m = 2 atanh s with s = (m - 1) / (m + 1), which is
    off by 2u, relatively. With |s| < 0.172 the series is off by s^22 / 22 < u, and its positive
    terms lose under 30u to rounding. Adding k ln 2 cancels at most half, so the total is below 40u.
    """
    k = (_bits(x) - _SQRT_HALF_BITS) >> 52
    m = _from_bits(_bits(x) - (k << 52))
    s = (m - 1.0) / (m + 1.0)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = multiply_add(series, s * s, coefficient)
    return k * _LN2_HEAD + (k * _LN2_TAIL + 2.0 * s * series)


@rigorous
def softplus(x: float) -> float:
    """ln(1 + e^x) within SOFTPLUS_ERROR * (1 + max(x, 0))."""
    return max(x, 0.0) + log(1.0 + exp(-abs(x)))


@rigorous
def sum_error(operations: int, magnitude: float) -> float:
    """Bound the rounding error of a sum of products, added in any order.

    `magnitude` is the sum of the terms' absolute values, and no term passes through more than
    `operations` roundings (n for a dot product of length n). The classical bound is
    n u / (1 - n u) * magnitude; twice n u also covers a `magnitude` that was itself rounded.
    """
    return (operations + 1) * (2.0 * UNIT_ROUNDOFF) * magnitude + TINY


@rigorous
def round_up(x: float) -> float:
    """A number above the exact value of the single operation that gave a finite x."""
    return x + (4.0 * UNIT_ROUNDOFF * abs(x) + TINY)


@rigorous
def round_down(x: float) -> float:
    """A number below the exact value of the single operation that gave a finite x."""
    return x - (4.0 * UNIT_ROUNDOFF * abs(x) + TINY)


@rigorous
def logs(values: Array) -> Array:
    """`log` of each entry of a vector."""
    result = np.empty(len(values))
    for k in range(len(values)):
        result[k] = log(values[k])
    return result
