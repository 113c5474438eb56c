"""The dual of the binary cross-entropy."""

from gota.kernels.bounds.rounding import LOG_ERROR, log, sum_error
from gota.kernels.jit import rigorous
from gota.network import Array


@rigorous
def least_cross_entropy(positive: Array, negative: Array) -> float:
    """Bound from below the sum over rows of min_f a softplus(-f) + b softplus(f), for a, b >= 0.

    That minimum is a ln((a + b) / a) + b ln((a + b) / b). It grows with a and with b, in
    proportion when both do, so the bound also holds if each was rounded once.
    """
    total = weight = 0.0
    for i in range(len(positive)):
        both = positive[i] + negative[i]
        weight += both
        for part in (positive[i], negative[i]):
            if part > 1e-200 * both:
                total += part * log(both / part)
    return total - 2.0 * LOG_ERROR * total - sum_error(2 * len(positive) + 8, total + weight)
