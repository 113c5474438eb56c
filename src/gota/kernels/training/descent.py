"""A whole descent in one call: Levenberg-Marquardt, with secant steps between its own.

The Gauss-Newton matrix costs many gradients. So after each Levenberg-Marquardt step its Cholesky
factor U is kept as a change of variables, z = U w, in which the objective is nearly round, and
BFGS takes further steps there. They also learn the curvature that Gauss-Newton leaves out.
"""

import math
from typing import NamedTuple

import numpy as np

from gota.kernels.jit import fast, inlined, inner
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
    work, cycles, pace = 0.0, 0, 0.0
    while True:
        before = sweep(circuit, table, scratch, weights, GAUSS_NEWTON, memory.system)
        value, damping, sweeps = _cycle(
            circuit, table, scratch, memory, weights, before, damping, plan
        )
        work += plan.matrix_work + 2.0 * sweeps
        cycles += 1
        gain = before - value
        pace = max(gain, 0.5 * pace)
        if value <= plan.target:
            return value, damping, work, cycles, REACHED
        if not gain > plan.tolerance * value:
            return value, damping, work, cycles, CONVERGED
        if value - plan.patience * pace > plan.to_beat:
            return value, damping, work, cycles, ABANDONED
        if work >= plan.max_work or cycles >= plan.max_cycles:
            return value, damping, work, cycles, SPENT


@inlined
def _cycle(
    circuit: Circuit,
    table: np.ndarray,
    scratch: Scratch,
    memory: Memory,
    weights: Array,
    value: float,
    damping: float,
    plan: Plan,
) -> tuple[float, float, int]:
    """The steps that share one Gauss-Newton matrix. Returns (objective, damping, sweeps)."""
    system, upper, vectors, trial = memory
    size = len(circuit.links)
    # Rounding in the matrix would otherwise decide the step along its flat directions.
    floor = 2e-7 if table.itemsize == 4 else 1e-15
    _hold_at_bounds(circuit, weights, system, vectors)
    for index in range(len(weights)):
        trial[index] = weights[index]
    sweeps, taken, pairs, length, growth = 0, 0, 0, 1.0, 2.0
    while taken <= plan.secant_steps and value > plan.target:
        if taken == 0:
            while not _factor_damped(system, size, vectors, damping, floor, upper):
                damping *= 10.0
                if damping > _MAX_DAMPING:
                    return value, damping, sweeps
            combine(vectors, _ROUND_GRADIENT, 1.0, _GRADIENT, 0.0, _GRADIENT)
            solve_transposed(upper, size, vectors, _ROUND_GRADIENT)
        if length == 1.0:
            _secant_direction(vectors, pairs)
            combine(vectors, _MOVE, 1.0, _DIRECTION, 0.0, _DIRECTION)
            solve(upper, size, vectors, _MOVE)
        slope = -length * dot(vectors, _DIRECTION, _ROUND_GRADIENT)
        if not slope > 1e-16 * value:
            break
        clipped = _move(circuit, weights, vectors, length, trial)
        gain = value - sweep(circuit, table, scratch, trial, GRADIENT, system)
        sweeps += 1
        if taken == 0:
            if not gain > 0:
                damping, growth = damping * growth, 2.0 * growth
                continue
            foretold = 0.5 * (slope + damping * dot(vectors, _MOVE, _MOVE))
            miss = 2.0 * gain / foretold - 1.0
            damping = max(damping * max(1 / 3, 1.0 - miss * miss * miss), 1e-100)
        elif not gain > 1e-4 * slope:
            # Back off to the minimum of the parabola through what is known.
            length *= max(0.1, 0.5 * slope / (slope - gain)) if gain > -math.inf else 0.1
            if length < 0.02 or clipped:
                break
            continue
        value -= gain
        taken += 1
        for index in range(len(weights)):
            weights[index] = trial[index]
        if (
            clipped
            or taken > plan.secant_steps
            or (taken > 2 and gain < 0.02 * plan.tolerance * value)
        ):
            break
        pairs += _add_pair(system, upper, size, vectors, pairs, length)
        length = 1.0
    return value, damping, sweeps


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
def _factor_damped(
    system: Array, size: int, vectors: Array, damping: float, floor: float, upper: Array
) -> bool:
    for i in range(size):
        for at in range(i - i % PADDING, upper.shape[1], PADDING):
            free = vectors[_FREE, i] * load(vectors, _FREE, at)
            store(upper, i, at, free * load(system, 1 + i, at))
        upper[i, i] += floor * upper[i, i] + damping
    return factor(upper, size)


@inner
def _secant_direction(vectors: Array, pairs: int) -> None:
    """The BFGS direction from the pairs so far, by the two-loop recursion."""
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
