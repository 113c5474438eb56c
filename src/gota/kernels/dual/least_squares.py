"""The relaxed network that gives the best dual vector. No bound rests on it.

Column k has a mass >= 0 and a cost, and the masses of a group add up to its count. Minimising
|target - sum mass column|^2 / 2 + sum mass cost, with the counts kept by an augmented Lagrangian,
is non-negative least squares, solved one column at a time. The residual gives the dual vector.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.kernels.dual.rows import add_scaled, dot, set_product, set_scaled
from gota.kernels.jit import fast, inner
from gota.network import Array

_RIDGE = 5e-14


class LeastSquares(NamedTuple):
    """The loss |T (target - root_weight * outputs)|^2 / 2, with T = I - sum_l shrink_l q_l q_l'.

    T accounts for the output bias and skip links, which are solved for in closed form.
    """

    target: Array  # [1, rows], with T applied
    root_weight: Array  # [1, rows]
    basis: Array  # [linear terms, rows]: the orthonormal q_l
    shrink: Array


class Columns(NamedTuple):
    """The columns in use come first, with the Cholesky factor of their Gram matrix."""

    values: Array  # [room, rows]
    units: Array  # [room, inputs + 2]: the unit behind each
    group: NDArray[np.int64]
    mass: Array
    cost: Array
    factor: Array
    downhill: Array  # minus the gradient in the masses
    step: Array
    residual: Array  # [1, rows]
    price: Array  # [groups]: a column is worth adding if its score is below minus this
    stiffness: float  # of the counts


@fast
def new_columns(loss: LeastSquares, room: int, size: int, groups: int) -> Columns:
    rows = loss.target.shape[1]
    return Columns(
        np.empty((room, rows)),
        np.empty((room, size)),
        np.empty(room, np.int64),
        np.empty(room),
        np.empty(room),
        np.empty((room, room)),
        np.empty(room),
        np.empty(room),
        np.empty((1, rows)),
        np.empty(groups),
        10.0 * dot(loss.target, 0, loss.target, 0) + 1e-100,
    )


@inner
def solve_lower(factor: Array, size: int, vector: Array) -> None:
    for row in range(size):
        even = odd = 0.0
        for k in range(row // 2):
            even += factor[row, 2 * k] * vector[2 * k]
            odd += factor[row, 2 * k + 1] * vector[2 * k + 1]
        if row % 2:
            even += factor[row, row - 1] * vector[row - 1]
        vector[row] = (vector[row] - odd - even) * (1.0 / factor[row, row])


@inner
def solve_factored(factor: Array, size: int, vector: Array) -> None:
    """Solve L L' x = vector in place."""
    solve_lower(factor, size, vector)
    for row in range(size - 1, -1, -1):
        vector[row] = value = vector[row] * (1.0 / factor[row, row])
        for k in range(row):
            vector[k] -= factor[row, k] * value


@inner
def _project(loss: LeastSquares, matrix: Array, row: int) -> None:
    """Multiply a row by T."""
    for term in range(len(loss.shrink)):
        amount = loss.shrink[term] * dot(loss.basis, term, matrix, row)
        add_scaled(matrix, row, -amount, loss.basis, term)


@inner
def weigh(loss: LeastSquares, matrix: Array, row: int) -> None:
    """Turn a row of outputs into a column."""
    set_product(matrix, row, matrix, row, loss.root_weight, 0)
    _project(loss, matrix, row)


@inner
def dual_vector(loss: LeastSquares, columns: Columns, matrix: Array, row: int) -> None:
    set_scaled(matrix, row, 1.0, columns.residual, 0)
    _project(loss, matrix, row)
    set_product(matrix, row, matrix, row, loss.root_weight, 0)


@inner
def append(columns: Columns, place: int, group: int, cost: float, mass: float) -> None:
    """Take the column at `place`, which follows the others, into the factor."""
    row = columns.factor[place]
    columns.group[place], columns.mass[place], columns.cost[place] = group, mass, cost
    for k in range(place + 1):
        row[k] = dot(columns.values, k, columns.values, place)
        row[k] += columns.stiffness if columns.group[k] == group else 0.0
    solve_lower(columns.factor, place, row)
    # The ridge gives a dependent column a tiny pivot: a long step, which ends where a mass is 0.
    pivot = row[place] * (1.0 + _RIDGE)
    for k in range(place):
        pivot -= row[k] * row[k]
    row[place] = math.sqrt(max(pivot, _RIDGE * row[place]))


