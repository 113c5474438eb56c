"""A whole descent in one call: Levenberg-Marquardt, with secant steps between its own.

The Gauss-Newton matrix costs many gradients. So after each Levenberg-Marquardt step its Cholesky
factor U is kept as a change of variables, z = U w, in which the objective is nearly round, and
BFGS takes further steps there. They also learn the curvature that Gauss-Newton leaves out.
"""

import math
from typing import NamedTuple

import numpy as np

from gota.kernels.jit import fast, inner
from gota.kernels.training.algebra import PADDING, combine, dot, factor, solve, solve_transposed
from gota.kernels.training.layout import (
    GAUSS_NEWTON,
    GRADIENT,
    LOWER,
    UPPER,
    WEIGHT,
    Circuit,
    Scratch,
)
from gota.kernels.training.simd import load, store
from gota.kernels.training.sweep import sweep
from gota.network.activations import Array

# How a descent ended.
SPENT, CONVERGED, ABANDONED, REACHED = range(4)

# Rows of Memory.vectors. The steps and gradient changes of the secant pairs follow, in turn.
_FREE, _GRADIENT, _ROUND_GRADIENT, _DIRECTION, _MOVE, _COEFFICIENTS, _PRODUCTS, PAIRS = range(8)

_MAX_DAMPING = 1e30


class Plan(NamedTuple):
    max_work: float
    matrix_work: float  # the cost of a Gauss-Newton matrix and its factor, in evaluations
    secant_steps: int
    tolerance: float  # converged when a cycle gains less than this share of the objective
    target: float
    to_beat: float
    patience: float  # abandon unless this many more cycles at the present pace pass `to_beat`
    max_cycles: int


class Memory(NamedTuple):
    system: Array  # the gradient, then the Gauss-Newton matrix
    upper: Array  # its damped factor
    vectors: Array
    trial: Array  # [weights]


@fast
def descend(
    circuit: Circuit,
    table: np.ndarray,
    scratch: Scratch,
    memory: Memory,
    weights: Array,
    damping: float,
    plan: Plan,
) -> tuple[float, float, float, int, int]:
    """Improve `weights` in place. Returns (objective, damping, work, cycles, ending)."""
    system, upper, vectors, trial = memory
    size = len(circuit.links)
    # Rounding in the matrix would otherwise decide the step along its flat directions.
    floor = 2e-7 if table.itemsize == 4 else 1e-15
    work, cycles, pace = 0.0, 0, 0.0
    while True:
        before = value = sweep(circuit, table, scratch, weights, GAUSS_NEWTON, system)
        _hold_at_bounds(circuit, weights, system, vectors)
        _copy(weights, trial)
        work += plan.matrix_work
        taken, pairs, length, growth = 0, 0, 1.0, 2.0
        while value > plan.target and damping < _MAX_DAMPING:
            if taken == 0 and not _change_variables(system, size, vectors, damping, floor, upper):
                damping *= 10.0
                continue
            slope = length * _aim(upper, size, vectors, pairs)
            if not slope > 0.01 * plan.tolerance * value + floor * value / 8:
                break
            clipped = _move(circuit, weights, vectors, length, trial)
            reached = sweep(circuit, table, scratch, trial, GRADIENT, system)
            gain = value - reached
            work += 2.0
            if taken == 0:
                if not gain > 0:
                    damping, growth = damping * growth, 2.0 * growth
                    continue
                # Nielsen's rule, from how well the model foretold the gain.
                miss = 4.0 * gain / (slope + damping * dot(vectors, _MOVE, _MOVE)) - 1.0
                damping = max(damping * max(1 / 3, 1.0 - miss * miss * miss), 1e-100)
            elif not gain > 1e-4 * slope:
                # Back off to the minimum of the parabola through what is known.
                length *= max(0.1, 0.5 * slope / (slope - gain)) if gain > -math.inf else 0.1
                if length < 0.02 or clipped:
                    break
                continue
            value = reached
            taken += 1
            _copy(trial, weights)
            if clipped or taken > plan.secant_steps:
                break
            pairs += _add_pair(system, upper, size, vectors, pairs, length)
            length = 1.0

        cycles += 1
        pace = max(before - value, 0.1 * pace)
        if value <= plan.target:
            return value, damping, work, cycles, REACHED
        if not before - value > plan.tolerance * value:
            return value, damping, work, cycles, CONVERGED
        if value - plan.patience * pace > plan.to_beat:
            return value, damping, work, cycles, ABANDONED
        if work >= plan.max_work or cycles >= plan.max_cycles:
            return value, damping, work, cycles, SPENT


