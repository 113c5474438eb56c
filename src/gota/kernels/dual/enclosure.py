"""A unit's response on a box, as a polynomial with a proved error.

On a box, row i's argument is z + t with |t| <= R, and t is linear in (w, b). A polynomial in t for
each row is therefore one in (w, b). The rows are added up before any absolute value is taken,
because they cancel: only their errors do not.
"""

import math
from typing import NamedTuple

from gota.kernels.bounds.rounding import EXP_ERROR, exp, log, round_up, sum_error
from gota.kernels.dual.polynomial import Monomials
from gota.kernels.dual.rows import add_scaled, dot, set_product, set_scaled
from gota.kernels.jit import rigorous_inner
from gota.kernels.training.algebra import PADDING
from gota.kernels.training.simd import above, load, load_narrow, store
from gota.network import Array

# A bias this far beyond every |w.x| leaves tanh within TAIL_ERROR of +-1.
TAIL = 20.0
TAIL_ERROR = 1e-17

# Rows of a model, after the five coefficients of the powers of t.
ERROR, REACH, _ARGUMENT, _LEVEL, _SLOPE, _LINE_ERROR, MODEL_ROWS = range(5, 12)
# Rows of a weighting, which `set_dual` prepares.
DUAL, ABS_DUAL, SPARE, WEIGHTING_ROWS = range(5, 9)

_NODES = (-1.0, -0.6, 0.0, 0.6, 1.0)
_NODE_PRODUCT = 0.0856  # above |s (s^2 - 0.36) (s^2 - 1)| <= 0.08556
_POLE_SQUARED = 2.4674  # below (pi / 2)^2
_FAR_POLES = 1.93e-4  # above 2 sum_{k >= 1} (pi (k + 1/2))^-6 = 1.9267e-4
_LEAST_REACH = 2.0**-20  # keeps 1 / R^4 finite
_LEAST_SLOPE = 2.0**-44
_SATURATED = 100.0
_CURVE_ADVANTAGE = 0.7  # a curve replaces the line if it has at most this share of its error


class Inputs(NamedTuple):
    """The distinct input rows, with a last input of 1 for the bias."""

    values: Array  # [axes, rows]
    magnitudes: Array  # their absolute values
    largest: Array  # [axes]: bounds each value, and the terms of the sum that it came from
    powers: Array  # [terms, rows]: see `input_powers`


@rigorous_inner
def measure(boxes: Array, index: int, centre: Array, radius: Array) -> float:
    """Fill a centre and radii that cover a box's (w, b). Returns a lower bound on its |w|^2."""
    norm = 0.0
    for axis in range(len(centre)):
        low, high = boxes[index, 0, axis], boxes[index, 1, axis]
        centre[axis] = 0.5 * (low + high)
        radius[axis] = round_up(max(high - centre[axis], centre[axis] - low))
        if axis < len(centre) - 1:
            nearest = max(low, -high, 0.0)
            norm += nearest * nearest
    return norm - sum_error(len(centre) + 1, norm)


@rigorous_inner
def fit_rows(inputs: Inputs, degree: int, centre: Array, radius: Array, model: Array) -> float:
    """Model each row on the box centre +- radius, with a degree of 2 or 4.

    Returns the most that rounding and a clipped bias add to a response's error, per unit of
    sum |u|. A model at most triples an error in the values of tanh and in their argument. Its
    coefficients add up to at most 36 in magnitude, and pass through under rows + 40 roundings.
    """
    rows, axes, argument = model.shape[1], len(centre), 0.0
    set_scaled(model, _ARGUMENT, 0.0, inputs.values, axes - 1)
    set_scaled(model, REACH, _LEAST_REACH, inputs.values, axes - 1)
    for axis in range(axes):
        add_scaled(model, _ARGUMENT, centre[axis], inputs.values, axis)
        add_scaled(model, REACH, radius[axis] * (1.0 + 2.0**-40), inputs.magnitudes, axis)
        argument += inputs.largest[axis] * (abs(centre[axis]) + radius[axis])
    _evaluate_nodes(model)
    _fit_lines(model)
    _fit_curves(model, degree)
    value_error = 4.0 * EXP_ERROR + sum_error(axes + 4, argument + _LEAST_REACH)
    return 3.0 * value_error + sum_error(rows + 40, 36.0) + TAIL_ERROR


@rigorous_inner
def _evaluate_nodes(model: Array) -> None:
    """tanh at the five nodes, from two exponentials: e^(2z + 0.4 k R) is a product of six at most.

    Clipping the ends moves the inner nodes only where tanh has saturated, or where R is so large
    that no curve is used.
    """
    for i in range(model.shape[1]):
        low = min(max(model[_ARGUMENT, i] - model[REACH, i], -_SATURATED), _SATURATED)
        high = min(max(model[_ARGUMENT, i] + model[REACH, i], -_SATURATED), _SATURATED)
        model[0, i], model[1, i] = high + low, 0.2 * (high - low)
    for i in range(model.shape[1]):
        model[0, i], model[1, i] = exp(model[0, i]), exp(model[1, i])
    for at in range(0, model.shape[1], 4):
        middle, step = load_narrow(model, 0, at), load_narrow(model, 1, at)
        near = step * step * step
        far = near * step * step
        store(model, 0, at, (middle - far) / (middle + far))
        store(model, 1, at, (middle - near) / (middle + near))
        store(model, 2, at, (middle - 1.0) / (middle + 1.0))
        store(model, 3, at, (middle * near - 1.0) / (middle * near + 1.0))
        store(model, 4, at, (middle * far - 1.0) / (middle * far + 1.0))


