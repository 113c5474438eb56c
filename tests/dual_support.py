"""Random boxes and small problems for the dual's soundness tests and benchmark."""

from functools import cache
from typing import NamedTuple

import mpmath
import numba
import numpy as np

from gota.kernels.dual import enclosure
from gota.kernels.dual.enclosure import Inputs, add_rows, fit_rows, measure, set_dual
from gota.kernels.dual.polynomial import input_powers, monomials
from gota.kernels.dual.rows import padded_length
from gota.kernels.dual.score import score_bound
from gota.local.descender import Descender, Descent
from gota.network import Network
from gota.problem import Problem


class Case(NamedTuple):
    X: np.ndarray  # [inputs + 1, rows], ones last
    dual: np.ndarray
    alpha: float
    boxes: np.ndarray  # [boxes, 2, inputs + 2]


def random_case(rng, boxes):
    """Inputs, dual vectors, boxes and penalties that each span several orders of magnitude."""
    inputs, rows = rng.integers(1, 5), rng.choice([1, 2, 5, 15, 16, 17, 40])
    scale = 10 ** rng.uniform(-2, 2, size=(inputs, 1))
    X = np.vstack([scale * rng.normal(size=(inputs, rows)), np.ones(rows)])
    dual = rng.normal(size=rows) * 10 ** rng.uniform(-3, 2)
    unit = np.r_[1 / scale[:, 0], 1.0, 1.0]
    centre = unit * rng.normal(size=(boxes, inputs + 2)) * 10 ** rng.uniform(-1, 1.5, (boxes, 1))
    size = 10 ** rng.choice([-9, -4, -2, -1, -0.5, 0, 0.5, 1.5, 3], size=(boxes, 1))
    radius = unit * size * 10 ** rng.uniform(-1, 0, size=centre.shape)
    radius[:, -1] = 10 ** rng.uniform(-1, 2, size=boxes)
    alpha = rng.choice([0.0, 1e-4, 0.1, 10.0])
    return Case(X, dual, alpha, np.stack([centre - radius, centre + radius], axis=1))


def kernel_inputs(case, degree):
    """(inputs, terms, dual vector) as the kernels take them."""
    padding = padded_length(len(case.dual)) - len(case.dual)
    values = np.pad(case.X, ((0, 0), (0, padding)))
    values[-1] = 1.0
    magnitudes = np.abs(values)
    inputs = Inputs(values, magnitudes, magnitudes.max(axis=1), input_powers(values[:-1], degree))
    return inputs, monomials(len(values), degree), np.pad(case.dual, (0, padding))


def centre_only(inputs, terms):
    """Unsound models, with no error and no term but the constant."""
    inputs = inputs._replace(magnitudes=0 * inputs.magnitudes)
    return inputs, terms._replace(multinomial=terms.multinomial * (terms.degree == 0))


@numba.njit(error_model="numpy")
def _model_each(inputs, terms, model, weighting, alpha, boxes, kept, polynomials, errors, bounds):
    centre, radius = np.empty(len(inputs.values)), np.empty(len(inputs.values))
    sizes, dual_size = np.empty(polynomials.shape[1]), set_dual(inputs, weighting)
    for k in range(len(boxes)):
        measure(boxes, k, centre, radius)
        rounding = dual_size * fit_rows(inputs, terms.highest_degree, centre, radius, model)
        error = add_rows(inputs, terms, model, weighting, 0.0, polynomials[k])
        errors[k] = kept[0] * error + kept[1] * rounding
        lowest, highest = boxes[k, 0, -1], boxes[k, 1, -1]
        bounds[k] = score_bound(
            terms, polynomials[k], errors[k], centre, radius, alpha, lowest, highest, sizes
        )[0]


