import itertools

import numpy as np
import pytest
from support import XOR_X, XOR_Y

from gota.errors import InputError
from gota.network import Network
from gota.problem import Budget, Job, Problem, drive
from gota.search.auto import Auto
from gota.selection.choice import select


def regression(X, y, hidden=(1,), *, network=None, alpha=1.0, **options):
    outputs = 1 if np.ndim(y) == 1 else y.shape[1]
    network = Network.mlp(X.shape[1], hidden, outputs, **(network or {}))
    return Problem(network, X, y, alpha=alpha, **{"standardize": True, **options})


def classification(X, labels, **options):
    classes = int(labels.max()) + 1
    targets = labels if classes == 2 else np.eye(classes)[labels]
    network = {"output_activation": "logistic" if classes == 2 else "softmax"}
    return regression(X, targets, network=network, loss="cross_entropy", **options)


def chosen(problem, n_jobs=1, effort=0.3, **options):
    with Job(n_jobs=n_jobs) as job:
        return select(problem, job, effort=effort, **options)


def fitted(problem, **options):
    """(the chosen problem, its prediction in the user's units)."""
    selection = chosen(problem, **options)
    problem, budget = selection.problem, Budget(max_work=selection.search_work)
    with Job(n_jobs=1) as job:
        weights = drive(Auto(), problem, job, budget, start=selection.weights).weights
    raw = problem.scaling.raw_weights(problem.network, weights)
    return problem, lambda X: problem.network.predict(raw, X).squeeze()


def wave(n=120, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 1))
    return X, np.sin(4 * X[:, 0]) + noise * rng.standard_normal(n)


GRID = np.linspace(-0.9, 0.9, 50)[:, None]


def miss(predict):
    return np.sqrt(np.mean((predict(GRID) - np.sin(4 * GRID[:, 0])) ** 2))


@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_gives_a_nearly_constant_model(seed):
    rng = np.random.default_rng(seed)
    _, predict = fitted(regression(rng.standard_normal((200, 5)), rng.standard_normal(200)))
    assert predict(rng.standard_normal((500, 5))).std() < 0.2


def test_a_noisy_line_gives_a_line():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (200, 2))
    problem, predict = fitted(regression(X, X @ [2, -1] + 0.1 * rng.standard_normal(200)))
    assert problem.network.hidden == ()
    assert predict([[3.0, 3.0]]) == pytest.approx(3.0, abs=0.15)


def test_half_of_x_is_exact_even_far_away():
    X = np.arange(1.0, 101.0)[:, None]
    _, predict = fitted(regression(X, X[:, 0] / 2))
    assert predict([[1000.0]]) == pytest.approx(500, rel=1e-4)


def test_a_noise_free_curve_gets_little_decay():
    assert miss(fitted(regression(*wave(noise=0.0)))[1]) < 1e-4


def test_a_fast_oscillation_is_not_taken_for_noise():
    X = np.linspace(-1, 1, 200)[:, None]
    _, predict = fitted(regression(X, np.sin(20 * X[:, 0])), effort=1.0)
    assert np.abs(predict(GRID) - np.sin(20 * GRID[:, 0])).max() < 0.02


def test_separable_classes_give_finite_weights_and_sane_probabilities():
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 2
    X = rng.standard_normal((60, 2)) + 8 * labels[:, None]
    _, predict = fitted(classification(X, labels))
    assert np.abs(predict(X) - labels).max() < 0.2
    assert 0.05 < predict([[4.0, 4.0]]) < 0.95


@pytest.mark.parametrize("make", [regression, classification])
@pytest.mark.parametrize("bits", [2, 3, 4])
def test_parity_is_learnt_exactly(make, bits):
    X = np.array(list(itertools.product([0.0, 1.0], repeat=bits)))
    y = X.sum(axis=1).astype(int) % 2
    problem, predict = fitted(make(X, y))
    assert np.abs(predict(X) - y).max() < 0.05
    assert problem.network.hidden[0] <= bits


def test_xor_is_learnt_when_repeated_or_on_a_given_width():
    repeated = regression(np.tile(XOR_X, (25, 1)), np.tile(XOR_Y, 25))
    assert fitted(repeated)[1](XOR_X) == pytest.approx(XOR_Y, abs=1e-3)
    _, predict = fitted(regression(XOR_X, XOR_Y, (2,)), choose_width=False)
    assert predict(XOR_X) == pytest.approx(XOR_Y, abs=1e-3)


def test_a_table_of_counts_gives_its_frequencies():
    rng = np.random.default_rng(0)
    X = np.tile(XOR_X, (100, 1))
    labels = (np.tile(XOR_Y, 100) != (rng.random(400) < 0.1)).astype(int)
    _, predict = fitted(classification(X, labels))
    assert predict(XOR_X) == pytest.approx([0.1, 0.9, 0.9, 0.1], abs=0.08)


