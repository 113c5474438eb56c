"""The value and slope of each kind of unit, for a vector of rows or for one."""

import math

from gota.kernels.jit import inlined, inner
from gota.kernels.training.elementary import exp, expm1, sin
from gota.kernels.training.simd import Lanes, above, filled
from gota.network.activations import (
    CENTRED_LOGISTIC,
    GAUSSIAN,
    IDENTITY,
    LOGISTIC,
    RAMP,
    RELU,
    SINE,
    SOFTSIGN,
    STEP,
    TANH,
)


@inlined
def activate(kind: int, z: Lanes) -> tuple[Lanes, Lanes]:
    """f(z) and f'(z). Softmax is left to the loss."""
    if kind == TANH:
        grown = expm1(z + z)
        value = grown / (grown + 2.0)
        return value, 1.0 - value * value
    if kind == IDENTITY:
        return z, filled(z, 1.0)
    if kind == RELU:
        return above(0.0, z, 0.0, z), above(z, 0.0, 1.0, 0.0)
    return _activate_other(kind, z)


@inner
def _activate_other(kind: int, z: Lanes) -> tuple[Lanes, Lanes]:
    if kind == LOGISTIC or kind == CENTRED_LOGISTIC:
        odds_against = exp(-z)
        value = 1.0 / (1.0 + odds_against)
        return value - (0.0 if kind == LOGISTIC else 0.5), odds_against * value * value
    if kind == SOFTSIGN:
        shrink = 1.0 / (1.0 + abs(z))
        return z * shrink, shrink * shrink
    if kind == STEP:
        return above(z, 0.0, 1.0, 0.0), filled(z, 0.0)
    if kind == RAMP:
        return above(z, 1.0, 1.0, above(0.0, z, 0.0, z)), above(0.5, abs(z - 0.5), 1.0, 0.0)
    if kind == GAUSSIAN:
        value = exp(-z * z)
        return value, -2.0 * z * value
    phase = z + (0.0 if kind == SINE else math.pi / 2)
    return sin(phase), sin(phase + math.pi / 2)
