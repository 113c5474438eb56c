"""Looks for points that lie below their box's bound, on random networks, data and boxes."""

from dataclasses import dataclass

import numpy as np

from gota import Network, Problem
from gota.checker.affine import affine_bounds
from gota.checker.statement import Statement
from gota.network import ACTIVATIONS, Layer

HIDDEN = ["tanh", "tanh", "logistic", "relu", "centred_logistic", "ramp", "identity", "step"]
OUTPUTS = [
    *[("identity", "squared")] * 3,
    ("logistic", "squared"),
    ("tanh", "squared"),
    ("logistic", "cross_entropy"),
    ("softmax", "cross_entropy"),
    ("relu", "squared"),
    ("step", "squared"),
]


def random_problem(rng, max_rows=8, bounds=None):
    """Up to three hidden layers, each reading any range of earlier units."""
    output, loss = OUTPUTS[rng.integers(len(OUTPUTS))]
    n_inputs, n_rows = int(rng.integers(1, 3)), int(rng.integers(1, max_rows + 1))
    n_outputs = int(rng.integers(1, 3)) + (output == "softmax")
    kinds = [*rng.choice(HIDDEN, rng.choice([0, 1, 1, 2, 2, 3])).tolist(), output]
    layers, n_units = [], n_inputs
    for number, kind in enumerate(kinds, 1):
        size = n_outputs if number == len(kinds) else int(rng.integers(1, 3))
        reads = (int(rng.integers(n_units)), n_units) if rng.random() < 0.3 else None
        layers.append(Layer(size, kind, float(rng.choice([1, 1, 0.5, 3])), reads))
        n_units += size
    X = rng.normal(size=(n_rows, n_inputs)) * 10 ** rng.choice([0, 0, 0, -2, 2.0])
    X[rng.random(n_rows) < 0.2] = X[0]
    if output == "softmax":
        Y = rng.dirichlet(np.ones(n_outputs), n_rows)
        Y = np.eye(n_outputs)[Y.argmax(axis=1)] if rng.random() < 0.6 else Y
    elif output == "identity":
        Y = rng.normal(size=(n_rows, n_outputs)) * 10 ** rng.choice([0, 0, -3, 3.0])
    else:
        Y = rng.uniform(-0.3, 1.3, (n_rows, n_outputs))
        Y = Y.clip(0, 1) if loss == "cross_entropy" or rng.random() < 0.7 else Y
    weight = 10 ** rng.uniform(-2, 2, n_rows) if rng.random() < 0.3 else None
    alpha = float(rng.choice([0, 0.01, 1]))
    network = Network(n_inputs, tuple(layers))
    return Problem(network, X, Y, loss=loss, alpha=alpha, sample_weight=weight, bounds=bounds)


def random_boxes(rng, size, count):
    """From thin to wide, some with fixed weights and some with far wider output weights."""
    centre = rng.normal(size=size) * rng.choice([0.3, 1, 3]) + 0.5 * rng.normal(size=(count, size))
    radius = 10 ** rng.uniform(-4, 0.7, (count, 1)) * 10 ** rng.uniform(-1, 0, (count, size))
    radius *= rng.random((count, size)) >= rng.choice([0, 0.3, 0.7], (count, 1))
    radius[rng.random(count) < 0.2, -2:] = 5.0
    return centre - radius, centre + radius


def objectives(problem, points):
    """The objective at [any, weights], by plain NumPy in extended precision."""
    network, rows, points = problem.network, problem.rows, points.astype(np.longdouble)
    values = np.zeros((len(points), len(rows), network.n_units), dtype=np.longdouble)
    values[..., : network.n_inputs] = rows.X
    for layer, span in zip(network.layers, network.spans, strict=True):
        matrix = points[:, span.weights].reshape(len(points), layer.size, -1).swapaxes(1, 2)
        z = layer.gain * (values[..., span.sources] @ matrix[:, :-1] + matrix[:, -1:])
        values[..., span.units] = ACTIVATIONS[layer.activation].function(z)
    if problem.loss == "squared":
        terms = 0.5 * (values[..., span.units] - rows.Y) ** 2
    elif layer.activation == "softmax":
        terms = rows.Y * (np.logaddexp.reduce(z, axis=2, keepdims=True) - z)
    else:
        terms = (1 - rows.Y) * np.logaddexp(0, z) + rows.Y * np.logaddexp(0, -z)
    return terms.sum(axis=2) @ rows.weight + 0.5 * points**2 @ problem.decay


def least_found(problem, lower, upper, rng, hint=None):
    """Per box, the least objective among corners, inner points and the hinted point."""
    shares = rng.random((5, *lower.shape))
    points = list(np.clip(lower + shares * (upper - lower), lower, upper))
    points[:3] = np.where(shares[:3] < 0.5, lower, upper)
    points += [] if hint is None else [hint]
    return np.min([objectives(problem, point) for point in points], axis=0)


@dataclass
class Findings:
    boxes: int = 0
    violations: int = 0
    sharp: int = 0  # boxes whose best bound is within 1% of a point's objective


def examine(boxes, problem, rng, count, findings, with_checker=True):
    """Bound random boxes in every way that the module `boxes` offers, and try to refute that."""
    lower, upper = random_boxes(rng, problem.size, count)
    nodes = np.c_[lower, upper, 0.5 * (lower + upper), np.zeros((count, 2))]
    sampled = least_found(problem, lower, upper, rng)
    cutoff = float(np.quantile(sampled, 0.8)) + 1e-6
    strongest = boxes.strongest_bound(problem, lower[0], upper[0]).evaluate(nodes, cutoff, True)
    bounds = [
        strongest.lower,
        boxes.IntervalBound(problem, lower[0], upper[0]).evaluate(nodes, cutoff, False).lower,
        boxes.LipschitzBound(problem, lower[0], upper[0], True)
        .evaluate(nodes, cutoff, False)
        .lower,
    ]
    if with_checker and "witness" in strongest.evidence:
        given = problem.network, problem.rows, problem.loss, problem.alpha
        statement = Statement(*given, problem.lower, problem.upper, cutoff, {})
        with np.errstate(all="ignore"):
            witness = strongest.evidence["witness"].astype(float)
            bounds.append(np.minimum(affine_bounds(statement, lower, upper, witness), cutoff))
    hint = np.clip(boxes.corners(strongest.nodes)[2], lower, upper)
    least = np.minimum(sampled, objectives(problem, hint))
    best = np.fmax.reduce(bounds)
    findings.boxes += count
    findings.violations += int((best > least).sum())
    findings.sharp += int((best > 0.99 * least).sum())
