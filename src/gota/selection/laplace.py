"""Builds the Laplace posterior of a fitted regression network."""

import numpy as np

from gota.model.posterior import Posterior
from gota.network import Array
from gota.problem import Problem
from gota.search.ladder import sampled

MAX_POSTERIOR_WEIGHTS = 2_000  # the stored matrix then takes 16 MB
_MOST_ROWS = 100_000  # with more, the noise is all but the whole of an error bar


def laplace(problem: Problem, weights: Array) -> Posterior | None:
    """None unless the loss is squared, the units are smooth and the weights are few enough."""
    if problem.loss != "squared" or not problem.has_gradient:
        return None
    if problem.size > MAX_POSTERIOR_WEIGHTS:
        return None
    rows, free = problem.rows, problem.lower < problem.upper
    sample = sampled(problem, _MOST_ROWS)
    objective, _, matrix = sample.gauss_newton(weights)
    if sample is not problem:
        objective = problem.value(weights)
    matrix *= np.outer(free, free)
    if problem.network.n_outputs == 1:
        squares = np.array([2 * objective - problem.decay @ weights**2])
    if problem.network.n_outputs > 1 or squares[0] < 1e-6 * objective:  # lost in the difference
        squares = rows.weight @ (problem.network.predict(weights, rows.X) - rows.Y) ** 2
    if not (np.isfinite(matrix).all() and np.isfinite(squares).all()):
        return None
    # Weights that add up to less than the count of rows are shares, not repeats.
    total = float(rows.weight.sum())
    scale = max(1.0, len(rows) / total)
    return Posterior(
        scale * matrix[np.triu_indices(problem.size)],
        scale * problem.decay * free,
        scale * squares,
        scale * total,
    )
