"""The reference problems for proofs."""

import numpy as np
from common import table

from gota import Network, Problem, datasets


def regression(name, width, alpha=0.01, bounds=10.0):
    """A standardised table, tanh units and a linear output."""
    X, y = table(name)
    network = Network.mlp(X.shape[1], [width])
    return Problem(network, X, y, alpha=alpha, bounds=bounds, standardize=True)


def xor(hidden, alpha):
    network = Network.mlp(2, hidden, activation="logistic", output_activation="logistic")
    return Problem(network, *datasets.xor(), alpha=alpha, bounds=10.0)


def rat42():
    """NIST's model b1 / (1 + exp(b2 - b3 x)), on the raw data."""
    reach = np.array([1.0, 10.0, 200.0, 0.0])
    network = Network.mlp(1, [1], activation="logistic")
    return Problem(network, *table("nist_Rat42"), bounds=(-reach, reach))


PROBLEMS = {
    "A": ("XOR 2-1", lambda: xor([], 0.0)),
    "B": ("XOR 2-1-1", lambda: xor([1], 0.0)),
    "C": ("XOR 2-2-1, alpha 0.01", lambda: xor([2], 0.01)),
    "D": ("Rat42 1-1-1", rat42),
    "E": ("mcycle 1-1-1", lambda: regression("mcycle", 1)),
    "F": ("mcycle 1-2-1", lambda: regression("mcycle", 2)),
    "G": ("mcycle 1-3-1", lambda: regression("mcycle", 3)),
    "H": ("ethanol 2-1-1", lambda: regression("ethanol", 1)),
    "I": ("ethanol 2-2-1", lambda: regression("ethanol", 2)),
    "J": ("mcycle 1-8-1", lambda: regression("mcycle", 8)),
    "K": ("yacht 6-1-1", lambda: regression("yacht", 1)),
}
