"""Finds good witnesses, by fitting the network with its units loosened to their affine forms.

Nothing here needs to be exact: a poor witness only gives a weak bound.
"""

import math
from typing import NamedTuple

import numpy as np

from gota.kernels.bounds.affine import atanh, log_sum_exp, loss_at
from gota.kernels.bounds.forms import Forms, support
from gota.kernels.bounds.layout import (
    BINARY,
    LINEAR_SQUARED,
    SIGMOID_SQUARED,
    SOFTMAX,
    X_HIGH,
    X_LOW,
    Net,
    clip,
    source_of,
)
from gota.kernels.bounds.rounding import exp, tanh
from gota.kernels.jit import inner
from gota.network import Array

# Columns of `Fit.outputs`. The loss is least at BEST. Its convex envelope follows it from FIRST to
# LAST, lifted by LIFT, and goes on in straight lines. The rest describe the present point.
BEST, FIRST, LAST, LIFT, X, SIDE, SLOPE, CURVATURE = range(8)

_FLAT = 7.0  # tanh is as good as flat beyond this
_BISECTIONS = 14
_LEAST_CURVATURE = 0.02  # share that is kept where the loosened loss has none
_DAMPING = 1e-9


class Fit(NamedTuple):
    """Scratch space for one box at a time."""

    outputs: Array  # [rows, outputs, 8]
    witness: Array  # [rows, outputs]
    values: Array  # [rows, units + 1]
    jacobian: Array  # [2, weights]
    gradient: Array
    matrix: Array
    inverse: Array
    free: np.ndarray
    step: Array
    trial: Array


def empty_fit(net: Net) -> Fit:
    size = len(net.decay)
    outputs = np.zeros((*net.Y.shape, 8))
    outputs[..., FIRST], outputs[..., LAST] = -np.inf, np.inf
    if net.loss == LINEAR_SQUARED:
        outputs[..., BEST] = net.Y
    elif net.loss == SIGMOID_SQUARED:
        unit = net.units[net.first_output]
        height = (net.Y - unit["first"]) / unit["second"]
        outputs[..., BEST] = np.arctanh(np.clip(height, -1 + 1e-15, 1 - 1e-15))
    elif net.loss == BINARY:
        outputs[..., BEST] = 2 * np.arctanh(np.clip(2 * net.Y - 1, -1 + 1e-15, 1 - 1e-15))
    else:
        outputs[..., BEST] = np.where(net.Y > 0.5, np.inf, -np.inf)
    values = np.zeros((len(net.X), len(net.units)))
    vectors, squares = np.zeros((3, size)), np.zeros((2, size, size))
    return Fit(
        outputs,
        np.zeros(net.Y.shape),
        values,
        np.zeros((2, size)),
        vectors[0],
        squares[0],
        squares[1],
        np.zeros(size, dtype=np.int64),
        vectors[1],
        vectors[2],
    )


@inner
def _last_contact(target: float, low: float, high: float) -> float:
    """Where the convex envelope of (tanh x - target)^2 on [low, high] leaves the curve."""
    turn = (target + math.sqrt(target * target + 3)) / 3
    right = atanh(turn) - 1e-3 if turn < 1 - 1e-6 else _FLAT
    if high <= right or turn >= 1 - 1e-6:
        return right
    left = atanh(target) if target > -1 + 1e-6 else -_FLAT
    at_low, at_high = (tanh(low) - target) ** 2, (tanh(high) - target) ** 2
    for _ in range(_BISECTIONS):
        touch = 0.5 * (left + right)
        height = tanh(touch)
        rise = at_high - ((height - target) ** 2 if touch > low else at_low)
        if rise > 2 * (height - target) * (1 - height * height) * (high - max(touch, low)):
            left = touch
        else:
            right = touch
    return left


@inner
def set_envelopes(net: Net, forms: Forms, fit: Fit) -> None:
    """For sigmoid outputs under squared error."""
    for row in range(len(net.X)):
        for output in range(net.Y.shape[1]):
            j, y, entry = net.first_output + output, net.Y[row, output], fit.outputs[row, output]
            first, second = net.units[j]["first"], net.units[j]["second"]
            low, high = forms.ranges[row, j, X_LOW], forms.ranges[row, j, X_HIGH]
            entry[LAST] = _last_contact((y - first) / second, low, high)
            entry[FIRST] = -_last_contact((first - y) / second, -high, -low)
            entry[LIFT] = 0.0
            if low > entry[LAST] or high < entry[FIRST]:
                touch, end = (entry[LAST], low) if low > entry[LAST] else (entry[FIRST], high)
                value, slope = loss_at(net.loss, y, first, second, touch)
                entry[FIRST] = entry[LAST] = touch
                entry[LIFT] = loss_at(net.loss, y, first, second, end)[0]
                entry[LIFT] -= value + slope * (end - touch)


