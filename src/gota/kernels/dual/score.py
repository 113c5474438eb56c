"""A lower bound on the score over a box, from a polynomial model of the response."""

import numpy as np

from gota.kernels.bounds.rounding import sum_error
from gota.kernels.dual.polynomial import Monomials
from gota.kernels.jit import rigorous_inner
from gota.network import Array


@rigorous_inner
def best_output_weight(response: float, alpha: float, lowest: float, highest: float) -> float:
    if response >= alpha * highest:
        return highest
    return response / alpha if response > alpha * lowest else lowest


@rigorous_inner
def gain(response: float, alpha: float, lowest: float, highest: float) -> float:
    """psi(m), the maximum over v of v m - alpha v^2 / 2. It is convex in m."""
    v = best_output_weight(response, alpha, lowest, highest)
    return v * (response - 0.5 * alpha * v)


@rigorous_inner
def _least_quadratic(slope: float, curvature: float, radius: float) -> float:
    """The minimum of slope d + curvature d^2 over |d| <= radius."""
    if abs(slope) < 2.0 * curvature * radius:
        return -0.25 * slope * (slope / curvature)
    return (curvature * radius - abs(slope)) * radius


@rigorous_inner
def score_bound(
    terms: Monomials,
    polynomial: Array,
    error: float,
    centre: Array,
    radius: Array,
    alpha: float,
    lowest: float,
    highest: float,
    sizes: Array,
) -> tuple[float, float, float]:
    """Bound the score for v from `lowest` to `highest`. Also returns the model's magnitude, and
    the largest |v| that is best anywhere in the box. `sizes` gets each term's magnitude.

    On the response's range psi lies below a line of slope sigma, so the score is at least
    alpha |w|^2 / 2 - sigma m - offset: a polynomial again, whose gradient vanishes with the
    score's. Its linear and square terms are minimised exactly, the others one by one.
    """
    axes, count = len(centre), len(polynomial)
    sizes[0] = 1.0
    for term in range(1, count):
        sizes[term] = sizes[terms.parent[term]] * radius[terms.axis[term]]
    above = below = error
    for term in range(2 * axes + 1, count):
        value = polynomial[term] * sizes[term]
        above += max(value, -value * terms.signed[term])
        below += max(-value, value * terms.signed[term])
        sizes[term] = abs(value)
    magnitude = abs(polynomial[0]) + above + below
    low, high = polynomial[0] - below, polynomial[0] + above
    for axis in range(axes):
        slope, curvature = polynomial[1 + axis], polynomial[1 + axes + axis]
        low += _least_quadratic(slope, curvature, radius[axis])
        high -= _least_quadratic(-slope, -curvature, radius[axis])
        sizes[1 + axis] *= abs(slope)
        sizes[1 + axes + axis] *= abs(curvature)
        magnitude += sizes[1 + axis] + sizes[1 + axes + axis]
    low -= sum_error(count + 16, magnitude)
    high += sum_error(count + 16, magnitude)

    v_low = best_output_weight(low, alpha, lowest, highest)
    v_high = best_output_weight(high, alpha, lowest, highest)
    gain_low, gain_high = gain(low, alpha, lowest, highest), gain(high, alpha, lowest, highest)
    sigma = min(max((gain_high - gain_low) / (high - low), v_low), v_high)
    offset = max(gain_low - sigma * low, gain_high - sigma * high)
    joint = -offset - sigma * polynomial[0] - abs(sigma) * (above if sigma > 0.0 else below)
    separate = -max(gain_low, gain_high)
    v = max(abs(v_low), abs(v_high))
    scale = v * (4.0 * magnitude + alpha * v)
    for axis in range(axes):
        decay = alpha if axis < axes - 1 else 0.0
        middle, reach = centre[axis], radius[axis]
        slope = decay * middle - sigma * polynomial[1 + axis]
        curvature = 0.5 * decay - sigma * polynomial[1 + axes + axis]
        joint += 0.5 * decay * middle * middle + _least_quadratic(slope, curvature, reach)
        separate += 0.5 * decay * max(abs(middle) - reach, 0.0) ** 2
        scale += decay * (abs(middle) + reach) ** 2
    bound = max(joint, separate) - sum_error(count + 32, scale)
    return (bound if magnitude < np.inf else -np.inf), magnitude, v
