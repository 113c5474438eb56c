"""The arrays that the training kernels take."""

from typing import NamedTuple

import numpy as np

from gota.network.activations import Array

# Columns of Circuit.units.
FIRST_SOURCE, END_SOURCE, FIRST_WEIGHT, KIND, FIRST_READER, END_READER = range(6)
# Columns of Circuit.links.
WEIGHT, TARGET, SOURCE = range(3)
# Rows of Circuit.limits.
DECAY, LOWER, UPPER = range(3)
# How much a sweep computes.
VALUE, GRADIENT, GAUSS_NEWTON = range(3)


class Circuit(NamedTuple):
    """A network and its criterion. Derivatives are taken for the weights in `links`, in order."""

    units: np.ndarray  # [units, 6] integers; the rows of inputs are unused
    gains: Array  # [units]
    links: np.ndarray  # [links, 3] integers; a bias has the source len(units), which is always 1
    limits: Array  # [3, weights]
    n_inputs: int
    n_outputs: int
    loss: int
    matrix_stride: int = 1  # above 1, the Gauss-Newton matrix is estimated from every such block


class Scratch(NamedTuple):
    """One thread's memory for one block of rows, in the table's precision."""

    weights: np.ndarray  # [weights + units]: times the gains; then one unit's outgoing weights
    values: np.ndarray  # [units + 1, block]
    slopes: np.ndarray  # [units, block]
    deltas: np.ndarray  # [units, block]: the derivative by a unit's weighted input, gain included
    jacobian: np.ndarray  # [links, block], padded with rows of 0
