import numpy as np
import pytest

from gota.kernels.training.prediction import scaled_outputs
from gota.network import ACTIVATIONS, Network, Scaling

NETWORKS = [
    *(Network.mlp(3, (4,), 2, activation=name) for name in ACTIVATIONS if name != "softmax"),
    Network.mlp(3, (), 1),
    Network.mlp(3, (3, 2), 3, output_activation="softmax", skip_connections=True),
    Network.mlp(3, (2,), 1, activation="logistic", output_activation="logistic", gain=2.5),
]


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("rows", [1, 15, 17, 143, 145, 2**15 + 1])
def test_the_kernel_agrees_with_numpy(network, rows):
    rng = np.random.default_rng(rows)
    weights, X = rng.normal(size=network.n_weights), 1e9 + 50 * rng.normal(size=(rows, 3))
    X[0, 0] += 1e6  # far into the units' tails
    scaling = Scaling(np.full(3, 1e9), np.array([50.0, 20.0, 70.0]), np.zeros(1), np.ones(1))
    expected = network.predict(weights, scaling.inputs(X))
    for layout in (X, np.asfortranarray(X)):
        found = scaled_outputs(network, weights, scaling, layout)
        np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-10)
    assert X.flags.writeable
