"""Interval arithmetic on [boxes, rows, units], and the floor from equal inputs."""

import numpy as np

from gota.checker.statement import Statement, demand
from gota.network import Array, Layer

TINY = 2.0**-1010  # above all that underflow can lose
# Covers tanh's rounding, and the distance from a saturated sigmoid to its limit.
SIGMOID_PAD = 2.0**-47

# A unit is first + second * tanh(rate * gain * z), or clip(gain * z, first, second), or a step.
SIGMOIDS = {"tanh": (1, 0, 1), "logistic": (0.5, 0.5, 0.5), "centred_logistic": (0.5, 0, 0.5)}
CLIPS = {"identity": (-np.inf, np.inf), "relu": (0, np.inf), "ramp": (0, 1)}


def units_of(statement: Statement) -> list[tuple[str, float]]:
    """Per layer, the function of x and the rate in x = rate * z. An entropy reads the logits."""
    layers = list(statement.network.layers)
    if statement.loss == "cross_entropy":
        layers[-1] = Layer(1, "identity", layers[-1].gain)
    for layer in layers:
        known = layer.activation in (*SIGMOIDS, *CLIPS, "step")
        demand(known, f"The activation {layer.activation} has no bound")
    return [(one.activation, one.gain * SIGMOIDS.get(one.activation, [1])[0]) for one in layers]


def value_range(kind: str, low: Array, high: Array) -> tuple[Array, Array]:
    if kind in SIGMOIDS:
        _, first, second = SIGMOIDS[kind]
        bottom, top = first + second * np.tanh(low), first + second * np.tanh(high)
        return bottom - SIGMOID_PAD, top + SIGMOID_PAD
    if kind in CLIPS:
        return np.clip(low, *CLIPS[kind]), np.clip(high, *CLIPS[kind])
    return np.heaviside(low, 0.0), np.heaviside(high, 0.0)


def unit_table(statement: Statement, n_boxes: int, inputs: Array | float, one: float) -> Array:
    """[boxes, rows, units + 1], with the inputs and, last, the constant that biases multiply."""
    table = np.zeros((n_boxes, len(statement.rows), statement.network.n_units + 1))
    table[..., : statement.network.n_inputs], table[..., -1] = inputs, one
    return table


def wiring(statement: Statement) -> list[tuple[np.ndarray, np.ndarray, slice]]:
    """Per layer: its sources with the constant last, its [units, sources] weights, its units."""
    network = statement.network
    matrices = network.matrices(np.arange(network.n_weights))
    return [
        (np.r_[span.sources, -1], matrix, span.units)
        for span, matrix in zip(network.spans, matrices, strict=True)
    ]


def product_range(
    lower: Array, upper: Array, low: Array, high: Array, rate: float, slop: float
) -> tuple[Array, Array]:
    """x for weights [boxes, units, sources] and sources [boxes, rows, sources]."""
    ends = [w[:, None] * h[:, :, None] for w in (lower, upper) for h in (low, high)]
    least = np.minimum(np.minimum(ends[0], ends[1]), np.minimum(ends[2], ends[3]))
    most = np.maximum(np.maximum(ends[0], ends[1]), np.maximum(ends[2], ends[3]))
    pad = slop * np.maximum(most, -least).sum(axis=3) + TINY
    return rate * (least.sum(axis=3) - pad), rate * (most.sum(axis=3) + pad)


def softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def log_sum_exp(x: Array) -> Array:
    lead = x.max(axis=-1)
    return lead + np.log(np.exp(x - lead[..., None]).sum(axis=-1))


def loss_range(statement: Statement, low: Array, high: Array) -> tuple[Array, Array]:
    """Each weighted term of the loss, for outputs (logits, for an entropy) in these ranges."""
    y, slop, absolute = statement.rows.Y, statement.slop, statement.slop
    if statement.loss == "squared":
        least, most = (
            0.5 * (y - np.clip(y, low, high)) ** 2,
            0.5 * np.maximum(y - low, high - y) ** 2,
        )
        absolute = TINY
    elif statement.network.layers[-1].activation == "softmax":
        is_own = np.eye(y.shape[1], dtype=bool)
        least = y * log_sum_exp(np.where(is_own, 0, low[..., None, :] - high[..., None]))
        most = y * log_sum_exp(np.where(is_own, 0, high[..., None, :] - low[..., None]))
    else:
        least = (1 - y) * softplus(low) + y * softplus(-high)
        most = (1 - y) * softplus(high) + y * softplus(-low)
    weight = statement.rows.weight[:, None]
    least = np.maximum(least * (1 - slop) - absolute, 0)
    return weight * least, weight * (most * (1 + slop) + absolute)


def total_range(
    statement: Statement, lower: Array, upper: Array, least: Array, most: Array
) -> tuple[Array, Array]:
    """The objective's range, from that of the loss's terms."""
    decay, slop = 0.5 * statement.alpha * statement.network.is_connection, statement.slop
    below = least.sum(axis=(1, 2)) + np.clip(0, lower, upper) ** 2 @ decay
    above = most.sum(axis=(1, 2)) + np.maximum(upper, -lower) ** 2 @ decay
    return below * (1 - slop) - TINY, above * (1 + slop) + TINY


def objective_range(statement: Statement, lower: Array, upper: Array) -> tuple[Array, Array]:
    """Bounds on the objective in each box of [boxes, weights]."""
    low, high = (unit_table(statement, len(lower), statement.rows.X, 1) for _ in range(2))
    for (kind, rate), (sources, own, units) in zip(
        units_of(statement), wiring(statement), strict=True
    ):
        step = max(1, 2**20 // (len(lower) * own.size))
        for rows in (slice(first, first + step) for first in range(0, low.shape[1], step)):
            below, above = low[:, rows][..., sources], high[:, rows][..., sources]
            x = product_range(lower[:, own], upper[:, own], below, above, rate, statement.slop)
            low[:, rows, units], high[:, rows, units] = value_range(kind, *x)
    terms = loss_range(statement, low[..., units], high[..., units])
    return total_range(statement, lower, upper, *terms)


def equal_inputs_floor(statement: Statement) -> float:
    """The loss of predicting the mean of each group of rows with equal inputs, rounded down."""
    rows, slop = statement.rows, statement.slop
    _, first, group = np.unique(rows.X, axis=0, return_index=True, return_inverse=True)
    group = group.ravel()

    def sums(columns: Array) -> Array:
        return np.stack([np.bincount(group, rows.weight * column) for column in columns.T], axis=1)

    if statement.loss == "squared":
        shifted = rows.Y - rows.Y[first][group]
        means = sums(shifted) / np.bincount(group, rows.weight)[:, None]
        scatter, size = sums((shifted - means[group]) ** 2).sum(), sums(shifted**2).sum()
        return max(0.0, 0.5 * float(scatter - 2 * slop * size))
    if statement.network.layers[-1].activation == "softmax":
        mass = sums(rows.Y)
    else:
        mass = np.stack([sums(rows.Y), sums(1 - rows.Y)], axis=2)
    share = np.maximum(mass / mass.sum(axis=-1, keepdims=True), 1e-300)
    return max(0.0, float(-np.sum(mass * np.log(share)) * (1 - slop) - slop * mass.sum()))
