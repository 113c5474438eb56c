"""The fit that the regressor and the classifier share."""

import numbers
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from gota.errors import InputError, check_number
from gota.estimators.fitted import FittedNetwork
from gota.estimators.sizes import SizedEstimators
from gota.fitting.arrays import checked_sample_weight, learn_inputs
from gota.fitting.dataset import Dataset
from gota.fitting.settings import Settings, check_flag, checked_alpha, checked_hidden
from gota.io.atomic import PathLike, check_outputs
from gota.model.model import Model
from gota.model.schema import Schema
from gota.network import Array
from gota.tables.names import distinct

if TYPE_CHECKING:
    from gota.fitting.validation import NewRowError
    from gota.problem import Job, Solver


class GlobalMLP(FittedNetwork, ABC):
    hidden_layer_sizes: Any
    activation: str
    skip_connections: bool
    alpha: float | str
    weight_bound: float | None
    standardize: bool
    solver: "str | Solver"
    effort: float
    target_objective: float | None
    max_time: float | None
    certify: bool
    gap: float
    abs_gap: float
    warm_start: bool
    random_state: int | np.random.RandomState | np.random.Generator | None
    n_jobs: int | None
    verbose: bool | int

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments untouched, as scikit-learn asks."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        proof: PathLike | None = None,
        checkpoint: PathLike | None = None,
        executor: Any = None,
    ) -> Self:
        """Search for the weights with the least objective.

        X is an array of numbers, or a data frame whose text and categorical columns become
        categories. Ctrl-C ends the fit with a warning, and keeps the best model so far.

        `proof` names a file for `gota.verify`, and implies `certify=True`.
        `checkpoint` names a file that keeps the state, from which the same call resumes.
        `executor` is a Dask client or scheduler address, or a `concurrent.futures.Executor`.
        """
        from gota.fitting.pipeline import fit_model  # loads Numba, which predicting does not need
        from gota.fitting.proving import before_a_proof, certified

        check_flag("warm_start", self.warm_start)
        warm = getattr(self, "model_", None) if self.warm_start else None
        # Repeating a warm fit with one seed would repeat its moves.
        earlier_fits = 0 if warm is None else getattr(self, "_fits", 1)
        settings = self._settings(earlier_fits)
        if proof is not None:
            check_outputs([proof, checkpoint])
            settings = replace(settings, certify=True)
        data = self._dataset(X, y, sample_weight, warm)
        identity = data, settings, None if warm is None else warm.weights, proof is None
        with self._job(identity, checkpoint, executor) as job:
            with before_a_proof(settings, job):
                fit = fit_model(data, settings, job, warm=warm)
            self._adopt(fit.model)  # kept even if the proof turns out to need a weight_bound
            self._fits = earlier_fits + 1
            if settings.certify:
                self._adopt(certified(fit, settings, job, proof).model)
        return self

    def size_path(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        max_rmse: float | None = None,
        max_width: int | None = None,
    ) -> SizedEstimators[Self]:
        """The best network at each width of one hidden layer. This estimator stays as it is.

        With `max_rmse`, the path ends at the smallest network with that training RMSE at
        `alpha=0`, and each smaller one is "proved impossible" or only "not found".
        """
        from gota.fitting.sizing import fit_sizes

        settings, data = self._settings(), self._dataset(X, y, sample_weight, None)
        with self._job() as job:
            found = fit_sizes(data, settings, job, max_width, max_rmse)
            path, estimators = found.path, {}
            for size in path.sizes:
                fitted = clone(self).set_params(hidden_layer_sizes=size.hidden, alpha=size.alpha)
                fitted._adopt(found.model(size))
                fitted.objective_, estimators[size] = size.objective, fitted
        best = None if path.chosen is None else estimators[path.chosen]
        return SizedEstimators(path.sizes, tuple(estimators.values()), best, path.domain)

    def estimate_error(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "NewRowError | None":
        """The error to expect on new rows, beside a linear model's, given the rows of the fit.

        It cross-validates the fitted size and `alpha_`. None if the rows are too few.
        """
        from gota.fitting.pipeline import continued, first_problem
        from gota.fitting.validation import estimated_error

        model = self._model
        settings = continued(replace(self._settings(), hidden=None, alpha=None), model)
        problem = first_problem(self._dataset(X, y, sample_weight, model), settings, model)
        with self._job() as job:
            return estimated_error(model.schema, problem, job, settings.seed)

    def _settings(self, seed_offset: int = 0) -> Settings:
        return Settings(
            hidden=checked_hidden(self.hidden_layer_sizes),
            activation=self.activation,
            output_activation=getattr(self, "output_activation", "identity"),
            skip_connections=self.skip_connections,
            alpha=checked_alpha(self.alpha),
            weight_bound=self.weight_bound,
            standardize=self.standardize,
            solver=self.solver,
            effort=self.effort,
            target_objective=self.target_objective,
            certify=self.certify,
            gap=self.gap,
            abs_gap=self.abs_gap,
            seed=_seed(self.random_state) + seed_offset,
        )

    @contextmanager
    def _job(
        self, identity: Any = None, checkpoint: PathLike | None = None, executor: Any = None
    ) -> Iterator["Job"]:
        from gota.problem import Job

        if checkpoint is not None and not isinstance(self.random_state, numbers.Integral):
            raise InputError("A checkpoint needs a whole number as random_state, to resume with")
        with (
            self._progress() as progress,
            Job(
                max_time=self.max_time,
                n_jobs=self.n_jobs,
                progress=progress,
                checkpoint=checkpoint,
                identity=identity,
                executor=executor,
            ) as job,
        ):
            yield job
        if job.interrupted:
            warnings.warn("The work was interrupted; the best result so far is kept.", stacklevel=4)

    def _progress(self) -> AbstractContextManager[Any]:
        if not self.verbose:
            return nullcontext()
        from gota.fitting.progress import show_progress

        return show_progress(log_every=1.0, log_first=True)

    def _dataset(self, X: Any, y: Any, sample_weight: Any, fitted: Model | None) -> Dataset:
        """The rows, encoded as for `fitted` where there is one."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        if fitted is None:
            matrix, encoding, named = learn_inputs(X, self._to_matrix)
        else:
            matrix = self._encoded(X)
            encoding, named = fitted.schema.encoding, fitted.schema.named_inputs
        if np.ma.is_masked(y):
            raise InputError("y has masked values; leave out those rows")
        values = self._checked_targets(y)
        if len(values) != len(matrix):
            raise InputError(f"y must have {len(matrix)} rows, as X has; got {len(values)}")
        if fitted is None:
            schema = Schema(encoding, _target_names(y, values, encoding.names), named_inputs=named)
        else:
            schema = fitted.schema
        weights = checked_sample_weight(sample_weight, len(matrix))
        return self._labelled(schema, matrix, values, weights, fresh=fitted is None)

    @abstractmethod
    def _checked_targets(self, y: Any) -> np.ndarray: ...

    @abstractmethod
    def _labelled(
        self, schema: Schema, X: Array, y: np.ndarray, sample_weight: Array | None, fresh: bool
    ) -> Dataset:
        """The rows for this task. A `fresh` schema holds nothing about the targets but names."""


def _target_names(y: Any, values: np.ndarray, inputs: tuple[str, ...]) -> tuple[str, ...]:
    count = 1 if values.ndim == 1 else values.shape[1]
    names: list[Any] = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
    if len(names) != count or not all(isinstance(name, str) and name for name in names):
        names = ["y"] if count == 1 else [f"y{index}" for index in range(count)]
    return tuple(distinct([*inputs, *names])[len(inputs) :])


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**63))
    check_number("random_state", random_state, at_least=0, whole=True)
    return int(random_state)
