import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import Bounds, OptimizeResult, rosen, rosen_der, rosen_hess

from gota import InputError, datasets, minimize
from gota.solving.names import SOLVERS, solver_class

GENERAL = [name for name in SOLVERS if not solver_class(name).needs_network]


@pytest.mark.parametrize("method", GENERAL)
def test_a_minimum_on_a_face_is_found_without_leaving_the_box(method):
    def fun(x, centre):
        assert -1 <= x[0] <= 1 and x[1] >= 0 and x[2] == 2
        return (x[0] - 3) ** 2 + (x[1] - centre) ** 2 + x[2] - 7

    bounds = [(-1, 1), (0, None), (2, 2)]
    result = minimize(
        fun, [0, 2, 2], bounds=bounds, method=method, args=(0.5,), options={"max_work": 1500}
    )
    assert isinstance(result, OptimizeResult)
    assert_allclose(result.x, [1, 0.5, 2], atol=0.03)
    assert result.fun == fun(result.x, 0.5)


@pytest.mark.parametrize("method", ["newton", "bfgs", "lqn", "cg", "scg", "lbfgs"])
def test_rosenbrock(method):
    result = minimize(rosen, [-1.2, 1], rosen_der, method=method)
    assert result.success and result.nit < 300
    assert_allclose(result.x, 1, atol=1e-4)


def test_scipys_conventions():
    calls = []

    def both(x):
        calls.append(x)
        return rosen(x), rosen_der(x)

    result = minimize(both, [-1.2, 1], True, rosen_hess, Bounds(-2, 2), "newton", {"maxiter": 3})
    assert (result.nit, result.nhev, result.nfev) == (3, 3, len(calls))
    assert not result.success and result.status == "iteration_limit"
    assert len(repr(result)) < 600


def test_the_default_is_global():
    quartic = datasets.quartic(3)
    result = minimize(quartic.fun, [3, 3, 3], quartic.jac, bounds=quartic.bounds)
    assert result.success
    assert_allclose(result.x, quartic.minimizer, atol=1e-4)


@pytest.mark.parametrize("method", GENERAL)
def test_never_success_without_a_finite_minimum(method):
    options = {"max_work": 300}
    assert not minimize(
        lambda x: np.nan, [1.0], lambda x: [np.nan], method=method, options=options
    ).success
    falling = minimize(lambda x: -x[0], [1.0], lambda x: [-1.0], method=method, options=options)
    assert not falling.success


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "lm"}, "networks only"),
        ({"method": "backprop", "options": {"mode": "shuffled"}}, "networks only"),
        ({"options": {"gtol": 1}}, "no option 'gtol'"),
        ({"options": {"checkpoint": "file"}}, "no checkpoint"),
        ({"bounds": [(0, 1)]}, "2 pairs"),
        ({"bounds": [(1, 0), (0, 1)]}, "no greater"),
        ({"x0": [np.nan, 0]}, "x0"),
        ({"fun": lambda x: x}, "one real number"),
        ({"fun": lambda x: None}, "one real number"),
        ({"jac": lambda x: [1]}, "jac must give"),
        ({"jac": "2-point"}, "jac must be"),
        ({"method": "piyavskii"}, "lipschitz"),
        ({"method": "piyavskii", "options": {"lipschitz": 1}}, "finite bounds"),
        (
            {"method": "piyavskii", "options": {"lipschitz": 1}, "bounds": [(0, 2)] * 2},
            "not a bound",
        ),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        minimize(**{"fun": rosen, "x0": [0, 0], "method": "bfgs", **arguments})


def test_piyavskii_splits_where_the_two_cones_meet():
    visited = []

    def fun(x):
        visited.append(x[0])
        return abs(x[0] - 1)

    options = {"lipschitz": 2, "maxiter": 1}
    result = minimize(fun, [0], bounds=[(0, 4)], method="piyavskii", options=options)
    assert visited[-1] == 2 + (1 - 3) / 4
    assert result.lower_bound == pytest.approx((1 + 0.5) / 2 - 1.5)


@pytest.mark.parametrize("seed", range(12))
def test_piyavskii_brackets_the_minimum_of_the_steepest_cones(seed):
    rng = np.random.default_rng(seed)
    size = 1 + seed % 3
    tips, depths = rng.uniform(-1, 1, (5, size)), rng.normal(size=5) / 4

    def cones(x):
        return (depths + np.linalg.norm(x - tips, axis=1)).min()

    options = {"lipschitz": 1, "tolerance": 0.01}
    result = minimize(
        cones, np.zeros(size), bounds=[(-1, 1)] * size, method="piyavskii", options=options
    )
    assert result.status == "optimal"
    assert max(snapshot.lower_bound for snapshot in result.history) <= depths.min()
    assert result.fun <= result.lower_bound + 0.01
