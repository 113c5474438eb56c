"""Choose the width and the weight decay, and search for the weights."""

from dataclasses import dataclass, replace

import numpy as np

from gota.errors import InputError
from gota.fitting.dataset import Dataset
from gota.fitting.settings import Settings
from gota.model.model import Model
from gota.model.schema import Schema
from gota.model.size import Size
from gota.network import Array
from gota.problem import Budget, Job, Problem, Result, Solver, drive
from gota.selection.choice import Selection, select
from gota.selection.laplace import laplace
from gota.solving.names import make_solver

_SELECTION_SHARE = 0.75  # of a time limit


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    problem: Problem
    sizes: tuple[Size, ...] = ()  # those tried, where the width was chosen


def fit_model(data: Dataset, settings: Settings, job: Job, *, warm: Model | None = None) -> Fit:
    """Fit the rows. With `warm`, go on from that model, and keep its scaling and what it chose.

    A proof is the next stage, `gota.fitting.proving.certified`.
    """
    solver = _solver(settings)
    if warm is not None:
        settings = continued(settings, warm)
    problem = first_problem(data, settings, warm)
    solver.check(problem)
    budget = Budget(settings.effort, settings.target_objective)
    if settings.certify:
        from gota.proof.certification import search_share  # its kernels take a while to import

        share = search_share(problem)
        if solver.name == "auto" and settings.hidden is not None:
            budget = replace(budget, effort=budget.effort * share)
    start = None if warm is None else warm.weights
    sizes: tuple[Size, ...] = ()
    if settings.hidden is None or settings.alpha is None:
        selection = _select(problem, settings, solver, job)
        problem, sizes = selection.problem, selection.sizes if settings.hidden is None else ()
        # Any other solver was asked for by name, so it does the training itself if it has time.
        if solver.name == "auto" or job.stop_reason():
            start, budget = selection.weights, replace(budget, max_work=selection.search_work)
    result = drive(solver, problem, job, budget, seed=settings.seed, start=start)
    if not np.isfinite(result.objective):
        raise InputError(f"The solver {solver.name} found no weights with a finite objective")
    return Fit(as_model(data.schema, problem, result.weights, result), problem, sizes)


def as_model(schema: Schema, problem: Problem, weights: Array, result: Result | None) -> Model:
    X, bound = problem.given_rows.X, problem.bounds
    return Model(
        schema,
        problem.network,
        problem.scaling,
        weights,
        alpha=problem.alpha,
        weight_bound=None if bound is None else float(problem.upper.max()),
        input_range=np.array([X.min(axis=0), X.max(axis=0)]),
        result=result,
        posterior=laplace(problem, weights),
    )


def _solver(settings: Settings) -> Solver:
    """Tolerances are for a proof, or for a solver that closes a gap itself."""
    solver = make_solver(settings.solver)
    asked = {name: getattr(settings, name) for name in ("gap", "abs_gap")}
    changed = {name: value for name, value in asked.items() if value != getattr(Settings, name)}
    if changed and hasattr(solver, "gap"):
        return make_solver(solver, **changed)
    if changed and not settings.certify:
        raise InputError(f"{' and '.join(changed)} would be ignored without certify=True")
    return solver


def _select(problem: Problem, settings: Settings, solver: Solver, job: Job) -> Selection:
    # Proofs of two layers stay far open, and some solvers build one layer only.
    may_be_deep = solver.name == "auto" and not settings.certify
    with job.time_share(_SELECTION_SHARE):
        return select(
            problem,
            job,
            choose_alpha=settings.alpha is None,
            choose_width=settings.hidden is None,
            max_depth=2 if may_be_deep else 1,
            effort=settings.effort,
            seed=settings.seed,
        )


def first_problem(data: Dataset, settings: Settings, warm: Model | None = None) -> Problem:
    """The problem as asked for; one unit and a decay of 1 stand in for what is yet to be chosen."""
    schema = data.schema
    problem = Problem(
        settings.network(schema, (1,) if settings.hidden is None else settings.hidden),
        data.X,
        data.network_targets,
        loss=schema.loss,
        alpha=1.0 if settings.alpha is None else settings.alpha,
        sample_weight=data.row_weights,
        bounds=settings.weight_bound,
        standardize=bool(settings.standardize) if warm is None else warm.scaling,
    )
    _check_reachable(problem)
    return problem


_OUTPUT_RANGES = {
    **dict.fromkeys(("logistic", "step", "ramp", "gaussian"), (0.0, 1.0)),
    **dict.fromkeys(("tanh", "softsign", "sine", "cosine"), (-1.0, 1.0)),
    "centred_logistic": (-0.5, 0.5),
}


def _check_reachable(problem: Problem) -> None:
    """Targets are not scaled for a bounded output. Allow for noise, but not for other units."""
    output = problem.network.layers[-1].activation
    if output not in _OUTPUT_RANGES:
        return
    low, high = _OUTPUT_RANGES[output]
    least, greatest = problem.rows.Y.min(), problem.rows.Y.max()
    if max(low - least, greatest - high) > (high - low) / 2:
        raise InputError(
            f"A {output} output_activation gives values from {low:g} to {high:g}, but the target "
            f"runs from {least:g} to {greatest:g}; rescale it or use the identity"
        )


def continued(settings: Settings, warm: Model) -> Settings:
    """The settings with what `warm` chose in place of "auto"."""
    hidden = warm.network.hidden if settings.hidden is None else settings.hidden
    if settings.network(warm.schema, hidden) != warm.network:
        raise InputError(
            "With warm_start, hidden_layer_sizes, the activations and skip_connections must be "
            "those of the fitted network"
        )
    alpha = warm.alpha if settings.alpha is None else settings.alpha
    return replace(settings, hidden=hidden, alpha=alpha)
