import numpy as np
import pytest
from support import XOR_X, XOR_Y

from gota.errors import InputError
from gota.local.lm import LevenbergMarquardt
from gota.model.posterior import Posterior
from gota.network import Network
from gota.problem import Job, Problem, drive
from gota.selection.estimate import estimate_error
from gota.selection.laplace import laplace


def wave(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 2))
    return X, np.sin(3 * X[:, 0]) * X[:, 1] + 0.1 * rng.standard_normal(n)


def fit(problem):
    with Job(n_jobs=1) as job:
        weights = drive(LevenbergMarquardt(), problem, job).weights
    posterior = laplace(problem, weights)
    return weights, posterior, lambda X: posterior.std(problem.network, weights, X)


def estimate(problem):
    with Job(n_jobs=1) as job:
        return estimate_error(problem, job)


def test_a_linear_model_has_the_textbook_noise():
    X, y = wave(40, 0)
    _, posterior, _ = fit(Problem(Network.mlp(2), X, y))
    squares = np.linalg.lstsq(np.c_[X, np.ones(40)], y)[1]
    assert posterior.effective_weights == pytest.approx(3)
    assert posterior.noise == pytest.approx(np.sqrt(squares / 37))


def test_intervals_cover_new_rows_and_widen_away_from_the_data():
    problem = Problem(Network.mlp(2, (8,)), *wave(200, 0), alpha=0.003)
    weights, _, std = fit(problem)
    X, y = wave(2000, 1)
    inside = np.abs(problem.network.predict(weights, X)[:, 0] - y) < 1.96 * std(X)[:, 0]
    assert 0.92 < inside.mean() < 0.98
    assert std(np.array([[4.0, 4.0]])) > 3 * std(np.zeros((1, 2)))


def test_each_output_has_its_own_noise():
    X, _ = wave(500, 0)
    Y = X + np.random.default_rng(1).standard_normal((500, 2)) * [0.01, 1.0]
    assert fit(Problem(Network.mlp(2, (), 2), X, Y))[1].noise == pytest.approx([0.01, 1], rel=0.1)


def test_weights_count_as_repeats_unless_they_are_shares():
    X, y = wave(30, 0)
    network = Network.mlp(2)
    doubled = fit(Problem(network, X, y, sample_weight=np.full(30, 2.0)))[2](X)
    assert doubled == pytest.approx(fit(Problem(network, np.r_[X, X], np.r_[y, y]))[2](X))
    shares = fit(Problem(network, X, y, sample_weight=np.full(30, 1 / 30)))[2](X)
    assert shares == pytest.approx(fit(Problem(network, X, y))[2](X))


def test_more_weights_than_rows_and_missing_links_stay_finite():
    X, y = wave(5, 0)
    std = fit(Problem(Network.mlp(2, (4, 3), skip_connections=True), X, y))[2]
    assert np.isfinite(std(wave(20, 1)[0])).all()


def test_a_damaged_posterior_is_refused():
    with pytest.raises(InputError, match="posterior"):
        Posterior(np.ones(4), np.ones(3), np.ones(1), 10.0)


def test_the_estimate_is_the_error_on_new_rows_in_the_users_units():
    X, y = wave(300, 0)
    found = estimate(Problem(Network.mlp(2, (8,)), X, 100 * y, alpha=0.03, standardize=True))
    assert found.network == pytest.approx(10.5, rel=0.12)
    assert found.linear == pytest.approx(100 * y.std(), rel=0.05)
    assert "5-fold cross-validation" in found.method


def test_a_network_that_memorises_noise_is_not_flattered():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((60, 4)), rng.standard_normal(60)
    found = estimate(Problem(Network.mlp(4, (12,)), np.r_[X, X], np.r_[y, y], alpha=1e-3))
    assert found.network > 1.2 * y.std()
    assert found.linear == pytest.approx(y.std(), rel=0.1)


def test_classes_get_a_log_loss_and_an_accuracy():
    X, _ = wave(300, 0)
    network = Network.mlp(2, (4,), output_activation="logistic")
    found = estimate(Problem(network, X, X.prod(axis=1) > 0, loss="cross_entropy", alpha=0.01))
    assert found.metric == "log_loss"
    assert found.linear == pytest.approx(np.log(2), rel=0.05)
    assert found.network_accuracy > 0.9 > 0.7 > found.linear_accuracy


def test_no_estimate_where_no_row_is_new():
    assert estimate(Problem(Network.mlp(2, (2,)), XOR_X, XOR_Y)) is None