@inner
def advantage(columns: Columns, place: int, group: int, cost: float) -> float:
    """How fast the objective falls with the mass of a column."""
    return dot(columns.values, place, columns.residual, 0) - cost - columns.price[group]


@inner
def insert(loss: LeastSquares, columns: Columns, used: int, group: int, cost: float) -> int:
    """Add the column at `used` to an optimal mixture and solve again. Returns the new count."""
    append(columns, used, group, cost, 0.0)
    for k in range(used):
        columns.downhill[k] = 0.0
    columns.downhill[used] = advantage(columns, used, group, cost)
    return _advance(loss, columns, used + 1)


@inner
def settle(loss: LeastSquares, columns: Columns, used: int, count: Array) -> int:
    """Update the prices, and solve from a freshly computed gradient. Returns the new count."""
    _update_residual(loss, columns, used)
    for group in range(len(count)):
        columns.price[group] -= columns.stiffness * count[group]
    for k in range(used):
        columns.price[columns.group[k]] += columns.stiffness * columns.mass[k]
    for k in range(used):
        columns.downhill[k] = advantage(columns, k, columns.group[k], columns.cost[k])
    return _advance(loss, columns, used)


@inner
def objective(columns: Columns, used: int, count: Array) -> float:
    value = 0.5 * dot(columns.residual, 0, columns.residual, 0)
    for k in range(used):
        value += columns.mass[k] * (columns.cost[k] + columns.price[columns.group[k]])
    for group in range(len(count)):
        value -= columns.price[group] * count[group]
    return value


@inner
def _advance(loss: LeastSquares, columns: Columns, used: int) -> int:
    """Move to the least-squares masses, dropping those that reach 0 on the way."""
    step, mass, downhill = columns.step, columns.mass, columns.downhill
    while used > 0:
        for k in range(used):
            step[k] = downhill[k]
        solve_factored(columns.factor, used, step)
        length, blocking = 1.0, -1
        for k in range(used):
            if mass[k] + length * step[k] < 0.0:
                length, blocking = -mass[k] / step[k], k
        for k in range(used):
            mass[k] = max(mass[k] + length * step[k], 0.0)
            columns.price[columns.group[k]] += columns.stiffness * length * step[k]
            downhill[k] *= 1.0 - length
        if blocking < 0:
            break
        _remove(columns, used, blocking)
        used -= 1
    _update_residual(loss, columns, used)
    return used


@inner
def _remove(columns: Columns, used: int, place: int) -> None:
    """Drop a column, and make the factor triangular again by rotations."""
    factor = columns.factor
    for k in range(place, used - 1):
        set_scaled(columns.values, k, 1.0, columns.values, k + 1)
        columns.group[k], columns.mass[k] = columns.group[k + 1], columns.mass[k + 1]
        columns.cost[k], columns.downhill[k] = columns.cost[k + 1], columns.downhill[k + 1]
        for axis in range(columns.units.shape[1]):
            columns.units[k, axis] = columns.units[k + 1, axis]
        for j in range(k + 2):
            factor[k, j] = factor[k + 1, j]
    for k in range(place, used - 1):
        left, right = factor[k, k], factor[k, k + 1]
        inverse = 1.0 / math.sqrt(left * left + right * right)
        cosine, sine = left * inverse, right * inverse
        for row in range(k, used - 1):
            left, right = factor[row, k], factor[row, k + 1]
            factor[row, k] = cosine * left + sine * right
            factor[row, k + 1] = cosine * right - sine * left


@inner
def _update_residual(loss: LeastSquares, columns: Columns, used: int) -> None:
    set_scaled(columns.residual, 0, 1.0, loss.target, 0)
    for k in range(used):
        add_scaled(columns.residual, 0, -columns.mass[k], columns.values, k)
