"""Levenberg-Marquardt."""

from dataclasses import dataclass

from gota.errors import InputError, check_number
from gota.kernels.training.evaluator import MAX_MATRIX_WEIGHTS
from gota.local.descender import Descender, Descent, matrix_work
from gota.problem import Objective, Problem, Run, Solver, Status


@dataclass(frozen=True, kw_only=True)
class LevenbergMarquardt(Solver[Descent]):
    """Levenberg-Marquardt, with secant steps between its own.

    An iteration is one Gauss-Newton matrix, its damped step, and up to `secant_steps` BFGS steps
    that it preconditions; 0 gives the classic method. It has converged when an iteration gains
    less than `tolerance` times the objective.
    """

    name = "lm"
    needs_network = True

    damping: float = 1.0
    secant_steps: int = 12
    tolerance: float = 1e-11

    def __post_init__(self) -> None:
        check_number("damping", self.damping, above=0)
        check_number("secant_steps", self.secant_steps, at_least=0, whole=True)
        check_number("tolerance", self.tolerance, at_least=0)

    def check(self, objective: Objective) -> None:
        super().check(objective)
        if (objective.lower < objective.upper).sum() > MAX_MATRIX_WEIGHTS:
            raise InputError(f"lm takes at most {MAX_MATRIX_WEIGHTS:,} weights; use lbfgs or auto")

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        return 1000 * (matrix_work(objective, objective.size) + 2 * (1 + self.secant_steps))

    def start(self, run: Run) -> Descent:
        return Descent(run.start.copy(), self.damping)

    def step(self, run: Run, state: Descent) -> Status | None:
        descender = run.prepared(lambda: Descender(run.problem, secant_steps=self.secant_steps))
        # Steps grow with the run: the history starts dense, and Python's share stays small.
        cycles = min(1 + state.cycles // 2, run.iterations_left)
        work, cycles = descender.advance(
            state,
            tolerance=self.tolerance,
            target=run.target,
            max_work=run.work_left,
            max_cycles=cycles,
        )
        run.spend(work, cycles)
        run.value(state.weights)
        return Status.CONVERGED if state.finished else None
