"""Quick fits that go on from the optimum of a smaller or more strongly decayed network."""

from dataclasses import dataclass

import numpy as np

from gota.local.descender import Descent, evaluation_size, matrix_work
from gota.local.large import LargeDescender
from gota.network import Array
from gota.problem import Job, Problem
from gota.search.island import Island, Leg, best_of, explore
from gota.search.surgery import draw_units
from gota.search.terrain import Terrain
from gota.search.widening import UnitMap

# Costs are in multiply-adds, and work is in evaluations of the objective.
_CYCLES = 12
_TOLERANCE = 1e-3
_SECANT_WORK = 26  # in a cycle of Levenberg-Marquardt, beside its matrix
_GRADIENT_CYCLES, _GRADIENT_WORK = 3, 100  # L-BFGS: its cycles, and the work of one
_PYTHON_COST_A_FIT, _PYTHON_COST_A_GRADIENT = 8e6, 6e5
_MOST_SCOUTED = 8
_MOST_MOVES = 8
_MOST_MATRIX_WORK = 150


@dataclass(frozen=True, eq=False)
class Refit:
    weights: Array
    objective: float
    cost: float


def refit_cost(problem: Problem) -> float:
    """What `refit` costs at most, about."""
    if _uses_matrix(problem):
        return _cost(problem, _CYCLES * (matrix_work(problem, problem.size) + _SECANT_WORK))
    return _cost(problem, _GRADIENT_CYCLES * _GRADIENT_WORK)


def refit(
    problem: Problem, start: Array | None, rng: np.random.Generator, job: Job, spare: float = 0.0
) -> Refit:
    """Put the idle units of `start` to use, and descend. What is left of `spare` goes to moves."""
    terrain, layers = Terrain(problem), range(len(problem.network.hidden))
    weights = problem.random_start(rng) if start is None else problem.clip(start)
    work = 0.0 if start is None else sum(_wake(terrain, layer, weights, rng) for layer in layers)
    descent = Descent(weights, damping=float(problem.rows.weight.mean()))
    if _uses_matrix(problem):
        descender, cycles = terrain.descender(), _CYCLES
    else:
        descender, cycles = LargeDescender(problem, terrain.single), _GRADIENT_CYCLES
    descender.complete(descent, job, cycles * (2 if start is None else 1), tolerance=_TOLERANCE)
    found = Refit(descent.weights, descent.value, _cost(problem, work + descent.work))
    left = (spare - found.cost) / evaluation_size(problem)
    return (
        _moved(terrain, found, left, rng) if layers and left > 10 * descender.cycle_work else found
    )


def _moved(terrain: Terrain, fit: Refit, work: float, rng: np.random.Generator) -> Refit:
    """A few moves of the global search."""
    island = Island(descent=Descent(fit.weights.copy()))
    leg = Leg(island, [], int(rng.integers(2**63)), work, _MOST_MOVES, -np.inf, -np.inf)
    report = explore(terrain, leg)
    cost = fit.cost + _cost(terrain.problem, report.work)
    best = best_of(report.island)
    if best is None or not best.value < fit.objective:
        return Refit(fit.weights, fit.objective, cost)
    return Refit(best.weights, best.value, cost)


def _cost(problem: Problem, work: float) -> float:
    overhead = 0.0 if _uses_matrix(problem) else _PYTHON_COST_A_GRADIENT / 2
    return work * (evaluation_size(problem) + overhead) + _PYTHON_COST_A_FIT


def _uses_matrix(problem: Problem) -> bool:
    """Strong decay makes the objective round, so gradients will do; weak decay needs the matrix."""
    weak = problem.loss == "squared" and problem.alpha < 1e-4 * problem.rows.weight.sum()
    return matrix_work(problem, problem.size) < _MOST_MATRIX_WORK * (4 if weak else 1)


def _wake(terrain: Terrain, layer: int, weights: Array, rng: np.random.Generator) -> float:
    """Redraw, in place, the units that nothing reads: no descent would. Returns the work."""
    problem = terrain.problem
    units = UnitMap(problem.network, layer)
    loudness = np.abs(weights[units.outgoing]).max(axis=1)
    idle = np.flatnonzero(loudness <= min(1e-2, 0.1 * problem.alpha**0.5))
    if not len(idle):
        return 0.0
    if _uses_matrix(problem) and terrain.is_exchangeable(layer):
        scout = terrain.scout(layer)
        new = draw_units(problem, layer, weights, len(idle), rng)
        best = scout.best_units(weights, min(len(idle), _MOST_SCOUTED), rng)
        new[: len(best)], work = best, scout.work
    else:
        new, work = problem.random_start(rng)[units.incoming[idle]], 0.0
    weights[units.incoming[idle]] = new
    weights[:] = problem.clip(weights)
    return work
