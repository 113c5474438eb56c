"""Levenberg-Marquardt, L-BFGS and multistart against known answers."""

import numpy as np
import pytest
from scipy import optimize
from support import XOR_X, XOR_Y

from gota import solve
from gota.local.descender import Descender, Descent
from gota.network import Network
from gota.problem import Job, Problem

SOLVERS = ["lm", "lbfgs", "multistart", "auto"]


def linear_table(n_rows=60):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 5))
    return X, X @ [3, -2, 0.5, 0, 1] + 4 + rng.normal(size=n_rows)


@pytest.mark.parametrize("solver", SOLVERS)
def test_ridge_regression_is_solved(solver):
    X, y = linear_table()
    design = np.c_[X, np.ones(len(X))]
    expected = np.linalg.solve(design.T @ design + np.diag([2.0] * 5 + [0]), design.T @ y)
    result = solve(Problem(Network.mlp(5), X, y, alpha=2.0), solver, effort=0.05)
    np.testing.assert_allclose(result.weights, expected, atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_bounds_and_frozen_weights_are_kept(solver):
    X, y = linear_table()
    lower, upper = np.array([-1, -1, 0.25, -1, -1, 5]), np.array([1, 1, 0.25, 1, np.inf, 9])
    free = lower < upper
    design = np.c_[X, np.ones(len(X))][:, free]
    expected = optimize.lsq_linear(design, y - 0.25 * X[:, 2], (lower[free], upper[free]), "bvls")
    result = solve(Problem(Network.mlp(5), X, y, bounds=(lower, upper)), solver, effort=0.05)
    assert ((lower <= result.weights) & (result.weights <= upper)).all()
    np.testing.assert_allclose(result.weights[free], expected.x, atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_network_with_every_weight_frozen_is_returned_as_it_is(solver):
    weights = np.linspace(-1, 1, 9)
    problem = Problem(Network.mlp(2, (2,)), XOR_X, XOR_Y, bounds=(weights, weights))
    np.testing.assert_array_equal(solve(problem, solver, effort=0.01).weights, weights)


@pytest.mark.parametrize("secant_steps", [0, 12])
def test_lm_ends_where_the_gradient_vanishes(secant_steps):
    X, y = linear_table()
    problem = Problem(Network.mlp(5, (3,)), X, y, alpha=0.1, standardize=True)
    result = solve(problem, "lm", secant_steps=secant_steps)
    assert result.status == "converged"
    assert np.abs(problem.value_and_gradient(result.weights)[1]).max() < 1e-4


def test_a_matrix_from_some_of_the_rows_leads_to_the_minimum_of_all():
    X, y = linear_table(100_000)
    descender = Descender(Problem(Network.mlp(5), X, y))
    descent = descender.complete(Descent(np.zeros(6)), Job(), 20, tolerance=1e-14)
    assert descender.kernel.circuit.matrix_stride > 1
    expected = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[0]
    np.testing.assert_allclose(descent.weights, expected, atol=1e-7)


def test_multistart_counts_its_descents_and_ignores_the_number_of_threads():
    problem = Problem(Network.mlp(2, (2,)), XOR_X, XOR_Y, alpha=0.01)
    one, two = (solve(problem, "multistart", starts=12, n_jobs=n) for n in (1, 2))
    assert (one.iterations, one.status) == (12, "exhausted")
    assert 1 < one.times_found <= 12
    np.testing.assert_array_equal(one.weights, two.weights)
