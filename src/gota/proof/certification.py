"""Proves a lower bound for a fit, with the strongest bound that applies."""

import math
import shutil
from contextlib import ExitStack
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np

from gota.errors import InputError, check_number
from gota.io.atomic import PathLike, atomic_writer, check_outputs, remove_drafts
from gota.model.certificate import Certificate, gap_status
from gota.model.result import Snapshot
from gota.network import Array
from gota.problem import Budget, Job, Problem, Result, Status, drive
from gota.problem.driver import Seed
from gota.proof.boxes import check_supported, upper_bound
from gota.proof.domain import finite_box
from gota.proof.engine import check_tolerances
from gota.proof.prover import Prover, choose_strategy, has_rival
from gota.proof.writer import ProofWriter

_FEW_WEIGHTS = 5


class _Stage(NamedTuple):
    tries_dual: bool
    impatient: bool
    work_share: float
    time_share: float
    go_on_after: tuple[Status, ...]


# The dual is far the stronger bound, but it loosens a box, and then may stall short of the
# minimum. On a small network, branching on weights then gets a turn. Most proofs need one stage.
_STAGES = (
    _Stage(True, True, 1.0, 1.0, (Status.STALLED,)),
    _Stage(False, False, 0.3, 0.3, (Status.WORK_LIMIT, Status.TIME_LIMIT)),
    _Stage(True, False, 0.6, 1.0, ()),
)


class _Attempt(NamedTuple):
    prover: Prover
    result: Result
    file: IO[bytes] | None


def check_certifiable(problem: Problem) -> bool:
    """Refuse what has no rigorous bound. False if only an exact fit can be certified."""
    check_supported(problem)
    return finite_box(problem, 1.0) is not None


def search_share(problem: Problem) -> float:
    """How much of the usual search to run before a proof. Refuses what cannot be certified.

    On a few weights the proof is the faster search.
    """
    return 0.05 if check_certifiable(problem) and problem.size <= _FEW_WEIGHTS else 1.0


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
    check_tolerances(gap, abs_gap)
    check_number("effort", effort, above=0)
    check_outputs([proof_path])
    weights = _checked(problem, weights)
    with ExitStack() as stack:
        job = job or stack.enter_context(Job())
        attempts: list[_Attempt] = []
        for stage in _STAGES:
            plan = choose_strategy(problem, weights, gap, abs_gap, stage.tries_dual)
            file = stack.enter_context(TemporaryFile()) if proof_path is not None else None
            prover = Prover(
                plan=plan,
                proof=stack.enter_context(ProofWriter(file)) if file else None,
                impatient=stage.impatient and has_rival(problem, plan),
                gap=gap,
                abs_gap=abs_gap,
                max_memory=max_memory,
            )
            unlimited = math.inf if job.deadline < math.inf else None
            budget = Budget(effort * stage.work_share, max_work=unlimited)
            with job.time_share(stage.time_share):
                result = drive(prover, problem, job, budget, seed=seed, start=weights)
            attempts.append(_Attempt(prover, result, file))
            weights = result.weights
            if result.status not in stage.go_on_after or job.stop_reason():
                break
        best = max(attempts, key=lambda attempt: attempt.result.lower_bound or 0.0)
        result = _joined([attempt.result for attempt in attempts], best.result.lower_bound)
        certificate = _certificate(problem, result, best.prover)
        if proof_path is not None:
            if job.checkpoint:
                remove_drafts(proof_path)  # left by a run that was killed while it saved
            _save(best, certificate, weights, about, proof_path)
    if result.status == Status.OPTIMAL and certificate.status == "open":
        message = "The gap is closed to within rounding; ask for a larger gap or abs_gap."
        result = replace(result, status=Status.EXHAUSTED, message=message)
    return result, certificate


def _checked(problem: Problem, weights: Array) -> Array:
    weights = np.asarray(weights, dtype=float)
    if weights.shape != (problem.size,) or not np.isfinite(weights).all():
        raise InputError(f"weights must be {problem.size} finite numbers")
    return problem.clip(weights)


def _joined(results: list[Result], lower_bound: float | None) -> Result:
    """The runs as one, whose history never gives up a bound."""
    history: list[Snapshot] = []
    iterations, work, proved = 0, 0.0, 0.0
    for result in results:
        for past in result.history:
            proved = max(proved, past.lower_bound or 0.0)
            counts = iterations + past.iteration, work + past.work
            history.append(Snapshot(*counts, past.seconds, past.objective, proved, past.notes))
        iterations, work = iterations + result.iterations, work + result.work
    seconds = sum(result.seconds for result in results)
    totals: dict[str, Any] = {
        "iterations": iterations,
        "work": work,
        "seconds": seconds,
        "history": history,
    }
    return replace(results[-1], lower_bound=lower_bound, **totals)


def _save(
    attempt: _Attempt,
    certificate: Certificate,
    weights: Array,
    about: dict[str, Any] | None,
    path: PathLike,
) -> None:
    prover, _, file = attempt
    assert prover.proof and file
    with prover.proof:
        prover.proof.conclude(certificate, weights, prover.plan.bound.describe(), about)
    file.seek(0)
    with atomic_writer(path) as target:
        shutil.copyfileobj(file, target)


def _certificate(problem: Problem, result: Result, prover: Prover) -> Certificate:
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
