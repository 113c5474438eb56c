"""The classic test problems. Each table is a pair (X, y) of float arrays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from gota.errors import check_number
from gota.network import Array

Table = tuple[Array, Array]

_MAX_ROWS = 10_000_000


def _bit_patterns(n_bits: int) -> Array:
    check_number("n_bits", n_bits, at_least=1, at_most=20, whole=True)
    return (np.arange(2**n_bits)[:, None] >> np.arange(n_bits)[::-1] & 1).astype(float)


def xor() -> Table:
    """The patterns 00, 01, 10 and 11, with the targets 0, 1, 1 and 0."""
    return parity(2)


def parity(n_bits: int = 3) -> Table:
    """Every pattern of bits, in counting order. The target is 1 for an odd count of ones."""
    X = _bit_patterns(n_bits)
    return X, X.sum(axis=1) % 2


def majority(n_bits: int = 3) -> Table:
    """Every pattern of bits. The target is 1 where more than half are ones."""
    X = _bit_patterns(n_bits)
    return X, (2 * X.sum(axis=1) > n_bits).astype(float)


def encoder(n_patterns: int = 4) -> Table:
    """One-hot patterns that are their own targets, to be passed through log2(n) hidden units."""
    check_number("n_patterns", n_patterns, at_least=2, at_most=4096, whole=True)
    return np.eye(n_patterns), np.eye(n_patterns)


def two_spirals(n_per_class: int = 97) -> Table:
    """Two interlocked spirals of three turns. The default is Lang and Witbrock's benchmark."""
    check_number("n_per_class", n_per_class, at_least=2, at_most=_MAX_ROWS, whole=True)
    place = np.linspace(0, 96, n_per_class)
    angle, radius = place * np.pi / 16, 6.5 * (104 - place) / 104
    spiral = np.c_[radius * np.sin(angle), radius * np.cos(angle)]
    return np.c_[spiral, -spiral].reshape(-1, 2), np.tile([1.0, 0.0], n_per_class)


def logistic_map(n_rows: int = 200, *, rate: float = 3.95, start: float = 0.2) -> Table:
    """Predict the next term of the chaotic series x <- rate x (1 - x)."""
    check_number("n_rows", n_rows, at_least=1, at_most=_MAX_ROWS, whole=True)
    check_number("rate", rate, at_least=0, at_most=4)
    check_number("start", start, at_least=0, at_most=1)
    series = [float(start)]
    for _ in range(n_rows):
        series.append(rate * series[-1] * (1 - series[-1]))
    return np.array(series[:-1])[:, None], np.array(series[1:])


def mackey_glass(
    n_rows: int = 500, *, delay: int = 17, n_inputs: int = 4, spacing: int = 6, horizon: int = 6
) -> Table:
    """Predict x(t + horizon) from `n_inputs` values, `spacing` apart, that end at x(t).

    dx/dt = 0.2 x(t - delay) / (1 + x(t - delay)^10) - 0.1 x(t), from a constant past of 1.2, by
    the trapezoidal rule in steps of 0.1. Rows are one time unit apart, from t = 200.
    """
    check_number("n_rows", n_rows, at_least=1, at_most=_MAX_ROWS // 10, whole=True)
    counts = {"delay": delay, "n_inputs": n_inputs, "spacing": spacing, "horizon": horizon}
    for name, count in counts.items():
        check_number(name, count, at_least=1, at_most=1_000, whole=True)
    span, lag = (n_inputs - 1) * spacing, 10 * delay
    series = [1.2] * (lag + 1)
    for _ in range(10 * (200 + n_rows + span + horizon - 1)):
        feedback = sum(0.1 * past / (1 + past**10) for past in (series[-lag - 1], series[-lag]))
        series.append((0.995 * series[-1] + 0.1 * feedback) / 1.005)
    windows = sliding_window_view(np.array(series[lag + 2000 :: 10]), span + horizon + 1)
    return windows[:, : span + 1 : spacing].copy(), windows[:, -1].copy()


@dataclass(frozen=True, eq=False)
class KnownFunction:
    """A function to minimise, with its least value on `bounds` and a point that attains it."""

    fun: Callable[[ArrayLike], float]
    jac: Callable[[ArrayLike], Array]
    bounds: list[tuple[float, float]]
    minimum: float
    minimizer: Array


def camelback() -> KnownFunction:
    """The six-hump camelback, raised by 1.1. Minus the minimiser is a minimiser too."""

    def fun(point: ArrayLike) -> float:
        x, y = np.asarray(point, dtype=float).tolist()
        return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2 + 1.1

    def jac(point: ArrayLike) -> Array:
        x, y = np.asarray(point, dtype=float).tolist()
        return np.array([8 * x - 8.4 * x**3 + 2 * x**5 + y, x + 16 * y**3 - 8 * y])

    minimizer = np.array([-0.0898420131, 0.7126564030])
    return KnownFunction(fun, jac, [(-3.0, 3.0), (-2.0, 2.0)], fun(minimizer), minimizer)


def quartic(n_variables: int = 2) -> KnownFunction:
    """Styblinski and Tang's sum of quartics, raised so that the least of its 2^n minima is 0."""
    check_number("n_variables", n_variables, at_least=1, at_most=1_000_000, whole=True)

    def fun(point: ArrayLike) -> float:
        w = np.asarray(point, dtype=float)
        return float(((w**4 - 16 * w**2 + 5 * w) / 2 + 39.16616570377142).sum())

    def jac(point: ArrayLike) -> Array:
        w = np.asarray(point, dtype=float)
        return 2 * w**3 - 16 * w + 2.5

    minimizer = np.full(n_variables, -2.903534027771177)
    return KnownFunction(fun, jac, [(-5.0, 5.0)] * n_variables, 0.0, minimizer)


def oscillating() -> KnownFunction:
    """(w + 0.2) / (w^8 + 1) sin(1 / w) sin(1 / (w - 1.5)) + 0.82, of one variable.

    It has endless minima near 0 and 1.5, and at those two points it is taken as 0.82.
    """

    def wave(w: complex) -> complex:
        if w.real in (0.0, 1.5):
            return 0.82
        return (w + 0.2) / (w**8 + 1) * np.sin(1 / w) * np.sin(1 / (w - 1.5)) + 0.82

    def fun(point: ArrayLike) -> float:
        return float(wave(np.asarray(point, dtype=float).item()).real)

    def jac(point: ArrayLike) -> Array:
        # The complex-step derivative, which is exact to rounding.
        return np.array([wave(np.asarray(point, dtype=float).item() + 1e-100j).imag * 1e100])

    minimizer = np.array([0.7559548435])
    return KnownFunction(fun, jac, [(-2.0, 3.0)], fun(minimizer), minimizer)
