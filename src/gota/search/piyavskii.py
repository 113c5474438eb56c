"""Piyavskii's branch and bound, for a function with a known Lipschitz constant."""

import heapq
import math
from dataclasses import dataclass, field

import numpy as np

from gota.errors import InputError
from gota.local.options import Checked, Positive
from gota.local.points import norm
from gota.network import Array
from gota.problem import Objective, Run, Solver, Status

_ROUNDING = 8 * np.finfo(float).eps


@dataclass(eq=False)
class Boxes:
    queue: list[list] = field(default_factory=list)  # a heap of [bound, serial, a, b, F(a), F(b)]
    made: int = 0


@dataclass(frozen=True, kw_only=True)
class Piyavskii(Checked, Solver[Boxes]):
    """Splits the box of least lower bound, until the best value is within `tolerance` of it.

    The bound holds only if |F(x) - F(y)| <= lipschitz |x - y| throughout the box, in the Euclidean
    norm. With the extreme corners a and b, it is (F(a) + F(b)) / 2 - c lipschitz |b - a|. The two
    distances from a point to the corners add up to at most |b - a| in one variable and
    sqrt(2) |b - a| in several, so c is 1 / 2 or 1 / sqrt(2).
    """

    name = "piyavskii"
    needs_gradient = False

    lipschitz: Positive | None = None
    tolerance: Positive = 1e-4

    def check(self, objective: Objective) -> None:
        if self.lipschitz is None:
            raise InputError(
                "piyavskii needs the option lipschitz: a bound on the function's slope"
            )
        if not np.isfinite(objective.upper - objective.lower).all():
            raise InputError("piyavskii needs finite bounds on every variable")

    def default_work(self, objective: Objective) -> float:
        return 200_000.0

    def start(self, run: Run) -> Boxes:
        state, a, b = Boxes(), run.objective.lower, run.objective.upper
        self._add(state, -math.inf, a, b, run.value(a), run.value(b))
        self.finish(run, state)
        return state

    def step(self, run: Run, state: Boxes) -> Status | None:
        if run.tally.objective - state.queue[0][0] <= self.tolerance:
            return Status.OPTIMAL
        bound, _, a, b, at_a, at_b = state.queue[0]
        edge, is_line = np.argmax(b - a), np.count_nonzero(b - a) == 1
        share = 0.5 + (at_a - at_b) / (2 * self._reach(a, b)) if (a < b).any() else 0.5
        margin = 1e-3 if is_line else 0.25  # keeps the cut off the ends, so that boxes shrink
        cut = a[edge] + min(max(share, margin), 1 - margin) * (b[edge] - a[edge])
        if not a[edge] < cut < b[edge]:
            return Status.EXHAUSTED
        first_top, second_bottom = b.copy(), a.copy()
        first_top[edge] = second_bottom[edge] = cut
        at_top = run.value(first_top)
        at_bottom = at_top if is_line else run.value(second_bottom)
        heapq.heappop(state.queue)
        self._add(state, bound, a, first_top, at_a, at_top)
        self._add(state, bound, second_bottom, b, at_bottom, at_b)
        run.spend(0, iterations=1)
        self.finish(run, state)
        return None

    def finish(self, run: Run, state: Boxes) -> None:
        run.tally.lower_bound = min(state.queue[0][0], run.tally.objective)

    def _reach(self, a: Array, b: Array) -> float:
        assert self.lipschitz is not None
        return self.lipschitz * norm(b - a)

    def _add(
        self, state: Boxes, floor: float, a: Array, b: Array, at_a: float, at_b: float
    ) -> None:
        reach = self._reach(a, b)
        slack = _ROUNDING * (abs(at_a) + abs(at_b) + len(a) * reach)
        if not abs(at_a - at_b) <= reach + 1e3 * slack < math.inf:
            raise InputError(
                f"lipschitz={self.lipschitz} is not a bound on the slope: the function is {at_a} "
                f"at {a.tolist()} and {at_b} at {b.tolist()}"
            )
        share = 0.5 if np.count_nonzero(b - a) == 1 else math.sqrt(0.5)
        bound = max((at_a + at_b) / 2 - share * reach, max(at_a, at_b) - reach) - slack
        state.made += 1
        heapq.heappush(state.queue, [max(bound, floor), state.made, a, b, at_a, at_b])
