import numpy as np
import pytest
from numpy.testing import assert_allclose
from stepping import classic, jacobian, state_after

from gota import (
    InputError,
    Layer,
    Network,
    Problem,
    cascade_network,
    compact,
    datasets,
    prune,
    solve,
)
from gota.search.cascade import Candidate


def test_a_candidate_scores_its_covariance_with_the_residuals():
    rng = np.random.default_rng(0)
    sources, residuals, w = rng.normal(size=(9, 3)), rng.normal(size=(9, 2)), rng.normal(size=3)
    residuals -= residuals.mean(axis=0)
    candidate = Candidate(Layer(1, gain=2.0), sources, residuals, np.zeros(3), w - 1, w + 1)
    value, gradient = candidate.value_and_gradient(w)
    assert_allclose(-value, 8 * np.abs(np.cov(np.tanh(2 * sources @ w), residuals.T)[0, 1:]).sum())
    assert_allclose(gradient, jacobian(candidate.value, w), rtol=1e-6)


def test_cascade_learns_parity_with_part_of_its_units():
    X, y = datasets.parity(5)
    network = cascade_network(5, 12, output_activation="logistic")
    result = solve(Problem(network, X, y, standardize=True), "cascade", target_objective=0.02)
    assert result.status == "target_reached"
    assert 1 <= len(compact(network, result.weights)[0].hidden) <= 10


def test_cascade_freezes_its_units():
    problem = Problem(cascade_network(1, 3), *datasets.logistic_map(30))
    one, three = (state_after(count, "cascade", problem, None).weights for count in (1, 3))
    assert one[:2].all() and not one[2:9].any()
    assert (three[:2] == one[:2]).all() and three[2:9].all()


@pytest.mark.parametrize("target", [None, 1e-9])
def test_grow_prune_finds_the_size_of_the_network_behind_the_data(target):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (80, 2))
    y = np.tanh(2 * X[:, 0] - X[:, 1]) - np.tanh(X[:, 0] + 2 * X[:, 1] + 1)
    problem = Problem(Network.mlp(2, [6]), X, y, alpha=0.0 if target else 1.0)
    result = solve(problem, "grow_prune", target_objective=target, tolerance=0.5)
    assert compact(problem.network, result.weights)[0].hidden == (2,)
    assert result.objective == problem.value(result.weights) <= (target or 5)


def test_grow_prune_grows_every_layer():
    problem = classic(datasets.parity(3), [6, 4])
    result = solve(problem, "grow_prune", target_objective=0.02)
    assert result.status == "target_reached"
    assert sum(compact(problem.network, result.weights)[0].hidden) < 10


def test_constant_repeated_and_mirrored_units_go_at_no_cost():
    network, X = Network.mlp(1, [5]), np.linspace(-2, 2, 40)[:, None]
    w = np.array([2, 1, 2, 1, -2, -1, 0, 0.7, 3, -2, 1, 0.5, -0.3, 2, -1, 0.1])
    y = network.predict(w, X)
    smaller, weights = compact(network, prune(Problem(network, X, y), w))
    assert smaller.hidden == (2,)
    assert_allclose(smaller.predict(weights, X), y, atol=1e-9)


def test_pruning_keeps_to_its_limit():
    problem = Problem(Network.mlp(4, [8]), *datasets.mackey_glass(80), alpha=0.01, standardize=True)
    trained = solve(problem, "lm")
    sizes = []
    for tolerance in (0.0, 3.0):
        weights = prune(problem, trained.weights, tolerance=tolerance)
        assert problem.value(weights) <= (1 + tolerance) * trained.objective + 1e-12
        sizes.append(compact(problem.network, weights)[0].hidden[0])
    assert sizes[1] < sizes[0]
    with pytest.raises(InputError, match="49 finite numbers"):
        prune(problem, [1.0])


@pytest.mark.parametrize("seed", range(20))
def test_compact_keeps_the_function(seed):
    rng = np.random.default_rng(seed)
    network = [Network.mlp(2, [3, 2], 2, skip_connections=seed % 2 == 0), cascade_network(2, 4)][
        seed % 3 == 0
    ]
    weights = rng.normal(size=network.n_weights) * (rng.random(network.n_weights) < 0.3)
    weights[list(network.missing)] = 0
    smaller, kept = compact(network, weights)
    X = rng.normal(size=(5, 2))
    assert_allclose(smaller.predict(kept, X), network.predict(weights, X))


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_cascade_pays_for_its_weight_decay(activation):
    X, y = datasets.logistic_map(100)
    network = cascade_network(1, 3, activation=activation)
    result = solve(Problem(network, X, y, alpha=0.1, standardize=True), "cascade")
    assert result.objective < 5  # a straight line leaves about 48