@inner
def _copy(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inner
def _hold_at_bounds(circuit: Circuit, weights: Array, system: Array, vectors: Array) -> None:
    """Note the gradient, and leave out the weights that it presses against a bound."""
    for link in range(len(circuit.links)):
        index, slope = circuit.links[link, WEIGHT], system[0, link]
        held = (slope >= 0 and weights[index] <= circuit.limits[LOWER, index]) or (
            slope <= 0 and weights[index] >= circuit.limits[UPPER, index]
        )
        vectors[_FREE, link] = 0.0 if held else 1.0
        vectors[_GRADIENT, link] = 0.0 if held else slope


@inner
def _change_variables(
    system: Array, size: int, vectors: Array, damping: float, floor: float, upper: Array
) -> bool:
    """Factor the damped matrix, and find the gradient in its variables. False if that fails."""
    for i in range(size):
        for at in range(i - i % PADDING, upper.shape[1], PADDING):
            free = vectors[_FREE, i] * load(vectors, _FREE, at)
            store(upper, i, at, free * load(system, 1 + i, at))
        upper[i, i] += floor * upper[i, i] + damping
    if not factor(upper, size):
        return False
    combine(vectors, _ROUND_GRADIENT, 1.0, _GRADIENT, 0.0, _GRADIENT)
    solve_transposed(upper, size, vectors, _ROUND_GRADIENT)
    return True


@inner
def _aim(upper: Array, size: int, vectors: Array, pairs: int) -> float:
    """Find the BFGS direction by the two-loop recursion. Returns how steeply it descends."""
    combine(vectors, _DIRECTION, -1.0, _ROUND_GRADIENT, 0.0, _ROUND_GRADIENT)
    for pair in range(pairs - 1, -1, -1):
        step = PAIRS + 2 * pair
        share = vectors[_COEFFICIENTS, pair] = (
            dot(vectors, step, _DIRECTION) / vectors[_PRODUCTS, pair]
        )
        combine(vectors, _DIRECTION, 1.0, _DIRECTION, -share, step + 1)
    if pairs:
        change = PAIRS + 2 * pairs - 1
        scale = vectors[_PRODUCTS, pairs - 1] / dot(vectors, change, change)
        combine(vectors, _DIRECTION, scale, _DIRECTION, 0.0, _DIRECTION)
    for pair in range(pairs):
        step = PAIRS + 2 * pair
        share = (
            vectors[_COEFFICIENTS, pair]
            - dot(vectors, step + 1, _DIRECTION) / vectors[_PRODUCTS, pair]
        )
        combine(vectors, _DIRECTION, 1.0, _DIRECTION, share, step)
    combine(vectors, _MOVE, 1.0, _DIRECTION, 0.0, _DIRECTION)
    solve(upper, size, vectors, _MOVE)
    return -dot(vectors, _DIRECTION, _ROUND_GRADIENT)


@inner
def _move(circuit: Circuit, weights: Array, vectors: Array, length: float, trial: Array) -> bool:
    """Put the moved weights in `trial`. True if a bound cut the move short."""
    clipped = False
    for link in range(len(circuit.links)):
        index = np.uintp(circuit.links[link, WEIGHT])
        wanted = weights[index] + length * vectors[_MOVE, link]
        trial[index] = min(max(wanted, circuit.limits[LOWER, index]), circuit.limits[UPPER, index])
        clipped |= trial[index] != wanted
    return clipped


@inner
def _add_pair(
    system: Array, upper: Array, size: int, vectors: Array, pair: int, length: float
) -> int:
    """Take in the new gradient. Returns 1 if the step showed positive curvature, and else 0."""
    for at in range(0, vectors.shape[1], PADDING):
        store(vectors, _GRADIENT, at, load(vectors, _FREE, at) * load(system, 0, at))
    solve_transposed(upper, size, vectors, _GRADIENT)
    step = PAIRS + 2 * pair
    combine(vectors, step, length, _DIRECTION, 0.0, _DIRECTION)
    combine(vectors, step + 1, 1.0, _GRADIENT, -1.0, _ROUND_GRADIENT)
    combine(vectors, _ROUND_GRADIENT, 1.0, _GRADIENT, 0.0, _GRADIENT)
    product = vectors[_PRODUCTS, pair] = dot(vectors, step, step + 1)
    return 1 if product > 1e-8 * dot(vectors, step + 1, step + 1) else 0
