"""Drawing, choosing and removing whole units."""

import math

import numpy as np

from gota.kernels.jit import fast, inner
from gota.kernels.training.algebra import factor
from gota.network.activations import Array

_SPREAD_ROWS = 12


@fast
def draw(sources: Array, chance: Array, gentlest: float, steepest: float) -> Array:
    """Incoming weights of random units, each with its transition on one row of `sources`.

    `chance` is uniform, [units, 2 fan_in + 3]. Half of the directions are sparse. The standard
    deviation of a unit's weighted input is log-uniform between `gentlest` and `steepest`.
    """
    n_rows, fan_in = sources.shape
    units = np.empty((len(chance), fan_in + 1))
    for unit in range(len(chance)):
        rarest = 1.0
        for k in range(fan_in):
            rarest = min(rarest, chance[unit, fan_in + k])
        density = max(2.0 * chance[unit, -1], rarest)
        for k in range(fan_in):
            centred = 2.0 * chance[unit, k] - 1.0
            heavy_tailed = centred / (1.3 - abs(centred))
            units[unit, k] = heavy_tailed if chance[unit, fan_in + k] <= density else 0.0
        anchor = int(chance[unit, -2] * n_rows)
        centre, total, squares = 0.0, 0.0, 0.0
        for sample in range(_SPREAD_ROWS):
            row, z = (anchor + sample * n_rows // _SPREAD_ROWS) % n_rows, 0.0
            for k in range(fan_in):
                z += units[unit, k] * sources[row, k]
            centre = z if sample == 0 else centre
            total, squares = total + (z - centre), squares + (z - centre) * (z - centre)
        variance = (squares - total * total / _SPREAD_ROWS) / _SPREAD_ROWS
        scale = gentlest * math.exp(chance[unit, -3] * math.log(steepest / gentlest))
        scale /= math.sqrt(variance) if variance > 1e-18 else 1.0
        for k in range(fan_in):
            units[unit, k] *= scale
        units[unit, fan_in] = -centre * scale
    return units


@fast
def choose(system: Array, present: int, units: Array, alpha: float, count: int) -> Array:
    """The `count` candidates that together lower the Gauss-Newton model most, net of their decay.

    `system` is over the `present` weights, then one outgoing weight of each row of `units`.
    """
    size = present + len(units)
    # The gradient rides along as one more column.
    upper = np.empty((present + 1, size // 16 * 16 + 16))
    for i in range(present):
        for j in range(upper.shape[1]):
            upper[i, j] = system[1 + i, j] if j < size else 0.0
        upper[i, i], upper[i, size] = upper[i, i] * (1 + 1e-5) + 1e-30, system[0, i]
    usable = present if factor(upper, present) else 0
    # What the present weights cannot do: the Schur complement, its gradient in the last column.
    schur = np.empty((len(units), len(units) + 1))
    for i in range(len(units)):
        for j in range(len(units)):
            schur[i, j] = system[1 + present + min(i, j), present + max(i, j)]
        schur[i, i], schur[i, -1] = schur[i, i] * (1 + 1e-5) + 1e-30, system[0, present + i]
        for k in range(usable):
            for j in range(len(units) + 1):
                schur[i, j] -= upper[k, present + i] * upper[k, np.uintp(present + j)]
    chosen = np.empty((count, units.shape[1]))
    for turn in range(count):
        pick, most = turn, -math.inf
        for i in range(len(units)):
            gain = schur[i, -1] * schur[i, -1] / schur[i, i] if schur[i, i] > 0 else -math.inf
            for k in range(units.shape[1] - 1):
                gain -= alpha * units[i, k] * units[i, k]
            if gain > most:
                pick, most = i, gain
        for k in range(units.shape[1]):
            chosen[turn, k] = units[pick, k]
        _pivot(schur, pick)
        schur[pick, pick] = 0.0
    return chosen


@fast
def fold(system: Array, n_sampled: int, links: Array, handicap: Array, count: int) -> Array:
    """Silence `count` units, each time the one whose cost times its handicap is least.

    `links` is [readers, units + 1], and each reader makes up for a lost unit by regressing it on
    the rest. `system` is over the first `n_sampled` rows of `links`. Returns the units in a new
    order: those that are left, then the silenced.
    """
    size = links.shape[1]
    inverse = np.empty((size, size))
    for i in range(size):
        for j in range(size):
            inverse[i, j] = 0.0
            for first in range(0, n_sampled * size, size):
                inverse[i, j] += system[1 + first + min(i, j), first + max(i, j)]
        inverse[i, i] = inverse[i, i] * (1 + 1e-5) + 1e-30
    for i in range(size):
        _pivot(inverse, i)
    order = np.empty(size - 1, np.int64)
    for i in range(size - 1):
        order[i] = i
    for left in range(size - 1, size - 1 - count, -1):
        place, least = left - 1, math.inf
        for i in range(left):
            cost = 0.0
            for reader in range(len(links)):
                cost += links[reader, order[i]] * links[reader, order[i]]
            cost *= handicap[order[i]] / inverse[order[i], order[i]]
            if cost < least:
                place, least = i, cost
        unit = order[place]
        order[place], order[left - 1] = order[left - 1], unit
        for reader in range(len(links)):
            shift = links[reader, unit] / inverse[unit, unit]
            for i in range(left if abs(shift) < math.inf else 0):
                other = order[i] if i < left - 1 else size - 1
                links[reader, other] -= shift * inverse[other, unit]
            links[reader, unit] = 0.0
        _pivot(inverse, unit)
    return order


@inner
def _pivot(matrix: Array, pivot: int) -> None:
    """A Gauss-Jordan exchange: the rest becomes its Schur complement. All in turn invert."""
    reciprocal = 1.0 / matrix[pivot, pivot]
    matrix[pivot, pivot] = 1.0
    for j in range(matrix.shape[1]):
        matrix[pivot, j] *= reciprocal
    for i in range(len(matrix)):
        if i != pivot:
            share, matrix[i, pivot] = matrix[i, pivot], 0.0
            for j in range(matrix.shape[1]):
                matrix[i, j] -= share * matrix[pivot, j]
