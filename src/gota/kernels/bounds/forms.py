"""Affine forms: each hidden unit on each row as centre + slopes . (w - middle) +- error."""

from typing import NamedTuple

import numpy as np

from gota.kernels.bounds.intervals import input_range, set_inputs, set_range
from gota.kernels.bounds.layout import HIGH, LOW, Net, source_of
from gota.kernels.bounds.rounding import TINY
from gota.kernels.bounds.units import enclosure
from gota.kernels.jit import rigorous_inner
from gota.network import Array


class Forms(NamedTuple):
    """Scratch space for one box at a time."""

    middle: Array  # [weights]
    radius: Array
    centre: Array  # [rows, units + 1]
    error: Array
    spread: Array  # |slopes| . radius + error
    slopes: Array  # [rows, units + 1, weights], in use from a unit's support to its last weight
    ranges: Array  # [rows, units + 1, 4]


def empty_forms(net: Net) -> Forms:
    shape, size = (len(net.X), len(net.units)), len(net.decay)
    centre = np.ones(shape)
    centre[:, : net.X.shape[1]] = net.X
    tables = np.zeros(shape), np.zeros(shape), np.zeros((*shape, size)), np.zeros((*shape, 4))
    return Forms(np.zeros(size), np.zeros(size), centre, *tables)


@rigorous_inner
def support(unit: np.void) -> tuple[int, int]:
    """The weights that a unit's value may depend on: none for an input."""
    return unit["support"], unit["weights"] + unit["fan_in"] + 1


@rigorous_inner
def enclose(net: Net, lower: Array, upper: Array, forms: Forms) -> None:
    """Fill in the forms of the hidden units, and the ranges of all units."""
    for k in range(len(lower)):
        middle = forms.middle[k] = 0.5 * (lower[k] + upper[k])
        forms.radius[k] = max(upper[k] - middle, middle - lower[k]) * (1 + 2.0**-50)
    for row in range(len(net.X)):
        ranges = forms.ranges[row]
        set_inputs(net, row, ranges)
        for j in range(net.X.shape[1], len(ranges) - 1):
            low, high = input_range(net.units[j], lower, upper, ranges, net.slop)
            if j < net.first_output:
                _enclose_unit(net, row, j, low, high, forms)
            else:
                set_range(net.units[j], low, high, ranges[j])


@rigorous_inner
def _enclose_unit(net: Net, row: int, j: int, low: float, high: float, forms: Forms) -> None:
    """With w = m + d and h = a + g.d +- e: w h = m a + (a d + m g.d) +- (|m| e + r |h - a|)."""
    unit, slopes, ranges = net.units[j], forms.slopes[row, j], forms.ranges[row]
    start, stop = support(unit)
    for k in range(start, stop):
        slopes[k] = 0.0
    centre = error = size = 0.0
    for link in range(unit["fan_in"] + 1):
        source, own = source_of(unit, link, len(ranges) - 1), unit["weights"] + link
        middle, radius = forms.middle[own], forms.radius[own]
        value, spread = forms.centre[row, source], forms.spread[row, source]
        reach = min(spread, max(ranges[source, HIGH] - value, value - ranges[source, LOW]))
        centre += middle * value
        error += abs(middle) * forms.error[row, source] + radius * reach
        size += (abs(middle) + radius) * (abs(value) + spread)
        slopes[own] += value
        first, last = support(net.units[source])
        for k in range(first, last):
            slopes[k] += middle * forms.slopes[row, source, k]
    linear = 0.0
    for k in range(start, stop):
        linear += abs(slopes[k]) * forms.radius[k]
    rate = unit["rate"]
    centre, linear, error = rate * centre, rate * linear, rate * (error + net.slop * size) + TINY
    pad = net.slop * rate * size
    low, high = max(low, centre - linear - error - pad), min(high, centre + linear + error + pad)
    set_range(unit, low, high, ranges[j])
    slope, intercept, remainder = enclosure(unit, low, high, ranges[j, LOW], ranges[j, HIGH])
    for k in range(start, stop):
        slopes[k] *= slope * rate
    forms.centre[row, j] = slope * centre + intercept
    forms.error[row, j] = slope * (error + pad) + remainder
    forms.spread[row, j] = (slope * linear + forms.error[row, j]) * (1 + net.slop)
