"""The per-pattern kernels against NumPy, and the solvers that rest on them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from stepping import classic, jacobian, state_after

from gota import InputError, Layer, Network, Problem, datasets, solve
from gota.local.patterns import patterns_of
from gota.network import ACTIVATIONS

HIDDEN = [name for name in ACTIVATIONS if name not in ("softmax", "step")]
OUTPUTS = [
    ("identity", "squared"),
    ("logistic", "squared"),
    ("logistic", "cross_entropy"),
    ("softmax", "cross_entropy"),
    ("tanh", "min_max"),
    ("logistic", "figure_of_merit"),
    ("logistic", "log_residual"),
]


def tangled(hidden="tanh", output="identity", loss="squared", n_inputs=3, **options):
    """Skip and hidden-to-hidden links, gains, sample weights, decay and a missing link."""
    rng = np.random.default_rng(0)
    layers = (Layer(5, hidden, 1.3), Layer(2, hidden, 0.7, (1, n_inputs + 4)))
    network = Network(n_inputs, (*layers, Layer(3, output, reads=(0, n_inputs + 7))), missing=(1,))
    X, y = rng.normal(size=(7, n_inputs)), np.eye(3)[rng.integers(3, size=7)]
    options = {"alpha": 0.1, "sample_weight": rng.uniform(0.5, 2, 7), **options}
    problem = Problem(network, X, y, loss=loss, **options)
    return problem, problem.random_start(rng)


@pytest.mark.parametrize(
    "shape",
    [(hidden,) for hidden in HIDDEN]
    + [("tanh", *output) for output in OUTPUTS]
    + [("tanh", "identity", "squared", n_inputs) for n_inputs in range(1, 10)],
    ids=str,
)
def test_gradient_and_curvature_equal_the_batch_kernels(shape):
    problem, w = tangled(*shape)
    _, gradient, matrix = problem.gauss_newton(w)
    assert_allclose(patterns_of(problem).gradient(w, 0, 0), gradient, atol=1e-11)
    assert_allclose(patterns_of(problem).curvatures(w), matrix.diagonal(), atol=1e-11)


@pytest.mark.parametrize("mode", ["sequential", "shuffled"])
def test_pattern_updates_follow_the_given_order_within_the_box(mode):
    problem, start = tangled(bounds=0.6, standardize=True)
    rows, rng = problem.scaling.apply(problem.given_rows), np.random.default_rng(0)
    w, step = start, 0
    for _ in range(2):
        for row in rng.permutation(7) if mode == "shuffled" else range(7):
            alpha = 0.1 * rows.weight[row] / rows.weight.sum()
            gradient = problem.replace(rows=rows.take([row]), alpha=alpha).value_and_gradient(w)[1]
            step = problem.clip(w - 0.1 * gradient + 0.9 * step) - w
            w = w + step
    assert (np.abs(w) == 0.6).any()
    state = state_after(2, "backprop", problem, start, mode=mode, learning_rate=0.1)
    assert_allclose(state.point.weights, w, atol=1e-12)


# A 1-1-1 logistic network on the one pattern 2 -> 1, worked by the chain rule.
W = np.array([0.3, -0.2, 0.8, 0.1])
H = 1 / (1 + np.exp(-0.4))
OUT = 1 / (1 + np.exp(-(0.8 * H + 0.1)))


def chain_step(offset=0.0, look_ahead=0.0, rescaling=1.0):
    delta = (1 - OUT) * (OUT * (1 - OUT) + offset)
    outer = 0.5 * rescaling * delta * np.array([H, 1])
    back = 0.8 + look_ahead * (0.8 + outer[0])
    return np.r_[
        0.5 * rescaling**2 * delta * back * (H * (1 - H) + offset) * np.array([2, 1]), outer
    ]


def after_one_epoch(name="backprop", **options):
    problem = classic((np.array([[2.0]]), np.ones(1)), [1])
    return state_after(1, name, problem, W, learning_rate=0.5, **options).point.weights


@pytest.mark.parametrize("mode", ["batch", "sequential"])
def test_each_change_to_backpropagation(mode):
    assert_allclose(after_one_epoch(mode=mode, prime_offset=0.1), W + chain_step(offset=0.1))
    assert_allclose(after_one_epoch(mode=mode, look_ahead=0.4), W + chain_step(look_ahead=0.4))
    assert_allclose(after_one_epoch(mode=mode, error_rescaling=6), W + chain_step(rescaling=6))
    assert_allclose(after_one_epoch(mode=mode, dead_zone=1 - OUT - 0.01), W + chain_step())
    assert_allclose(after_one_epoch(mode=mode, dead_zone=1 - OUT + 0.01), W)
    step = chain_step()
    gains = 1 + 0.3 * np.array([step[1] / 0.5 * 0.4, step[3] / 0.5 * (0.8 * H + 0.1)])
    assert_allclose(after_one_epoch(mode=mode, gain_rate=0.3), (W + step) * gains.repeat(2))


def test_quickprop_offsets_logistic_slopes_and_can_split_its_rate():
    assert_allclose(after_one_epoch("quickprop", split_by_fan_in=True), W + chain_step(0.1) / 2)


def test_descent_epsilon_goes_on_where_a_fixed_dead_zone_stops():
    problem = classic(datasets.majority(), [2])
    fixed = solve(problem, "backprop", dead_zone=0.3, max_iterations=600)
    lowered = solve(problem, "backprop", dead_zone=0.3, dead_zone_decay=0.99, max_iterations=600)
    assert fixed.status == "converged"
    assert lowered.objective < fixed.objective / 10


@pytest.mark.parametrize(
    ("rule", "output"), [("per_output", pair) for pair in OUTPUTS[:4]] + [("summed", OUTPUTS[1])]
)
def test_ggbp_against_numerical_jacobians(rule, output):
    problem, w = tangled("tanh", *output, alpha=0.0)
    network, rows = problem.network, problem.rows
    hidden, step = slice(network.spans[-1].weights.start), 0
    for x, target, weight in zip(rows.X, rows.Y, rows.weight, strict=True):
        J = jacobian(lambda w, x=x: network.predict(w, [x])[0], w)
        wanted = 0.5 * (target - network.predict(w, [x])[0])
        own = wanted / ((J**2).sum(axis=1) + 0.01) @ J
        if rule == "summed":
            own[hidden], S = 0, J.sum(axis=0)[hidden]
            own[hidden] = (wanted.sum() - (J @ own).sum()) * S / (S @ S + 0.01)
        step += weight * own
    state = state_after(1, "ggbp", problem, w, learning_rate=0.5, hidden_rule=rule)
    assert_allclose(state.point.weights, problem.clip(w + step), atol=1e-7)


def single_layer(X, y, output, **options):
    y = np.array(y, dtype=float)
    network = Network.mlp(len(X[0]), (), y[0].size, output_activation=output)
    return Problem(network, X, y, **options)


@pytest.mark.parametrize(
    ("rule", "step"), [("fixed", 1), ("normalised", 1 / 3), ("relaxation", 1.5 * 2 / 9)]
)
def test_one_perceptron_correction(rule, step):
    problem = single_layer([[2, 2], [0, -30]], [1, 0], "step")
    state = state_after(1, "perceptron", problem, [-2, 1, 0], rule=rule)
    assert_allclose(state.weights, [-2 + 2 * step, 1 + 2 * step, step])


def test_the_multiclass_perceptron_moves_the_true_class_and_its_rival():
    problem = single_layer([[2]], [[1, 0, 0]], "softmax", loss="cross_entropy")
    state = state_after(1, "perceptron", problem, [0, 0, -1, 0, 1, 0])
    assert_allclose(state.weights, [2, 1, -1, 0, -1, -1])


@pytest.mark.parametrize("rule", ["fixed", "normalised", "relaxation"])
@pytest.mark.parametrize("output", [("step", "squared"), ("logistic", "cross_entropy")])
def test_the_perceptron_separates_what_can_be_separated(rule, output):
    X, y = datasets.majority(5)
    problem = single_layer(X, y, output[0], loss=output[1])
    result = solve(problem, "perceptron", rule=rule)
    assert "separated" in result.message
    assert_allclose(problem.network.predict(result.weights, X)[:, 0].round(), y)
    stuck = solve(single_layer(*datasets.xor(), "step"), "perceptron", rule=rule, max_iterations=50)
    assert stuck.status == "iteration_limit"


@pytest.mark.parametrize(
    ("problem", "name", "options", "reason"),
    [
        (classic(datasets.xor(), [2]), "perceptron", {}, "hidden units"),
        (single_layer([[0], [1], [2]], [0, 1, 2], "identity"), "perceptron", {}, "two values"),
        (single_layer([[0], [1]], [0, 1], "step"), "backprop", {}, "needs a gradient"),
        (tangled("tanh", "tanh", "min_max")[0], "ggbp", {}, "min_max"),
        (tangled("tanh", *OUTPUTS[3])[0], "ggbp", {"hidden_rule": "summed"}, "softmax"),
        (classic(datasets.xor(), [600]), "newton", {}, "at most 2,000"),
        (classic(datasets.xor(), [2, 2]), "cascade", {}, "every hidden unit"),
        (classic(datasets.xor(), [2], bounds=(1, 2)), "grow_prune", {}, "be 0"),
    ],
)
def test_what_cannot_work_is_refused(problem, name, options, reason):
    with pytest.raises(InputError, match=reason):
        solve(problem, name, **options)
