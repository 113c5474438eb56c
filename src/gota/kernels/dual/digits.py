"""Dual vectors that add up to exactly 0, so that the output bias drops out of the bound."""

import math

from gota.kernels.jit import rigorous
from gota.network import Array

DIGITS = 24  # so that float32 holds the result exactly
_LEAST_EXPONENT = -100


@rigorous
def balance(matrix: Array, row: int) -> None:
    """Round a row to whole multiples of one power of two whose sum is 0.

    No entry grows or changes its sign, and a row that float32 cannot hold becomes 0.
    """
    rows, largest = matrix.shape[1], 0.0
    for i in range(rows):
        largest = max(largest, abs(matrix[row, i]))
    unit = math.ldexp(1.0, max(math.frexp(largest)[1], _LEAST_EXPONENT) - DIGITS)
    scale, excess, size = 1.0 / unit, 0, 0
    for i in range(rows):
        whole = int(matrix[row, i] * scale) if abs(matrix[row, i]) <= largest < 1e30 else 0
        matrix[row, i] = whole
        excess, size = excess + whole, size + abs(whole)
    # The heavier side gives up the excess in proportion, each share rounded up until it is paid.
    side, owed = math.copysign(1.0, excess), float(abs(excess))
    share = 2.0 * owed / max(size + owed, 1.0)
    for i in range(rows):
        held = max(side * matrix[row, i], 0.0)
        paid = min(owed, held, float(int(share * held) + 1))
        owed -= paid
        matrix[row, i] = (matrix[row, i] - side * paid) * unit
