from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.neural_network import MLPRegressor

import gota
from gota import GlobalMLPClassifier, GlobalMLPRegressor, InputError

Regressor = partial(GlobalMLPRegressor, hidden_layer_sizes=(3,), alpha=0.01, solver="lm")
Classifier = partial(GlobalMLPClassifier, hidden_layer_sizes=(3,), alpha=0.1, solver="lm")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 2)) * [1, 50] + [0, 300]
Y = np.sin(X[:, 0]) + X[:, 1] / 100
LABELS = np.array(["low", "mid", "top"])[np.digitize(Y, [2.5, 3.5])]
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "metal": RNG.choice(["Al", "Cu", "Fe"], 80)})


def slopes(function, step=1e-5):
    shifts = step * np.eye(2)
    return np.stack([(function(X + s) - function(X - s)) / (2 * step) for s in shifts], axis=-1)


def test_the_objective_is_the_rows_times_the_loss_of_scikit_learn():
    model = Regressor(standardize=False, alpha=0.5).fit(X[:, :1], Y)
    penalty = sum((matrix**2).sum() for matrix in model.coefs_)
    by_hand = ((model.predict(X[:, :1]) - Y) ** 2).sum() / 2 + 0.5 / 2 * penalty
    assert model.objective_ == pytest.approx(by_hand, rel=1e-12)
    peer = MLPRegressor(hidden_layer_sizes=(3,), activation="tanh", solver="lbfgs", alpha=0.5)
    peer.set_params(warm_start=True, random_state=0)
    peer.fit(X[:, :1], Y)
    peer.coefs_ = [matrix.copy() for matrix in model.coefs_]
    peer.intercepts_ = [vector.copy() for vector in model.intercepts_]
    assert 80 * peer.fit(X[:, :1], Y).loss_ == pytest.approx(model.objective_, rel=1e-6)


@pytest.mark.parametrize("hidden", [(), (3,), (3, 2)])
@pytest.mark.parametrize("skip", [False, True])
def test_a_forward_pass_by_hand_equals_predict(hidden, skip):
    model = Regressor(hidden_layer_sizes=hidden, skip_connections=skip).fit(X, np.c_[Y, -Y * 1e3])
    values = X
    for matrix, bias in zip(model.coefs_[:-1], model.intercepts_[:-1], strict=True):
        values = np.tanh(values @ matrix + bias)
    outputs = values @ model.coefs_[-1] + model.intercepts_[-1]
    assert hasattr(model, "skip_coefs_") == (skip and bool(hidden))
    if hasattr(model, "skip_coefs_"):
        outputs += X @ model.skip_coefs_
    np.testing.assert_allclose(outputs, model.predict(X), rtol=1e-10)


def test_a_forward_pass_by_hand_equals_the_probabilities():
    model = Classifier().fit(X, LABELS)
    hidden = np.tanh(X @ model.coefs_[0] + model.intercepts_[0])
    powers = np.exp(hidden @ model.coefs_[1] + model.intercepts_[1])
    np.testing.assert_allclose(powers / powers.sum(1, keepdims=True), model.predict_proba(X))


def test_the_public_weights_cannot_be_changed_in_vain():
    with pytest.raises(ValueError, match="read-only"):
        Regressor().fit(X, Y).coefs_[0][0, 0] = 0


@pytest.mark.parametrize("y", [Y, Y[:, None], np.c_[Y, Y]])
def test_predictions_have_the_shape_of_the_targets(y):
    assert Regressor().fit(X, y).predict(X).shape == y.shape


@pytest.mark.parametrize("log_target", [False, True])
def test_derivatives_of_a_regression(log_target):
    model = Regressor(log_target=log_target).fit(X, Y)
    np.testing.assert_allclose(model.derivatives(X), slopes(model.predict), atol=1e-7)


@pytest.mark.parametrize("labels", [LABELS, Y > 3])
def test_derivatives_of_the_probabilities(labels):
    model = Classifier().fit(X, labels)
    np.testing.assert_allclose(model.derivatives(X), slopes(model.predict_proba), atol=1e-7)


def test_log_target_fits_the_logarithm_and_undoes_it():
    logged, plain = Regressor(log_target=True).fit(X, np.exp(5 * Y)), Regressor().fit(X, 5 * Y)
    np.testing.assert_allclose(np.log(logged.predict(X)), plain.predict(X), rtol=1e-5)
    with pytest.raises(InputError, match="positive target"):
        logged.fit(X, Y - 3)


