"""Second derivatives, from the objective where it has them and from differences otherwise."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from gota.errors import InputError
from gota.local.points import Point, norm
from gota.network import Array
from gota.problem import Objective, Run

_CENTRAL_STEP, _FORWARD_STEP = 6e-6, 1e-6  # relative; they balance truncation against rounding


def check_dense(name: str, objective: Objective, limit: int) -> None:
    if objective.size > limit:
        raise InputError(
            f"The solver {name} keeps a dense matrix, so it takes at most {limit:,} weights, "
            f"not {objective.size:,}; try lbfgs or lqn"
        )


def partial_derivative(
    function: Callable[[Array], Any], objective: Objective, weights: Array, index: int
) -> Any:
    """A central difference that stays in the box. Zero for a frozen weight."""
    offset = np.zeros_like(weights)
    offset[index] = _CENTRAL_STEP * max(1.0, abs(weights[index]))
    above, below = objective.clip(weights + offset), objective.clip(weights - offset)
    width = above[index] - below[index]
    return (function(above) - function(below)) / width if width else 0.0


def hessian(run: Run, weights: Array) -> Array:
    """The dense Hessian. If the job ends meanwhile, the remaining entries are left at zero."""
    objective = run.objective
    if exact := getattr(objective, "hessian", None):
        run.spend(2)
        return exact(weights)
    matrix = np.zeros((objective.size, objective.size))
    for index in range(objective.size):
        if run.job.stop_reason():
            break
        matrix[index] = partial_derivative(
            lambda near: objective.value_and_gradient(near)[1], objective, weights, index
        )
        run.spend(4)
    return (matrix + matrix.T) / 2


def hessian_product(run: Run, point: Point, direction: Array) -> Array:
    """H d, from a difference of gradients taken inside the box."""
    length = _FORWARD_STEP * max(1.0, np.abs(point.weights).max()) / norm(direction)
    near = run.objective.clip(point.weights + length * direction)
    run.spend(2)
    return (run.objective.value_and_gradient(near)[1] - point.gradient) / length


def extreme_curvatures(run: Run, point: Point, products: int) -> tuple[float, float]:
    """Lanczos estimates of the Hessian's least and greatest absolute eigenvalues.

    They look from the gradient, need no matrix, and err towards the middle of the spectrum.
    """
    if not 0 < point.slope < np.inf:
        return 0.0, 0.0
    free = (run.objective.lower < point.weights) & (point.weights < run.objective.upper)
    free |= point.downhill != 0
    vector, previous = point.downhill / point.slope, np.zeros_like(point.downhill)
    diagonal, beside = [], [0.0]
    for _ in range(min(products, free.sum())):
        image = free * hessian_product(run, point, vector)
        if not np.isfinite(image).all():
            break
        diagonal.append(vector @ image)
        image -= diagonal[-1] * vector + beside[-1] * previous
        beside.append(norm(image))
        if beside[-1] <= 1e-5 * abs(diagonal[0]):
            break
        vector, previous = image / beside[-1], vector
    if not diagonal:
        return 0.0, 0.0
    sizes = np.abs(eigvalsh_tridiagonal(diagonal, beside[1:-1]))
    return float(sizes.min()), float(sizes.max())
