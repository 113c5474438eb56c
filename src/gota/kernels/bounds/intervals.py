"""Interval arithmetic over a box of weights: the objective's range, and its gradient's size."""

import numpy as np

from gota.kernels.bounds.layout import (
    BINARY,
    HIGH,
    LOW,
    SOFTMAX,
    X_HIGH,
    X_LOW,
    Net,
    clip,
    source_of,
)
from gota.kernels.bounds.rounding import TINY, exp, log, logistic, softplus
from gota.kernels.bounds.units import steepest, value_range
from gota.kernels.jit import rigorous, rigorous_inner
from gota.network import Array


@rigorous_inner
def set_inputs(net: Net, row: int, ranges: Array) -> None:
    """Start a row's table of ranges, [units + 1, 4]."""
    for k in range(net.X.shape[1]):
        ranges[k, LOW] = ranges[k, HIGH] = net.X[row, k]
    ranges[-1, LOW] = ranges[-1, HIGH] = 1.0


@rigorous_inner
def input_range(
    unit: np.void, lower: Array, upper: Array, ranges: Array, slop: float
) -> tuple[float, float]:
    """Bounds on a unit's x, from the ranges of its sources."""
    low = high = size = 0.0
    for link in range(unit["fan_in"] + 1):
        source, k = source_of(unit, link, len(ranges) - 1), unit["weights"] + link
        a, b = lower[k] * ranges[source, LOW], lower[k] * ranges[source, HIGH]
        c, d = upper[k] * ranges[source, LOW], upper[k] * ranges[source, HIGH]
        least, most = min(min(a, b), min(c, d)), max(max(a, b), max(c, d))
        low += least
        high += most
        size += max(most, -least)
    pad = slop * size + TINY
    if not pad < np.inf:
        return -np.inf, np.inf
    return unit["rate"] * (low - pad), unit["rate"] * (high + pad)


@rigorous_inner
def set_range(unit: np.void, low: float, high: float, entry: Array) -> None:
    entry[X_LOW], entry[X_HIGH] = low, high
    entry[LOW], entry[HIGH] = value_range(unit, low, high)


@rigorous_inner
def _set_ranges(net: Net, row: int, lower: Array, upper: Array, ranges: Array) -> None:
    set_inputs(net, row, ranges)
    for j in range(net.X.shape[1], len(ranges) - 1):
        low, high = input_range(net.units[j], lower, upper, ranges, net.slop)
        set_range(net.units[j], low, high, ranges[j])


@rigorous_inner
def _surprise(ranges: Array, first: int, own: int, own_end: int, other_end: int) -> float:
    """-log softmax of one output, with it at one end of its range and the rest at the other."""
    lead = 0.0
    for j in range(first, len(ranges) - 1):
        if j != own:
            lead = max(lead, ranges[j, other_end] - ranges[own, own_end])
    total = exp(-lead)
    for j in range(first, len(ranges) - 1):
        if j != own:
            total += exp(ranges[j, other_end] - ranges[own, own_end] - lead)
    return lead + log(total)


@rigorous_inner
def loss_range(net: Net, row: int, output: int, ranges: Array) -> tuple[float, float]:
    """Bounds on one output's term of a row's loss, sample weight included."""
    y, j = net.Y[row, output], net.first_output + output
    low, high = ranges[j, LOW], ranges[j, HIGH]
    absolute = net.slop
    if net.loss == BINARY:
        least = (1 - y) * softplus(low) + y * softplus(-high)
        most = (1 - y) * softplus(high) + y * softplus(-low)
    elif net.loss == SOFTMAX:
        least = y * _surprise(ranges, net.first_output, j, HIGH, LOW)
        most = y * _surprise(ranges, net.first_output, j, LOW, HIGH)
    else:
        least, most = 0.5 * (y - clip(y, low, high)) ** 2, 0.5 * max(y - low, high - y) ** 2
        absolute = TINY
    least, most = max(least * (1 - net.slop) - absolute, 0.0), most * (1 + net.slop) + absolute
    return net.weight[row] * least, net.weight[row] * most


@rigorous_inner
def penalty_range(net: Net, lower: Array, upper: Array) -> tuple[float, float]:
    least = most = 0.0
    for k in range(len(lower)):
        least += 0.5 * net.decay[k] * clip(0.0, lower[k], upper[k]) ** 2
        most += 0.5 * net.decay[k] * max(upper[k], -lower[k]) ** 2
    return least * (1 - net.slop), most * (1 + net.slop)


