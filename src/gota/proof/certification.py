"""Proves a lower bound for a fit, with the strongest bound that applies."""

import math
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gota.errors import InputError
from gota.io.atomic import PathLike, atomic_writer
from gota.model.certificate import Certificate, gap_status
from gota.network import Array
from gota.problem import Budget, Job, Objective, Problem, Result, Run, Status, drive
from gota.problem.driver import Seed
from gota.proof.boxes import BoxSplit, IntervalBound, check_supported, strongest_bound, upper_bound
from gota.proof.domain import Symmetry, finite_box
from gota.proof.dual import dual_strategy
from gota.proof.engine import BranchAndBound, check_tolerances
from gota.proof.finders import NoFinder, Polisher
from gota.proof.floor import equal_inputs_floor
from gota.proof.parts import Finder, Strategy, evaluations_per_second
from gota.proof.writer import ProofWriter

_DEFAULT_SECONDS = 40.0  # nominal, on one core
# Branching on more weights than this proves next to nothing, so by default it is tried briefly.
_MAX_HOPEFUL_WEIGHTS, _HOPELESS_SHARE = 16, 0.05


@dataclass(frozen=True, kw_only=True)
class Prover(BranchAndBound):
    """A branch and bound with a given strategy."""

    name = "proof"

    plan: Strategy = field(repr=False, compare=False)
    proof: ProofWriter | None = field(default=None, repr=False, compare=False)

    def strategy(self, run: Run) -> Strategy:
        return self.plan

    def writer(self) -> ProofWriter | None:
        return self.proof

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        work = _DEFAULT_SECONDS * evaluations_per_second(objective)
        is_large = (objective.lower < objective.upper).sum() > _MAX_HOPEFUL_WEIGHTS
        return work * (_HOPELESS_SHARE if is_large and isinstance(self.plan.split, BoxSplit) else 1)


def check_certifiable(problem: Problem) -> bool:
    """Refuse what has no rigorous bound. False if only an exact fit can be certified."""
    check_supported(problem)
    return finite_box(problem, 1.0) is not None


def certify(
    problem: Problem,
    weights: Array,
    job: Job | None = None,
    *,
    gap: float = 1e-3,
    abs_gap: float = 1e-9,
    effort: float = 1.0,
    seed: Seed = 0,
    max_memory: float = 1e9,
    proof_path: PathLike | None = None,
    about: dict[str, Any] | None = None,
) -> tuple[Result, Certificate]:
    """Prove how far `weights` can be from the global minimum, and improve them on the way.

    The proof ends once upper - lower <= max(gap * upper, abs_gap), or when its budget is spent:
    the job's time limit if it has one, and otherwise an amount of work that `effort` scales.
    `proof_path` names a file for `verify`; `about` is any JSON to keep in it.
    """
    with ExitStack() as stack:
        job = job or stack.enter_context(Job())
        check_tolerances(gap, abs_gap)
        weights = _checked(problem, weights)
        plan = _plan(problem, weights, gap, abs_gap)
        writer = None
        if proof_path is not None:
            writer = stack.enter_context(
                ProofWriter(stack.enter_context(atomic_writer(proof_path)))
            )
        prover = Prover(plan=plan, proof=writer, gap=gap, abs_gap=abs_gap, max_memory=max_memory)
        budget = Budget(effort, max_work=math.inf if job.deadline < math.inf else None)
        result = drive(prover, problem, job, budget, seed=seed, start=weights)
        certificate = certificate_of(problem, result, prover)
        if writer:
            writer.conclude(certificate, result.weights, plan.bound.describe(), about)
    if result.status == Status.OPTIMAL and certificate.status == "open":
        message = "The gap is closed to within rounding; ask for a larger gap or abs_gap."
        result = replace(result, status=Status.EXHAUSTED, message=message)
    return result, certificate


def general_strategy(problem: Problem, ceiling: float, finder: Finder) -> Strategy:
    """Branching on weights, for any network with F <= ceiling."""
    box = finite_box(problem, ceiling)
    if box is None:
        raise InputError(
            "The fit is not exact, and nothing bounds the weights, so no proof can cover them: "
            "set weight_bound, or a larger alpha"
        )
    bound = strongest_bound(problem, *box, Symmetry.of(problem, *box))
    return Strategy(bound, BoxSplit(), finder, bound.batch, floor=equal_inputs_floor(problem))


def _checked(problem: Problem, weights: Array) -> Array:
    weights = np.asarray(weights, dtype=float)
    if weights.shape != (problem.size,) or not np.isfinite(weights).all():
        raise InputError(f"weights must be {problem.size} finite numbers")
    return problem.clip(weights)


def _plan(problem: Problem, weights: Array, gap: float, abs_gap: float) -> Strategy:
    ceiling, floor = upper_bound(problem, weights), equal_inputs_floor(problem)
    if ceiling == math.inf:
        raise InputError("The objective overflows at these weights, so they cannot be certified")
    if gap_status(floor, ceiling, 0.97 * gap, abs_gap) == "optimal":
        point = IntervalBound(problem, weights, weights)
        return Strategy(point, BoxSplit(), NoFinder(), 1, floor=floor, covers_domain=False)
    finder = Polisher(problem)
    plan = dual_strategy(problem, weights, ceiling, finder)
    return replace(plan or general_strategy(problem, ceiling, finder), floor=floor)


def certificate_of(problem: Problem, result: Result, prover: Prover) -> Certificate:
    lower, upper = result.lower_bound or 0.0, upper_bound(problem, result.weights)
    searched = prover.plan.covers_domain
    return Certificate(
        lower_bound=lower,
        upper_bound=upper,
        status=gap_status(lower, upper, prover.gap, prover.abs_gap),
        gap_tolerance=float(prover.gap),
        abs_gap_tolerance=float(prover.abs_gap),
        data_hash=problem.given_rows.merged().digest(),
        network=problem.network,
        scaling=problem.scaling,
        loss=problem.loss,
        alpha=problem.alpha,
        domain_lower=problem.lower,
        domain_upper=problem.upper,
        method=prover.plan.bound.describe()["kind"] if searched else "floor",
    )
