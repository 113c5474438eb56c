"""Column generation over real units, for regions of any size. No bound rests on it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.kernels.dual.least_squares import (
    Columns,
    LeastSquares,
    append,
    dual_vector,
    insert,
    objective,
    settle,
    weigh,
)
from gota.kernels.dual.pricing import (
    DUAL,
    WORK_ROWS,
    Regions,
    descend,
    penalty,
    project,
    unit_outputs,
)
from gota.kernels.dual.rows import set_scaled
from gota.kernels.jit import fast, inner
from gota.network import Array


class Mixture(NamedTuple):
    """A relaxed network. The masses of a group add up to the number of its units."""

    units: Array  # [candidates, inputs + 2]
    group: NDArray[np.int64]
    mass: Array

    def take(self, index: np.ndarray | slice) -> "Mixture":
        return Mixture(self.units[index], self.group[index], self.mass[index])

    def joined(self, other: "Mixture") -> "Mixture":
        return Mixture(
            np.concatenate([self.units, other.units]),
            np.concatenate([self.group, other.group]),
            np.concatenate([self.mass, other.mass]),
        )


@fast
def relax(
    values: Array,
    loss: LeastSquares,
    regions: Regions,
    alpha: float,
    start: Mixture,
    columns: Columns,
    goal: float,
    accuracy: float,
    least_tolerance: float,
    max_sweeps: int,
) -> tuple[int, Array, float, float, bool]:
    """Optimise a mixture until its value is known within `accuracy` times its distance to `goal`.

    Candidates of mass 0 are only starting points. Returns how many of `columns` are in use, the
    dual vector, the value, the cost in multiplications, and whether it converged.
    """
    rows, size, room = values.shape[1], len(values) + 1, len(columns.mass)
    starts = np.empty((room + len(start.mass), size))
    owner = np.empty(len(starts), np.int64)
    work, small = np.empty((WORK_ROWS, rows)), np.empty((2 * size + 1, size))
    used = seeds = 0
    width = cost = value = 0.0
    for k in range(len(start.mass)):
        group = owner[seeds] = start.group[k]
        for axis in range(size):
            starts[seeds, axis] = start.units[k, axis]
        project(regions.pieces, regions.first[group], regions.first[group + 1], starts[seeds])
        columns.price[group] = 0.0
        width += start.mass[k]
        if start.mass[k] == 0.0:
            seeds += 1
        elif used < room:
            _write_column(values, loss, columns, used, starts[seeds])
            append(columns, used, group, penalty(starts[seeds], alpha), start.mass[k])
            used += 1

    improved = True
    for sweep in range(max_sweeps + 1):
        used = settle(loss, columns, used, regions.counts)
        dual_vector(loss, columns, work, DUAL)
        value = objective(columns, used, regions.counts)
        if sweep == max_sweeps:
            break
        for k in range(used):
            owner[seeds + k] = columns.group[k]
            for axis in range(size):
                starts[seeds + k, axis] = columns.units[k, axis]
        tolerance = max(accuracy * abs(goal - value), least_tolerance) / width
        improved = False
        for k in range(seeds + used):
            group, unit = owner[k], starts[k]
            first, stop = regions.first[group], regions.first[group + 1]
            score = descend(
                values, regions.pieces, first, stop, alpha, 0.1 * tolerance, unit, work, small
            )
            cost += rows * (200.0 + 4.0 * size * size) + 10_000.0
            if score + columns.price[group] < -tolerance and used < room:
                _write_column(values, loss, columns, used, unit)
                used = insert(loss, columns, used, group, penalty(unit, alpha))
                dual_vector(loss, columns, work, DUAL)
                cost += used * (3.0 * rows + 20.0 * used)
                improved = True
        if not improved:
            break
    return used, work[DUAL], value, cost, not improved


@fast
def descend_all(
    values: Array, regions: Regions, alpha: float, dual: Array, start: Mixture, tolerance: float
) -> Array:
    """Descend from each candidate, in place. Returns their scores."""
    size = len(values) + 1
    work, small = np.empty((WORK_ROWS, len(dual))), np.empty((2 * size + 1, size))
    for i in range(len(dual)):
        work[DUAL, i] = dual[i]
    scores = np.empty(len(start.mass))
    for k in range(len(start.mass)):
        group = start.group[k]
        first, stop = regions.first[group], regions.first[group + 1]
        scores[k] = descend(
            values, regions.pieces, first, stop, alpha, tolerance, start.units[k], work, small
        )
    return scores


@inner
def _write_column(
    values: Array, loss: LeastSquares, columns: Columns, place: int, unit: Array
) -> None:
    for axis in range(len(unit)):
        columns.units[place, axis] = unit[axis]
    unit_outputs(values, unit, columns.values, place)
    set_scaled(columns.values, place, unit[len(values)], columns.values, place)
    weigh(loss, columns.values, place)
