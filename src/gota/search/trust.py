"""TRUST, by Cetin, Barhen and Burdick: tunnel under the hills that surround a minimum."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from gota.errors import InputError
from gota.local.options import Checked, Count, Number, Positive
from gota.local.points import Point, evaluate, norm
from gota.network import Array
from gota.problem import Objective, Run, Solver, Status
from gota.search.nesting import descend

_NUDGE, _LONGEST_STEP, _SETTLED_SLOPE = 0.01, 0.1, 1e-4
_MAX_TUNNEL_STEPS = 10_000  # the repeller and the gradient can balance


@dataclass(eq=False)
class Tunnel:
    anchor: Array
    level: float  # the anchor's value
    heading: Array  # +1 or -1 for each weight
    point: Point | None = None  # None between tunnels
    tried: int = 0  # directions, from this anchor
    steps: int = 0


@dataclass(frozen=True, kw_only=True)
class Trust(Checked, Solver[Tunnel]):
    """Euler steps along -g / (1 + exp(D + shift)) + repulsion cbrt(w - anchor) [D >= 0].

    D is the value less the anchor's. A tunnel ends where D < 0, which leads down to a new anchor,
    or on leaving the box or going `reach` from the anchor along an open side. The first tunnel
    heads for the middle of the box, the second the opposite way, and further `directions` are
    random. The way down is by `local`, or with `euler_descent` by Euler steps, as published.
    """

    name = "trust"

    shift: Number = 2.0
    repulsion: Positive = 10.0
    time_step: Positive = 0.01
    directions: Count = 2
    reach: Positive = 10.0
    euler_descent: bool = False
    local: Solver | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.euler_descent and self.local:
            raise InputError("trust descends either by Euler steps or by a local solver, not both")

    def check(self, objective: Objective) -> None:
        super().check(objective)
        if self.local:
            self.local.check(objective)

    def start(self, run: Run) -> Tunnel:
        start, objective = run.start, run.objective
        heading = np.where(objective.upper - start >= start - objective.lower, 1.0, -1.0)
        return Tunnel(start, run.tally.objective, heading)

    def step(self, run: Run, state: Tunnel) -> Status | None:
        run.spend(0, iterations=1)
        point = state.point
        if point is None:
            if run.tally.iterations == 1 and not self.euler_descent:
                self._descend(run, state, state.anchor)
            return self._set_out(run, state)
        rise = point.value - state.level
        # The margin keeps what a descent left undone from passing for a new valley.
        is_lower = rise < -1e-9 * abs(state.level) - 1e-15
        if is_lower and not self.euler_descent:
            self._descend(run, state, point.weights)
        elif is_lower and point.slope < _SETTLED_SLOPE:
            self._drop_anchor(state, point.weights, point.value)
        else:
            self._flow(run, state, point, rise, is_lower)
        return None

    def _descend(self, run: Run, state: Tunnel, start: Array) -> None:
        bottom = descend(run, self.local, start)
        self._drop_anchor(state, bottom.weights, bottom.objective)

    def _drop_anchor(self, state: Tunnel, weights: Array, value: float) -> None:
        if state.tried == 2:
            state.heading = -state.heading  # go on the way that paid
        state.anchor, state.level, state.point, state.tried = weights, value, None, 0

    def _set_out(self, run: Run, state: Tunnel) -> Status | None:
        if state.tried == self.directions:
            return Status.EXHAUSTED
        heading = -state.heading if state.tried else state.heading
        if state.tried >= 2:
            heading = run.rng.choice([-1.0, 1.0], len(heading))
        state.point = evaluate(run, run.objective.clip(state.anchor + _NUDGE * heading))
        state.tried, state.steps = state.tried + 1, 0
        return None

    def _flow(self, run: Run, state: Tunnel, point: Point, rise: float, is_lower: bool) -> None:
        velocity = point.downhill * expit(-rise - self.shift)
        if not is_lower:
            away = point.weights - state.anchor
            velocity = (velocity + self.repulsion * np.cbrt(away)) * (away != 0)
            state.steps += 1
        step = self.time_step * velocity
        weights = point.weights + step * _LONGEST_STEP / max(norm(step), _LONGEST_STEP)
        inside = run.objective.clip(weights)
        if is_lower or (step.any() and self._goes_on(run, state, weights, inside)):
            state.point = evaluate(run, inside)
        else:
            state.point = None

    def _goes_on(self, run: Run, state: Tunnel, weights: Array, inside: Array) -> bool:
        is_open = np.isinf(run.objective.upper - run.objective.lower)
        is_far = (np.abs(weights - state.anchor)[is_open] > self.reach).any()
        return bool((weights == inside).all()) and not is_far and state.steps < _MAX_TUNNEL_STEPS
