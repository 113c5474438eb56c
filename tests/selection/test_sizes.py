import numpy as np
import pytest

from gota.errors import InputError
from gota.network import Network
from gota.problem import Job, Problem
from gota.selection.sizes import size_path

X = np.linspace(-2, 2, 30)[:, None]
BUMP = 50 * (np.tanh(2 * X[:, 0] + 2) - np.tanh(2 * X[:, 0] - 2))  # two units, and no fewer
NOISY = BUMP + 2 * np.random.default_rng(0).standard_normal(30)


def path(y, alpha=1.0, **options):
    network = Network.mlp(1, (1,), 1 if y.ndim == 1 else y.shape[1])
    with Job(n_jobs=1) as job:
        problem = Problem(network, X, y, alpha=alpha, standardize=True)
        return size_path(problem, job, **{"effort": 0.2, **options})


def rmse(found, size, y):
    problem = found.problem_of(size)
    outputs = problem.network.predict(problem.scaling.raw_weights(problem.network, size.weights), X)
    return np.sqrt(np.mean((outputs - y.reshape(30, -1)) ** 2))


def test_the_objective_falls_with_the_width_and_the_true_one_is_chosen():
    found = path(NOISY, max_width=4)
    assert [size.width for size in found.sizes] == [1, 2, 3, 4]
    assert (np.diff([size.objective for size in found.sizes]) <= 1e-12).all()
    assert found.chosen.width == 2
    assert found.chosen.estimated_error == pytest.approx(2.0, rel=0.3)
    for size in found.sizes:
        assert found.problem_of(size).value(size.weights) == pytest.approx(size.objective)
        assert rmse(found, size, NOISY) == pytest.approx(size.train_error)


def test_a_certified_width_has_a_lower_bound():
    found = path(NOISY, alpha=0.01, choose_alpha=False, max_width=1, certify=True, effort=1.0)
    (size,) = found.sizes
    assert size.alpha == 0.01
    assert 0.999 * size.objective <= size.lower_bound <= size.objective


def test_the_smallest_network_is_found_and_a_smaller_proved_impossible():
    found = path(BUMP, max_rmse=1.0, certify=True, effort=1.0)
    assert [size.verdict for size in found.sizes] == ["proved impossible", "reached"]
    assert rmse(found, found.chosen, BUMP) <= 1.0
    assert found.chosen.alpha == 0
    assert "[-10, 10]" in found.domain


def test_without_a_proof_nothing_is_called_impossible():
    assert [size.verdict for size in path(BUMP, max_rmse=1.0).sizes] == ["not found", "reached"]


def test_an_error_just_within_reach_is_reached():
    best = path(NOISY, max_rmse=1e-3, max_width=1)
    assert best.chosen is None
    again = path(NOISY, max_rmse=1.0001 * best.sizes[0].train_error, certify=True)
    assert [size.verdict for size in again.sizes] == ["reached"]


def test_outputs_of_unlike_scales_are_pooled_in_the_users_units():
    # One unit fits the large output; the small one then misses by far less than is allowed.
    Y = np.c_[100 * np.tanh(X[:, 0]), 1e-4 * BUMP]
    found = path(Y, max_rmse=2.0, certify=True, max_width=3, effort=0.05)
    assert found.sizes[0].verdict != "proved impossible"
    assert rmse(found, found.chosen, Y) <= 2.0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_rmse": 0}, "max_rmse"),
        ({"max_width": 0}, "max_width"),
        ({"max_rmse": 1.0, "choose_alpha": False}, "alpha = 0"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        path(BUMP, **options)
