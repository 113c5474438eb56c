"""No bound may ever be too high."""

import importlib.util
import sys
import types
from pathlib import Path

import mpmath
import numpy as np
import pytest
from random_boxes import Findings, examine, objectives, random_boxes, random_problem
from support import XOR_X, XOR_Y

from gota import Network, Problem
from gota.kernels.bounds.forms import empty_forms
from gota.kernels.bounds.layout import HIGH, LOW
from gota.kernels.bounds.relaxation import empty_fit
from gota.proof import boxes

MODULES = [
    *(f"gota.kernels.bounds.{name}" for name in ("layout", "units", "intervals", "forms")),
    *(f"gota.kernels.bounds.{name}" for name in ("affine", "relaxation", "boxes")),
    "gota.proof.boxes",
]
EXACT = {
    "tanh": mpmath.tanh,
    "logistic": mpmath.sigmoid,
    "centred_logistic": lambda z: mpmath.sigmoid(z) - 0.5,
    "identity": lambda z: z,
    "relu": lambda z: max(z, 0),
    "ramp": lambda z: min(max(z, 0), 1),
    "step": lambda z: int(z > 0),
}


def test_no_point_lies_below_its_boxs_bound():
    rng, findings = np.random.default_rng(0), Findings()
    for _ in range(200):
        examine(boxes, random_problem(rng), rng, 60, findings)
    assert findings.violations == 0
    assert findings.sharp > findings.boxes / 2


def escapes_from_enclosures(module, n_problems):
    """How often a hidden unit, at 50 digits, lies outside its affine form or its range."""
    rng, escapes = np.random.default_rng(1), 0
    for _ in range(n_problems):
        problem = random_problem(rng, max_rows=2)
        net, network = boxes.net_of(problem), problem.network
        lower, upper = random_boxes(rng, problem.size, 1)
        upper = lower if rng.random() < 0.3 else upper
        forms = empty_forms(net)
        module.bound_boxes(net, lower, upper, lower.copy(), -np.inf, forms, empty_fit(net))
        point = np.choose(rng.integers(3, size=problem.size), [lower[0], upper[0], forms.middle])
        weights = np.array([mpmath.mpf(w) for w in point])
        for row, x in enumerate(problem.rows.X):
            values = [mpmath.mpf(value) for value in x]
            layers = zip(
                network.layers[:-1], network.spans, network.matrices(weights), strict=False
            )
            for layer, span, matrix in layers:
                inputs = matrix @ [*values[span.sources], 1]
                values += [EXACT[layer.activation](layer.gain * z) for z in inputs]
            for unit, value in enumerate(values):
                line = forms.centre[row, unit] + forms.slopes[row, unit] @ (weights - forms.middle)
                escapes += abs(value - line) > forms.error[row, unit]
                escapes += (
                    not forms.ranges[row, unit, LOW] <= value <= forms.ranges[row, unit, HIGH]
                )
    return escapes


def test_enclosures_hold_at_fifty_digits():
    with mpmath.workdps(50):
        assert escapes_from_enclosures(boxes, 400) == 0


def test_the_upper_bound_is_above_the_objective_and_close_to_it():
    rng = np.random.default_rng(2)
    for _ in range(150):
        problem = random_problem(rng)
        weights = rng.normal(size=problem.size)
        value = objectives(problem, weights[None])[0]
        assert value <= boxes.upper_bound(problem, weights) <= value * (1 + 1e-7) + 1e-7


def interpreted(monkeypatch, name="", old="", new=""):
    """`gota.proof.boxes` on uncompiled copies of its kernels, one of them edited."""
    plain = types.ModuleType("gota.kernels.jit")
    plain.rigorous = plain.rigorous_inner = plain.inner = lambda function: function
    monkeypatch.setitem(sys.modules, plain.__name__, plain)
    for path in MODULES:
        source = Path(importlib.util.find_spec(path).origin).read_text()
        if path == f"gota.kernels.bounds.{name}":
            assert source.count(old) == 1
            source = source.replace(old, new)
        module = types.ModuleType(path)
        monkeypatch.setitem(sys.modules, path, module)
        exec(source, vars(module))
    return module


