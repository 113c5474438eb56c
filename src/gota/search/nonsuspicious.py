"""Di Fiore, Fanelli and Zellini's descent, which leaves minima that are too high to be global."""

import math
from dataclasses import dataclass

import numpy as np

from gota.local.curvature import extreme_curvatures, hessian
from gota.local.line_search import Line
from gota.local.newton import LQN, newton_direction
from gota.local.options import Checked, Count, NonNegative, Number, Positive
from gota.local.points import Point, evaluate, wolfe_step
from gota.problem import Objective, Run, Solver, Status

FINAL, REPELLER, TRIAL, UPHILL, WOLFE = range(1, 6)  # the note "case"; LQN's first stage is 0
_LANCZOS_PRODUCTS = 20


@dataclass(eq=False)
class Iterate:
    line: Line
    in_first_stage: bool


@dataclass(frozen=True, kw_only=True)
class NonSuspicious(Checked, Solver[Iterate]):
    """Gradient steps of length eps / |g|^2, where eps = 2 / cond(Hessian)^2, and a repeller.

    It assumes that the least value is near 0. Each snapshot's notes hold the iterate's `value`, its
    `slope`, `eps`, the `case` taken, and `suspicious`: 1 where value >= eps but slope < eps.

    With more than `lqn_above` weights, LQN runs first, for at most half of the budget, and no dense
    Hessian is formed.
    """

    name = "nonsuspicious"

    final_below: Number = 0.01  # from this value down, converge by Newton or LQN steps
    repel_below: NonNegative = (
        1.0  # a shorter trial step, per unit of gradient, is replaced by a jump
    )
    repulsion: Positive = 1.0  # the jump's length is this times value / slope
    max_jump: Positive = 3.0
    max_uphill: NonNegative = 1.0  # the longest trial step that may raise the value
    min_slope: NonNegative = 1e-8
    lqn_above: Count = 1_000

    def default_work(self, objective: Objective) -> float:
        products = objective.size if objective.size <= self.lqn_above else _LANCZOS_PRODUCTS
        return max(20_000.0, 300.0 * 4 * products)

    def start(self, run: Run) -> Iterate:
        return Iterate(Line(evaluate(run, run.start)), run.objective.size > self.lqn_above)

    def step(self, run: Run, state: Iterate) -> Status | None:
        line, point = state.line, state.line.point
        run.notes.update(value=point.value, slope=point.slope, case=0)
        if state.in_first_stage:
            ended = LQN(min_slope=math.sqrt(self.min_slope)).step(run, line)
            state.in_first_stage = not ended and run.work_left >= run.max_work / 2
            return None
        if not math.isfinite(point.value + point.slope):
            return Status.DIVERGED
        if point.slope <= self.min_slope:
            return Status.CONVERGED
        matrix = hessian(run, point.weights) if run.objective.size <= self.lqn_above else None
        eps = _tolerance(run, point, matrix)
        run.notes.update(eps=eps, suspicious=float(point.value >= eps > point.slope), case=FINAL)
        if point.value > self.final_below:
            line.memory.clear()
            run.notes["case"], new = self._gradient_step(run, point, eps / point.slope**2)
        elif matrix is None:
            return LQN(min_slope=self.min_slope).step(run, line)
        else:
            new = wolfe_step(run, point, newton_direction(matrix, point))
        if new is None:
            return run.job.stop_reason() or Status.CONVERGED
        line.point = new
        run.spend(0, iterations=1)
        return None

    def _gradient_step(self, run: Run, point: Point, length: float) -> tuple[int, Point | None]:
        def after(length: float) -> Point:
            return evaluate(run, run.objective.clip(point.weights + length * point.downhill))

        if length < self.repel_below:
            jump = min(self.repulsion * point.value / point.slope, self.max_jump)
            wolfe = wolfe_step(run, point, point.downhill)
            if wolfe and np.linalg.norm(wolfe.weights - point.weights) >= jump:
                return REPELLER, wolfe
            return REPELLER, after(jump / point.slope)
        trial = after(length)
        if trial.value < point.value:
            return TRIAL, trial
        if length * point.slope <= self.max_uphill:
            return UPHILL, trial
        return WOLFE, wolfe_step(run, point, point.downhill, longest=length)


def _tolerance(run: Run, point: Point, matrix: np.ndarray | None) -> float:
    """2 / cond(Hessian)^2, over the weights that are not frozen."""
    if matrix is None:
        least, greatest = extreme_curvatures(run, point, _LANCZOS_PRODUCTS)
    else:
        free = run.objective.lower < run.objective.upper
        sizes = np.abs(np.linalg.eigvalsh(np.nan_to_num(matrix[np.ix_(free, free)])))
        least, greatest = sizes.min(), sizes.max()
    return float(2 * (least / greatest) ** 2) if greatest else 0.0