def kernel_models(case, degree, interpolation=1.0, rounding=1.0):
    """(exponents, polynomials, errors, score bounds). The factors let a test drop a remainder."""
    inputs, terms, dual = kernel_inputs(case, degree)
    model = np.empty((enclosure.MODEL_ROWS, len(dual)))
    weighting = np.empty((enclosure.WEIGHTING_ROWS, len(dual)))
    weighting[enclosure.DUAL] = dual
    count, kept = len(case.boxes), (interpolation, rounding)
    results = np.empty((count, len(terms.degree))), np.empty(count), np.empty(count)
    _model_each(inputs, terms, model, weighting, case.alpha, case.boxes, kept, *results)
    return terms.exponent.astype(int), *results


def points_in(boxes, rng, count):
    """[boxes, count, size], with many coordinates on a face."""
    shape = len(boxes), count, boxes.shape[2]
    low, high = boxes[:, None, 0], boxes[:, None, 1]
    return np.clip(low + rng.uniform(-0.3, 1.3, shape) * (high - low), low, high)


def exact_miss(case, exponents, polynomial, box, point):
    """|response - polynomial| at 50 digits."""
    with mpmath.workdps(50):
        theta = [mpmath.mpf(value) for value in point[:-1]]
        response = mpmath.fdot(case.dual, [mpmath.tanh(mpmath.fdot(x, theta)) for x in case.X.T])
        offset = [a - b for a, b in zip(theta, 0.5 * (box[0] + box[1]), strict=False)]
        terms = [
            mpmath.fprod(d ** int(e) for d, e in zip(offset, term, strict=True) if e)
            for term in exponents.T
        ]
        return float(abs(response - mpmath.fdot(polynomial, terms)))


def least_sampled_scores(case, rng, count):
    """Per box, the least score of some points, with v at its best."""
    points = points_in(case.boxes, rng, count)[..., :-1]
    response = np.tanh(points @ case.X) @ case.dual
    ends = case.boxes[:, :1, -1], case.boxes[:, 1:, -1]
    v = np.clip(response / max(case.alpha, 1e-100), *ends)
    penalty = 0.5 * case.alpha * ((points[..., :-1] ** 2).sum(axis=2) + v * v)
    return (penalty - v * response).min(axis=1)


def small_problem(name, width):
    """24 weighted rows, a few with equal inputs, in each setting that the dual covers."""
    rng = np.random.default_rng(5)
    x = rng.uniform(-2, 2, size=(24, 1))
    x[:4] = x[4:8]
    y = np.sin(2 * x[:, 0]) + 0.3 * x[:, 0] + 0.2 * rng.normal(size=24)
    network, options = {}, {"alpha": 0.2, "sample_weight": rng.uniform(0.2, 2, size=24)}
    match name:
        case "logistic":
            network = {"activation": "logistic", "gain": 3.0}
        case "off centre":
            x, y = x + 40, y - 100
        case "box":
            options["bounds"] = 1.2
        case "no penalty":
            options |= {"bounds": 2.0, "alpha": 0.0}
        case "skip":
            network = {"skip_connections": True}
        case "collinear":
            x = np.c_[x, 0.2 * rng.normal(size=24) - x[:, 0]] / 1.5
        case "classes":
            network, y = {"output_activation": "logistic"}, (y > 0) * 1.0
            options["loss"] = "cross_entropy"
    return Problem(Network.mlp(x.shape[1], (width,), **network), x, y, **options)


SETTINGS = ["tanh", "logistic", "off centre", "box", "skip", "collinear", "classes"]


def best_known(problem, starts=40):
    """The best of many descents from units that cross the data, by code that no proof uses."""
    rng, descender, best = np.random.default_rng(0), Descender(problem), Descent(None)
    for _ in range(starts):
        weights = rng.normal(size=problem.size) * rng.choice([0.5, 2.0])
        hidden = problem.network.matrices(weights)[0]
        rows = rng.choice(problem.rows.X, size=len(hidden))
        hidden[:, -1] = -(hidden[:, :-1] * rows).sum(axis=1)
        weights[-1] = problem.rows.Y.mean()
        descent = Descent(problem.clip(weights))
        descender.advance(descent, tolerance=1e-12, max_cycles=300)
        best = min(best, descent, key=lambda found: found.value)
    return best


@cache
def solved(setting, width):
    problem = small_problem(setting, width)
    return problem, best_known(problem)
