import pickle

import numpy as np
import pytest
from support import XOR_X, XOR_Y

from gota.errors import InputError
from gota.network import Network
from gota.problem import Problem

NETWORK = Network.mlp(2, (2,))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"X": np.where(XOR_X, np.nan, 0)}, r"X contains NaN at \[1, 1\]"),
        ({"y": [0, 1, np.inf, 0]}, "y contains infinity"),
        ({"y": [0, 1]}, "4 rows"),
        ({"y": ["a", "b", "a", "b"]}, "numbers"),
        ({"X": XOR_X[:, :1]}, "2 inputs"),
        ({"X": XOR_X * 1e200}, "too large"),
        ({"sample_weight": [1, -1, 1, 1]}, "negative in row 1"),
        ({"alpha": -1}, "alpha"),
        ({"bounds": (1, -1)}, "empty"),
        ({"bounds": ([0, 0], [1, 1])}, "9 numbers"),
        ({"loss": "cross_entropy"}, "logistic or softmax"),
    ],
)
def test_bad_input_names_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        Problem(NETWORK, **{"X": XOR_X, "y": XOR_Y} | changes)


def test_biases_are_not_penalised():
    weights = np.arange(9.0)
    plain, decayed = (Problem(NETWORK, XOR_X, XOR_Y, alpha=alpha) for alpha in (0, 2))
    assert decayed.value(weights) - plain.value(weights) == pytest.approx(1 + 9 + 16 + 36 + 49)


def test_a_problem_survives_pickling_and_changes_to_the_callers_arrays():
    X, weights = XOR_X.copy(), np.linspace(-1, 1, 9)
    problem = Problem(NETWORK, X, XOR_Y)
    before = problem.value(weights)
    X[:] = 7
    assert pickle.loads(pickle.dumps(problem)).value(weights) == before