@inner
def _separate_loss(net: Net, row: int, output: int, fit: Fit) -> float:
    unit, y = net.units[net.first_output + output], net.Y[row, output]
    entry = fit.outputs[row, output]
    touch = clip(entry[X], entry[FIRST], entry[LAST])
    value, slope = loss_at(net.loss, y, unit["first"], unit["second"], touch)
    if net.loss == LINEAR_SQUARED:
        curvature = 1.0
    elif net.loss == BINARY:
        curvature = (slope + y) * (1 - slope - y) + 1e-9
    else:
        height, second = tanh(touch), unit["second"]
        steepness, target = second * (1 - height * height), (y - unit["first"]) / second
        curvature = steepness * second * (1 - 3 * height * height + 2 * target * height)
        curvature = max(curvature, 0.2 * steepness * steepness)
    if entry[SIDE] == 0 or touch != entry[X]:
        curvature *= _LEAST_CURVATURE
    entry[SLOPE], entry[CURVATURE] = slope, curvature
    fit.witness[row, output] = np.float32(slope if net.loss == LINEAR_SQUARED else touch)
    return value + slope * (entry[X] - touch) + entry[LIFT]


@inner
def _softmax_loss(net: Net, row: int, fit: Fit) -> float:
    logits, value = fit.witness[row], 0.0
    for k in range(len(logits)):
        logits[k] = np.float32(fit.outputs[row, k, X])
    normaliser = log_sum_exp(logits)
    for k in range(len(logits)):
        share = exp(logits[k] - normaliser)
        fit.outputs[row, k, SLOPE], fit.outputs[row, k, CURVATURE] = share - net.Y[row, k], share
        value += net.Y[row, k] * (normaliser - logits[k])
    return value


@inner
def loosened_objective(net: Net, forms: Forms, point: Array, fit: Fit) -> float:
    """The objective at a point if every unit errs in its favour. Sets the witness."""
    total, constant = 0.0, len(net.units) - 1
    for k in range(len(point)):
        total += 0.5 * net.decay[k] * point[k] * point[k]
    for row in range(len(net.X)):
        for j in range(constant + 1):
            value = forms.centre[row, j]
            start, stop = support(net.units[j])
            for k in range(start, stop if j < net.first_output else start):
                value += forms.slopes[row, j, k] * (point[k] - forms.middle[k])
            fit.values[row, j] = value
        for output in range(net.Y.shape[1]):
            unit, entry = net.units[net.first_output + output], fit.outputs[row, output]
            x = slack = 0.0
            for link in range(unit["fan_in"] + 1):
                source, v = source_of(unit, link, constant), point[unit["weights"] + link]
                x += unit["rate"] * v * fit.values[row, source]
                slack += unit["rate"] * abs(v) * forms.error[row, source]
            entry[X] = clip(entry[BEST], x - slack, x + slack)
            entry[SIDE] = 0.0 if entry[X] == entry[BEST] else math.copysign(1.0, entry[BEST] - x)
            if net.loss != SOFTMAX:
                total += net.weight[row] * _separate_loss(net, row, output, fit)
        if net.loss == SOFTMAX:
            total += net.weight[row] * _softmax_loss(net, row, fit)
    return total


@inner
def _add_outer(matrix: Array, scale: float, vector: Array) -> None:
    for a in range(len(vector)):
        factor = scale * vector[a]
        if factor != 0:
            for b in range(a + 1):
                matrix[a, b] += factor * vector[b]


@inner
def _set_jacobian(net: Net, forms: Forms, point: Array, row: int, output: int, fit: Fit) -> None:
    unit, jacobian = net.units[net.first_output + output], fit.jacobian[0]
    for k in range(len(point)):
        jacobian[k] = 0.0
    for link in range(unit["fan_in"] + 1):
        source, own = source_of(unit, link, len(net.units) - 1), unit["weights"] + link
        sign = math.copysign(1.0, point[own] if point[own] != 0 else forms.middle[own])
        favour = fit.outputs[row, output, SIDE] * sign * forms.error[row, source]
        jacobian[own] = unit["rate"] * (fit.values[row, source] + favour)
        start, stop = support(net.units[source])
        for k in range(start, stop):
            jacobian[k] += unit["rate"] * point[own] * forms.slopes[row, source, k]


