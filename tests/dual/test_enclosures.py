"""The models and score bounds of the prover and of the checker, on random boxes."""

import numpy as np
import pytest
from dual_support import (
    centre_only,
    exact_miss,
    kernel_inputs,
    kernel_models,
    least_sampled_scores,
    points_in,
    random_case,
)
from scipy.optimize import minimize

from gota.checker.dual.responses import Responses
from gota.checker.dual.scores import Scores
from gota.kernels.dual.digits import balance
from gota.kernels.dual.regions import divide
from gota.kernels.dual.search import search


def checker_scores(case, degree):
    return Scores(Responses(case.X, np.abs(case.X).max(axis=1), degree), case.alpha, np.inf)


def checker_models(case, degree):
    scores, owner = checker_scores(case, degree), np.zeros(len(case.boxes), dtype=int)
    low, high = case.boxes[:, 0, :-1], case.boxes[:, 1, :-1]
    centre = 0.5 * (low + high)
    radius = np.maximum(high - centre, centre - low) * (1 + 1e-15)
    polynomials, errors, _ = scores.responses.model(case.dual[None], owner, centre, radius)
    bounds = scores.least(case.dual[None], owner, case.boxes)
    return scores.responses.exponents, polynomials, errors, bounds


def worst_miss(models, degree, **remainders):
    """The largest ratio of a model's true error to its stated one."""
    rng, worst = np.random.default_rng(degree), 0.0
    for _ in range(25):
        case = random_case(rng, 12)
        exponents, polynomials, errors, _ = models(case, degree, **remainders)
        points = points_in(case.boxes, rng, 1)[:, 0]
        for *rest, error in zip(polynomials, case.boxes, points, errors, strict=True):
            worst = max(worst, exact_miss(case, exponents, *rest) / error)
    return worst


def boxes_with_a_point_below(models, degree, **remainders):
    rng, count = np.random.default_rng(10 + degree), 0
    for _ in range(60):
        case = random_case(rng, 100)
        bounds = models(case, degree, **remainders)[3]
        assert np.isfinite(bounds).all()
        count += np.count_nonzero(least_sampled_scores(case, rng, 24) < bounds)
    return count


@pytest.mark.parametrize("degree", [2, 4])
@pytest.mark.parametrize("models", [kernel_models, checker_models])
def test_models_enclose_the_response_at_50_digits(models, degree):
    assert 0.5 < worst_miss(models, degree) <= 1


@pytest.mark.parametrize("remainder", ["interpolation", "rounding"])
def test_models_fail_without_a_remainder(remainder):
    assert worst_miss(kernel_models, 4, **{remainder: 0.0}) > 1


@pytest.mark.parametrize("degree", [2, 4])
def test_one_row_is_enclosed_for_every_centre_and_reach(degree):
    """With one row nothing cancels and no other row's error can hide a miss."""
    rng = np.random.default_rng(0)
    z, reach = (
        rng.normal(size=4000) * 10 ** rng.uniform(-1, 2.5, 4000),
        10 ** rng.uniform(-2, 3, 4000),
    )
    z[::2] = rng.uniform(-1.5, 1.5, 2000) * reach[::2]
    boxes = np.zeros((4000, 2, 3))
    boxes[:, :, 1] = np.c_[z - reach, z + reach]
    case = random_case(rng, 1)._replace(X=np.array([[0.0], [1.0]]), dual=np.ones(1), boxes=boxes)
    offsets = reach[:, None] * np.linspace(-1, 1, 201)
    for models in (kernel_models, checker_models):
        exponents, polynomials, errors, _ = models(case, degree)
        bias_only = exponents[0] == 0
        terms = polynomials[:, None, bias_only] * offsets[:, :, None] ** exponents[1, bias_only]
        miss = np.abs(np.tanh(z[:, None] + offsets) - terms.sum(axis=2)).max(axis=1)
        assert (miss <= errors).all()


@pytest.mark.parametrize("degree", [2, 4])
@pytest.mark.parametrize("models", [kernel_models, checker_models])
def test_no_point_scores_below_its_box(models, degree):
    assert boxes_with_a_point_below(models, degree) == 0


def test_points_score_below_their_box_without_the_remainder():
    assert boxes_with_a_point_below(kernel_models, 4, interpolation=0.0) > 0


def searched(case, threshold, spoil=lambda *models: models):
    """Whether the prover's inner search, and the checker's, prove a threshold on the first box."""
    group, thresholds, box = np.zeros(1, dtype=np.int64), np.array([threshold]), case.boxes[:1]
    arguments = case.alpha, np.inf, box, group, thresholds, np.array([1e-9]), 1e9
    inputs, terms, dual = kernel_inputs(case, 4)
    left = search(*spoil(inputs, terms), dual, *arguments)[0]
    checked = checker_scores(case, 4).reach(case.dual[None], group, box, np.array([threshold]))
    return len(left) == 0 and thresholds[0] == threshold, checked[0]


@pytest.mark.parametrize("seed", range(12))
def test_the_inner_search_proves_just_below_the_least_score_and_not_above(seed):
    rng = np.random.default_rng(seed)
    X = np.vstack([rng.normal(size=(1 + seed % 2, 20)), np.ones(20)])
    box = np.array([[-4.0] * (len(X) + 1), [5.0] * (len(X) + 1)])
    dual = rng.normal(size=20)
    case = random_case(rng, 1)._replace(X=X, dual=dual - dual.mean(), alpha=0.3, boxes=box[None])

    def score(unit):
        penalty = 0.15 * (unit[:-2] @ unit[:-2] + unit[-1] ** 2)
        return penalty - unit[-1] * (np.tanh(unit[:-1] @ X) @ case.dual)

    starts = sorted(points_in(case.boxes, rng, 1500)[0], key=score)[:8]
    least = min(minimize(score, start, bounds=box.T, tol=1e-13).fun for start in starts)
    assert searched(case, least + 1e-7) == (False, False)
    assert searched(case, least - 1e-3) == (True, True)
    assert searched(case, least + 1e-7, centre_only) == (True, False)


@pytest.mark.parametrize("scale", [0.0, 1e-40, 1e-6, 1.0, 1e12, 1e35, np.nan])
@pytest.mark.parametrize("offset", [0.0, 0.5, 50.0])
def test_balanced_vectors_add_up_to_zero_in_single_precision(scale, offset):
    given = scale * (np.random.default_rng(1).normal(size=(1, 301)) + offset)
    given -= 0.0 if offset else given.mean()
    dual = given.copy()
    balance(dual, 0)
    assert dual.sum() == 0 and (dual.astype(np.float32) == dual).all()
    assert not (np.abs(dual) > np.abs(given)).any() and not (dual * given < 0).any()
    if offset == 0 and 1e-20 < scale < 1e20:
        assert np.abs(dual - given).max() < 1e-5 * scale


def test_dividing_a_region_keeps_each_point_once():
    rng, pieces = np.random.default_rng(2), np.array([[[0.0] * 3, [6.0] * 3]])
    points = np.indices((6, 6, 6)).reshape(3, -1).T

    def holding(boxes):
        return (
            ((boxes[:, None, 0] <= points) & (points < boxes[:, None, 1])).all(axis=2).sum(axis=0)
        )

    for _ in range(12):
        box = np.sort(rng.choice([-np.inf, 0, 1, 2, 3, 4, 5, 6, np.inf], size=(2, 3)), axis=0)
        inside, outside = divide(pieces, box)
        assert (holding(inside) == holding(pieces) * holding(box[None])).all()
        assert (holding(inside) + holding(outside) == holding(pieces)).all()
        pieces = outside.copy()
    assert len(pieces) > 4
