import itertools
import json

import numpy as np
import pytest
from support import XOR_X, XOR_Y, data_file, table

from gota import solve
from gota.network import Layer, Network
from gota.problem import Problem
from gota.search.ladder import sampled
from gota.search.surgery import Pruner, Scout
from gota.search.widening import Widening, is_exchangeable

NETWORKS = {
    "plain": Network.mlp(3, (4,)),
    "one unit": Network.mlp(3, (1,)),
    "deep": Network.mlp(3, (3, 2), 2),
    "skip": Network.mlp(3, (3, 2), skip_connections=True),
    "relu": Network.mlp(3, (4,), activation="relu"),
    "logistic": Network.mlp(3, (3,), activation="logistic", output_activation="logistic", gain=2),
    "softmax": Network.mlp(3, (3,), 3, activation="softsign", output_activation="softmax"),
    "cascade": Network(3, [Layer(1), Layer(1, reads=(0, 4)), Layer(1, "identity", reads=(0, 5))]),
    "links": Network.from_links(3, 3, 1, [(0, 3), (1, 4), (2, 4), (3, 5), (4, 6), (5, 6)]),
}


def taught(network, n_rows=150, **options):
    """A problem whose targets come from the network itself, and the weights that made them."""
    rng = np.random.default_rng(3)
    weights = rng.uniform(-2, 2, network.n_weights)
    weights[list(network.missing)] = 0
    X = rng.normal(size=(n_rows, network.n_inputs))
    loss = "cross_entropy" if network.layers[-1].activation == "softmax" else "squared"
    return Problem(network, X, network.predict(weights, X), loss=loss, **options), weights


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("options", [{"alpha": 0.001}, {"alpha": 0.0, "bounds": 2.0}])
def test_the_search_does_as_well_as_the_network_that_made_the_data(name, options):
    problem, truth = taught(NETWORKS[name], **options)
    target = problem.value(truth) + 1e-8
    result = solve(problem, target_objective=target)
    assert result.objective == problem.value(result.weights) <= target
    np.testing.assert_array_equal(result.weights, problem.clip(result.weights))


@pytest.mark.parametrize("name", NETWORKS)
def test_every_move_keeps_the_box_and_the_result_ignores_the_number_of_threads(name):
    problem, _ = taught(NETWORKS[name], 600, alpha=0.01, bounds=1.0)
    one, two = (solve(problem, max_work=12_000, n_jobs=n) for n in (1, 2))
    np.testing.assert_array_equal(one.weights, two.weights)
    np.testing.assert_array_equal(one.weights, problem.clip(one.weights))
    assert one.iterations > 10


def test_the_result_says_why_it_stopped():
    exact = solve(Problem(Network.mlp(2, (2,)), XOR_X, XOR_Y))
    assert exact.status == "exact_fit"
    problem, _ = taught(NETWORKS["one unit"], alpha=0.1)
    repeated = solve(problem)
    assert repeated.status == "repeated_minimum"
    assert repeated.times_found >= 6
    assert f"{repeated.times_found} of" in repeated.message
    assert solve(problem, max_work=50).status == "work_limit"
    assert solve(problem, max_iterations=3).iterations == 3
    assert solve(taught(Network.mlp(3), alpha=0.1)[0]).status == "converged"


@pytest.mark.parametrize("name", ["mcycle", "ethanol", "yacht"])
def test_the_best_known_minimum_is_found(name):
    known = json.loads(data_file("best_known.json").read_text())[name]
    X, y = table(name)
    problem = Problem(Network.mlp(X.shape[1], known["hidden"]), X, y, alpha=0.01, standardize=True)
    assert solve(problem).objective == pytest.approx(known["objective"], rel=1e-6)


def test_eight_bit_parity_is_learnt():
    X = np.array(list(itertools.product([-1.0, 1.0], repeat=8)))
    y = X.prod(axis=1) > 0
    network = Network.mlp(8, (8,), output_activation="logistic")
    problem = Problem(network, X, y, loss="cross_entropy", alpha=1e-4)
    weights = solve(problem, target_objective=0.5).weights
    np.testing.assert_array_equal(network.predict(weights, X)[:, 0] > 0.5, y)