@inner
def _set_model(net: Net, forms: Forms, point: Array, fit: Fit) -> None:
    """The gradient, and the lower triangle of the Gauss-Newton matrix."""
    size, jacobian, mean = len(point), fit.jacobian[0], fit.jacobian[1]
    for a in range(size):
        fit.gradient[a] = net.decay[a] * point[a]
        for b in range(a):
            fit.matrix[a, b] = 0.0
        fit.matrix[a, a] = net.decay[a]
    for row in range(len(net.X)):
        for output in range(net.Y.shape[1]):
            _set_jacobian(net, forms, point, row, output, fit)
            slope, curvature = fit.outputs[row, output, SLOPE], fit.outputs[row, output, CURVATURE]
            for k in range(size):
                fit.gradient[k] += net.weight[row] * slope * jacobian[k]
                mean[k] = (mean[k] if output else 0.0) + curvature * jacobian[k]
            _add_outer(fit.matrix, net.weight[row] * curvature, jacobian)
        if net.loss == SOFTMAX:
            _add_outer(fit.matrix, -net.weight[row] * (1 - 1e-6), mean)


@inner
def _sweep(inverse: Array, count: int, pivot: int) -> None:
    """A Gauss-Jordan exchange. All of them invert the matrix; one again drops its variable."""
    scale = 1 / inverse[pivot, pivot]
    for a in range(count):
        if a != pivot:
            factor = inverse[a, pivot] * scale
            for b in range(count):
                inverse[a, b] -= factor * inverse[pivot, b]
            inverse[a, pivot] = -factor
    for b in range(count):
        inverse[pivot, b] *= scale
    inverse[pivot, pivot] = scale


@inner
def _invert_free(lower: Array, upper: Array, point: Array, fit: Fit) -> int:
    """List the weights that the gradient does not press against a face, and invert their block."""
    count, free = 0, fit.free
    for k in range(len(point)):
        fit.step[k] = 0.0
        if point[k] > lower[k] if fit.gradient[k] > 0 else point[k] < upper[k]:
            free[count] = k
            count += 1
    for a in range(count):
        for b in range(a + 1):
            fit.inverse[a, b] = fit.inverse[b, a] = fit.matrix[free[a], free[b]]
        fit.inverse[a, a] += _DAMPING * fit.inverse[a, a] + 1e-14
    for a in range(count):
        _sweep(fit.inverse, count, a)
    return count


@inner
def _set_step(lower: Array, upper: Array, point: Array, fit: Fit) -> None:
    """Head for the model's minimum, and fix each weight at the face that it runs into."""
    count, free, direction = _invert_free(lower, upper, point, fit), fit.free, fit.trial
    remaining = 1.0  # the free weights' gradient shrinks in proportion along the way
    for _ in range(count):
        length, blocked = 1.0, -1
        for a in range(count):
            k = free[a]
            if k < 0:
                continue
            move = 0.0
            for b in range(count):
                if free[b] >= 0:
                    move -= remaining * fit.inverse[a, b] * fit.gradient[free[b]]
            direction[a] = move
            room = (upper[k] if move > 0 else lower[k]) - point[k] - fit.step[k]
            if move != 0 and room / move < length:
                length, blocked = max(room / move, 0.0), a
        for a in range(count):
            if free[a] >= 0:
                fit.step[free[a]] += length * direction[a]
        if blocked < 0:
            return
        fit.step[free[blocked]] *= 1 + 1e-12  # reach the face despite rounding
        _sweep(fit.inverse, count, blocked)
        free[blocked], remaining = -1, remaining * (1 - length)


@inner
def descend(
    net: Net, lower: Array, upper: Array, forms: Forms, point: Array, value: float, fit: Fit
) -> float:
    """One Gauss-Newton step from the point last evaluated. Moves it, and returns its new value."""
    _set_model(net, forms, point, fit)
    _set_step(lower, upper, point, fit)
    length = 1.0
    for _ in range(5):
        for k in range(len(point)):
            fit.trial[k] = clip(point[k] + length * fit.step[k], lower[k], upper[k])
        reached = loosened_objective(net, forms, fit.trial, fit)
        if reached <= value:
            for k in range(len(point)):
                point[k] = fit.trial[k]
            return reached
        length *= 0.3
    return loosened_objective(net, forms, point, fit)