@rigorous_inner
def _contributions(
    low: float, high: float, source_low: float, source_high: float
) -> tuple[float, float]:
    """How much of a product's width is due to the weight, and how much to its source."""
    return (
        (high - low) * max(source_high, -source_low),
        (source_high - source_low) * max(high, -low),
    )


@rigorous_inner
def pass_blame(
    net: Net, lower: Array, upper: Array, ranges: Array, blame: Array, scores: Array
) -> None:
    """Share each unit's `blame` for a weak bound among the weights that make its range wide."""
    constant = len(ranges) - 1
    for j in range(constant - 1, net.X.shape[1] - 1, -1):
        if not blame[j] > 0:
            continue
        unit, width = net.units[j], TINY
        for sharing in range(2):
            for link in range(unit["fan_in"] + 1):
                source, k = source_of(unit, link, constant), unit["weights"] + link
                own, inherited = _contributions(
                    lower[k], upper[k], ranges[source, LOW], ranges[source, HIGH]
                )
                if sharing:
                    scores[k] += blame[j] * own / width
                    blame[source] += blame[j] * inherited / width
                else:
                    width += own + inherited


@rigorous
def objective_ranges(net: Net, lower: Array, upper: Array) -> tuple[Array, Array, Array]:
    """For [boxes, weights]: bounds on the objective from below and above, and splitting scores."""
    least, most, scores = np.empty(len(lower)), np.empty(len(lower)), np.zeros(lower.shape)
    ranges, blame = np.zeros((len(net.units), 4)), np.zeros(len(net.units))
    for box in range(len(lower)):
        low, high = lower[box], upper[box]
        below, above = penalty_range(net, low, high)
        is_point = True
        for k in range(len(low)):
            is_point &= low[k] == high[k]
            scores[box, k] = net.decay[k] * (high[k] - low[k]) * max(high[k], -low[k])
        for row in range(len(net.X)):
            _set_ranges(net, row, low, high, ranges)
            for j in range(len(blame)):
                blame[j] = 0.0
            for output in range(net.Y.shape[1]):
                small, large = loss_range(net, row, output, ranges)
                below, above = below + small, above + large
                blame[net.first_output + output] = large - small
            if not is_point:
                pass_blame(net, low, high, ranges, blame, scores[box])
        least[box], most[box] = below * (1 - net.slop) - TINY, above * (1 + net.slop) + TINY
    return least, most, scores


@rigorous_inner
def _loss_slope(net: Net, row: int, output: int, ranges: Array) -> float:
    """A bound on the derivative of a row's loss by an output's value (its logit, for entropies)."""
    y, j = net.Y[row, output], net.first_output + output
    low, high = ranges[j, LOW], ranges[j, HIGH]
    if net.loss == BINARY:
        return max(y - logistic(low), logistic(high) - y) + net.slop
    if net.loss == SOFTMAX:
        return max(y, 1 - y) + 2e-9  # a row's targets add up to 1 within 1e-9
    return max(y - low, high - y)


@rigorous
def gradient_bounds(net: Net, lower: Array, upper: Array) -> Array:
    """|dF/dw| <= result throughout each box: backpropagation on magnitudes. NaN means no bound."""
    sizes = np.zeros(lower.shape)
    ranges, delta = np.zeros((len(net.units), 4)), np.zeros(len(net.units))
    constant = len(ranges) - 1
    for box in range(len(lower)):
        low, high, size = lower[box], upper[box], sizes[box]
        for row in range(len(net.X)):
            _set_ranges(net, row, low, high, ranges)
            for j in range(constant):
                output = j - net.first_output
                slope = _loss_slope(net, row, output, ranges) if output >= 0 else 0.0
                delta[j] = net.weight[row] * slope
            for j in range(constant - 1, net.X.shape[1] - 1, -1):
                unit = net.units[j]
                slope = unit["rate"] * steepest(unit, ranges[j, X_LOW], ranges[j, X_HIGH])
                slope *= delta[j] * (1 + net.slop)
                for link in range(unit["fan_in"] + 1):
                    source, k = source_of(unit, link, constant), unit["weights"] + link
                    size[k] += slope * max(ranges[source, HIGH], -ranges[source, LOW])
                    delta[source] += slope * max(high[k], -low[k])
        for k in range(len(low)):
            size[k] = (size[k] + net.decay[k] * max(high[k], -low[k])) * (1 + net.slop) + TINY
    return sizes