@rigorous_inner
def _fit_lines(model: Array) -> None:
    """Take the secant's slope: tanh x - slope x peaks at an end or at +-atanh sqrt(1 - slope)."""
    for i in range(model.shape[1]):
        slope = min(max(0.5 * (model[4, i] - model[0, i]) / model[REACH, i], _LEAST_SLOPE), 1.0)
        model[_SLOPE, i], model[_LEVEL, i] = slope, math.sqrt(1.0 - slope)
    for i in range(model.shape[1]):
        model[_LINE_ERROR, i] = 0.5 * log((1.0 + model[_LEVEL, i]) / (1.0 - model[_LEVEL, i]))
    for i in range(model.shape[1]):
        z, reach, slope = model[_ARGUMENT, i], model[REACH, i], model[_SLOPE, i]
        turn = model[_LINE_ERROR, i]
        peak = model[_LEVEL, i] - slope * turn
        left, right = model[0, i] + slope * reach, model[4, i] - slope * reach
        top = max(left, right, slope * z + peak if abs(z - turn) <= reach else left)
        bottom = min(left, right, slope * z - peak if abs(z + turn) <= reach else left)
        model[_LEVEL, i], model[_LINE_ERROR, i] = 0.5 * (top + bottom), 0.5 * (top - bottom)


@rigorous_inner
def _fit_curves(model: Array, degree: int) -> None:
    """Interpolate at the nodes, and keep the better of that curve and the line.

    With s = t / R, the error is R^5 s (s^2 - 0.36) (s^2 - 1) times a divided difference of tanh.
    As tanh z = sum over the poles p = i pi (k + 1/2) of 1 / (z - p), that difference is at most the
    sum of 1 / (product of the distances from p to the five nodes and to the argument).
    A quadratic follows from s^3 = 3s/4 +- 1/4 and s^4 = s^2 - 1/8 +- 1/8.
    """
    for i in range(model.shape[1]):
        z, reach = model[_ARGUMENT, i], model[REACH, i]
        nearest = max(abs(z) - reach, 0.0)
        distances = nearest * nearest + _POLE_SQUARED
        for node in _NODES:
            distances *= (z + node * reach) * (z + node * reach) + _POLE_SQUARED
        fifth_power = (reach * reach) * (reach * reach) * reach
        model[ERROR, i] = _NODE_PRODUCT * fifth_power * (2.0 / math.sqrt(distances) + _FAR_POLES)
    folded = 1.0 if degree == 2 else 0.0
    for at in range(0, model.shape[1], 4):
        middle = load_narrow(model, 2, at)
        first, last = load_narrow(model, 0, at), load_narrow(model, 4, at)
        second, fourth = load_narrow(model, 1, at), load_narrow(model, 3, at)
        even, odd = 0.5 * (last + first) - middle, 0.5 * (last - first)
        quartic = (0.36 * even - (0.5 * (fourth + second) - middle)) * (1.0 / 0.2304)
        cubic = (0.6 * odd - 0.5 * (fourth - second)) * (1.0 / 0.384)
        error = load_narrow(model, ERROR, at) + folded * (0.25 * abs(cubic) + 0.125 * abs(quartic))
        constant, linear = middle - folded * 0.125 * quartic, odd - (1.0 - 0.75 * folded) * cubic
        cubic, quartic = (1.0 - folded) * cubic, (1.0 - folded) * quartic
        line_error = load_narrow(model, _LINE_ERROR, at)
        bar, inverse = _CURVE_ADVANTAGE * line_error, 1.0 / load_narrow(model, REACH, at)
        square = above(bar, error, inverse * inverse, 0.0)
        store(model, 0, at, above(bar, error, constant, load_narrow(model, _LEVEL, at)))
        store(model, 1, at, above(bar, error, linear * inverse, load_narrow(model, _SLOPE, at)))
        store(model, 2, at, square * (even - quartic))
        store(model, 3, at, square * inverse * cubic)
        store(model, 4, at, square * square * quartic)
        store(model, ERROR, at, above(bar, error, error, line_error))


@rigorous_inner
def set_dual(inputs: Inputs, weighting: Array) -> float:
    """Complete a weighting whose DUAL row holds u. Returns the sum of |u|."""
    for at in range(0, weighting.shape[1], PADDING):
        store(weighting, ABS_DUAL, at, abs(load(weighting, DUAL, at)))
    return dot(weighting, ABS_DUAL, inputs.values, len(inputs.values) - 1)


@rigorous_inner
def add_rows(
    inputs: Inputs,
    terms: Monomials,
    model: Array,
    weighting: Array,
    rounding: float,
    polynomial: Array,
) -> float:
    """Fill the response's polynomial and return its error. `rounding` is the error's floor."""
    for degree in range(terms.highest_degree + 1):
        set_product(weighting, degree, weighting, DUAL, model, degree)
    for term in range(len(polynomial)):
        degree, power = terms.degree[term], terms.input_power[term]
        polynomial[term] = terms.multinomial[term] * dot(weighting, degree, inputs.powers, power)
    error = dot(weighting, ABS_DUAL, model, ERROR)
    return error + sum_error(model.shape[1] + 64, error) + rounding + 1e-200
