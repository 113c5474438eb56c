"""Newton's method and two quasi-Newton methods."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from gota.local.curvature import check_dense, hessian
from gota.local.line_search import Line, LineSearch
from gota.local.points import Point
from gota.network import Array
from gota.problem import Objective, Run

_LEAST_CURVATURE = 1e-8


def newton_direction(matrix: Array, point: Point) -> Array:
    """Newton's step in the weights that are free to move, with each eigenvalue made positive."""
    free = (point.downhill != 0) | (point.gradient == 0)
    values, vectors = np.linalg.eigh(np.nan_to_num(matrix[np.ix_(free, free)]))
    direction = np.zeros_like(point.downhill)
    along = point.downhill[free] @ vectors / np.maximum(np.abs(values), _LEAST_CURVATURE)
    direction[free] = vectors @ along
    return direction


@dataclass(frozen=True, kw_only=True)
class Newton(LineSearch):
    """Newton's method on the full Hessian."""

    name = "newton"

    def check(self, objective: Objective) -> None:
        super().check(objective)
        check_dense(self.name, objective, 2_000)

    def default_work(self, objective: Objective) -> float:
        return max(20_000.0, 800.0 * objective.size)  # 200 Hessians

    def direction(self, run: Run, line: Line) -> Array:
        return newton_direction(hessian(run, line.point.weights), line.point)


@dataclass(frozen=True, kw_only=True)
class BFGS(LineSearch):
    """BFGS with a dense inverse Hessian."""

    name = "bfgs"

    def check(self, objective: Objective) -> None:
        super().check(objective)
        check_dense(self.name, objective, 5_000)

    def direction(self, run: Run, line: Line) -> Array:
        downhill = line.point.downhill
        return line.memory["inverse"] @ downhill if line.memory else downhill

    def learn(self, line: Line, step: Array, change: Array) -> None:
        curvature = change @ step
        if curvature <= 0:
            return
        if not line.memory:
            line.memory["inverse"] = np.eye(len(step))
        image = line.memory["inverse"] @ change
        half = (step * (1 + change @ image / curvature) / 2 - image) / curvature
        line.memory["inverse"] += np.c_[half, step] @ np.c_[step, half].T


def hartley(vector: Array) -> Array:
    """The Hartley transform U, which is symmetric and its own inverse."""
    spectrum = fft.fft(vector, norm="ortho")
    return spectrum.real - spectrum.imag


@dataclass(frozen=True, kw_only=True)
class LQN(LineSearch):
    """Quasi-Newton in the Hartley algebra: the Hessian model is U diag(z) U.

    The secant form solves with the BFGS update of the model. The other solves with the best fit to
    that update within the algebra. Both cost O(n log n) a step and O(n) memory.
    """

    name = "lqn"

    secant: bool = True

    def direction(self, run: Run, line: Line) -> Array:
        return line.memory.get("direction", line.point.downhill)

    def learn(self, line: Line, step: Array, change: Array) -> None:
        curvature = change @ step
        if curvature <= 0:
            line.memory.clear()
            return
        z = line.memory.get("z", 1.0)
        s, y, downhill = hartley(np.stack([step, change, line.point.downhill]))
        fitted = z + y**2 / curvature - (z * s) ** 2 / (z * s @ s)
        fitted = np.maximum(fitted, 1e-16 * fitted.max())  # positive but for rounding
        if self.secant:
            along = s @ downhill / curvature
            partial = (downhill - along * y) / z
            direction = partial + (along - y @ partial / curvature) * s
        else:
            direction = downhill / fitted
        line.memory.update(z=fitted, direction=hartley(direction))
