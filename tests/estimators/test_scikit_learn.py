import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import gota
from gota import GlobalMLPClassifier, GlobalMLPRegressor


@parametrize_with_checks([GlobalMLPRegressor(effort=0.02), GlobalMLPClassifier(effort=0.02)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline_finds_the_wide_enough_network():
    X = np.random.default_rng(0).uniform(-1, 1, (60, 1))
    pipeline = make_pipeline(MinMaxScaler(), GlobalMLPRegressor(alpha=1e-3, effort=0.05))
    grid = {"globalmlpregressor__hidden_layer_sizes": [(), (1,), (4,)]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(X, np.sin(4 * X[:, 0]))
    assert search.best_estimator_[-1].hidden_layer_sizes_ == (4,)
    assert search.best_score_ > 0.99


def test_cross_validation_of_text_labels():
    iris = load_iris()
    classifier = GlobalMLPClassifier((2,), alpha=0.1, effort=0.05)
    assert cross_val_score(classifier, iris.data, iris.target_names[iris.target]).mean() > 0.95


def test_a_pickle_holds_the_model_and_none_of_the_rows():
    X = np.random.default_rng(0).normal(size=(5000, 2))
    model = GlobalMLPRegressor((2,), alpha=0.1, solver="lm").fit(X, np.tanh(X[:, 0]))
    stored = pickle.dumps(model)
    assert len(stored) < X.nbytes / 5
    np.testing.assert_array_equal(pickle.loads(stored).predict(X), model.predict(X))


@pytest.mark.parametrize("kind", [GlobalMLPRegressor, GlobalMLPClassifier])
def test_every_parameter_is_documented(kind):
    text = kind.__doc__ + GlobalMLPRegressor.__doc__
    assert [name for name in kind().get_params() if name not in text] == []


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", [MLPRegressor, MLPClassifier])
def test_an_imported_network_predicts_the_same_and_then_improves(kind):
    X, y = load_iris(return_X_y=True)
    mlp = kind(hidden_layer_sizes=(3,), activation="tanh", solver="lbfgs", alpha=0.1)
    mlp.set_params(max_iter=5, random_state=0)
    peer = make_pipeline(MinMaxScaler(), mlp).fit(X, y)
    imported = gota.from_sklearn(peer)
    np.testing.assert_allclose(imported.predict(X), peer.predict(X))
    imported.set_params(effort=0.05).fit(X, y)
    assert imported.result_.history[0].objective == pytest.approx(len(X) * mlp.loss_)
    assert imported.objective_ < 0.7 * len(X) * mlp.loss_
    np.testing.assert_allclose(imported.to_sklearn().predict(X), imported.predict(X), atol=1e-9)
