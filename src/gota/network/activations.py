"""The kinds of unit. A unit computes f(gain * z), where z is its weighted input plus its bias."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Elementwise = Callable[[Array], NDArray[Any]]

# Kernels branch on these codes.
IDENTITY, TANH, LOGISTIC, RELU, SOFTSIGN, SOFTMAX = range(6)
STEP, RAMP, CENTRED_LOGISTIC, SINE, COSINE, GAUSSIAN = range(6, 12)


@dataclass(frozen=True)
class Activation:
    code: int
    function: Elementwise
    slope: Elementwise | None  # None where no gradient can train the unit alone


def logistic(z: Array) -> Array:
    """1 / (1 + exp(-z)), accurate in both tails and free of overflow."""
    small = np.exp(-np.abs(z))
    return np.where(z >= 0, 1.0, small) / (1 + small)


def softmax(z: Array) -> Array:
    powers = np.exp(z - z.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _logistic_slope(z: Array) -> Array:
    return logistic(z) * logistic(-z)


ACTIVATIONS = {
    "identity": Activation(IDENTITY, lambda z: z, np.ones_like),
    "tanh": Activation(TANH, np.tanh, lambda z: 1 - np.tanh(z) ** 2),
    "logistic": Activation(LOGISTIC, logistic, _logistic_slope),
    "relu": Activation(RELU, lambda z: np.maximum(z, 0.0), lambda z: (z > 0) * 1.0),
    "softsign": Activation(SOFTSIGN, lambda z: z / (1 + abs(z)), lambda z: (1 + abs(z)) ** -2.0),
    "softmax": Activation(SOFTMAX, softmax, None),
    "step": Activation(STEP, lambda z: (z > 0) * 1.0, None),
    "ramp": Activation(RAMP, lambda z: np.clip(z, 0.0, 1.0), lambda z: ((z > 0) & (z < 1)) * 1.0),
    "centred_logistic": Activation(CENTRED_LOGISTIC, lambda z: np.tanh(z / 2) / 2, _logistic_slope),
    "sine": Activation(SINE, np.sin, np.cos),
    "cosine": Activation(COSINE, np.cos, lambda z: -np.sin(z)),
    "gaussian": Activation(GAUSSIAN, lambda z: np.exp(-z * z), lambda z: -2 * z * np.exp(-z * z)),
}
