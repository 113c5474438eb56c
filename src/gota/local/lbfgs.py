"""Limited-memory BFGS."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from gota.local.line_search import Line, LineSearch
from gota.local.options import Count
from gota.network import Array
from gota.problem import Run


@dataclass(frozen=True, kw_only=True)
class LBFGS(LineSearch):
    """Limited-memory BFGS, for thousands of weights. It remembers the last `memory` steps."""

    name = "lbfgs"

    memory: Count = 30

    def precondition(self, vector: Array) -> Array:
        """A guess at the inverse Hessian, up to a factor, times the vector."""
        return vector

    def direction(self, run: Run, line: Line) -> Array:
        """The compact form of the two-loop recursion: four matrix products in all."""
        downhill, kept = line.point.downhill, line.memory
        if not kept:
            return downhill / max(1.0, line.point.slope)
        steps, changes = kept["steps"], kept["changes"]
        # The pairs lie in a ring; the small triangular systems need them oldest first.
        order = np.arange(max(0, kept["count"] - len(steps)), kept["count"]) % len(steps)
        products = kept["products"][np.ix_(order, order)]
        shares = np.zeros(len(steps))
        shares[order] = solve_triangular(products, (steps @ downhill)[order], check_finite=False)
        newest = changes[order[-1]]
        scale = products[-1, -1] / (newest @ self.precondition(newest))
        direction = scale * self.precondition(downhill - shares @ changes)
        mismatch = products.diagonal() * shares[order] - (changes @ direction)[order]
        shares[order] = solve_triangular(products, mismatch, trans="T", check_finite=False)
        return direction + shares @ steps

    def learn(self, line: Line, step: Array, change: Array) -> None:
        curvature, kept = step @ change, line.memory
        if not curvature > 1e-12 * np.linalg.norm(step) * np.linalg.norm(change):
            return
        if not kept:
            size = min(self.memory, 2 * len(step))
            kept["steps"], kept["changes"] = np.zeros((2, size, len(step)))
            kept["products"], kept["count"] = np.zeros((size, size)), 0
        slot = kept["count"] % len(kept["steps"])
        kept["steps"][slot], kept["changes"][slot] = step, change
        kept["products"][:, slot] = kept["steps"] @ change
        kept["count"] += 1
