"""Faults that users of similar tools report. Those of files are in tests/cli."""

import signal
from contextlib import nullcontext

import numpy as np
import pytest
from support import XOR_X, XOR_Y

import gota
from gota import GlobalMLPClassifier, GlobalMLPRegressor, InputError, Status
from gota.solving.names import SOLVERS

LINE = np.linspace(-1, 1, 60)[:, None]
WAVE = np.sin(3 * LINE[:, 0])
NOISY_X = np.random.default_rng(0).normal(size=(150, 3))
NOISY_Y = np.sin(2 * NOISY_X).prod(axis=1) + np.random.default_rng(1).normal(0, 0.1, 150)


def test_xor_is_solved_from_every_seed():
    for seed in range(50):
        model = GlobalMLPClassifier((2,), random_state=seed).fit(XOR_X, XOR_Y)
        assert model.predict(XOR_X).tolist() == XOR_Y.tolist(), seed


def test_logistic_units_do_not_collapse_to_one_class():
    X = np.random.default_rng(0).uniform(size=(500, 2))
    y = X[:, 0] + (2 * X[:, 1] - 1) ** 2 >= 0.75
    assert GlobalMLPClassifier(activation="logistic").fit(X, y).score(X, y) > 0.98


def test_the_units_of_the_columns_do_not_change_the_fit():
    def fitted(X, y):
        return GlobalMLPRegressor((5,)).fit(X, y).predict(X)

    plain = fitted(LINE, WAVE)
    assert np.abs(plain - WAVE).max() < 0.01
    np.testing.assert_allclose(fitted(LINE * 1e4 + 1e6, WAVE), plain, atol=1e-4)
    np.testing.assert_allclose(fitted(LINE, WAVE * 1e-6) * 1e6, plain, atol=1e-4)


def test_one_seed_gives_the_same_weights_with_any_number_of_workers():
    one, two = (GlobalMLPRegressor(effort=0.1, n_jobs=n).fit(NOISY_X, NOISY_Y) for n in (1, 2))
    assert one.alpha_ == two.alpha_
    np.testing.assert_array_equal(one.model_.weights, two.model_.weights)


@pytest.mark.parametrize("solver", ["auto", "lm"])
def test_more_weights_than_rows_and_a_repeated_column(solver):
    X, y = np.tile(LINE[::12], 2), WAVE[::12]
    model = GlobalMLPRegressor((10,), alpha=0, solver=solver).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=1e-4)


def test_a_smooth_curve_on_many_rows_is_fitted_closely():
    X = np.linspace(-1, 1, 20_000)[:, None]
    y = np.sinc(10 * X[:, 0] / np.pi)
    model = GlobalMLPRegressor((20,), effort=0.1).fit(X, y)
    assert np.mean((model.predict(X) - y) ** 2) <= 3e-7


@pytest.mark.parametrize(
    ("X", "y"),
    [(np.c_[LINE, np.full(60, 7.0)], WAVE), (LINE, np.full(60, 2.5)), ([[1.0, 2.0]], [3.0])],
    ids=["constant column", "constant target", "single row"],
)
def test_degenerate_tables_are_fitted(X, y):
    np.testing.assert_allclose(GlobalMLPRegressor(effort=0.1).fit(X, y).predict(X), y, atol=0.03)


@pytest.mark.parametrize(
    ("budget", "status"),
    [({"effort": 1e-6}, Status.WORK_LIMIT), ({"max_time": 1e-6}, Status.TIME_LIMIT)],
)
@pytest.mark.parametrize("hidden", [(8,), "auto"])
def test_too_small_a_budget_still_predicts_and_names_the_limit(budget, status, hidden):
    model = GlobalMLPRegressor(hidden, **budget).fit(NOISY_X, NOISY_Y)
    assert model.result_.status is status
    assert np.isfinite(model.predict(NOISY_X)).all()


def test_sample_weights_equal_repeated_and_dropped_rows():
    X, y, counts = LINE[::5], WAVE[::5], np.tile([2, 0, 1], 4)
    weighted, repeated = (GlobalMLPRegressor((1,), alpha=0.1, certify=True) for _ in range(2))
    weighted.fit(X, y, counts)
    repeated.fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.objective_ == repeated.objective_
    assert weighted.certificate_.lower_bound == repeated.certificate_.lower_bound
    np.testing.assert_equal(vars(weighted.model_.scaling), vars(repeated.model_.scaling))
    np.testing.assert_array_equal(weighted.model_.input_range, repeated.model_.input_range)


@pytest.mark.parametrize("solver", ["auto", "lm", "lbfgs", "multistart"])
def test_short_warm_fits_never_raise_the_objective(solver):
    model = GlobalMLPRegressor((6,), alpha=0.01, solver=solver, effort=1e-3, warm_start=True)
    objectives = [model.fit(NOISY_X, NOISY_Y).objective_ for _ in range(15)]
    assert objectives == sorted(objectives, reverse=True)
    assert objectives[-1] < objectives[0]


def test_an_option_that_would_be_ignored_is_an_error():
    with pytest.raises(InputError, match="no option 'momentum'"):
        gota.make_solver("lm", momentum=0.9)
    with pytest.raises(InputError, match="gap"):
        GlobalMLPRegressor(gap=0.1).fit(LINE, WAVE)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_fits_through_the_estimator_and_has_a_history(solver):
    hidden = () if solver == "perceptron" else (2,)
    options = {"alpha": 0, "weight_bound": 10, "standardize": False, "effort": 0.005}
    model = GlobalMLPRegressor(hidden, "logistic", output_activation="logistic", **options)
    result = model.set_params(solver=solver).fit(XOR_X, XOR_X.max(axis=1)).result_
    assert result.solver == solver
    assert result.history[0].objective >= result.history[-1].objective == model.objective_


def test_huge_targets_give_a_finite_fit():
    model = GlobalMLPRegressor((5,), effort=0.1).fit(LINE, WAVE * 1e200)
    np.testing.assert_allclose(model.predict(LINE) / 1e200, WAVE, atol=0.01)
    with pytest.raises(InputError, match="too large"):
        model.set_params(standardize=False).fit(LINE, WAVE * 1e200)


def test_an_exact_fit_stops_early():
    model = GlobalMLPRegressor((1,), alpha=0, effort=1e6).fit(LINE, np.tanh(2 * LINE[:, 0] + 1))
    assert model.result_.status is Status.EXACT_FIT


def test_a_time_limit_is_kept():
    model = GlobalMLPRegressor((20,), alpha=0.01, effort=1e6, max_time=0.3).fit(NOISY_X, NOISY_Y)
    assert model.result_.status is Status.TIME_LIMIT
    assert model.score(NOISY_X, NOISY_Y) > 0.9


def test_ctrl_c_keeps_the_best_model(monkeypatch):
    pending = [signal.SIGINT]

    def interrupt(_):
        if pending:
            signal.raise_signal(pending.pop())

    model = GlobalMLPRegressor((20,), alpha=0.01, effort=1e6)
    monkeypatch.setattr(model, "_progress", lambda: nullcontext(interrupt))
    with pytest.warns(UserWarning, match="interrupted"):
        model.fit(NOISY_X, NOISY_Y)
    assert model.result_.status is Status.INTERRUPTED
    assert model.score(NOISY_X, NOISY_Y) > 0.5
