"""What has been proved about a fit."""

from dataclasses import dataclass, field

import numpy as np

from gota.network import Array, Network, Scaling

# Underflow loses up to 5e-324, and a sample weight or alpha may magnify that. With those at most
# LARGEST_FACTOR, it is far inside the allowance for rounding of any bound from LEAST_BOUND up.
LEAST_BOUND, LARGEST_FACTOR = 1e-120, 1e100


@dataclass(frozen=True, eq=False)
class Certificate:
    """No weights in the domain have an objective below `lower_bound`; the fit has `upper_bound`.

    The objective is that of `network`, `loss` and `alpha` on the rows with this `data_hash`, after
    `scaling` has been applied to them in double precision. It says nothing about other data.
    """

    lower_bound: float
    upper_bound: float
    status: str  # "optimal" if the gap is within one of the two tolerances, else "open"
    gap_tolerance: float
    abs_gap_tolerance: float
    data_hash: str  # of the sorted, merged rows in the user's units
    network: Network = field(repr=False)
    scaling: Scaling = field(repr=False)
    loss: str
    alpha: float
    domain_lower: Array = field(repr=False)  # per weight; may be infinite
    domain_upper: Array = field(repr=False)
    method: str  # the bound that the search used

    @property
    def gap(self) -> float:
        """The share of the objective that other weights could at most remove."""
        return 1 - self.lower_bound / self.upper_bound if self.upper_bound > 0 else 0.0

    @property
    def domain(self) -> str:
        """The weights that the lower bound covers, in words."""
        present = np.ones(self.network.n_weights, dtype=bool)
        present[list(self.network.missing)] = False
        lower, upper = set(self.domain_lower[present]), set(self.domain_upper[present])
        if len(lower) > 1 or len(upper) > 1:
            return "each weight within its own bounds"
        if (lower, upper) == ({-np.inf}, {np.inf}):
            return "all real weights"
        return f"every weight and bias in [{lower.pop():g}, {upper.pop():g}]"


def gap_status(lower: float, upper: float, gap: float, abs_gap: float) -> str:
    return "optimal" if upper - lower <= max(gap * upper, abs_gap) < np.inf else "open"


def is_provable_alpha(alpha: float) -> bool:
    return alpha == 0 or 1 / LARGEST_FACTOR <= alpha <= LARGEST_FACTOR
