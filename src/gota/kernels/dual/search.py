"""The inner search: prove that no unit of a region scores below a threshold.

It goes depth first. A cell inherits its parent's polynomial, which costs nothing per row, and goes
back to the rows only when the inherited error stands in the way.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.kernels.bounds.rounding import round_up, sum_error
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
from gota.kernels.dual.polynomial import Monomials, shift
from gota.kernels.dual.regions import copy_box
from gota.kernels.dual.rows import dot
from gota.kernels.dual.score import gain, score_bound
from gota.kernels.jit import rigorous, rigorous_inner
from gota.network import Array

Groups = NDArray[np.int64]

_MAX_DEPTH = 250
_LEAST_RADIUS = 1e-9  # relative to 1 + |centre|
_ERROR_SHARE = 0.4  # of a cell's margin, beyond which its model is rebuilt


class _Stack(NamedTuple):
    boxes: Array
    group: Groups
    depth: Groups
    polynomials: Array
    error: Array  # infinite until the cell has a model
    blame: Array


@rigorous
def search(
    inputs: Inputs,
    terms: Monomials,
    dual: Array,
    alpha: float,
    norm_limit: float,
    boxes: Array,
    groups: Groups,
    threshold: Array,
    tolerance: Array,
    max_cost: float,
) -> tuple[Array, Groups, bool, float]:
    """Discard the parts of `boxes` that score at least their group's threshold.

    Units with |w|^2 + v^2 > norm_limit are discarded too. A cell too small to split lowers the
    threshold. Returns the cells that are left, their groups, whether the centre of the last one
    scores below threshold + tolerance / 2, and the cost in multiplications.
    """
    axes, count, rows = boxes.shape[2] - 1, len(terms.degree), len(dual)
    room = len(boxes) + _MAX_DEPTH
    cells, group, depth = (
        np.empty((room, 2, axes + 1)),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
    )
    polynomials, errors, blames = np.empty((room, count)), np.empty(room), np.empty((room, axes))
    stack = _Stack(cells, group, depth, polynomials, errors, blames)
    centre, radius, sizes = np.empty(axes), np.empty(axes), np.empty(count)
    model, weighting = np.empty((MODEL_ROWS, rows)), np.empty((WEIGHTING_ROWS, rows))
    for i in range(rows):
        weighting[DUAL, i] = dual[i]
    dual_size = set_dual(inputs, weighting)
    for cell in range(len(boxes)):
        copy_box(boxes, cell, cells, cell)
        group[cell], errors[cell], depth[cell] = groups[cell], np.inf, 0

    top, cost, violated = len(boxes) - 1, 0.0, False
    while top >= 0 and cost < max_cost and not violated:
        least_norm = measure(cells, top, centre, radius)
        reach = round_up(math.sqrt(round_up(max(norm_limit - least_norm, 0.0))))
        lowest, highest = max(cells[top, 0, axes], -reach), min(cells[top, 1, axes], reach)
        if least_norm > norm_limit or lowest > highest:
            top -= 1
            continue
        polynomial, limit, fresh = polynomials[top], threshold[group[top]], errors[top] == np.inf
        if fresh:
            rounding = dual_size * fit_rows(inputs, terms.highest_degree, centre, radius, model)
            errors[top] = add_rows(inputs, terms, model, weighting, rounding, polynomial)
            _share_blame(inputs, model, weighting, blames[top])
        cost += 60.0 * count + 1500.0 + (rows * (count + 110.0) if fresh else 0.0)
        bound, magnitude, v = score_bound(
            terms, polynomial, errors[top], centre, radius, alpha, lowest, highest, sizes
        )
        if bound >= limit:
            top -= 1
            continue

        most, inexact = _margin(polynomial[0], errors[top], centre, alpha, lowest, highest, limit)
        violated = most < 0.5 * tolerance[group[top]]
        if violated or (inexact and not fresh):
            errors[top] = np.inf
            continue
        axis = _choose_axis(terms, sizes, blames[top], centre, radius, alpha, v, inexact)
        if axis < 0 or depth[top] == _MAX_DEPTH:
            threshold[group[top]] = bound if bound < limit else -np.inf
            top -= 1
            continue
        errors[top] += np.inf if inexact else sum_error(24, magnitude)  # for the shift's rounding
        _split(terms, stack, top, axis, centre[axis])
        top += 1
    return cells[: top + 1], group[: top + 1], violated, cost


@rigorous_inner
def _margin(
    response: float,
    error: float,
    centre: Array,
    alpha: float,
    lowest: float,
    highest: float,
    limit: float,
) -> tuple[float, bool]:
    """The most by which the centre's score exceeds the limit, and whether the error takes too much
    of what it seems to exceed it by."""
    penalty = -limit
    for axis in range(len(centre) - 1):
        penalty += 0.5 * alpha * centre[axis] * centre[axis]
    seeming = penalty - gain(response, alpha, lowest, highest)
    less = penalty - gain(response - error, alpha, lowest, highest)
    more = penalty - gain(response + error, alpha, lowest, highest)
    faintest = min(max(0.0, response - error), response + error)
    most = max(less, more, penalty - gain(faintest, alpha, lowest, highest))
    return most, min(less, more) < (1.0 - _ERROR_SHARE) * seeming or seeming <= 0.0


@rigorous_inner
def _split(terms: Monomials, stack: _Stack, top: int, axis: int, middle: float) -> None:
    """Replace the top cell by its two halves, each with the polynomial about its own centre."""
    copy_box(stack.boxes, top, stack.boxes, top + 1)
    stack.boxes[top, 1, axis] = stack.boxes[top + 1, 0, axis] = middle
    stack.depth[top] = stack.depth[top + 1] = stack.depth[top] + 1
    stack.group[top + 1], stack.error[top + 1] = stack.group[top], stack.error[top]
    if stack.error[top] == np.inf:
        return
    for term in range(stack.polynomials.shape[1]):
        stack.polynomials[top + 1, term] = stack.polynomials[top, term]
    for other in range(stack.blame.shape[1]):
        stack.blame[top + 1, other] = stack.blame[top, other]
    for cell in range(top, top + 2):
        centre = 0.5 * (stack.boxes[cell, 0, axis] + stack.boxes[cell, 1, axis])
        shift(terms.shift_steps, stack.polynomials, cell, axis, centre - middle)


@rigorous_inner
def _share_blame(inputs: Inputs, model: Array, weighting: Array, blame: Array) -> None:
    """Each axis's share of the model's error, per unit of radius."""
    for i in range(model.shape[1]):
        weighting[SPARE, i] = weighting[ABS_DUAL, i] * model[ERROR, i] / model[REACH, i]
    for axis in range(len(blame)):
        blame[axis] = dot(weighting, SPARE, inputs.magnitudes, axis)


@rigorous_inner
def _choose_axis(
    terms: Monomials,
    sizes: Array,
    blame: Array,
    centre: Array,
    radius: Array,
    alpha: float,
    v: float,
    inexact: bool,
) -> int:
    """The axis that loosens the bound most, or -1 if the cell is too small to split."""
    chosen, worst = -1, -1.0
    for axis in range(len(centre)):
        looseness = 0.0
        for term in range(1, len(sizes)):
            looseness += terms.exponent[axis, term] * sizes[term]
        looseness *= v
        if inexact:
            looseness += 5.0 * v * blame[axis] * radius[axis]
        if axis < len(centre) - 1:
            looseness += alpha * radius[axis] ** 2
        if looseness > worst and radius[axis] > _LEAST_RADIUS * (1.0 + abs(centre[axis])):
            chosen, worst = axis, looseness
    return chosen
