"""What the methods that search along a direction share."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gota.local.options import Checked, NonNegative
from gota.local.points import Point, evaluate, feasible, wolfe_step
from gota.network import Array
from gota.problem import Run, Solver, Status


@dataclass(eq=False)
class Line:
    point: Point
    memory: dict[str, Any] = field(default_factory=dict)  # the method's own; empty at a restart


@dataclass(frozen=True, kw_only=True)
class LineSearch(Checked, Solver[Line]):
    """Takes a Wolfe step along `direction`, and falls back on steepest descent where that fails."""

    min_slope: NonNegative = 1e-8  # stop at this length of the gradient

    @abstractmethod
    def direction(self, run: Run, line: Line) -> Array:
        """Where to search. A step of the full length is tried first."""

    def learn(self, line: Line, step: Array, change: Array) -> None:
        """Take note of a step, and of the change of gradient along it."""

    def start(self, run: Run) -> Line:
        return Line(evaluate(run, run.start))

    def step(self, run: Run, state: Line) -> Status | None:
        old = state.point
        if not math.isfinite(old.value + old.slope):
            return Status.DIVERGED
        if old.slope <= self.min_slope:
            return Status.CONVERGED
        direction = feasible(run.objective, old.weights, self.direction(run, state))
        new = wolfe_step(run, old, direction) if old.gradient @ direction < 0 else None
        if new is None:
            state.memory.clear()
            new = wolfe_step(run, old, old.downhill)
        if new is None:
            return run.job.stop_reason() or Status.CONVERGED
        step = new.weights - old.weights
        state.point = new
        self.learn(state, step, np.where(step == 0, 0.0, new.gradient - old.gradient))
        run.spend(0, iterations=1)
        return Status.DIVERGED if np.abs(new.weights).max() > 1e50 else None