def test_rows_outside_the_training_range_are_flagged():
    model = Regressor().fit(X, Y)
    assert model.outside_range([X.max(0), X.min(0), [0, 1e3], [-9, 300]]).tolist() == [0, 0, 1, 1]


def test_columns_of_a_frame_are_found_by_name():
    model = Regressor().fit(FRAME[["a", "b"]], Y)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    shuffled = FRAME[["metal", "b", "a"]].rename(columns={"a": " A"})
    np.testing.assert_allclose(model.predict(shuffled), model.predict(X))
    with pytest.raises(InputError, match="no column 'b'"):
        model.predict(FRAME[["a", "metal"]])
    assert not hasattr(model.fit(X, Y), "feature_names_in_")


def test_columns_of_an_arrow_table_are_found_by_name():
    pyarrow = pytest.importorskip("pyarrow")
    model = Regressor().fit(pyarrow.table({"a": X[:, 0], "b": X[:, 1]}), Y)
    swapped = pyarrow.table({"b": X[:, 1], "a": X[:, 0]})
    np.testing.assert_allclose(model.predict(swapped), model.predict(X))


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_text_columns_become_categories(dtype):
    y = Y + FRAME["metal"].map({"Al": 0, "Cu": 5, "Fe": -2})
    model = Regressor(hidden_layer_sizes=(4,)).fit(FRAME.astype({"metal": dtype}), y)
    assert (model.n_features_in_, len(model.coefs_[0])) == (3, 5)
    assert model.score(FRAME, y) > 0.99
    np.testing.assert_allclose(model.predict(FRAME.values.tolist()[:1]), model.predict(FRAME)[:1])
    with pytest.raises(InputError, match="Zn"):
        model.predict(FRAME.assign(metal="Zn"))


@pytest.mark.parametrize("labels", [LABELS, Y > 3, (Y > 3) * 1.0, np.digitize(Y, [2.5, 3.5]) - 7])
def test_labels_come_back_as_they_were_given_after_saving(labels, tmp_path):
    Classifier().fit(X, labels).save(tmp_path / "model.json")
    predicted = gota.load(tmp_path / "model.json").predict(X)
    assert predicted.dtype == labels.dtype
    assert (predicted == labels).mean() > 0.9


def test_class_weights_multiply_the_sample_weights():
    weights = np.linspace(1, 2, 80)
    by_class = Classifier(class_weight={"top": 3}).fit(X, LABELS, weights)
    by_row = Classifier().fit(X, LABELS, weights * np.where(LABELS == "top", 3, 1))
    assert by_class.objective_ == by_row.objective_


def test_balanced_classes_get_equal_shares():
    rare = np.arange(80) < 8
    model = Classifier(hidden_layer_sizes=(), class_weight="balanced").fit(np.zeros((80, 1)), rare)
    np.testing.assert_allclose(model.predict_proba([[0]]), 0.5, atol=1e-5)


def test_a_warm_start_keeps_the_scaling_the_width_and_the_decay():
    model = GlobalMLPRegressor(solver="lm", effort=0.02, warm_start=True).fit(X, Y)
    first = model.model_
    model.fit(X[:30] * 2, Y[:30])
    assert (model.alpha_, model.hidden_layer_sizes_) == (first.alpha, first.network.hidden)
    np.testing.assert_array_equal(model.model_.scaling.x_scale, first.scaling.x_scale)
    with pytest.raises(InputError, match="warm_start"):
        model.set_params(activation="relu").fit(X, Y)


def test_a_warm_start_keeps_classes_that_the_new_rows_lack():
    model = Classifier(warm_start=True).fit(X, LABELS)
    assert model.fit(X[Y < 3.5], LABELS[Y < 3.5]).classes_.tolist() == ["low", "mid", "top"]
    with pytest.raises(InputError, match="'new'"):
        model.fit(X[:2], ["low", "new"])


