"""A boxed unit's columns: the extreme outputs that its model allows. No bound rests on them."""

from typing import NamedTuple

import numpy as np

from gota.kernels.dual.enclosure import (
    DUAL,
    ERROR,
    Inputs,
)
from gota.kernels.dual.least_squares import (
    Columns,
    LeastSquares,
    advantage,
    insert,
    weigh,
)
from gota.kernels.dual.polynomial import Monomials
from gota.kernels.dual.rows import add_scaled, set_scaled
from gota.kernels.jit import inner
from gota.kernels.training.algebra import PADDING
from gota.kernels.training.simd import above, load, store
from gota.network import Array


class Units(NamedTuple):
    """The units of the node in hand."""

    models: Array
    centres: Array
    radii: Array
    rounding: Array
    polynomials: Array
    scores: Array
    counts: Array  # all 1: each unit is a group of its own


@inner
def add_columns(
    inputs: Inputs,
    terms: Monomials,
    loss: LeastSquares,
    alpha: float,
    boxes: Array,
    guess: Array,
    units: Units,
    weighting: Array,
    sizes: Array,
    columns: Columns,
    used: int,
) -> int:
    """Offer each unit at its largest v and idle; their mixtures give every v in between.

    The penalty on w is spread over the v that the unit has now. Returns the new count.
    """
    for j in range(len(boxes)):
        if used + 2 > len(columns.mass):
            break
        cap = boxes[j, 1, -1]
        decay = alpha / max(guess[j, -1], 0.01 * cap)
        cost = cap * _write_vertex(inputs, terms, units, j, weighting, decay, sizes, columns, used)
        set_scaled(columns.values, used, cap, columns.values, used)
        weigh(loss, columns.values, used)
        columns.values[used, -1 - j], columns.units[used, -1] = np.sqrt(alpha) * cap, cap
        if advantage(columns, used, j, cost) > 1e-13 * columns.stiffness:
            used = insert(loss, columns, used, j, cost)
        write_idle(loss, columns, used)
        if advantage(columns, used, j, 0.0) > 1e-13 * columns.stiffness:
            used = insert(loss, columns, used, j, 0.0)
    return used


@inner
def write_idle(loss: LeastSquares, columns: Columns, place: int) -> None:
    """The column of a unit with v = 0."""
    set_scaled(columns.values, place, 0.0, loss.target, 0)
    for axis in range(columns.units.shape[1]):
        columns.units[place, axis] = 0.0


@inner
def _write_vertex(
    inputs: Inputs,
    terms: Monomials,
    units: Units,
    j: int,
    weighting: Array,
    decay: float,
    powers: Array,
    columns: Columns,
    place: int,
) -> float:
    """Write the outputs, as the bound allows them, that maximise m - decay |w|^2 / 2.

    Returns what that penalty exceeds its least value on the box by.
    """
    model, polynomial = units.models[j], units.polynomials[j]
    centre, radius = units.centres[j], units.radii[j]
    axes, extra = len(centre), 0.0
    powers[0] = 1.0
    for term in range(1, len(powers)):
        powers[term] = powers[terms.parent[term]] * radius[terms.axis[term]]
    for term in range(2 * axes + 1, len(powers)):
        powers[term] *= 1.0 if polynomial[term] > 0.0 else -terms.signed[term]
    for axis in range(axes):
        own = decay if axis < axes - 1 else 0.0
        slope = polynomial[1 + axis] - own * centre[axis]
        bend = own - 2.0 * polynomial[1 + axes + axis]
        offset = radius[axis] if slope > 0.0 else -radius[axis]
        offset = slope / bend if abs(slope) < bend * radius[axis] else offset
        powers[1 + axis], powers[1 + axes + axis] = offset, offset * offset
        weight = columns.units[place, axis] = centre[axis] + offset
        nearest = max(abs(centre[axis]) - radius[axis], 0.0)
        extra += 0.5 * own * (weight * weight - nearest * nearest)
    for degree in range(terms.highest_degree + 1):
        set_scaled(weighting, degree, 0.0, weighting, DUAL)
    for term in range(len(powers)):
        degree, power = terms.degree[term], terms.input_power[term]
        add_scaled(weighting, degree, terms.multinomial[term] * powers[term], inputs.powers, power)
    for at in range(0, model.shape[1], PADDING):
        error, dual = load(model, ERROR, at), load(weighting, DUAL, at)
        outputs = above(dual, 0.0, error, -error)
        for degree in range(terms.highest_degree + 1):
            outputs += load(weighting, degree, at) * load(model, degree, at)
        store(columns.values, place, at, outputs)
    return extra


@inner
def average(columns: Columns, used: int, guess: Array, centres: Array) -> None:
    """Each unit's total v, and the mean of its columns' (w, b), weighted by their share of it."""
    width, axes = centres.shape
    for j in range(width):
        guess[j, axes] = 1e-100
        for axis in range(axes):
            guess[j, axis] = centres[j, axis]
    for k in range(used):
        row, share = columns.group[k], columns.mass[k] * columns.units[k, axes]
        guess[row, axes] += share
        share /= guess[row, axes]
        for axis in range(axes):
            guess[row, axis] += share * (columns.units[k, axis] - guess[row, axis])