def test_a_large_table_is_searched_on_samples_and_finished_on_every_row():
    problem, truth = taught(NETWORKS["plain"], 40_000, alpha=0.1)
    result = solve(problem, effort=0.2)
    assert result.objective == pytest.approx(solve(problem, "lm", start=truth).objective, rel=1e-3)
    assert result.work < 5_000


def test_a_sample_keeps_the_total_weight_and_every_heavy_row():
    weight = np.ones(20_000)
    weight[777] = 5_000
    x = np.arange(20_000.0)
    rows = sampled(Problem(Network.mlp(1), x[:, None], x, sample_weight=weight), 1000).rows
    assert rows.weight.sum() == pytest.approx(weight.sum())
    assert rows.weight[rows.X[:, 0] == 777] == pytest.approx(5_000, rel=0.02)


def test_a_large_network_changes_its_local_solver_and_keeps_its_moves():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 30))
    problem = Problem(Network.mlp(30, (36,)), X, np.sin(X[:, 0]), alpha=1.0)
    result = solve(problem, max_work=10_000)
    assert result.iterations > 3
    assert result.objective <= solve(problem, "lbfgs").objective * 1.001


@pytest.mark.parametrize(("name", "layer"), [("plain", 0), ("deep", 0), ("deep", 1), ("skip", 0)])
def test_a_copy_of_a_unit_is_folded_away_without_changing_the_function(name, layer):
    problem, weights = taught(NETWORKS[name])
    widening = Widening(problem, layer, 1)
    wide, units = widening.widen(weights), widening.units
    wide[units.outgoing[0]] /= 2
    wide[units.whole[-1]] = wide[units.whole[0]]
    assert widening.problem.value(wide) < 1e-20
    pruned = Pruner(widening.problem, layer, False).prune(wide, 1, np.ones(widening.size + 1))
    assert problem.value(widening.narrow(*pruned)) < 1e-4


def test_the_scout_finds_the_step_that_the_network_lacks():
    x = np.linspace(-2, 2, 200)
    problem = Problem(Network.mlp(1, (1,)), x[:, None], np.tanh(5 * x + 5) + np.tanh(5 * x - 5))
    scout, rng = Scout(problem, 0, False), np.random.default_rng(0)
    units = np.array([scout.best_units(np.array([5.0, 5, 1, 0]), 1, rng)[0] for _ in range(99)])
    assert np.median(-units[:, 1] / units[:, 0]) == pytest.approx(1.0, abs=0.1)


def test_units_with_wiring_of_their_own_are_not_exchanged():
    assert is_exchangeable(taught(NETWORKS["skip"])[0], 0)
    assert not is_exchangeable(taught(NETWORKS["links"])[0], 0)


@pytest.mark.parametrize("seed", range(10))
def test_a_narrow_minimum_is_found_beside_the_wide_basin_of_the_zero_network(seed):
    network = Network.mlp(2, (2,), activation="logistic", output_activation="logistic")
    result = solve(Problem(network, XOR_X, XOR_Y, alpha=0.01, bounds=10), random_state=seed)
    assert result.objective == pytest.approx(0.466561, abs=1e-6)


def test_a_target_on_a_large_table_does_not_wait_for_the_whole_search():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (40_000, 2))
    y = np.sin(3 * X[:, 0]) * X[:, 1] + 0.1 * rng.standard_normal(len(X))
    problem = Problem(Network.mlp(2, (8,)), X, y, alpha=0.01)
    whole = solve(problem, effort=0.3)
    easy = solve(problem, effort=0.3, target_objective=1.05 * whole.objective)
    assert easy.status == "target_reached" and easy.work < whole.work / 5
    # Near enough to be tried for, but out of reach: the search goes on and loses nothing.
    hard = solve(problem, effort=0.3, target_objective=0.99 * whole.objective)
    assert 0.99 * whole.objective < hard.objective < 1.003 * whole.objective
