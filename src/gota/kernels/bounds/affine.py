"""The affine-residual bound, for any wiring.

Each row's loss lies above a line in its outputs' inputs x: loss >= offset - u . x. Summed over
rows, an output weight v meets its source h only through M = rate * sum_i u_i h_i, in which the
rows cancel, and M is an affine form in the hidden weights. So

    F >= sum offset - sum over output weights of gain(M) + the hidden weights' penalty,

where gain(M) = max over v of (v M - decay v^2 / 2) is convex, and lies below its secant. What is
left is separable, and is minimised exactly. A witness says where each line touches; any will do.
"""

import math

from gota.kernels.bounds.forms import Forms, support
from gota.kernels.bounds.intervals import loss_range, penalty_range
from gota.kernels.bounds.layout import (
    BINARY,
    HIGH,
    LINEAR_SQUARED,
    LOW,
    SIGMOID_SQUARED,
    SOFTMAX,
    X_HIGH,
    X_LOW,
    Net,
    clip,
    source_of,
)
from gota.kernels.bounds.rounding import TINY, exp, log, logistic, softplus, tanh
from gota.kernels.jit import rigorous_inner
from gota.network import Array

CONVEX_MARGIN = 1e-9

# Rows of the scratch table of `affine_bound`, each with one entry a weight.
PULL, SLOPES, MOMENT_LOW, MOMENT_HIGH, GAIN_LOW, GAIN_HIGH = range(6)


@rigorous_inner
def interval_bound(net: Net, lower: Array, upper: Array, forms: Forms) -> float:
    total = penalty_range(net, lower, upper)[0]
    for row in range(len(net.X)):
        for output in range(net.Y.shape[1]):
            total += loss_range(net, row, output, forms.ranges[row])[0]
    return total * (1 - net.slop) - TINY


@rigorous_inner
def narrow_outputs(net: Net, room: float, forms: Forms) -> None:
    """Keep the part of each sigmoid output's range that raises the interval bound by < `room`.

    The narrower the range, the closer a line can follow this loss, which is not convex.
    """
    for row in range(len(net.X)):
        ranges = forms.ranges[row]
        for output in range(net.Y.shape[1]):
            j = net.first_output + output
            first, second = net.units[j]["first"], net.units[j]["second"]
            allowed = room + loss_range(net, row, output, ranges)[0]
            reach = math.sqrt(2 * allowed / net.weight[row]) / second
            target = (net.Y[row, output] - first) / second
            reach += 4 * net.slop * (1 + reach + abs(target))
            if abs(target + reach) < 1:
                edge = atanh(target + reach)
                edge += net.slop * (1 + abs(edge))
                ranges[j, X_HIGH] = clip(edge, ranges[j, X_LOW], ranges[j, X_HIGH])
            if abs(target - reach) < 1:
                edge = atanh(target - reach)
                edge -= net.slop * (1 + abs(edge))
                ranges[j, X_LOW] = clip(edge, ranges[j, X_LOW], ranges[j, X_HIGH])


@rigorous_inner
def atanh(x: float) -> float:
    return 0.5 * log((1 + x) / (1 - x))


@rigorous_inner
def loss_at(loss: int, y: float, first: float, second: float, x: float) -> tuple[float, float]:
    """One output's loss and its derivative by x, for the losses that treat outputs alone."""
    if loss == LINEAR_SQUARED:
        return 0.5 * (x - y) ** 2, x - y
    if loss == BINARY:
        return softplus(x) - y * x, logistic(x) - y
    height = tanh(x)
    residual = first + second * height - y
    return 0.5 * residual**2, residual * second * (1 - height * height)


@rigorous_inner
def log_sum_exp(logits: Array) -> float:
    lead, total = -math.inf, 0.0
    for k in range(len(logits)):
        lead = max(lead, logits[k])
    for k in range(len(logits)):
        total += exp(logits[k] - lead)
    return lead + log(total)


@rigorous_inner
def _separate_line(net: Net, j: int, y: float, touch: float, entry: Array) -> tuple[float, float]:
    """(offset, u) with loss >= offset - u x on the output's range.

    The loss is convex around the point of contact and at worst concave further out, so its excess
    over the tangent rises, then perhaps falls, on either side: it is least there or at an end.
    """
    first, second = net.units[j]["first"], net.units[j]["second"]
    low, high = entry[X_LOW], entry[X_HIGH]
    if net.loss == LINEAR_SQUARED:  # the witness is the residual, which makes u exact
        miss = clip(touch, low - y, high - y)
        offset = 0.5 * miss * miss - touch * (y + miss)
        return offset - net.slop * (miss * miss + abs(touch) * (abs(y) + abs(miss))), -touch
    u = -loss_at(net.loss, y, first, second, touch)[1]
    x = clip(touch, low, high)
    offset = loss_at(net.loss, y, first, second, x)[0] + u * x
    if net.loss == SIGMOID_SQUARED:
        height, target = tanh(touch), (y - first) / second
        if not 1 - 3 * height * height + 2 * target * height > CONVEX_MARGIN * (1 + abs(target)):
            return -math.inf, 0.0
        offset = min(offset, loss_at(net.loss, y, first, second, low)[0] + u * low)
        offset = min(offset, loss_at(net.loss, y, first, second, high)[0] + u * high)
    return offset - net.slop * (2 + abs(y)) * (2 + abs(y) + 2 * max(high, -low)), u


