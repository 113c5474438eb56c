"""The compiled objective against plain NumPy and finite differences."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gota.kernels.training import layout
from gota.network import ACTIVATIONS, Layer, Network
from gota.problem import Problem

SMOOTH = [
    "tanh",
    "logistic",
    "softsign",
    "identity",
    "centred_logistic",
    "sine",
    "cosine",
    "gaussian",
]
OUTPUTS = [
    ("identity", "squared"),
    ("logistic", "squared"),
    ("logistic", "cross_entropy"),
    ("softmax", "cross_entropy"),
    ("identity", "min_max"),
    ("logistic", "figure_of_merit"),
    ("logistic", "log_residual"),
]


def row_losses(problem, outputs):
    targets = problem.rows.Y
    if problem.loss == "squared":
        return 0.5 * ((outputs - targets) ** 2).sum(axis=1)
    if problem.loss == "min_max":
        return np.abs(outputs - targets).max(axis=1)
    if problem.loss == "log_residual":
        return 0.5 * (np.clip(2 * np.arctanh(targets - outputs), -17, 17) ** 2).sum(axis=1)
    if problem.loss == "figure_of_merit":
        true = outputs[np.arange(len(outputs)), targets.argmax(axis=1)]
        return (1 / (1 + np.exp(true[:, None] - outputs))).sum(axis=1) - 0.5
    if problem.network.layers[-1].activation == "softmax":
        return -(targets * np.log(outputs)).sum(axis=1)
    return -(targets * np.log(outputs) + (1 - targets) * np.log1p(-outputs)).sum(axis=1)


def reference(problem, weights):
    losses = row_losses(problem, problem.network.predict(weights, problem.rows.X))
    connections = weights[problem.network.is_connection]
    return problem.rows.weight @ losses + problem.alpha / 2 * connections @ connections


def differences(function, weights, step=1e-6):
    moves = step * np.eye(len(weights))
    return np.array([function(weights + move) - function(weights - move) for move in moves]) / (
        2 * step
    )


def random_case(seed, units, output, loss, n_rows=None):
    rng = np.random.default_rng(seed)
    n_inputs = n_units = int(rng.integers(1, 5))
    layers = []
    for activation in [*units, output]:
        size = int(
            rng.integers(2 if loss == "figure_of_merit" or activation == "softmax" else 1, 5)
        )
        reads = tuple(sorted(rng.choice(n_units + 1, 2, replace=False).tolist()))
        layers.append(
            Layer(size, activation, rng.choice([1, 0.5, 1.5]), reads if seed % 2 else None)
        )
        n_units += size
    network = Network(n_inputs, layers)
    n_rows = n_rows or int(rng.integers(1, 80))
    problem = Problem(
        network,
        rng.normal(size=(n_rows, n_inputs)),
        rng.dirichlet(np.ones(size + (output != "softmax")), n_rows)[:, :size],
        loss=loss,
        alpha=rng.choice([0, 0.3]),
        sample_weight=rng.uniform(0.1, 3, n_rows),
    )
    return problem, rng.normal(scale=0.5, size=network.n_weights)


def cases(units, outputs):
    return st.builds(
        lambda seed, units, output: random_case(seed, units, *output),
        st.integers(0, 10**6),
        st.lists(st.sampled_from(units), max_size=3),
        st.sampled_from(outputs),
    )


@settings(max_examples=300)
@given(cases([name for name in ACTIVATIONS if name != "softmax"], OUTPUTS))
def test_value_matches_numpy(case):
    problem, weights = case
    assert problem.value(weights) == pytest.approx(reference(problem, weights), rel=1e-12)


@settings(max_examples=200)
@given(cases([*SMOOTH, "relu", "ramp"], OUTPUTS))
def test_gradient_matches_finite_differences(case):
    problem, weights = case
    value, gradient = problem.value_and_gradient(weights)
    expected = differences(lambda point: reference(problem, point), weights)
    np.testing.assert_allclose(gradient, expected, atol=1e-7 * (1 + value), rtol=1e-6)


@settings(max_examples=100)
@given(cases(SMOOTH, OUTPUTS[:4]))
def test_gauss_newton_matches_the_jacobian(case):
    problem, weights = case
    network, rows = problem.network, problem.rows
    jacobian = differences(lambda point: network.predict(point, rows.X), weights)
    outputs = network.predict(weights, rows.X)
    information = np.ones_like(outputs)
    if problem.loss == "cross_entropy":
        information = (
            1 / outputs / (1 if network.layers[-1].activation == "softmax" else 1 - outputs)
        )
    expected = np.einsum("pik,qik,ik,i->pq", jacobian, jacobian, information, rows.weight)
    value, gradient, matrix = problem.gauss_newton(weights)
    np.testing.assert_allclose(matrix, expected + np.diag(problem.decay), atol=1e-6, rtol=1e-6)
    assert value == problem.value(weights)
    np.testing.assert_array_equal(gradient, problem.value_and_gradient(weights)[1])


@pytest.mark.parametrize("n_rows", [*range(1, 34), 143, 144, 145, 287, 288, 289, 577])
def test_every_row_count_in_both_precisions(n_rows):
    problem, weights = random_case(2 * n_rows, ["tanh"], *OUTPUTS[n_rows % 4], n_rows)
    value, gradient, matrix = problem.gauss_newton(weights)
    assert value == pytest.approx(reference(problem, weights), rel=1e-12)
    expected = differences(lambda point: reference(problem, point), weights)
    np.testing.assert_allclose(gradient, expected, atol=1e-7 * (1 + value))

    chosen = np.arange(problem.size)[::2]
    single = problem.evaluator.kernel(chosen, single=True)
    rough, system = single.evaluate(weights, layout.GAUSS_NEWTON)
    assert rough == pytest.approx(value, rel=1e-5)
    np.testing.assert_allclose(system[0, : len(chosen)], gradient[chosen], atol=1e-5 * n_rows)
    upper = np.triu(system[1 : len(chosen) + 1, : len(chosen)])
    np.testing.assert_allclose(upper, np.triu(matrix[np.ix_(chosen, chosen)]), atol=1e-5 * n_rows)


@pytest.mark.parametrize("z", [0.0, 1e-300, 1e-9, 0.17, 0.9, 7.3, 19.0, 400.0, 1e100])
def test_tanh_is_accurate_from_tiny_to_huge(z):
    problem = Problem(Network(1, [Layer(1, "tanh")]), [[1.0]], [0.0], loss="min_max")
    for sign in (1, -1):
        assert problem.value([sign * z, 0]) == pytest.approx(np.tanh(z), rel=1e-15, abs=0)


@pytest.mark.parametrize(("logit", "loss"), [(-1000.0, 1000.0), (40.0, np.exp(-40.0))])
def test_cross_entropy_keeps_its_digits_when_saturated(logit, loss):
    for layer, y, weights in [
        (Layer(1, "logistic"), [1.0], [logit, 0]),
        (Layer(2, "softmax"), [[1.0, 0.0]], [logit, 0, 0, 0]),
    ]:
        problem = Problem(Network(1, [layer]), [[1.0]], y, loss="cross_entropy")
        assert problem.value(weights) == pytest.approx(loss, rel=1e-14, abs=0)


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu", "softsign"])
def test_a_nan_weight_is_never_hidden(activation):
    problem, weights = random_case(0, [activation], "identity", "squared")
    weights[0] = np.nan
    assert np.isnan(problem.replace(alpha=0.0).value(weights))
