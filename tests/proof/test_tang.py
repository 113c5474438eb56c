import numpy as np
import pytest
from support import XOR_X, XOR_Y

from gota import InputError, Network, Problem, solve
from gota.proof.queue import ORDERS, Queue


def xor(hidden, unit="logistic", bounds=10.0):
    network = Network.mlp(2, hidden, activation=unit, output_activation=unit)
    return Problem(network, XOR_X, XOR_Y, bounds=bounds)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("split", ["midpoint", "piyavskii"])
@pytest.mark.parametrize("points", ["vertices", "random"])
def test_every_option_brackets_a_minimum_on_a_face(order, split, points):
    x = np.linspace(-1, 1, 5)[:, None]
    problem = Problem(Network.mlp(1, [1]), x, 3 * x[:, 0] + 2, bounds=1.0)
    minimum = min(problem.value(np.array([1.0, b, 1.0, 1.0])) for b in np.linspace(0, 1, 99))
    result = solve(problem, "gota", order=order, split=split, points=points, max_iterations=40)
    assert result.iterations <= 40 and np.abs(result.weights).max() <= 1
    assert result.lower_bound <= min(minimum, result.objective)


@pytest.mark.parametrize("bound", ["lipschitz", "combined", "affine"])
def test_each_bound_closes_a_small_gap(bound):
    x = np.linspace(-1, 1, 5)[:, None]
    problem = Problem(Network.mlp(1), x, x[:, 0] ** 2, bounds=1.0)
    result = solve(problem, "gota", bound=bound, gap=0.1)
    assert result.status == "optimal"
    assert 0.9 * result.objective <= result.lower_bound <= 0.4375


def test_it_trains_step_units():
    assert solve(xor([2], "step"), "gota", target_objective=1e-9).objective == 0


def test_lgota_solves_xor_with_any_local_solver():
    for local in (None, "rprop"):
        result = solve(xor([2]), "lgota", local=local, target_objective=0.02, local_iterations=200)
        assert result.status == "target_reached"
        assert result.history[-1].notes["local_iterations"] > 0


def test_lgota_starts_no_search_above_its_threshold():
    result = solve(xor([2]), "lgota", start_threshold=0.0, max_iterations=5)
    assert result.history[-1].notes["local_iterations"] == 0


def test_the_lipschitz_threshold_voids_the_guarantee_but_not_the_bound():
    result = solve(xor([2]), "gota", lipschitz_threshold=4.6, bound="lipschitz", split="blame")
    assert result.status == "exhausted" and "voids the guarantee" in result.message
    assert result.lower_bound == 0 < result.objective


def test_a_search_of_weight_range_claims_nothing_about_other_weights():
    problem = Problem(Network.mlp(1), [[0.0], [1.0]], [0.0, 5.0])
    result = solve(problem, "gota", weight_range=1.0, bound="affine", max_iterations=300)
    assert result.lower_bound == 0 and result.status != "optimal"
    assert "weight_bound" in result.message


def test_options_that_the_bound_would_ignore_are_refused():
    with pytest.raises(InputError, match="no Lipschitz constant"):
        solve(xor([2]), "gota", bound="affine", split="piyavskii")


@pytest.mark.parametrize("order", ORDERS)
def test_the_queue_agrees_with_a_sorted_list(order):
    rng, queue, waiting = np.random.default_rng(0), Queue(np.empty((0, 1))), []
    keys = {
        "lowest_bound": lambda node: (node[1], node[0]),
        "best_first": lambda node: (node[2], node[0]),
        "depth_first": lambda node: -node[0],
        "breadth_first": lambda node: node[0],
    }
    for first in range(0, 300, 6):
        ids, (lower, upper) = np.arange(first, first + 6), rng.integers(5, size=(2, 6)) * 1.0
        queue.push(ids[:, None] * 1.0, ids, lower, upper)
        waiting = sorted([*waiting, *zip(ids, lower, upper, strict=True)], key=keys[order])
        count = int(rng.integers(1, 9))
        nodes, taken, _ = queue.take(count, order)
        assert taken.tolist() == nodes[:, 0].tolist() == sorted(node[0] for node in waiting[:count])
        del waiting[:count]
        assert queue.least_bound() == min((node[1] for node in waiting), default=np.inf)
