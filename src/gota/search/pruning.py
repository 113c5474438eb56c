"""Removing hidden units from a trained network, and growing a network until it fits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError, check_number
from gota.local.options import Checked, Count, NonNegative
from gota.network import Array
from gota.problem import Budget, Job, Objective, Problem, Run, Solver, Status, drive_with_state
from gota.search.subnetworks import (
    check_removable,
    checked_weights,
    hidden_units,
    train_units,
    units_in_use,
    weights_among,
)


def without_cheapest_unit(run: Run, weights: Array) -> Array | None:
    """The best result of replacing one unit by its regression on what else its readers read.

    So a unit that is constant, or that repeats or mirrors another, goes at no cost in error.
    """
    problem, network = run.problem, run.problem.network
    used = units_in_use(network, weights)
    values = np.c_[network.unit_values(weights, problem.rows.X), np.ones(len(problem.rows))]
    products = values.T @ (problem.rows.weight[:, None] * values)
    best, least = None, math.inf
    for unit in filter(used.__getitem__, hidden_units(network)):
        folded = _folded(problem, weights, products, used, unit)
        run.spend(1)
        if (value := problem.value(folded)) < least:
            best, least = folded, value
        if run.job.stop_reason():
            break
    return best


def _folded(
    problem: Problem, weights: Array, products: Array, used: np.ndarray, unit: int
) -> Array:
    network, folded = problem.network, weights.copy()
    others = np.r_[used, True]
    others[unit] = False
    free = network.matrices(problem.lower < problem.upper)
    for span, matrix, is_free in zip(network.spans, network.matrices(folded), free, strict=True):
        if span.sources.start <= unit < span.sources.stop:
            sources, column = np.r_[span.sources, -1], unit - span.sources.start
            helps = others[sources] & is_free[matrix[:, column] != 0].all(axis=0)
            helpers = sources[helps]
            shares = np.linalg.lstsq(products[np.ix_(helpers, helpers)], products[helpers, unit])[0]
            matrix[:, helps] += np.outer(matrix[:, column], shares)
            matrix[:, column] = 0.0
    return problem.clip(folded * weights_among(network, units_in_use(network, folded)))


@dataclass(eq=False)
class Structure:
    weights: Array
    value: float
    units: np.ndarray  # which are present
    goal: float | None = None  # the value that pruning must keep to; None while growing


@dataclass(frozen=True, kw_only=True)
class GrowPrune(Checked, Solver[Structure]):
    """Adds a unit whenever training stalls, then removes units until retraining fails.

    It begins with one unit in each hidden layer, and the problem's network is the largest that it
    may reach. Growth ends at the target; without one, when the full network stalls, and pruning may
    then raise F by the share `tolerance`. Absent units have zero weights.
    """

    name = "grow_prune"
    needs_network = True

    updates: Count = 100  # between two looks at the progress
    stall: NonNegative = 0.01  # the share of F that they must gain
    tolerance: NonNegative = 0.01
    local: Solver | None = None

    def check(self, objective: Objective) -> None:
        super().check(objective)
        assert isinstance(objective, Problem)
        check_removable(self.name, objective)
        if self.local:
            self.local.check(objective)

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        return 20_000.0 * (1 + sum(objective.network.hidden))

    def start(self, run: Run) -> Structure:
        network = run.problem.network
        units = units_in_use(network, run.warm * run.start)
        for span in network.spans:
            units[span.units.start] |= not units[span.units].any()
        weights = run.start * weights_among(network, units)
        return Structure(weights, run.problem.value(weights), units)

    def step(self, run: Run, state: Structure) -> Status | None:
        run.spend(0, iterations=1)
        status = (
            self._grow(run, state) if state.goal is None else self._prune(run, state, state.goal)
        )
        hidden = state.units[hidden_units(run.problem.network)]
        run.notes.update(value=state.value, units=int(hidden.sum()))
        return status

    def finish(self, run: Run, state: Structure) -> None:
        run.offer(state.weights, state.value)

    def _goal(self, run: Run, value: float) -> float:
        return run.target if value <= run.target else value * (1 + self.tolerance)

    def _grow(self, run: Run, state: Structure) -> Status | None:
        before, was = state.weights, state.value
        state.weights, state.value = train_units(
            run, self.local, before, state.units, run.target, self.updates
        )
        # The run keeps its lowest point, so show it only those that the pruned network will beat.
        if was > self._goal(run, state.value):
            run.offer(before, was)
        is_stalled = state.value >= (1 - self.stall) * was
        if state.value <= run.target or (is_stalled and state.units.all()):
            state.goal = min(self._goal(run, state.value), math.nextafter(run.tally.objective, 0))
        elif is_stalled:
            self._add_unit(run, state)
        return None

    def _add_unit(self, run: Run, state: Structure) -> None:
        """To the thinnest layer that has room, with random weights in and none out."""
        network = run.problem.network
        roomy = [span for span in network.spans if not state.units[span.units].all()]
        span = min(roomy, key=lambda span: state.units[span.units].sum())
        place = int(state.units[span.units].argmin())
        state.units[span.units.start + place] = True
        fresh = run.objective.random_start(run.rng) * weights_among(network, state.units)
        first = span.weights.start + place * (span.fan_in + 1)
        incoming = slice(first, first + span.fan_in + 1)
        state.weights[incoming] = fresh[incoming]
        state.value = run.problem.value(state.weights)

    def _prune(self, run: Run, state: Structure, goal: float) -> Status | None:
        weights = without_cheapest_unit(run, state.weights)
        if weights is None:
            return Status.EXHAUSTED
        units, value = units_in_use(run.problem.network, weights), run.problem.value(weights)
        if value > goal:
            weights, value = train_units(run, self.local, weights, units, goal, 10 * self.updates)
        remaining = units_in_use(run.problem.network, weights)
        if (
            value > goal
            or remaining.sum() >= units_in_use(run.problem.network, state.weights).sum()
        ):
            return Status.EXHAUSTED
        state.weights, state.value, state.units = weights, value, remaining
        return None


@dataclass(frozen=True, kw_only=True)
class _Prune(GrowPrune):
    name = "prune"

    goal: NonNegative

    def start(self, run: Run) -> Structure:
        units = units_in_use(run.problem.network, run.start)
        return Structure(run.start, run.tally.objective, units, self.goal)


def prune(
    problem: Problem,
    weights: ArrayLike,
    *,
    tolerance: float = 0.01,
    max_objective: float | None = None,
    max_time: float | None = None,
) -> Array:
    """Remove hidden units, retraining after each, while F stays within the share `tolerance`.

    `max_objective` sets the limit on F directly. Removed units get zero weights; `compact` then
    gives the smaller network.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"prune needs a gota.Problem; got {type(problem).__name__}")
    check_number("tolerance", tolerance, at_least=0)
    start = problem.clip(checked_weights(problem.network, weights))
    if max_objective is None:
        # An exact fit is exact only to rounding, which a share of F does not cover.
        rounding = 1e-20 * float(problem.rows.weight @ (problem.rows.Y**2).sum(axis=1))
        max_objective = problem.value(start) * (1 + tolerance) + rounding
    check_number("max_objective", max_objective, at_least=0)
    with Job(max_time=max_time) as job:
        solver = _Prune(goal=max_objective)
        return drive_with_state(solver, problem, job, Budget(), start=start)[1].weights
