"""An epoch of the perceptron rule."""

from gota.kernels.jit import fast, inner
from gota.network.activations import Array

FIXED, NORMALISED, RELAXATION = range(3)


@fast
def perceptron_epoch(
    X: Array,
    signs: Array,
    weights: Array,
    lower: Array,
    upper: Array,
    rule: int,
    relaxation: float,
    rivals: bool,
) -> int:
    """Correct each mistake in turn, and return how many there were.

    X is [rows, inputs + 1] and ends in ones, `signs` is [rows, outputs] of +1 and -1, and the
    weights and their bounds are [outputs, inputs + 1]. With `rivals`, the one output of sign +1 has
    to beat the others; without, each output has to have its sign.
    """
    mistakes = 0
    for row in range(len(X)):
        squared_length = _dot(X, row, X, row)
        for output in range(len(weights)):
            if rivals and signs[row, output] < 0:
                continue
            margin, rival = signs[row, output] * _dot(weights, output, X, row), output
            if rivals:
                best = -1e308
                for other in range(len(weights)):
                    if other != output and _dot(weights, other, X, row) > best:
                        best, rival = _dot(weights, other, X, row), other
                margin -= best
            if margin > 0:
                continue
            mistakes += 1
            if rule == RELAXATION:  # the floor moves a pattern that lies on the boundary
                step = relaxation * max(-margin, 1e-6) / squared_length / (2 if rivals else 1)
            else:
                step = 1.0 if rule == FIXED else squared_length**-0.5
            _add(weights, output, X, row, signs[row, output] * step, lower, upper)
            if rival != output:
                _add(weights, rival, X, row, -step, lower, upper)
    return mistakes


@inner
def _dot(left: Array, i: int, right: Array, j: int) -> float:
    result = 0.0
    for column in range(left.shape[1]):
        result += left[i, column] * right[j, column]
    return result


@inner
def _add(
    weights: Array, output: int, X: Array, row: int, step: float, lower: Array, upper: Array
) -> None:
    for column in range(X.shape[1]):
        moved = weights[output, column] + step * X[row, column]
        weights[output, column] = min(max(moved, lower[output, column]), upper[output, column])
