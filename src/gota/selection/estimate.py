"""The error to expect on new rows, beside that of a linear model."""

import math
from dataclasses import dataclass

import numpy as np

from gota.network import Array, Network
from gota.problem import Job, Problem
from gota.selection.alphas import opening_alpha
from gota.selection.errors import pooled_error, rmse_by_output
from gota.selection.exact import is_for_learning_by_heart
from gota.selection.folds import MAX_ROWS, is_classes
from gota.selection.trials import Trial
from gota.selection.walk import Walk

_FEWEST_ROWS = 5
_EFFORT = 0.3
_MOST_STOPS = 5
OTHER_FOLDS = 2**32  # added to a seed: the folds that made a choice would flatter it


@dataclass(frozen=True)
class ErrorEstimate:
    metric: str  # "rmse", in the user's units and pooled over the outputs, or "log_loss"
    network: float
    linear: float
    method: str
    network_by_output: tuple[float, ...] = ()
    linear_by_output: tuple[float, ...] = ()
    network_accuracy: float | None = None
    linear_accuracy: float | None = None


def can_estimate(problem: Problem) -> bool:
    enough = len(problem.rows) >= _FEWEST_ROWS
    return enough and problem.has_gradient and not is_for_learning_by_heart(problem)


def estimate_error(problem: Problem, job: Job, *, seed: int = 0) -> ErrorEstimate | None:
    """Cross-validation at the problem's size and alpha. None if it cannot be done or is stopped.

    Each fold starts from nothing: the fitted weights have seen the rows that it holds out.
    """
    if not can_estimate(problem):
        return None
    seed += OTHER_FOLDS
    stops = tuple((problem.network.hidden, alpha) for alpha in _easing(problem))
    rungs = Walk(stops=stops).rungs(problem, job, _EFFORT, seed)
    linear_rungs = Walk(choose_width=False).rungs(_linear(problem), job, 1.0, seed)
    if not rungs or job.stop_reason():
        return None
    network, linear = rungs[0][-1], min(linear_rungs[0], key=lambda trial: trial.loss)
    count = min(len(network.weights), len(linear.weights))
    ours, plain = _mean_losses(network, count), _mean_losses(linear, count)
    errors = pooled_error(problem, ours), pooled_error(problem, plain)
    method = _method(problem, count, len(network.held_out))
    if is_classes(problem):
        accuracies = {"network_accuracy": float(ours[1]), "linear_accuracy": float(plain[1])}
        return ErrorEstimate("log_loss", *errors, method, (), (), **accuracies)
    by_output = (tuple(rmse_by_output(problem, losses).tolist()) for losses in (ours, plain))
    return ErrorEstimate("rmse", *errors, method, next(by_output), next(by_output))


def _easing(problem: Problem) -> list[float]:
    """Alphas that fall from a strong decay to the problem's own, which gets two turns."""
    strong = opening_alpha(problem)
    weak = max(problem.alpha, 1e-8 * strong)
    count = (
        min(math.ceil(math.log10(strong / weak)), _MOST_STOPS - 2) if problem.network.hidden else 0
    )
    return [
        *np.geomspace(strong, weak, max(count, 0), endpoint=False),
        problem.alpha,
        problem.alpha,
    ]


def _linear(problem: Problem) -> Problem:
    network = problem.network
    output = network.layers[-1].activation if is_classes(problem) else "identity"
    linear = Network.mlp(network.n_inputs, (), network.n_outputs, output_activation=output)
    return problem.replace(network=linear, bounds=(-math.inf, math.inf))


def _mean_losses(trial: Trial, count: int) -> Array:
    return trial.sums[:count].sum(axis=0) / trial.held_out[:count].sum()


def _method(problem: Problem, count: int, n_folds: int) -> str:
    folds = f"{n_folds}-fold cross-validation"
    part = "" if count == n_folds else f"{count} of the folds of "
    sample = f" on {MAX_ROWS:,} of the rows," if len(problem.rows) > MAX_ROWS else ""
    return f"{part}{folds}{sample} at this size and alpha"
