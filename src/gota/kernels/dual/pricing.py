"""Local search for units of low score. No bound rests on it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.kernels.dual.least_squares import solve_factored
from gota.kernels.dual.rows import add_scaled, dot, set_product, set_scaled
from gota.kernels.dual.score import best_output_weight, gain
from gota.kernels.jit import inner
from gota.kernels.training.algebra import PADDING
from gota.kernels.training.elementary import expm1
from gota.kernels.training.simd import load, store
from gota.network import Array

_MAX_TRIALS = 8
_LONGEST_STEP = 1.5  # in the bias, or in a weight times the largest input
DUAL, _OUTPUT, _SLOPE, _BEND, _PRODUCT, WORK_ROWS = range(6)


class Regions(NamedTuple):
    """Group g has `counts[g]` units, which lie in the pieces from first[g] to first[g + 1]."""

    pieces: Array  # [pieces, 2, inputs + 2]
    first: NDArray[np.int64]
    counts: Array


@inner
def unit_outputs(values: Array, unit: Array, outputs: Array, row: int) -> None:
    set_scaled(outputs, row, 2.0 * unit[0], values, 0)
    for axis in range(1, len(values)):
        add_scaled(outputs, row, 2.0 * unit[axis], values, axis)
    for at in range(0, values.shape[1], PADDING):
        grown = expm1(load(outputs, row, at))
        store(outputs, row, at, grown / (grown + 2.0))


@inner
def penalty(unit: Array, alpha: float) -> float:
    total = unit[-1] ** 2
    for axis in range(len(unit) - 2):
        total += unit[axis] ** 2
    return 0.5 * alpha * total


@inner
def project(pieces: Array, first: int, stop: int, unit: Array) -> int:
    """Move a unit to the nearest of these pieces, and return that piece."""
    nearest, least = first, np.inf
    for piece in range(first, stop):
        distance = 0.0
        for axis in range(len(unit)):
            low, high = pieces[piece, 0, axis], pieces[piece, 1, axis]
            distance += max(low - unit[axis], unit[axis] - high, 0.0) ** 2
        if distance < least:
            nearest, least = piece, distance
    for axis in range(len(unit)):
        unit[axis] = min(max(unit[axis], pieces[nearest, 0, axis]), pieces[nearest, 1, axis])
    return nearest


@inner
def descend(
    values: Array,
    pieces: Array,
    first: int,
    stop: int,
    alpha: float,
    tolerance: float,
    unit: Array,
    rows: Array,
    small: Array,
) -> float:
    """Improve a unit within its region by damped Newton steps, and return its score.

    `rows` is [WORK_ROWS, rows] with u in its DUAL row; `small` is [2 axes + 3, axes + 1].
    """
    axes = len(values)
    hessian, factor = small[:axes], small[axes : 2 * axes]
    gradient, step, trial = small[2 * axes], small[2 * axes + 1], small[2 * axes + 2]
    best, damping, piece = np.inf, 0.0, first
    for axis in range(axes + 1):
        trial[axis] = unit[axis]
    for _ in range(_MAX_TRIALS):
        landed = project(pieces, first, stop, trial)
        lowest, highest = pieces[landed, 0, axes], pieces[landed, 1, axes]
        unit_outputs(values, trial, rows, _OUTPUT)
        response = dot(rows, _OUTPUT, rows, DUAL)
        trial[axes] = 0.0
        score = penalty(trial, alpha) - gain(response, alpha, lowest, highest)
        trial[axes] = v = best_output_weight(response, alpha, lowest, highest)
        if score < best:
            best, piece, damping = score, landed, 0.25 * damping
            for axis in range(axes + 1):
                unit[axis] = trial[axis]
            _differentiate(values, unit, alpha, lowest < v < highest, rows, gradient, hessian)
            _hold_at_faces(pieces, first, stop, piece, unit, gradient, hessian, trial)
        else:
            damping = max(8.0 * damping, 0.05)
        damping = _newton_step(hessian, gradient, damping, factor, step)
        decrease = length = 0.0
        for axis in range(axes):
            decrease -= 0.5 * gradient[axis] * step[axis]
            length = max(length, abs(step[axis]) / (_LONGEST_STEP + 0.2 * abs(unit[axis])))
        if not decrease > tolerance:
            break
        for axis in range(axes):
            trial[axis] = unit[axis] + step[axis] / max(length, 1.0)
        trial[axes] = unit[axes]
    return best


@inner
def _differentiate(
    values: Array,
    unit: Array,
    alpha: float,
    v_follows: bool,
    rows: Array,
    gradient: Array,
    hessian: Array,
) -> None:
    """The score's derivatives in (w, b), with v at its best; the Hessian's lower triangle only."""
    axes, v = len(values), unit[-1]
    for at in range(0, values.shape[1], PADDING):
        output = load(rows, _OUTPUT, at)
        slope = load(rows, DUAL, at) * (1.0 - output * output)
        store(rows, _SLOPE, at, slope)
        store(rows, _BEND, at, 2.0 * v * slope * output)
    for axis in range(axes):
        gradient[axis] = dot(rows, _SLOPE, values, axis)
        set_product(rows, _PRODUCT, rows, _BEND, values, axis)
        for other in range(axis + 1):
            hessian[axis, other] = dot(rows, _PRODUCT, values, other)
            if v_follows:
                hessian[axis, other] -= gradient[axis] * gradient[other] / alpha
    for axis in range(axes):
        decay = alpha if axis < axes - 1 else 0.0
        gradient[axis] = decay * unit[axis] - v * gradient[axis]
        hessian[axis, axis] += decay


@inner
def _hold_at_faces(
    pieces: Array,
    first: int,
    stop: int,
    piece: int,
    unit: Array,
    gradient: Array,
    hessian: Array,
    probe: Array,
) -> None:
    """Freeze the axes along which the gradient leads out of the region."""
    axes = len(hessian)
    for axis in range(axes):
        if unit[axis] != pieces[piece, 0 if gradient[axis] > 0.0 else 1, axis]:
            continue
        for other in range(axes + 1):
            probe[other] = unit[other]
        probe[axis] -= math.copysign(1e-6, gradient[axis])
        project(pieces, first, stop, probe)
        if probe[axis] == unit[axis]:
            gradient[axis] = 0.0
            for other in range(axes):
                if other != axis:
                    hessian[max(axis, other), min(axis, other)] = 0.0
            hessian[axis, axis] = abs(hessian[axis, axis])


@inner
def _newton_step(
    hessian: Array, gradient: Array, damping: float, factor: Array, step: Array
) -> float:
    """Solve by Cholesky's method, raising the relative damping until the matrix is definite."""
    axes, scale = len(hessian), 1e-100
    for axis in range(axes):
        for other in range(axis + 1):
            scale = max(scale, abs(hessian[axis, other]))
    axis = 0
    while axis < axes and damping < 1e6:
        for other in range(axis + 1):
            entry = hessian[axis, other] + ((damping + 1e-9) * scale if other == axis else 0.0)
            for k in range(other):
                entry -= factor[axis, k] * factor[other, k]
            factor[axis, other] = entry / factor[other, other] if other < axis else entry
        if factor[axis, axis] > 0.0:
            factor[axis, axis] = math.sqrt(factor[axis, axis])
            axis += 1
        else:
            axis, damping = 0, max(4.0 * damping, 1e-3)
    for axis in range(axes):
        step[axis] = -gradient[axis] if damping < 1e6 else 0.0
    if damping < 1e6:
        solve_factored(factor, axes, step)
    return damping
