"""What backpropagation and its relatives share: one update of all the weights an epoch."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np

from gota.errors import InputError
from gota.local.curvature import extreme_curvatures
from gota.local.options import Checked, NonNegative, Positive
from gota.local.points import Point, evaluate, norm
from gota.network import Array
from gota.problem import Objective, Problem, Run, Solver, Status

_PATIENCE = 100  # epochs spent above the best point before an automatic rate is halved
_MAX_RETREATS = 40
_unset = partial(np.empty, 0)


@dataclass(eq=False)
class Path:
    """The state of a descent. Rules see the gradient divided by `scale`."""

    point: Point
    scale: float
    ceiling: float  # a value above this means that the steps are too long
    gradient: Array = field(default_factory=_unset)
    last_gradient: Array = field(default_factory=_unset)
    last_step: Array = field(default_factory=_unset)
    rates: Array = field(default_factory=_unset)  # one for each weight
    recent: list[float] = field(default_factory=list)  # the values before this one, at most three
    memory: dict[str, Any] = field(default_factory=dict)  # the rule's own
    epochs_above_best: int = 0
    retreats: int = 0


@dataclass(frozen=True, kw_only=True)
class Descent(Checked, Solver[Path]):
    """A rule that turns the gradient into a step.

    The published rates suit tables of a few rows, since the gradient is a sum over the rows. So
    unless `learning_rate` is given, the gradient is divided by the curvature at the start where
    that exceeds 1, and halved again whenever the descent climbs for long. A given rate is literal.
    """

    default_rate: ClassVar[float] = 0.5

    learning_rate: Positive | None = None
    min_slope: NonNegative = 1e-9  # stop at this length of the gradient
    min_improvement: NonNegative = 0.0  # stop when F is this close to the mean of its last three

    @abstractmethod
    def update(self, run: Run, path: Path) -> Array:
        """The step to take from `path.point`."""

    def evaluate(self, run: Run, weights: Array) -> Point:
        """The value, and the gradient that the rule follows."""
        return evaluate(run, weights)

    def offset(self, run: Run) -> float:
        """What is added to each unit's slope. With it, a descent may climb on purpose."""
        return getattr(self, "prime_offset", 0.0)

    def automatic_scale(self, run: Run, point: Point) -> float:
        return extreme_curvatures(run, point, products=5)[1]

    def check_network_options(self, objective: Objective, *names: str) -> None:
        for name in () if isinstance(objective, Problem) else names:
            if getattr(self, name) != getattr(type(self), name):
                raise InputError(f"The option {name} of {self.name} applies to networks only")

    @property
    def rate(self) -> float:
        return self.learning_rate or self.default_rate

    def start(self, run: Run) -> Path:
        point = evaluate(run, run.start)
        scale = 1.0 if self.learning_rate else max(1.0, self.automatic_scale(run, point))
        ceiling = point.value + 10 * abs(point.value)
        path = Path(point, scale, ceiling)
        self.restart(run, path, run.start)
        return path

    def restart(self, run: Run, path: Path, weights: Array) -> None:
        """Go on from another point, with no momentum and the first rates."""
        path.point = self.evaluate(run, weights)
        path.gradient = path.point.downhill / -path.scale
        path.last_gradient, path.last_step = np.zeros_like(weights), np.zeros_like(weights)
        path.rates = np.full(len(weights), self.rate)
        path.recent, path.memory, path.epochs_above_best = [], {}, 0

    def step(self, run: Run, state: Path) -> Status | None:
        if self.has_converged(run, state):
            return Status.CONVERGED
        if status := self.move(run, state, self.update(run, state)):
            return status
        is_above = state.point.value > run.tally.objective
        state.epochs_above_best = state.epochs_above_best + 1 if is_above else 0
        if state.epochs_above_best > _PATIENCE and not (self.learning_rate or self.offset(run)):
            return self._retreat(run, state) and Status.STALLED
        return None

    def has_converged(self, run: Run, path: Path) -> bool:
        return self.is_level(path) or path.point.slope <= self.min_slope

    def is_level(self, path: Path) -> bool:
        change = abs(path.point.value - sum(path.recent) / 3)
        return len(path.recent) == 3 and change < self.min_improvement

    def move(self, run: Run, path: Path, step: Array) -> Status | None:
        """Take a step, cut to the box, and count an epoch."""
        run.spend(0, iterations=1)
        old = path.point
        if not norm(step) < 1e100:
            return Status.DIVERGED
        new = self.evaluate(run, run.objective.clip(old.weights + step))
        if self.learning_rate is None and not new.value <= path.ceiling:
            return self._retreat(run, path)
        if not abs(new.value) < 1e100 or math.isnan(new.slope):
            return Status.DIVERGED
        path.point, path.last_step = new, new.weights - old.weights
        path.gradient, path.last_gradient = new.downhill / -path.scale, path.gradient
        path.recent = [*path.recent[-2:], old.value]
        return None

    def _retreat(self, run: Run, path: Path) -> Status | None:
        path.scale *= 2
        path.retreats += 1
        self.restart(run, path, run.tally.weights)
        return Status.DIVERGED if path.retreats > _MAX_RETREATS else None