def test_a_loaded_model_goes_on_with_the_same_objective(tmp_path):
    model = Classifier(class_weight="balanced", weight_bound=3, skip_connections=True)
    model.fit(FRAME, LABELS).save(tmp_path / "model.json")
    again = gota.load(tmp_path / "model.json").set_params(warm_start=True, solver="lm")
    assert again.fit(FRAME, LABELS).objective_ == pytest.approx(model.objective_, rel=1e-6)


def test_a_checkpoint_and_an_executor_leave_the_result_unchanged(tmp_path):
    model = Regressor(solver="multistart", effort=0.05)
    plain = model.fit(X, Y).objective_
    with ThreadPoolExecutor(2) as executor:
        assert model.fit(X, Y, checkpoint=tmp_path / "state", executor=executor).objective_ == plain
    with pytest.raises(InputError, match="other data"):
        model.fit(X, -Y, checkpoint=tmp_path / "state")
    with pytest.raises(InputError, match="random_state"):
        model.set_params(random_state=None).fit(X, Y, checkpoint=tmp_path / "other")


def test_verbose_reports_on_standard_error_only(capsys):
    Regressor(verbose=True).fit(X, Y)
    captured = capsys.readouterr()
    assert captured.out == ""
    assert "best objective" in captured.err


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hidden_layer_sizes", (0,)),
        ("hidden_layer_sizes", "wide"),
        ("hidden_layer_sizes", (2.5,)),
        ("activation", "softmax"),
        ("output_activation", "logistic"),  # cannot reach these targets
        ("alpha", -1),
        ("alpha", float("nan")),
        ("weight_bound", 0),
        ("standardize", "no"),
        ("solver", "adam"),
        ("effort", 0),
        ("max_time", -1),
        ("gap", -1),
        ("random_state", -1),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(InputError, match=name):
        Regressor(**{name: value}).fit(X, Y)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.where(X > 400, np.nan, X), Y), r"NaN in row \d+, column 'x1'"),
        ((FRAME[["a", "b"]].assign(b=np.inf), Y), "infinity in row 0, column 'b'"),
        ((np.ma.masked_greater(X, 400), Y), "masked"),
        ((X, np.where(Y > 3, np.nan, Y)), "y contains NaN"),
        ((X, Y[:-1]), "80 rows"),
        ((X[:, 0], Y), "2D array"),
        ((X, Y, -np.ones(80)), "sample_weight"),
    ],
)
def test_bad_rows_are_named_and_leave_the_last_fit_in_place(arguments, cause):
    model = Regressor().fit(X[:, :1], Y)
    before = model.predict(X[:, :1])
    with pytest.raises(ValueError, match=cause):
        model.fit(*arguments)
    np.testing.assert_array_equal(model.predict(X[:, :1]), before)


@pytest.mark.parametrize(
    ("labels", "class_weight", "cause"),
    [
        (["a"] * 80, None, "only one class"),
        ([None, *LABELS[1:]], None, "missing label in row 0"),
        (np.array([1, *LABELS[1:].tolist()], dtype=object), None, "mixes text"),
        (Y, None, "continuous"),
        (LABELS, {"tpo": 2}, "'tpo'"),
        (LABELS, {"low": 0, "mid": 0}, "one class"),
    ],
)
def test_bad_labels_are_named(labels, class_weight, cause):
    with pytest.raises(ValueError, match=cause):
        Classifier(class_weight=class_weight).fit(X, labels)


def test_a_large_batch_gives_what_its_rows_give_alone():
    many = np.tile(X, (6000, 1))
    regressor, classifier = Regressor(log_target=True).fit(X, Y), Classifier().fit(X, LABELS)
    np.testing.assert_allclose(regressor.predict(many)[-80:], regressor.predict(X), rtol=1e-12)
    np.testing.assert_allclose(classifier.predict_proba(many)[-80:], classifier.predict_proba(X))


@pytest.mark.parametrize("log_target", [False, True])
def test_error_bars_are_in_the_units_of_the_target_and_survive_saving(log_target, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (2000, 1))
    y = 1e3 * np.exp(x[:, 0]) + rng.normal(size=2000) * 20 * (np.exp(x[:, 0]) if log_target else 1)
    Regressor(log_target=log_target).fit(x[:500], y[:500]).save(tmp_path / "model.json")
    mean, std = gota.load(tmp_path / "model.json").predict(x[500:], return_std=True)
    assert np.std((y[500:] - mean) / std) == pytest.approx(1, abs=0.1)
