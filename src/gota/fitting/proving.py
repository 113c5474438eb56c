"""Adds a certificate to a fit."""

from contextlib import AbstractContextManager
from dataclasses import replace

from gota.fitting.pipeline import Fit, as_model
from gota.fitting.settings import Settings
from gota.io.atomic import PathLike
from gota.io.records import to_plain
from gota.problem import Job, Result, Status

_SHARE_BEFORE_A_PROOF = 0.7  # of a time limit, at most: a good fit matters more than its proof


def before_a_proof(settings: Settings, job: Job) -> AbstractContextManager[None]:
    return job.time_share(_SHARE_BEFORE_A_PROOF if settings.certify else 1.0)


def certified(
    fit: Fit, settings: Settings, job: Job, proof: PathLike | None = None, max_memory: float = 1e9
) -> Fit:
    """The fit with its lower bound, and with any better weights that the proof finds."""
    schema, search = fit.model.schema, fit.model.result
    assert search is not None
    if job.interrupted:
        message = f"{search.message} The proof was interrupted before it began."
        stopped = replace(search, status=Status.INTERRUPTED, message=message)
        return replace(fit, model=replace(fit.model, result=stopped))
    from gota.proof import certify

    result, certificate = certify(
        fit.problem,
        fit.model.weights,
        job,
        gap=settings.gap,
        abs_gap=settings.abs_gap,
        effort=settings.effort,
        seed=settings.seed,
        max_memory=max_memory,
        proof_path=proof,
        about=None if proof is None else to_plain(schema),
    )
    model = as_model(schema, fit.problem, result.weights, _joined(search, result))
    return replace(fit, model=replace(model, certificate=certificate))


def _joined(search: Result, proof: Result) -> Result:
    later = [
        replace(point, iteration=search.iterations + point.iteration, work=search.work + point.work)
        for point in proof.history
    ]
    is_same_minimum = proof.objective >= search.objective * (1 - 1e-6)
    return replace(
        proof,
        solver=search.solver,
        iterations=search.iterations + proof.iterations,
        work=search.work + proof.work,
        seconds=search.seconds + proof.seconds,
        history=search.history + later,
        times_found=search.times_found if is_same_minimum else 1,
    )