def finds_a_violation(module, n_problems):
    rng, findings = np.random.default_rng(3), Findings()
    for _ in range(n_problems):
        with np.errstate(all="ignore"):
            examine(module, random_problem(rng, max_rows=2), rng, 8, findings, with_checker=False)
        if findings.violations:
            return True
    return False


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("units", "0.5 * (most - least) + pad", "pad"),
        ("affine", " + abs(secant) * error", ""),
        ("affine", "middle * middle - gain", "middle * middle"),
        ("intervals", "slope * max(high[k], -low[k])", "slope"),  # Tang's omission
    ],
)
def test_the_search_for_low_points_notices_a_missing_term(monkeypatch, name, old, new):
    assert finds_a_violation(interpreted(monkeypatch, name, old, new), 300)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("units", "if low < turn < high:", "if False:"),
        ("units", "SIGMOID_PAD = 2 * TANH_ERROR", "SIGMOID_PAD = 0.0"),
        ("forms", " + radius * reach", ""),
        ("forms", "abs(middle) * forms.error[row, source] + ", ""),
        ("intervals", "pad = slop * size + TINY", "pad = 0.0"),
    ],
)
def test_the_fifty_digit_test_notices_a_missing_term(monkeypatch, name, old, new):
    with mpmath.workdps(50), np.errstate(all="ignore"):
        assert escapes_from_enclosures(interpreted(monkeypatch, name, old, new), 150) > 0


def test_the_unedited_copies_pass(monkeypatch):
    module = interpreted(monkeypatch)
    assert not finds_a_violation(module, 12)
    with mpmath.workdps(50), np.errstate(all="ignore"):
        assert escapes_from_enclosures(module, 150) == 0


TANGS_XOR = Problem(
    Network.mlp(2, [2], activation="logistic", output_activation="logistic"), XOR_X, XOR_Y
)


def from_tangs_order(weights):
    """Tang lists the output's bias, then each hidden unit's outgoing weight, bias and weights."""
    return np.array(weights, dtype=float)[[3, 4, 2, 7, 8, 6, 1, 5, 0]]


@pytest.mark.parametrize(
    ("lower", "upper", "point", "gradient", "constant"),
    [
        ([-10] * 9, [10] * 9, [0.7, -10, 0, 10, -10, 10, 0, -9.2, 9.2], 1.33328, 4.66368),
        (
            [0, 5, 0, 5, 0, 0, 0, 0, 0],
            [5, 10, 5, 10, 5, 10, 10, 10, 10],
            [0, 5, 0, 10, 5, 0, 10, 10, 10],
            0.13505,
            0.31588,
        ),
    ],
)
def test_the_constant_covers_gradients_that_exceed_tangs(lower, upper, point, gradient, constant):
    lower, upper, point = map(from_tangs_order, (lower, upper, point))
    norm = np.linalg.norm(TANGS_XOR.value_and_gradient(point)[1])
    assert norm == pytest.approx(gradient, abs=1e-5)
    assert boxes.lipschitz_constant(TANGS_XOR, lower, upper) == pytest.approx(constant, abs=1e-5)


def test_the_solution_that_tangs_constant_discards_is_kept():
    lower, upper = (from_tangs_order([c, 10, -4, 9, 9, -10, -9, 6, 6]) for c in (-5, 0))
    bound = boxes.LipschitzBound(TANGS_XOR, lower, upper, combined=False)
    assert TANGS_XOR.value(lower) == pytest.approx(0.00022, abs=1e-5)
    assert bound.evaluate(bound.root(), np.inf, False).lower[0] <= TANGS_XOR.value(lower)
    assert boxes.lipschitz_constant(TANGS_XOR, lower, upper) == pytest.approx(0.38171, abs=1e-5)
