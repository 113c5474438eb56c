"""Tang's hybrids, which move at random where backpropagation has no gradient to follow."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from gota.errors import InputError
from gota.local.backprop import Backprop
from gota.local.descent import Descent, Path
from gota.local.options import Checked, Positive
from gota.network import Array
from gota.problem import Objective, Run, Solver, Status
from gota.search.populations import crossover


@dataclass(eq=False)
class Hybrid:
    path: Path
    mate: Array


@dataclass(frozen=True, kw_only=True)
class InertHybrid(Checked, Solver[Hybrid]):
    """Follows `local`. A weight is inert when the size of its gradient is below `inert_below`."""

    local: Descent = field(default_factory=Backprop)
    inert_below: Positive = 1e-4

    @abstractmethod
    def escape(self, run: Run, state: Hybrid) -> None:
        """Called when every weight is inert."""

    def adjust(self, run: Run, path: Path, step: Array, inert: np.ndarray) -> Array:
        return step

    def gap(self, run: Run, path: Path) -> float:
        """The distance to the target, or to 0 without one."""
        return abs(path.point.value - (run.target if math.isfinite(run.target) else 0.0))

    def check(self, objective: Objective) -> None:
        super().check(objective)
        self.local.check(objective)
        if getattr(self.local, "mode", "batch") != "batch":
            raise InputError(f"{self.name} looks at the whole gradient, so it needs the batch mode")

    def start(self, run: Run) -> Hybrid:
        return Hybrid(self.local.start(run), run.start)

    def step(self, run: Run, state: Hybrid) -> Status | None:
        path = state.path
        if np.abs(path.point.downhill).max() < self.inert_below:
            self.escape(run, state)
        inert = np.abs(path.point.downhill) < self.inert_below
        step = self.adjust(run, path, self.local.update(run, path), inert)
        return self.local.move(run, path, step)


@dataclass(frozen=True, kw_only=True)
class GAABP(InertHybrid):
    """Inert weights mutate; when all are inert, the weights cross with a stored mate."""

    name = "gaabp"

    def adjust(self, run: Run, path: Path, step: Array, inert: np.ndarray) -> Array:
        step[inert] = self.gap(run, path) / path.scale * run.rng.standard_normal(inert.sum())
        return step

    def escape(self, run: Run, state: Hybrid) -> None:
        children = crossover(state.path.point.weights, state.mate, run.rng)
        better, state.mate = sorted(children, key=run.value)
        self.local.restart(run, state.path, better)


@dataclass(frozen=True, kw_only=True)
class SAABP(InertHybrid):
    """When all weights are inert, a jump passes with probability exp(-cooling rise / gap)."""

    name = "saabp"

    inert_below: Positive = 1e-3
    step_size: Positive = 2.0
    cooling: Positive = 10.0

    def escape(self, run: Run, state: Hybrid) -> None:
        point = state.path.point
        jump = run.objective.clip(run.rng.normal(point.weights, self.step_size))
        slack = self.gap(run, state.path) / self.cooling * run.rng.standard_exponential()
        if run.value(jump) < point.value + slack:
            self.local.restart(run, state.path, jump)
