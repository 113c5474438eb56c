import mpmath
import numpy as np
import pytest

from gota.kernels.bounds import rounding


def arguments():
    rng = np.random.default_rng(0)
    sizes = np.concatenate([10 ** rng.uniform(-18, 2.8, 600), rng.uniform(0, 20, 600)])
    seams = (np.arange(60) + 0.5) * np.log(2)  # where the reduced argument is largest
    sizes = np.concatenate([sizes, seams, seams / 2, [0.0, 5e-324, 700.0]])
    return np.concatenate([sizes, -sizes])


@pytest.mark.parametrize(
    ("name", "exact", "allowed"),
    [
        ("exp", mpmath.exp, lambda x, y: rounding.EXP_ERROR * y),
        ("tanh", mpmath.tanh, lambda x, y: rounding.TANH_ERROR),
        ("logistic", mpmath.sigmoid, lambda x, y: rounding.LOGISTIC_ERROR * y),
        (
            "softplus",
            lambda x: mpmath.log1p(mpmath.exp(x)),
            lambda x, y: rounding.SOFTPLUS_ERROR * (1 + max(x, 0)),
        ),
    ],
)
def test_functions_are_within_their_stated_error(name, exact, allowed):
    with mpmath.workdps(50):
        for x in arguments():
            y = exact(mpmath.mpf(x))
            assert abs(getattr(rounding, name)(x) - y) <= allowed(x, y), x


def test_log_is_within_its_stated_error():
    with mpmath.workdps(50):
        for x in np.exp(arguments()):
            y = mpmath.log(mpmath.mpf(x))
            assert abs(rounding.log(x) - y) <= rounding.LOG_ERROR * abs(y), x


@pytest.mark.parametrize("x", [701.0, 1e300, np.inf])
def test_units_saturate(x):
    assert (rounding.tanh(x), rounding.tanh(-x), rounding.logistic(x)) == (1, -1, 1)
    assert 0 <= rounding.logistic(-x) <= rounding.LOGISTIC_ERROR


def test_sum_error_covers_a_dot_product_that_cancels():
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, 500)) * 10 ** rng.uniform(-8, 8, (2, 500))
    with mpmath.workdps(80):
        error = abs(mpmath.fdot(a.tolist(), b.tolist()) - sum((a * b).tolist()))
    assert 0 < error <= rounding.sum_error(500, np.abs(a * b).sum())


@pytest.mark.parametrize("x", [0.0, 1.0, -1.0, 5e-324, 2 - 2**-52, -1e300])
def test_directed_rounding_moves_outward(x):
    assert rounding.round_down(x) < x < rounding.round_up(x)
