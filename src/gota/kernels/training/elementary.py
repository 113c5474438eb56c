"""Exponentials and logarithms without branches, for vectors and floats of either precision.

They are accurate to a few units in the last place. Proofs have their own, with error bounds.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba.extending import intrinsic

from gota.kernels.training.simd import Typed, call_llvm, lanewise


class _Format(NamedTuple):
    bits: int
    mantissa_bits: int
    exponent_bias: int
    exp_terms: int
    log_terms: int
    exp_limit: float  # beyond it the result is clamped, so no denormal slows the sums down


_SINGLE, _DOUBLE = _Format(32, 23, 127, 6, 7, 20.0), _Format(64, 52, 1023, 13, 17, 150.0)
_LN2_HIGH = 0.693359375  # has 9 bits, so its whole multiples are exact
_LN2_LOW = -2.121944400546905827679e-4  # ln 2 less the above


class _Emitter:
    """Emits LLVM instructions on values of one type, with Python numbers as constants."""

    def __init__(self, builder: Any, like: Any) -> None:
        self.builder, self.kind = builder, like.type
        self.count = getattr(self.kind, "count", None)
        element = self.kind.element if self.count else self.kind
        self.format = _SINGLE if isinstance(element, ir.FloatType) else _DOUBLE
        whole = ir.IntType(self.format.bits)
        self.whole = ir.VectorType(whole, self.count) if self.count else whole

    def __call__(self, instruction: str, *operands: Any) -> Any:
        return getattr(self.builder, instruction)(*map(self.value, operands))

    def value(self, operand: Any) -> Any:
        if not isinstance(operand, int | float):
            return operand
        kind = self.whole if isinstance(operand, int) else self.kind
        return ir.Constant(kind, [operand] * self.count if self.count else operand)

    def fma(self, a: Any, b: Any, c: Any) -> Any:
        return self("fadd", self("fmul", a, b), c)

    def horner(self, x: Any, coefficients: Sequence[float]) -> Any:
        result = coefficients[-1]
        for coefficient in coefficients[-2::-1]:
            result = self.fma(result, x, coefficient)
        return result

    def exp_parts(self, x: Any) -> tuple[Any, Any]:
        """(2^k, expm1(r)), where x = k ln 2 + r and |r| <= ln 2 / 2."""
        form = self.format
        for relation, limit in ((">", form.exp_limit), ("<", -form.exp_limit)):
            x = self("select", self.builder.fcmp_ordered(relation, x, self.value(limit)), limit, x)
        # Adding this rounds to a whole number and leaves k plus the bias in the low bits.
        shift = 1.5 * 2.0**form.mantissa_bits + form.exponent_bias
        shifted = self.fma(x, 1 / math.log(2), shift)
        k = self("fsub", shifted, shift)
        r = self.fma(k, -_LN2_LOW, self.fma(k, -_LN2_HIGH, x))
        bits = self("shl", self.builder.bitcast(shifted, self.whole), form.mantissa_bits)
        series = self.horner(r, [1 / math.factorial(n + 1) for n in range(form.exp_terms)])
        return self.builder.bitcast(bits, self.kind), self("fmul", series, r)


def _exp(builder: Any, x: Any) -> Any:
    emit = _Emitter(builder, x)
    power, rest = emit.exp_parts(x)
    return emit.fma(power, rest, power)


def _expm1(builder: Any, x: Any) -> Any:
    emit = _Emitter(builder, x)
    power, rest = emit.exp_parts(x)
    return emit.fma(power, rest, emit("fsub", power, 1.0))


def _log1p(builder: Any, x: Any) -> Any:
    """k ln 2 + 2 atanh(s), where 2^k <= 1 + x < 2^(k+1) and s = (1 + x - 2^k) / (1 + x + 2^k)."""
    emit = _Emitter(builder, x)
    form = emit.format
    exponent = emit("lshr", builder.bitcast(emit("fadd", x, 1.0), emit.whole), form.mantissa_bits)
    power = builder.bitcast(emit("shl", exponent, form.mantissa_bits), emit.kind)
    k = builder.sitofp(emit("sub", exponent, form.exponent_bias), emit.kind)
    numerator, denominator = (emit("fadd", x, emit(sign, 1.0, power)) for sign in ("fsub", "fadd"))
    s = emit("fdiv", numerator, denominator)
    series = emit.horner(emit("fmul", s, s), [2 / (2 * n + 1) for n in range(form.log_terms)])
    return emit.fma(k, math.log(2), emit("fmul", series, s))


def _function(emit: Any) -> Any:
    @intrinsic
    def function(_: Any, x: Any) -> Typed:
        return x(x), lanewise(emit)

    return function


exp = _function(_exp)
expm1 = _function(_expm1)
log1p = _function(_log1p)
sin = _function(lambda builder, x: call_llvm(builder, "sin", x))