@rigorous_inner
def _softmax_plane(net: Net, row: int, touch: Array, ranges: Array, u: Array) -> float:
    """The tangent plane of the convex loss sum_k y_k (log_sum_exp(x) - x_k)."""
    normaliser, mass = log_sum_exp(touch), 0.0
    for k in range(len(touch)):
        mass += net.Y[row, k]
    offset, farthest, widest = mass * normaliser, 0.0, 0.0
    for k in range(len(touch)):
        share = mass * exp(touch[k] - normaliser)
        u[k] = net.weight[row] * (net.Y[row, k] - share)
        offset -= share * touch[k]
        j = net.first_output + k
        farthest = max(farthest, abs(touch[k]))
        widest = max(widest, ranges[j, X_HIGH], -ranges[j, X_LOW])
    return offset - 4 * net.slop * (1 + farthest) * (1 + farthest + widest)


@rigorous_inner
def _gain(pull: float, decay: float, low: float, high: float) -> tuple[float, float]:
    """max of pull * v - decay * v^2 / 2 over [low, high], and the size of its terms."""
    v = clip(pull / decay, low, high) if decay > 0 else (high if pull > 0 else low)
    return pull * v - 0.5 * decay * v * v, abs(pull * v) + decay * v * v


@rigorous_inner
def _lines(net: Net, forms: Forms, witness: Array, u: Array) -> tuple[float, float]:
    """Fill in u. Returns the sum of the offsets, and of their magnitudes."""
    total = size = 0.0
    for row in range(len(net.X)):
        weight, ranges = net.weight[row], forms.ranges[row]
        if net.loss == SOFTMAX:
            offset = weight * _softmax_plane(net, row, witness[row], ranges, u[row])
            total, size = total + offset, size + abs(offset)
            continue
        for output in range(net.Y.shape[1]):
            j, y = net.first_output + output, net.Y[row, output]
            offset, slope = _separate_line(net, j, y, witness[row, output], ranges[j])
            u[row, output] = weight * slope
            total, size = total + weight * offset, size + weight * abs(offset)
    return total, size


@rigorous_inner
def _moment(
    net: Net, forms: Forms, u: Array, output: int, source: int, slopes: Array
) -> tuple[float, float, float, float, float]:
    """M as an affine form: fills in its slopes; returns its centre, error, range and magnitude."""
    rate = net.units[net.first_output + output]["rate"]
    start, stop = support(net.units[source])
    for k in range(start, stop):
        slopes[k] = 0.0
    centre = error = low = high = size = 0.0
    for row in range(len(u)):
        share, value = rate * u[row, output], forms.centre[row, source]
        a, b = share * forms.ranges[row, source, LOW], share * forms.ranges[row, source, HIGH]
        centre += share * value
        error += abs(share) * forms.error[row, source]
        low, high = low + min(a, b), high + max(a, b)
        size += abs(share) * (abs(value) + forms.spread[row, source]) + max(abs(a), abs(b))
        for k in range(start, stop):
            slopes[k] += share * forms.slopes[row, source, k]
    pad = net.slop * size + TINY
    reach = error + 2 * pad
    for k in range(start, stop):
        reach += abs(slopes[k]) * forms.radius[k]
    return (
        centre,
        error + pad,
        max(low - pad, centre - reach),
        min(high + pad, centre + reach),
        size,
    )


@rigorous_inner
def affine_bound(
    net: Net, lower: Array, upper: Array, forms: Forms, witness: Array, u: Array, table: Array
) -> float:
    """The bound that a witness, [rows, outputs], proves. Sets u and the table."""
    total, size = _lines(net, forms, witness, u)
    n_hidden_weights, constant = net.units[net.first_output]["weights"], len(net.units) - 1
    for k in range(n_hidden_weights):
        table[PULL, k] = 0.0
    for output in range(net.Y.shape[1]):
        unit = net.units[net.first_output + output]
        for link in range(unit["fan_in"] + 1):
            source, own = source_of(unit, link, constant), unit["weights"] + link
            centre, error, low, high, terms = _moment(net, forms, u, output, source, table[SLOPES])
            at_low, low_size = _gain(low, net.decay[own], lower[own], upper[own])
            at_high, high_size = _gain(high, net.decay[own], lower[own], upper[own])
            secant = (at_high - at_low) / (high - low) if high > low else 0.0
            secant = clip(secant, lower[own], upper[own])
            intercept = max(at_low - secant * low, at_high - secant * high)
            table[MOMENT_LOW, own], table[MOMENT_HIGH, own] = low, high
            table[GAIN_LOW, own], table[GAIN_HIGH, own] = at_low, at_high
            total -= intercept + secant * centre + abs(secant) * error
            size += low_size + high_size + 4 * abs(secant) * terms
            start, stop = support(net.units[source])
            for k in range(start, stop):
                table[PULL, k] += secant * table[SLOPES, k]
    for k in range(n_hidden_weights):
        middle, radius, decay = forms.middle[k], forms.radius[k], net.decay[k]
        gain, terms = _gain(table[PULL, k] - decay * middle, decay, -radius, radius)
        total += 0.5 * decay * middle * middle - gain
        size += terms + decay * (abs(middle) + radius) ** 2
    return total - net.slop * size - TINY
