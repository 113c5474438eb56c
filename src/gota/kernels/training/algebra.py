"""Dense linear algebra at sizes where a call to BLAS would cost more than the work.

Vectors are rows of 2-D arrays of doubles, padded with zeros to a multiple of PADDING columns.
"""

import math

import numpy as np

from gota.kernels.jit import inlined, inner
from gota.kernels.training.simd import (
    WIDE_BYTES,
    filled,
    lanes,
    load,
    load_narrow,
    load_register,
    store,
    total,
    totals,
)
from gota.network.activations import Array

PADDING = WIDE_BYTES // 8


@inlined
def clear(rows: Array, count: int) -> None:
    for row in range(count):
        for at in range(0, rows.shape[1], PADDING):
            store(rows, row, at, filled(load(rows, 0, 0), 0.0))


@inlined
def dot(rows: Array, i: int, j: int) -> float:
    result = load(rows, i, 0) * load(rows, j, 0)
    for at in range(PADDING, rows.shape[1], PADDING):
        result += load(rows, i, at) * load(rows, j, at)
    return total(result)


@inlined
def combine(rows: Array, target: int, a: float, i: int, b: float, j: int) -> None:
    """rows[target] = a rows[i] + b rows[j]."""
    for at in range(0, rows.shape[1], PADDING):
        store(rows, target, at, a * load(rows, i, at) + b * load(rows, j, at))


@inner
def add_gram(rows: np.ndarray, size: int, count: int, system: Array) -> None:
    """Add the upper half of R R' to system[1:], where R = rows[:size, :count].

    A tile of 3 x 4 sums fills the 16 registers of AVX2. It may overhang `size` by 3.
    """
    zero = filled(load_register(rows, 0, 0), 0.0)
    for i in range(0, size, 3):
        for j in range(i - i % 4, size, 4):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = zero
            for at in range(0, count, lanes(zero)):
                a, b = load_register(rows, i, at), load_register(rows, i + 1, at)
                c = load_register(rows, i + 2, at)
                x = load_register(rows, j, at)
                a0, b0, c0 = a0 + a * x, b0 + b * x, c0 + c * x
                x = load_register(rows, j + 1, at)
                a1, b1, c1 = a1 + a * x, b1 + b * x, c1 + c * x
                x = load_register(rows, j + 2, at)
                a2, b2, c2 = a2 + a * x, b2 + b * x, c2 + c * x
                x = load_register(rows, j + 3, at)
                a3, b3, c3 = a3 + a * x, b3 + b * x, c3 + c * x
            store(system, i + 1, j, load_narrow(system, i + 1, j) + totals(a0, a1, a2, a3))
            store(system, i + 2, j, load_narrow(system, i + 2, j) + totals(b0, b1, b2, b3))
            store(system, i + 3, j, load_narrow(system, i + 3, j) + totals(c0, c1, c2, c3))


@inner
def factor(upper: Array, pivots: int) -> bool:
    """Cholesky in place, A = U'U, on the first `pivots` rows. False if A is not positive definite.

    Each diagonal entry of U is replaced by 0, and its reciprocal goes to the last row. Entries
    below the diagonal become 0. Columns past `pivots` are solved for as well: B becomes U'^-1 B.
    """
    for i in range(pivots):
        first = i - i % PADDING
        for at in range(first, upper.shape[1], PADDING):
            even = load(upper, i, at)
            odd = filled(even, 0.0)
            for k in range(i // 2):
                even -= upper[2 * k, i] * load(upper, 2 * k, at)
                odd -= upper[2 * k + 1, i] * load(upper, 2 * k + 1, at)
            if i % 2:
                odd -= upper[i - 1, i] * load(upper, i - 1, at)
            store(upper, i, at, even + odd)
        if not 0 < upper[i, i] < math.inf:
            return False
        reciprocal = upper[-1, i] = 1 / math.sqrt(upper[i, i])
        for at in range(first, upper.shape[1], PADDING):
            store(upper, i, at, reciprocal * load(upper, i, at))
        for j in range(first, i + 1):
            upper[i, j] = 0.0
    return True


@inner
def solve_transposed(upper: Array, size: int, rows: Array, row: int) -> None:
    """rows[row] = U'^-1 rows[row], with U from `factor`."""
    last = len(upper) - 1
    for i in range(size):
        entry = rows[row, i] * upper[last, i]
        for at in range(i - i % 4, size, 4):
            store(rows, row, at, load_narrow(rows, row, at) - entry * load_narrow(upper, i, at))
    for at in range(0, rows.shape[1], PADDING):
        store(rows, row, at, load(rows, row, at) * load(upper, last, at))


@inner
def solve(upper: Array, size: int, rows: Array, row: int) -> None:
    """rows[row] = U^-1 rows[row], with U from `factor`."""
    last = len(upper) - 1
    for first in range((size - 1) // 4 * 4, -1, -4):
        # Four rows at a time: the part that is already known, then their own small triangle.
        a = b = c = d = filled(load_narrow(rows, 0, 0), 0.0)
        for at in range(first + 4, size, 4):
            known = load_narrow(rows, row, at)
            a += known * load_narrow(upper, first, at)
            b += known * load_narrow(upper, first + 1, at)
            c += known * load_narrow(upper, first + 2, at)
            d += known * load_narrow(upper, first + 3, at)
        store(rows, row, first, load_narrow(rows, row, first) - totals(a, b, c, d))
        for i in range(min(first + 4, size) - 1, first - 1, -1):
            entry = rows[row, i]
            for j in range(i + 1, first + 4):
                entry -= upper[i, j] * rows[row, j]
            rows[row, i] = entry * upper[last, i]
