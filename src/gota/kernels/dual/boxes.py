"""The dual for narrow networks: each unit has one box, with one model, and v runs from 0.

Here the dual vector is optimised against the models themselves, errors included, so it learns to
avoid the rows that a large box leaves uncertain. Only the scores that come out are rigorous.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.kernels.dual.digits import balance
from gota.kernels.dual.enclosure import (
    ABS_DUAL,
    DUAL,
    ERROR,
    MODEL_ROWS,
    REACH,
    SPARE,
    WEIGHTING_ROWS,
    Inputs,
    add_rows,
    fit_rows,
    measure,
    set_dual,
)
from gota.kernels.dual.least_squares import (
    Columns,
    LeastSquares,
    append,
    dual_vector,
    objective,
    settle,
)
from gota.kernels.dual.polynomial import Monomials
from gota.kernels.dual.rows import dot, set_scaled
from gota.kernels.dual.score import score_bound
from gota.kernels.dual.vertices import Units, add_columns, average, write_idle
from gota.kernels.jit import inner, rigorous, rigorous_inner
from gota.kernels.training.algebra import PADDING
from gota.kernels.training.simd import load, store
from gota.network import Array

_MAX_ROUNDS = 30
_LEAST_RADIUS = 1e-9  # relative to 1 + |centre|


class Batch(NamedTuple):
    """Nodes. On entry `residual` and `guess` are the parent's."""

    boxes: Array  # [nodes * units, 2, inputs + 2]
    residual: Array  # [nodes, rows]: gives the dual vector
    guess: Array  # [nodes * units, inputs + 2]: the relaxed network
    dual: Array  # [nodes, rows]
    scores: Array  # [nodes * units]: proved for `dual`
    value: Array  # [nodes]: of the relaxation, estimated
    split: NDArray[np.int64]  # [nodes]: unit * (inputs + 1) + axis, or -1


@rigorous
def bound_boxes(
    inputs: Inputs,
    terms: Monomials,
    loss: LeastSquares,
    alpha: float,
    goal: float,
    batch: Batch,
    columns: Columns,
) -> int:
    """Bound each node, stopping once it reaches `goal` or cannot. Returns the number of rounds.

    The last rows must be padding, one for each unit: its penalty on v is a residual there.
    """
    (axes, rows), count, width = inputs.values.shape, len(terms.degree), len(columns.price)
    units = Units(
        np.empty((width, MODEL_ROWS, rows)),
        np.empty((width, axes)),
        np.empty((width, axes)),
        np.empty(width),
        np.empty((width, count)),
        np.empty(width),
        np.empty(width),
    )
    weighting, sizes, rounds = np.empty((WEIGHTING_ROWS, rows)), np.empty(count), 0
    for node in range(len(batch.value)):
        own = slice(node * width, (node + 1) * width)
        boxes, guess = batch.boxes[own], batch.guess[own]
        least_penalty = 0.5 * alpha * _begin(inputs, terms, loss, boxes, units, columns)
        set_scaled(columns.residual, 0, 1.0, batch.residual, node)
        used, best, value = width, -np.inf, np.inf
        for turn in range(_MAX_ROUNDS):
            rounds += 1
            dual_vector(loss, columns, weighting, DUAL)
            balance(weighting, DUAL)
            bound = _score_units(inputs, terms, alpha, boxes, units, weighting, sizes)
            bound += _estimate_dual_value(loss, columns, width)
            if turn == 0 or bound > best:
                best = bound
                set_scaled(batch.residual, node, 1.0, columns.residual, 0)
                set_scaled(batch.dual, node, 1.0, weighting, DUAL)
                for j in range(width):
                    batch.scores[node * width + j] = units.scores[j]
            if best > goal * (1.0 + 1e-7) or value - best < min(2.0 * (goal - value), 0.15 * value):
                break
            used = settle(loss, columns, used, units.counts) if turn == 0 else used
            used = add_columns(
                inputs, terms, loss, alpha, boxes, guess, units, weighting, sizes, columns, used
            )
            previous, value = value, objective(columns, used, units.counts) + least_penalty
            average(columns, used, guess, units.centres)
            if not value < previous - 1e-10 * goal:
                break
        set_scaled(weighting, DUAL, 1.0, batch.dual, node)
        batch.value[node] = value
        batch.split[node] = _choose_split(inputs, units, weighting, alpha, guess)
    return rounds


@rigorous_inner
def _begin(
    inputs: Inputs,
    terms: Monomials,
    loss: LeastSquares,
    boxes: Array,
    units: Units,
    columns: Columns,
) -> float:
    """Model each unit, and start it idle. Returns the least sum of |w|^2."""
    norm = 0.0
    for j in range(len(boxes)):
        centre, radius = units.centres[j], units.radii[j]
        norm += measure(boxes, j, centre, radius)
        units.rounding[j] = fit_rows(inputs, terms.highest_degree, centre, radius, units.models[j])
        units.counts[j], columns.price[j] = 1.0, 0.0
        write_idle(loss, columns, j)
        append(columns, j, j, 0.0, 1.0)
    return norm


@rigorous_inner
def _score_units(
    inputs: Inputs,
    terms: Monomials,
    alpha: float,
    boxes: Array,
    units: Units,
    weighting: Array,
    sizes: Array,
) -> float:
    """Bound each unit's score for the weighting's dual vector. Returns their sum."""
    dual_size, total = set_dual(inputs, weighting), 0.0
    for j in range(len(boxes)):
        polynomial, rounding = units.polynomials[j], dual_size * units.rounding[j]
        error = add_rows(inputs, terms, units.models[j], weighting, rounding, polynomial)
        lowest, highest = boxes[j, 0, -1], boxes[j, 1, -1]
        units.scores[j] = score_bound(
            terms,
            polynomial,
            error,
            units.centres[j],
            units.radii[j],
            alpha,
            lowest,
            highest,
            sizes,
        )[0]
        total += units.scores[j]
    return total


@inner
def _estimate_dual_value(loss: LeastSquares, columns: Columns, width: int) -> float:
    residual = columns.residual
    value = dot(residual, 0, loss.target, 0) - 0.5 * dot(residual, 0, residual, 0)
    for i in range(residual.shape[1] - width, residual.shape[1]):
        value += 0.5 * residual[0, i] * residual[0, i]
    return value


@inner
def _choose_split(
    inputs: Inputs, units: Units, weighting: Array, alpha: float, guess: Array
) -> int:
    """The side that leaves the outputs most uncertain, above all in rows with a large residual."""
    width, axes = units.centres.shape
    usual = 0.3 * set_dual(inputs, weighting) / weighting.shape[1]
    chosen, worst = -1, -1.0
    for j in range(width):
        model = units.models[j]
        for at in range(0, model.shape[1], PADDING):
            reach = load(model, REACH, at)
            doubt = load(model, ERROR, at) / reach + 0.03 * abs(load(model, 2, at)) * reach
            store(weighting, SPARE, at, (load(weighting, ABS_DUAL, at) + usual) * doubt)
        for axis in range(axes):
            middle, radius = abs(units.centres[j, axis]), units.radii[j, axis]
            merit = (guess[j, axes] + 0.2) * dot(weighting, SPARE, inputs.magnitudes, axis)
            merit = radius * (merit + (2.0 * alpha * middle if axis < axes - 1 else 0.0))
            if merit > worst and radius > _LEAST_RADIUS * (1.0 + middle):
                chosen, worst = j * axes + axis, merit
    return chosen
