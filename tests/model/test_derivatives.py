import numpy as np
import pytest

from gota.model.derivatives import input_jacobian, weight_jacobian
from gota.network import ACTIVATIONS, Network

NETWORKS = [
    *(Network.mlp(3, (4,), 2, activation=name) for name in ACTIVATIONS if name != "softmax"),
    Network.mlp(3, (), 1),
    Network.mlp(3, (3, 2), 3, output_activation="softmax", skip_connections=True),
    Network.mlp(3, (2,), 1, activation="logistic", output_activation="logistic", gain=2.5),
    Network.from_links(3, 2, 1, [(0, 3), (1, 3), (3, 4), (2, 4), (3, 5), (4, 5), (0, 5)]),
]


def differences(function, size, step=1e-6):
    columns = [(function(shift) - function(-shift)) / (2 * step) for shift in step * np.eye(size)]
    return np.stack(columns, axis=-1)


@pytest.mark.parametrize("network", NETWORKS)
def test_jacobians_agree_with_finite_differences(network):
    rng = np.random.default_rng(0)
    weights, X = rng.normal(size=network.n_weights), rng.normal(size=(7, 3))
    by_input = differences(lambda shift: network.predict(weights, X + shift), 3)
    by_weight = differences(lambda shift: network.predict(weights + shift, X), len(weights))
    np.testing.assert_allclose(input_jacobian(network, weights, X), by_input, atol=1e-7)
    np.testing.assert_allclose(weight_jacobian(network, weights, X), by_weight, atol=1e-7)


def test_blocks_of_rows_give_the_same_derivatives():
    network, rng = Network.mlp(2, (300,), 2), np.random.default_rng(1)
    weights, X = rng.normal(size=network.n_weights), rng.normal(size=(1000, 2))
    whole = input_jacobian(network, weights, X)
    np.testing.assert_allclose(whole[-3:], input_jacobian(network, weights, X[-3:]), atol=1e-12)
