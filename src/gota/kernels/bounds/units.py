"""What one unit can do while its input x stays in an interval."""

import math

import numpy as np

from gota.kernels.bounds.layout import CLIP, SIGMOID, clip
from gota.kernels.bounds.rounding import TANH_ERROR, log, tanh
from gota.kernels.jit import rigorous_inner

# Covers tanh, the rounding of a few operations on numbers up to 1, and the distance from a
# saturated sigmoid to its limit, by which a finite bias stands in for all larger ones.
SIGMOID_PAD = 2 * TANH_ERROR

_ENCLOSURE_PAD = 2.0**-43  # times 1 + max |x|
_LEAST_SLOPE = 1e-12


@rigorous_inner
def value_range(unit: np.void, low: float, high: float) -> tuple[float, float]:
    """Bounds on f(x) for x in [low, high]. Every f is monotone."""
    first, second = unit["first"], unit["second"]
    if unit["shape"] == SIGMOID:
        return first + second * tanh(low) - SIGMOID_PAD, first + second * tanh(high) + SIGMOID_PAD
    if unit["shape"] == CLIP:
        return clip(low, first, second), clip(high, first, second)
    return 1.0 if low > 0 else 0.0, 1.0 if high > 0 else 0.0


@rigorous_inner
def steepest(unit: np.void, low: float, high: float) -> float:
    """A Lipschitz constant of f on [low, high]."""
    if unit["shape"] == SIGMOID:
        return unit["second"] * (1 - tanh(clip(0.0, low, high)) ** 2) + 2 * SIGMOID_PAD
    if unit["shape"] == CLIP:
        return 1.0 if high > unit["first"] and low < unit["second"] else 0.0
    return math.inf if low <= 0 < high else 0.0


@rigorous_inner
def enclosure(
    unit: np.void, low: float, high: float, bottom: float, top: float
) -> tuple[float, float, float]:
    """(slope, intercept, error): |f(x) - slope * x - intercept| <= error on [low, high].

    `bottom` and `top` come from `value_range`. The slope is the secant's, and f(x) - slope * x is
    extreme at an end, at a kink, or where tanh' equals the slope: at tanh x = +-sqrt(1 - slope).
    """
    first, second = unit["first"], unit["second"]
    slope = (top - bottom) / (high - low) if high > low else 0.0
    if unit["shape"] not in (CLIP, SIGMOID) or not slope > _LEAST_SLOPE:
        return 0.0, 0.5 * (bottom + top), 0.5 * (top - bottom) + _ENCLOSURE_PAD * (1 + abs(top))
    height = math.sqrt(max(0.0, 1 - slope / second)) if unit["shape"] == SIGMOID else 0.0
    slope = second * (1 - height * height) if unit["shape"] == SIGMOID else min(slope, 1.0)
    at_low, at_high = bottom - slope * low, top - slope * high
    least, most = min(at_low, at_high), max(at_low, at_high)
    if unit["shape"] == SIGMOID:
        turn = 0.5 * log((1 + height) / (1 - height))
        if low < turn < high:
            most = max(most, first + second * height - slope * turn)
        if low < -turn < high:
            least = min(least, first - second * height + slope * turn)
    else:
        if low < first < high:
            least = min(least, first - slope * first)
        if low < second < high:
            most = max(most, second - slope * second)
    pad = _ENCLOSURE_PAD * (1 + max(abs(low), abs(high)))
    return slope, 0.5 * (least + most), 0.5 * (most - least) + pad
