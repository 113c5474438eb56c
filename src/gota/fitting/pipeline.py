"""Choose the width and the weight decay, search, and prove."""

from dataclasses import dataclass, replace

import numpy as np

from gota.errors import InputError
from gota.fitting.dataset import Dataset
from gota.fitting.settings import Settings
from gota.fitting.simple_rule import by_simple_rule
from gota.model.model import Model
from gota.problem import Budget, Job, Problem, drive
from gota.selection.laplace import laplace
from gota.solving.names import make_solver


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    problem: Problem


def fit_model(data: Dataset, settings: Settings, job: Job, *, warm: Model | None = None) -> Fit:
    """Fit the rows. With `warm`, go on from that model, and keep its scaling and what it chose."""
    solver = make_solver(settings.solver)
    if warm is not None:
        settings = _continued(settings, warm)
    problem = first_problem(data, settings, warm)
    solver.check(problem)
    if settings.hidden is None or settings.alpha is None:
        problem = by_simple_rule(problem, data.schema, settings)
    budget = Budget(settings.effort, settings.target_objective)
    start = None if warm is None else warm.weights
    result = drive(solver, problem, job, budget, seed=settings.seed, start=start)
    if not np.isfinite(result.objective):
        raise InputError(f"The solver {solver.name} found no weights with a finite objective")
    X = problem.given_rows.X
    model = Model(
        data.schema,
        problem.network,
        problem.scaling,
        result.weights,
        alpha=problem.alpha,
        weight_bound=None if settings.weight_bound is None else float(settings.weight_bound),
        input_range=np.array([X.min(axis=0), X.max(axis=0)]),
        result=result,
        posterior=laplace(problem, result.weights),
    )
    return Fit(model, problem)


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


def _continued(settings: Settings, warm: Model) -> Settings:
    hidden = warm.network.hidden if settings.hidden is None else settings.hidden
    if settings.network(warm.schema, hidden) != warm.network:
        raise InputError(
            "warm_start goes on from the fitted network, so hidden_layer_sizes, the activations "
            "and skip_connections cannot change; set warm_start=False to start afresh"
        )
    alpha = warm.alpha if settings.alpha is None else settings.alpha
    return replace(settings, hidden=hidden, alpha=alpha)
