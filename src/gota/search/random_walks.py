"""Searches that need values only: each tries a random step from one present point."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gota.local.options import Checked, Positive
from gota.network import Array
from gota.problem import Run, Solver, Status


@dataclass(eq=False)
class Walker:
    weights: Array
    value: float
    drift: Array  # the mean of the steps


class RandomWalk(Checked, Solver[Walker]):
    needs_gradient = False

    def start(self, run: Run) -> Walker:
        return Walker(run.start, run.tally.objective, np.zeros(run.objective.size))

    def try_step(self, run: Run, walker: Walker, step: Array, slack: float = 0.0) -> bool:
        """Take the step, cut to the box, unless the value would rise by `slack` or more."""
        weights = run.objective.clip(walker.weights + step)
        value = run.value(weights)
        if taken := value < walker.value + slack:
            walker.weights, walker.value = weights, value
        return taken


@dataclass(frozen=True, kw_only=True)
class RandomSearch(RandomWalk):
    """Keeps each Gaussian step that lowers the value."""

    name = "random_search"

    step_size: Positive = 0.5

    def step(self, run: Run, state: Walker) -> Status | None:
        self.try_step(run, state, run.rng.normal(0, self.step_size, len(state.weights)))
        run.spend(0, iterations=1)
        return None


@dataclass(frozen=True, kw_only=True)
class MROM(RandomSearch):
    """Random search that also tries each step backwards, and drifts the way that has paid."""

    name = "mrom"

    def step(self, run: Run, state: Walker) -> Status | None:
        step = state.drift + self.step_size * run.rng.standard_normal(len(state.drift))
        if self.try_step(run, state, step):
            state.drift = 0.4 * step + 0.2 * state.drift
        elif self.try_step(run, state, -step):
            state.drift = state.drift - 0.4 * step
        else:
            state.drift = state.drift / 2
        run.spend(0, iterations=1)
        return None


@dataclass(frozen=True, kw_only=True)
class Annealing(RandomWalk):
    """Simulated annealing.

    After n steps the temperature is T / (1 + n / cooling) for Cauchy steps, and
    T / (1 + cooling log(n + 1)) for the others.
    """

    name = "annealing"

    distribution: Literal["cauchy", "gaussian", "uniform"] = "cauchy"
    step_size: Positive = 0.3
    temperature: Positive = 0.1
    cooling: Positive = 100.0

    def step(self, run: Run, state: Walker) -> Status | None:
        rng, size, steps = run.rng, len(state.weights), run.tally.iterations
        if self.distribution == "cauchy":
            step, chill = rng.standard_cauchy(size), steps / self.cooling
        else:
            is_uniform = self.distribution == "uniform"
            step = rng.uniform(-1, 1, size) if is_uniform else rng.standard_normal(size)
            chill = self.cooling * math.log1p(steps)
        # Metropolis's test: a rise d passes with probability exp(-d / temperature).
        slack = self.temperature / (1 + chill) * rng.standard_exponential()
        self.try_step(run, state, self.step_size * step, slack)
        run.spend(0, iterations=1)
        return None
