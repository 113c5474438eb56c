import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gota.errors import InputError
from gota.network import ACTIVATIONS, Layer, Network, Rows, Scaling


def test_links_give_the_network_that_they_describe():
    links = [(0, 2), (1, 3), (2, 3), (0, 4), (3, 4)]
    network = Network.from_links(2, 2, 1, links)
    weights = np.full(network.n_weights, 0.5)
    weights[list(network.missing)] = 0.0
    x0, x1 = 0.3, -1.2
    first = np.tanh(0.5 * x0 + 0.5)
    second = np.tanh(0.5 * x1 + 0.5 * first + 0.5)
    assert network.n_weights - len(network.missing) == len(links) + 3
    assert network.predict(weights, [[x0, x1]])[0, 0] == pytest.approx(0.5 * (x0 + second + 1))


def test_skip_connections_join_only_the_inputs_to_the_outputs():
    network = Network.mlp(3, (4, 2), 2, skip_connections=True)
    assert network.n_weights - len(network.missing) == 4 * 4 + 2 * 5 + 2 * (3 + 2 + 1)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Network.mlp(2, (0,)), "size"),
        (lambda: Network.mlp(2, (2.5,)), "whole number"),
        (lambda: Network.mlp(2, (3,), activation="swish"), "swish"),
        (lambda: Network.mlp(2, (3,), activation="softmax"), "output layer only"),
        (lambda: Network.mlp(2, (10**9,)), "number of weights"),
        (lambda: Network(2, [Layer(1, reads=(0, 3))]), "reads"),
        (lambda: Network.from_links(2, 2, 1, [(3, 2)]), "3 -> 2"),
    ],
)
def test_an_impossible_network_is_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


@pytest.mark.parametrize("name", [name for name, each in ACTIVATIONS.items() if each.slope])
def test_slopes_match_finite_differences(name):
    z, unit = np.linspace(-3.05, 3.05, 20), ACTIVATIONS[name]
    expected = (unit.function(z + 1e-6) - unit.function(z - 1e-6)) / 2e-6
    np.testing.assert_allclose(unit.slope(z), expected, atol=1e-8)


@given(st.integers(0, 10**6))
def test_order_does_not_matter_and_weights_equal_repeats(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(-1, 2, (30, 3)) * rng.choice([1.0, -1.0], (30, 3))  # with both zeros
    values[:5, 0] = rng.normal(size=5)
    repeats = rng.integers(0, 3, 30)
    repeats[0] = 1
    repeated = rng.permutation(values.repeat(repeats, axis=0))
    weighted = Rows.checked(values[:, :2], values[:, 2], repeats).merged()
    assert weighted.digest() == Rows.checked(repeated[:, :2], repeated[:, 2]).merged().digest()
    np.testing.assert_array_equal(np.c_[weighted.X, weighted.Y], np.unique(repeated, axis=0))


def test_scaling_copes_with_huge_tiny_and_constant_columns():
    base = np.random.default_rng(0).normal(size=50)
    rows = Rows.checked(np.c_[base * 1e200, base * 1e-200, np.full(50, 0.1)], base + 1e6)
    scaled = Scaling.standard(rows, scale_targets=True).apply(rows)
    standard = (base - base.mean()) / base.std()
    np.testing.assert_allclose(scaled.X, np.c_[standard, standard, np.zeros(50)], atol=1e-14)
    np.testing.assert_allclose(scaled.Y[:, 0], standard, atol=1e-9)


@pytest.mark.parametrize("hidden", [(), (3,), (3, 2)])
@pytest.mark.parametrize("skip", [False, True])
def test_raw_weights_take_raw_inputs(hidden, skip):
    rng = np.random.default_rng(1)
    rows = Rows.checked(rng.normal(5, 3, (20, 2)), rng.normal(-7, 9, (20, 2)))
    network, scaling = (
        Network.mlp(2, hidden, 2, skip_connections=skip),
        Scaling.standard(rows, True),
    )
    weights = rng.normal(size=network.n_weights)
    expected = scaling.raw_outputs(network.predict(weights, scaling.inputs(rows.X)))
    np.testing.assert_allclose(
        network.predict(scaling.raw_weights(network, weights), rows.X), expected
    )
