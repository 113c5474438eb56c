"""Small objectives, and a way to look at a solver's state after a few iterations."""

import numpy as np

from gota import Network, Problem, make_solver
from gota.problem import Budget, Job, drive_with_state
from gota.solving.minimize import Function

CURVATURE = np.array([[3.0, 1.0, 0.0], [1.0, 2.0, 0.5], [0.0, 0.5, 0.3]])
START = np.array([1.0, -2.0, 1.5])


def bowl(visited=None):
    """w' A w / 2, which lists in `visited` the points where its value is taken."""

    def value(w):
        if visited is not None:
            visited.append(w)
        return w @ CURVATURE @ w / 2

    return Function(value, lambda w: CURVATURE @ w, None, (), START, None)


def classic(table, hidden, **options):
    """Logistic units throughout, under squared error."""
    X, y = table
    n_outputs = 1 if y.ndim == 1 else y.shape[1]
    network = Network.mlp(
        X.shape[1], hidden, n_outputs, activation="logistic", output_activation="logistic"
    )
    return Problem(network, X, y, **options)


def state_after(iterations, name, objective, start=START, seed=0, **options):
    with Job(n_jobs=1) as job:
        solver, budget = make_solver(name, **options), Budget(max_iterations=iterations)
        return drive_with_state(solver, objective, job, budget, seed=seed, start=start)[1]


def jacobian(function, w):
    """By central differences: [outputs, weights]."""
    steps = 1e-6 * np.eye(len(w))
    return np.array([(function(w + step) - function(w - step)) / 2e-6 for step in steps]).T