def test_a_weak_effect_in_a_table_of_many_counts_is_not_taken_for_noise():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (4000, 3)).astype(float)
    _, predict = fitted(classification(X, (rng.random(4000) < 0.4 + 0.2 * X[:, 0]).astype(int)))
    assert predict([[0, 1, 1], [1, 1, 1]]) == pytest.approx([0.4, 0.6], abs=0.04)


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_very_few_rows_on_a_line(rows):
    X = np.arange(float(rows))[:, None]
    _, predict = fitted(regression(X, 5 + 2 * X[:, 0]))
    assert np.abs(predict(X) - 5 - 2 * X[:, 0]).max() < 0.01


def test_five_points_of_a_parabola_are_not_taken_for_noise():
    X = np.linspace(-1, 1, 5)[:, None]
    assert fitted(regression(X, X[:, 0] ** 2))[1](X) == pytest.approx(X[:, 0] ** 2, abs=0.01)


def test_a_constant_target():
    problem, predict = fitted(regression(wave()[0], np.full(120, 7.0)))
    assert problem.network.hidden == ()
    assert predict(GRID) == pytest.approx(7.0)


def test_a_class_with_one_row_does_not_spoil_the_others():
    rng = np.random.default_rng(0)
    labels = np.r_[np.arange(60) % 2, 2]
    X = rng.standard_normal((61, 2)) + 6 * labels[:, None]
    probabilities = fitted(classification(X, labels))[1](X)
    assert probabilities[np.arange(60), labels[:60]].mean() > 0.95


def test_several_outputs():
    X, y = wave()
    _, predict = fitted(regression(X, np.c_[y, 1000 * X[:, 0] ** 2]))
    assert miss(lambda X: predict(X)[:, 0]) < 0.06
    assert predict(GRID)[:, 1] == pytest.approx(1000 * GRID[:, 0] ** 2, abs=30)


def test_weights_equal_repeats_and_neither_order_nor_threads_matter():
    X, y = wave(60)
    repeats = np.random.default_rng(0).integers(0, 3, 60)
    weighted = chosen(regression(X, y, sample_weight=repeats))
    repeated = chosen(regression(X.repeat(repeats, 0)[::-1], y.repeat(repeats)[::-1]), n_jobs=2)
    assert weighted.problem.alpha == repeated.problem.alpha
    np.testing.assert_array_equal(weighted.weights, repeated.weights)


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_the_scale_of_the_sample_weights_does_not_matter(scale):
    assert miss(fitted(regression(*wave(), sample_weight=np.full(120, scale)))[1]) < 0.06


@pytest.mark.parametrize(
    "options",
    [
        {"network": {"activation": "relu"}},
        {"network": {"activation": "logistic"}},
        {"network": {"activation": "gaussian"}},
        {"network": {"skip_connections": True}},
        {"bounds": 2.0},
        {"standardize": False},
    ],
    ids=str,
)
def test_the_kind_of_network_is_kept(options):
    given = regression(*wave(), **options)
    problem, predict = fitted(given)
    assert miss(predict) < 0.08
    assert problem.network.layers[0].activation == given.network.layers[0].activation
    has_skips = [each.network.spans[-1].sources.start == 0 for each in (problem, given)]
    assert has_skips[0] == has_skips[1]
    assert problem.upper.max() == given.upper.max()


@pytest.mark.parametrize("hidden", [(12,), (4, 4)])
def test_alpha_alone(hidden):
    problem, predict = fitted(regression(*wave(), hidden), choose_width=False)
    assert problem.network.hidden == hidden
    assert miss(predict) < 0.06


@pytest.mark.parametrize("alpha", [0.0, 0.013])
def test_width_alone(alpha):
    problem, predict = fitted(regression(*wave(), alpha=alpha), choose_alpha=False)
    assert problem.alpha == alpha
    assert miss(predict) < 0.07


def test_an_interrupted_choice_still_gives_a_network():
    stages = []

    def stop_soon(progress):
        stages.append(progress.stage)
        job.interrupted = len(stages) >= 12

    with Job(progress=stop_soon) as job:
        selection = select(regression(*wave()), job)
    assert set(stages) == {"selection"} and len(stages) <= 13
    assert np.isfinite(selection.problem.value(selection.weights))


def test_no_time_at_all_still_gives_a_network():
    with Job(max_time=1e-9) as job:
        selection = select(regression(*wave()), job)
    assert np.isfinite(selection.problem.value(selection.weights))


def test_step_units_are_refused():
    with pytest.raises(InputError, match="step units"):
        chosen(regression(*wave(), network={"activation": "step"}))
