"""Polynomial models of m = sum_i u_i tanh(w.x_i + b) on many boxes at once.

docs/wide-proofs.md derives the formulas. NumPy's tanh and log are trusted to FUNCTION_ERROR.
"""

import math
from collections import Counter
from itertools import combinations_with_replacement

import numpy as np

from gota.network import Array

ROUNDING = 1.5 * 2.0**-53  # for each operation, with room for second-order terms
FUNCTION_ERROR = 2.0**-47

_NODES = np.array([-1.0, -0.6, 0.0, 0.6, 1.0])[:, None, None]
_BLOCK = 2**13  # boxes times rows at a time, which stay in the cache


class Responses:
    """Polynomials are [boxes, terms], in the offset of (w, b) from each box's centre."""

    def __init__(self, inputs: Array, largest: Array, degree: int) -> None:
        """`inputs` is [axes, rows], the bias's 1 last. `largest` bounds the sums behind them."""
        self.inputs, self.magnitudes, self.largest = inputs, np.abs(inputs), largest
        self.degree, axes = degree, len(inputs)
        terms = [
            term
            for length in range(degree + 1)
            for term in combinations_with_replacement(range(axes), length)
        ]
        index = {term: place for place, term in enumerate(terms)}
        self.exponents = np.array([[term.count(k) for term in terms] for k in range(axes)])
        lengths = self.exponents.sum(axis=0)
        self.of_degree = [
            slice(*np.searchsorted(lengths, [length, length + 1])) for length in range(degree + 1)
        ]
        self.linear, self.squares = self.of_degree[1], [index[k, k] for k in range(axes)]
        self.parents = np.array([index[term[:-1]] for term in terms])
        self.last_axes = np.array([max(term, default=0) for term in terms])
        others = lengths > 1
        others[self.squares] = False
        self.even = (others & ~(self.exponents % 2).any(axis=0)) * 1.0
        self.odd = others - self.even
        # Differentiating along axis k: term t becomes slope_factor[k, t] * slope_source[k, t].
        raised = [[tuple(sorted((*term, k))) for term in terms] for k in range(axes)]
        self.slope_source = np.array([[index.get(term, 0) for term in row] for row in raised])
        self.slope_factor = (self.exponents + 1.0) * (lengths < degree)
        orderings = [
            math.factorial(len(term)) / math.prod(map(math.factorial, Counter(term).values()))
            for term in terms
        ]
        self.row_terms = self.monomials(inputs.T) * orderings

    def monomials(self, points: Array) -> Array:
        values = np.ones((len(points), len(self.parents)))
        for terms in self.of_degree[1:]:
            values[:, terms] = values[:, self.parents[terms]] * points[:, self.last_axes[terms]]
        return values

    def model(
        self, duals: Array, owner: np.ndarray, centre: Array, radius: Array
    ) -> tuple[Array, Array, Array]:
        """Each box's polynomial, its error, and each axis's share of that per unit of radius."""
        axes, rows = self.inputs.shape
        polynomial = np.empty((len(centre), len(self.parents)))
        error, size, blame = np.empty(len(centre)), np.empty(len(centre)), np.empty_like(centre)
        step = max(1, _BLOCK // rows)
        for start in range(0, len(centre), step):
            block = slice(start, start + step)
            reach = (radius[block] * (1 + 2.0**-40)) @ self.magnitudes + 2.0**-20
            coefficients, errors = _fit(centre[block] @ self.inputs, reach, self.degree)
            dual = duals[owner[block]]
            for terms, coefficient in zip(self.of_degree, coefficients, strict=True):
                polynomial[block, terms] = (dual * coefficient) @ self.row_terms[:, terms]
            errors *= np.abs(dual)
            error[block], size[block] = errors.sum(axis=1), np.abs(dual).sum(axis=1)
            blame[block] = (errors / reach) @ self.magnitudes.T
        argument = (np.abs(centre) + radius) @ self.largest + 2.0**-20
        value_error = FUNCTION_ERROR + (2 * axes + 6) * ROUNDING * argument / 1.4
        per_row = 3 * value_error + 36 * (rows + 40) * ROUNDING + 1e-17  # the last, a clipped bias
        return polynomial, error * (1 + (rows + 64) * ROUNDING) + size * per_row + 1e-250, blame

    def shifted(self, polynomial: Array, axis: np.ndarray, offsets: Array) -> Array:
        """Taylor's formula along each box's axis: [2, boxes, terms] for offsets [2, boxes]."""
        source, factor = self.slope_source[axis], self.slope_factor[axis]
        source += polynomial.shape[1] * np.arange(len(axis))[:, None]
        result = np.stack([polynomial, polynomial])
        for order in range(1, self.degree + 1):
            polynomial = polynomial.take(source) * factor
            result += (offsets**order / math.factorial(order))[:, :, None] * polynomial
        return result


def _fit(z: Array, reach: Array, degree: int) -> tuple[list[Array], Array]:
    """The coefficients and error of a polynomial in t that follows tanh(z + t), |t| <= reach."""
    points = z + _NODES * reach
    first, second, middle, fourth, last = np.tanh(points)
    even, odd = 0.5 * (last + first) - middle, 0.5 * (last - first)
    quartic = (0.36 * even - (0.5 * (fourth + second) - middle)) / 0.2304
    cubic = (0.6 * odd - 0.5 * (fourth - second)) / 0.384
    distances = (points * points + 2.4674).prod(axis=0)
    distances *= np.maximum(np.abs(z) - reach, 0.0) ** 2 + 2.4674
    error = 0.0856 * np.square(reach * reach) * reach * (2 / np.sqrt(distances) + 1.93e-4)
    if degree == 2:
        curve = [middle - quartic / 8, odd - cubic / 4, even]
        error += np.abs(cubic) / 4 + np.abs(quartic) / 8
    else:
        curve = [middle, odd - cubic, even - quartic, cubic, quartic]

    slope = np.clip(odd / reach, 2.0**-44, 1.0)
    level = np.sqrt(1 - slope)
    turn = 0.5 * np.log((1 + level) / (1 - level))
    peak, left, right = level - slope * turn, first + slope * reach, last - slope * reach
    top = np.where(np.abs(z - turn) <= reach, slope * z + peak, left)
    bottom = np.where(np.abs(z + turn) <= reach, slope * z - peak, left)
    top, bottom = (
        np.maximum(np.maximum(left, right), top),
        np.minimum(np.minimum(left, right), bottom),
    )
    line_error = 0.5 * (top - bottom)

    curved = error < 0.7 * line_error
    inverse = scale = curved / reach
    coefficients = [np.where(curved, curve[0], 0.5 * (top + bottom))]
    coefficients.append(np.where(curved, curve[1] * inverse, slope))
    for coefficient in curve[2:]:
        scale = scale * inverse
        coefficients.append(coefficient * scale)
    return coefficients, np.where(curved, error, line_error)
