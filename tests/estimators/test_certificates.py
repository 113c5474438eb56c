import numpy as np
import pytest

import gota
from gota import GlobalMLPClassifier, GlobalMLPRegressor, InputError

X = np.linspace(-1, 1, 25)[:, None]
Y = np.tanh(3 * X[:, 0]) + np.random.default_rng(0).normal(0, 0.1, 25)


def test_the_proof_adopts_better_weights_and_continues_the_history():
    poor = gota.make_solver("lm", tolerance=0.99, secant_steps=0)
    alone = GlobalMLPRegressor((1,), alpha=0.1, solver=poor).fit(X, Y)
    model = GlobalMLPRegressor((1,), alpha=0.1, solver=poor, certify=True).fit(X, Y)
    assert model.certificate_.status == model.result_.status == "optimal"
    assert model.objective_ < 0.99 * alone.objective_
    assert model.score(X, Y) > alone.score(X, Y)
    history = model.result_.history
    assert (history[0].lower_bound, history[-1].objective) == (None, model.objective_)
    assert [point.work for point in history] == sorted(point.work for point in history)


def test_a_later_fit_drops_the_certificate():
    model = GlobalMLPRegressor((), alpha=0.1, certify=True, warm_start=True).fit(X, Y)
    assert model.set_params(certify=False).fit(X, -Y).certificate_ is None


def test_a_fit_that_needs_a_box_is_kept():
    model = GlobalMLPRegressor((1,), alpha=0, certify=True, effort=0.1)
    with pytest.raises(InputError, match="weight_bound"):
        model.fit(X, Y)
    assert model.certificate_ is None
    assert model.score(X, Y) > 0.9


def test_a_proof_takes_the_labels_and_weights_of_the_fit(tmp_path):
    labels, weights = np.where(Y > 0.5, "up", "down"), np.arange(25.0)
    model = GlobalMLPClassifier((), alpha=1, class_weight="balanced")
    model.fit(X, labels, weights, proof=tmp_path / "proof")
    assert gota.verify(tmp_path / "proof", X, labels, weights).gap == model.certificate_.gap
    for other in [(X, labels), (X, np.where(Y > 0.5, "up", "left"), weights)]:
        with pytest.raises(gota.ProofRefused, match="other data"):
            gota.verify(tmp_path / "proof", *other)


def test_the_size_path_gives_a_fitted_estimator_for_each_width():
    template = GlobalMLPRegressor(alpha=0.01, effort=0.02)
    path = template.size_path(X, Y, max_width=3)
    assert [each.hidden_layer_sizes_ for each in path.estimators] == [(1,), (2,), (3,)]
    for size, estimator in zip(path.sizes, path.estimators, strict=True):
        assert np.sqrt(np.mean((estimator.predict(X) - Y) ** 2)) == pytest.approx(size.train_error)
    assert path.best in path.estimators
    assert not hasattr(template, "model_")
    with pytest.raises(InputError, match="solver"):
        template.set_params(solver="lm").size_path(X, Y)
