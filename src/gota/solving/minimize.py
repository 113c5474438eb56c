"""The general solvers on any function, with SciPy's calling convention."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult

from gota.errors import InputError
from gota.local.curvature import partial_derivative
from gota.network import Array
from gota.problem import Objective, Solver, Status
from gota.search.piyavskii import Piyavskii
from gota.solving.names import make_solver
from gota.solving.solve import solve

BoundsLike: TypeAlias = Bounds | Sequence[tuple[float | None, float | None]] | None

_STARTS = 50
_SUCCESSES = {
    Status.OPTIMAL,
    Status.EXACT_FIT,
    Status.TARGET_REACHED,
    Status.REPEATED_MINIMUM,
    Status.CONVERGED,
    Status.EXHAUSTED,
}


class Function(Objective):
    """A Python function on a box. Without `jac`, its gradient is from central differences."""

    def __init__(
        self, fun: Callable, jac: Any, hess: Any, args: tuple, start: Array, bounds: BoundsLike
    ) -> None:
        self.fun, self.jac, self.hess, self.args, self.start = fun, jac, hess, args, start
        self.lower, self.upper = _box(bounds, len(start))
        self.hessian = self._hessian if hess else None
        self.calls = {"nfev": 0, "njev": 0, "nhev": 0}

    def value(self, weights: Array) -> float:
        value = self._call("nfev", self.fun, weights)
        return self._number(value[0] if self.jac is True else value)

    def value_and_gradient(self, weights: Array) -> tuple[float, Array]:
        if self.jac is True:
            value, gradient = self._call("nfev", self.fun, weights)
            self.calls["njev"] += 1
        elif self.jac:
            value, gradient = self.value(weights), self._call("njev", self.jac, weights)
        else:
            value = self.value(weights)
            gradient = [partial_derivative(self.value, self, weights, i) for i in range(self.size)]
        return self._number(value), _shaped("jac", gradient, (self.size,))

    def random_start(self, rng: np.random.Generator) -> Array:
        """Uniform in the box. An open side is closed at 3 max(1, |x0|) from x0."""
        centre = self.clip(self.start)
        reach = 3 * np.maximum(1.0, np.abs(centre))
        lower = np.where(np.isinf(self.lower), centre - reach, self.lower)
        return rng.uniform(lower, np.where(np.isinf(self.upper), centre + reach, self.upper))

    def _hessian(self, weights: Array) -> Array:
        return _shaped("hess", self._call("nhev", self.hess, weights), (self.size, self.size))

    def _call(self, counter: str, function: Callable, weights: Array) -> Any:
        self.calls[counter] += 1
        return function(weights.copy(), *self.args)

    def _number(self, value: Any) -> float:
        number = float(value if isinstance(value, float) else _shaped("fun", value, ()))
        return math.inf if math.isnan(number) else number  # undefined: worse than any other point


def minimize(
    fun: Callable[..., Any],
    x0: ArrayLike,
    jac: Callable[..., ArrayLike] | bool | None = None,
    hess: Callable[..., ArrayLike] | None = None,
    bounds: BoundsLike = None,
    method: str | Solver = "multistart",
    options: Mapping[str, Any] | None = None,
    *,
    args: tuple = (),
) -> OptimizeResult:
    """Minimise `fun(x, *args)` with any solver that needs no network, or with "piyavskii".

    `jac=True` means that `fun` returns the value and the gradient. `bounds` holds a (lower, upper)
    pair for each variable, with None for an open side. `options` takes the solver's own options
    and the keywords of `gota.solve`; `maxiter` stands for `max_iterations`. The default method
    makes 50 descents, the first from `x0`; the option `starts` changes that.

    Beside SciPy's fields the result has `history`, and from "piyavskii" `lower_bound`. `success`
    says that the method ended by its own rule, not by a budget; `status` says which.
    """
    if not (callable(fun) and (not hess or callable(hess))):
        raise InputError("fun must be a function, and hess a function or None")
    if not (jac is None or isinstance(jac, bool) or callable(jac)):
        raise InputError(f"jac must be a function, True, or None for differences; got {jac!r}")
    start = np.atleast_1d(_shaped("x0", x0))
    if start.ndim != 1 or not start.size or not np.isfinite(start).all():
        raise InputError("x0 must be a non-empty vector of finite numbers")
    function = Function(fun, jac, hess, args if isinstance(args, tuple) else (args,), start, bounds)
    settings = {"n_jobs": 1, **(options or {})}  # a user's function may not be safe on threads
    if "maxiter" in settings:
        settings["max_iterations"] = settings.pop("maxiter")
    if method == "multistart":
        settings.setdefault("starts", _STARTS)
    if "checkpoint" in settings:
        raise InputError("minimize takes no checkpoint: it could not tell if the function changed")
    if "start" in settings:
        raise InputError("The start is x0, not an option")
    solver = Piyavskii() if method == "piyavskii" else make_solver(method)
    result = solve(function, solver, start=start, **settings)
    is_finite = math.isfinite(result.objective) and bool(np.abs(result.weights).max() < 1e50)
    return OptimizeResult(
        x=result.weights,
        fun=result.objective,
        success=is_finite and result.status in _SUCCESSES,
        status=result.status,
        message=result.message if is_finite else "The function has no finite least value here.",
        nit=result.iterations,
        history=History(result.history),
        **function.calls,
        **({} if result.lower_bound is None else {"lower_bound": result.lower_bound}),
    )


class History(list):
    """The snapshots, which would otherwise flood a printed result."""

    def __repr__(self) -> str:
        return f"<{len(self)} snapshots>"


def _shaped(name: str, values: Any, shape: tuple[int, ...] | None = None) -> Array:
    try:
        if values is None or np.iscomplexobj(values):
            raise TypeError(f"got {values!r}")
        array = np.array(values, dtype=float)
        return array if shape is None else array.reshape(shape)
    except (TypeError, ValueError) as error:
        wanted = "one real number" if shape == () else f"real numbers of shape {shape or '(n,)'}"
        raise InputError(f"{name} must give {wanted}: {error}") from error


def _box(bounds: Any, size: int) -> tuple[Array, Array]:
    try:
        if bounds is None:
            bounds = Bounds()
        elif not isinstance(bounds, Bounds):
            if len(bounds) != size:
                raise ValueError(f"got {len(bounds)} pairs")
            bounds = Bounds(
                [-math.inf if lower is None else lower for lower, _ in bounds],
                [math.inf if upper is None else upper for _, upper in bounds],
            )
        lower, upper = (np.full(size, side, dtype=float) for side in (bounds.lb, bounds.ub))
    except (TypeError, ValueError) as error:
        raise InputError(f"bounds must be {size} pairs (lower, upper): {error}") from error
    if not ((lower <= upper) & (lower < math.inf) & (upper > -math.inf)).all():
        raise InputError("Each lower bound must be a number no greater than its upper bound")
    return lower, upper
