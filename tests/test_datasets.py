import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from stepping import jacobian
from support import XOR_X, XOR_Y, table

from gota import InputError, datasets


def test_logic_tables():
    assert_array_equal(np.c_[datasets.xor()], np.c_[XOR_X, XOR_Y])
    assert_array_equal(datasets.parity(3)[1], [0, 1, 1, 0, 1, 0, 0, 1])
    assert_array_equal(datasets.majority(3)[1], [0, 0, 0, 1, 0, 1, 1, 1])
    assert_array_equal(datasets.encoder(8), [np.eye(8)] * 2)
    with pytest.raises(InputError, match="at most 20"):
        datasets.parity(64)


def test_two_spirals_are_the_benchmarks():
    assert_allclose(np.c_[datasets.two_spirals()], np.c_[table("two_spirals")], atol=1e-5)


def test_the_logistic_map():
    X, y = datasets.logistic_map(50)
    assert_allclose(y, 3.95 * X[:, 0] * (1 - X[:, 0]))
    assert_array_equal(X[1:, 0], y[:-1])


def test_mackey_glass_obeys_its_equation():
    X, y = datasets.mackey_glass(300, n_inputs=18, spacing=1, horizon=1)
    delayed, now = X[:, 0], X[:, 17]
    assert X.shape == (300, 18) and y.std() > 0.2
    assert_allclose((y - X[:, 16]) / 2, 0.2 * delayed / (1 + delayed**10) - 0.1 * now, atol=3e-3)


@pytest.mark.parametrize(
    ("function", "published"),
    [
        (datasets.camelback(), 0.068372),
        (datasets.quartic(3), 0),
        (datasets.oscillating(), 0.004038),
    ],
)
def test_known_functions(function, published):
    assert function.minimum == pytest.approx(published, abs=1e-6)
    assert function.fun(function.minimizer) == pytest.approx(published, abs=1e-6)
    assert_allclose(function.jac(function.minimizer), 0, atol=1e-6)
    lower, upper = np.transpose(function.bounds)
    points = np.random.default_rng(0).uniform(lower, upper, (500, len(lower)))
    assert min(map(function.fun, points)) >= function.minimum
    assert_allclose(function.jac(points[0]), jacobian(function.fun, points[0]), rtol=1e-5)
