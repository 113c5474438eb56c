"""The criteria that a network can be trained on. docs/networks.md gives the formulas."""

import numpy as np

from gota.errors import InputError, check_choice
from gota.network.activations import Array
from gota.network.wiring import Network

# Kernels branch on these codes.
SQUARED, CROSS_ENTROPY, MIN_MAX, FIGURE_OF_MERIT, LOG_RESIDUAL = range(5)

LOSSES = {
    "squared": SQUARED,
    "cross_entropy": CROSS_ENTROPY,
    "min_max": MIN_MAX,
    "figure_of_merit": FIGURE_OF_MERIT,
    "log_residual": LOG_RESIDUAL,
}

LOG_RESIDUAL_LIMIT = 17.0


def check_loss(loss: str, network: Network, targets: Array) -> None:
    """Refuse a criterion that does not suit the outputs or the targets."""
    check_choice("loss", loss, LOSSES)
    output = network.layers[-1].activation
    if loss == "cross_entropy":
        if output not in ("logistic", "softmax"):
            raise InputError(f"cross_entropy needs logistic or softmax outputs, not {output}")
        if targets.min() < 0 or targets.max() > 1:
            raise InputError("cross_entropy needs targets from 0 to 1")
        if output == "softmax" and np.abs(targets.sum(axis=1) - 1).max() > 1e-9:
            raise InputError("With softmax outputs, each row of targets must add up to 1")
    elif output == "softmax":
        raise InputError(f"softmax outputs need the loss cross_entropy, not {loss}")
    if loss == "figure_of_merit" and network.n_outputs < 2:
        raise InputError("figure_of_merit compares outputs, so it needs one output for each class")
    if loss == "log_residual" and output not in ("logistic", "centred_logistic"):
        raise InputError(f"log_residual needs logistic or centred_logistic outputs, not {output}")
