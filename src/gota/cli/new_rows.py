"""The error on new rows, for the network and for a linear model beside it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gota.cli.fit_options import Testing
from gota.cli.options import Reading
from gota.cli.tables import note_extrapolation, read_as_fitted
from gota.fitting.dataset import Dataset
from gota.fitting.pipeline import Fit, fit_model
from gota.fitting.scores import Scores, scores
from gota.fitting.settings import Settings
from gota.fitting.validation import (
    LINEAR,
    NewRowError,
    assign_folds,
    cross_validate,
    estimated_error,
)
from gota.model.model import Model
from gota.problem import Job
from gota.tables.names import counted

_FOLDS_FOR_GROUPS = 5
_ESTIMATE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class NewRows:
    """All that the user asked to be measured, read and checked before the fit."""

    training: Dataset
    test: Dataset | None
    folds: np.ndarray | None
    grouped: bool

    @classmethod
    def prepare(
        cls, asked: Testing, reading: Reading, rows: Dataset, groups: np.ndarray | None, seed: int
    ) -> Self:
        count = asked.cv
        if count is None and groups is not None:
            count = max(2, min(_FOLDS_FOR_GROUPS, len(np.unique(groups))))
        folds = None if count is None else assign_folds(rows, count, groups, seed)
        test = None if asked.test is None else read_as_fitted(asked.test, reading, rows.schema)
        return cls(rows, test, folds, groups is not None)

    @property
    def share_for_the_fit(self) -> float:
        """Of a time limit, which the estimate or the folds' fits must keep too."""
        if self.folds is not None:
            return 1 / (int(self.folds.max()) + 2)
        return 1.0 if self.test is not None else 1 - _ESTIMATE_SHARE

    def held_out_error(self, fit: Fit, settings: Settings, job: Job) -> dict[str, Any]:
        """By the folds that were asked for, or else by an estimate unless there is a test table."""
        if job.interrupted:
            return {}
        if self.folds is not None:
            method = f"{self.folds.max() + 1}-fold cross-validation" + " by group" * self.grouped
            measured = cross_validate(self.training, self.folds, [LINEAR, settings], job)
            return _entries("cv", NewRowError(method, *measured[::-1]) if measured else None)
        # The estimate trains its folds well, so it would flatter a weaker solver.
        if self.test is not None or fit.model.result is None or fit.model.result.solver != "auto":
            return {}
        schema = self.training.schema
        return _entries("estimated", estimated_error(schema, fit.problem, job, settings.seed))

    def test_error(self, model: Model, job: Job) -> dict[str, Any]:
        if self.test is None:
            return {}
        note_extrapolation(model, self.test.X)
        linear: Scores = {}
        if not job.interrupted:
            with Job(n_jobs=1) as untimed:
                line = fit_model(self.training, LINEAR, untimed).model
            linear = scores(self.test, line.outputs(self.test.X))
        network = scores(self.test, model.outputs(self.test.X))
        return _entries("test", NewRowError(counted(len(self.test), "test row"), network, linear))


def _entries(prefix: str, error: NewRowError | None) -> dict[str, Any]:
    if error is None:
        return {}
    return {
        f"{prefix}_method": error.method,
        **{f"{prefix}_{name}": value for name, value in error.network.items()},
        **{f"{prefix}_linear_{name}": value for name, value in error.linear.items()},
    }
