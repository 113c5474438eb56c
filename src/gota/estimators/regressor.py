"""Regression."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array

from gota.errors import InputError
from gota.estimators.base import GlobalMLP
from gota.fitting.dataset import Dataset
from gota.fitting.settings import check_flag
from gota.model.schema import Schema
from gota.network import Array

if TYPE_CHECKING:
    from gota.problem import Solver


class GlobalMLPRegressor(RegressorMixin, GlobalMLP):
    """A small feedforward network for regression, trained by a global search.

    It minimises half the weighted squared error plus `alpha / 2` times the sum of the squared
    connection weights.

    Parameters
    ----------
    hidden_layer_sizes : "auto" or tuple of int
        The width of each hidden layer; `()` gives a linear model. "auto" chooses one layer.
    activation : str
        The hidden units: "tanh", "logistic", "relu", "softsign", "identity" and others.
    output_activation : str
        "logistic" gives the classic networks. Targets are scaled only for "identity".
    skip_connections : bool
        Also link the inputs straight to the outputs.
    alpha : "auto" or float
        The weight decay, as in scikit-learn's MLP with `solver="lbfgs"`.
    weight_bound : float or None
        Keep every weight and bias within this distance of 0, on the standardised scale.
    standardize : bool
        Define the objective on columns of mean 0 and standard deviation 1.
    solver : str or Solver
        A name from `gota solvers`, or a solver from `gota.make_solver`.
    effort : float
        Scales the budget, which counts work and not seconds.
    target_objective : float or None
        Stop once the objective is at most this.
    max_time : float or None
        Seconds for the whole fit, compilation excluded.
    certify : bool
        Also prove a lower bound, until `upper - lower <= max(gap * upper, abs_gap)`.
    gap, abs_gap : float
        When a proof counts as closed.
    warm_start : bool
        Go on from the last fit, with its scaling, width and `alpha`.
    random_state : int, RandomState, Generator or None
        One seed gives the same weights for any `n_jobs`, unless a time limit cuts the fit.
    n_jobs : int or None
        Threads. None uses every core.
    verbose : bool
        Show progress on standard error.
    log_target : bool
        Fit the logarithm of a positive target. Predictions and exports undo it.

    Attributes
    ----------
    coefs_, intercepts_, skip_coefs_
        The weights in scikit-learn's layout and the user's units.
    objective_, alpha_, hidden_layer_sizes_
        The objective reached, and the decay and widths that it is defined by.
    result_ : Result
        Why the search stopped (`status`, `message`), and its `history`.
    certificate_ : Certificate or None
        `lower_bound`, `upper_bound`, `gap` and `status`.
    model_ : Model
        The fitted network, which needs NumPy alone.
    """

    def __init__(
        self,
        hidden_layer_sizes: Any = "auto",
        activation: str = "tanh",
        *,
        output_activation: str = "identity",
        skip_connections: bool = False,
        alpha: float | str = "auto",
        weight_bound: float | None = None,
        standardize: bool = True,
        solver: "str | Solver" = "auto",
        effort: float = 1.0,
        target_objective: float | None = None,
        max_time: float | None = None,
        certify: bool = False,
        gap: float = 1e-3,
        abs_gap: float = 1e-9,
        warm_start: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
        log_target: bool = False,
    ) -> None:
        self._store(locals())

    output_activation: str
    log_target: bool

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.positive_only = bool(self.log_target)
        return tags

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False) -> Array: ...

    @overload
    def predict(self, X: Any, return_std: Literal[True]) -> tuple[Array, Array]: ...

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The targets, shaped as `y` was.

        With `return_std`, also the standard deviation of a new observation, noise included, from
        the Laplace approximation.
        """
        predictions = self._shaped(self._outputs(X))
        if not return_std:
            return predictions
        return predictions, self._shaped(self._model.std(self._encoded(X)))

    def derivatives(self, X: Any) -> Array:
        """d prediction / d input: [rows, inputs], or [rows, targets, inputs] for a 2-D `y`."""
        return self._shaped(self._model.derivatives(self._encoded(X)))

    def _shaped(self, by_target: Array) -> Array:
        flat = by_target.shape[1] == 1 and self._model.schema.flat_target
        return by_target[:, 0] if flat else by_target

    def _checked_targets(self, y: Any) -> Array:
        if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuf"):
            y = check_array(y, dtype=float, ensure_2d=False, ensure_all_finite=False)
        return np.asarray(y, dtype=float)

    def _labelled(
        self, schema: Schema, X: Array, y: np.ndarray, sample_weight: Array | None, fresh: bool
    ) -> Dataset:
        check_flag("log_target", self.log_target)
        if not fresh and schema.log_target != self.log_target:
            raise InputError("log_target cannot change in a warm start")
        schema = replace(schema, log_target=bool(self.log_target), flat_target=y.ndim == 1)
        return Dataset(schema, X, y.reshape(len(y), -1), sample_weight)
