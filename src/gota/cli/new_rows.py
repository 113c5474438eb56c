"""The error on new rows, for the network and for a linear model beside it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gota.cli.fit_options import Testing
from gota.cli.options import Reading
from gota.cli.tables import note_extrapolation, read_as_fitted
from gota.cli.terminal import note
from gota.fitting.dataset import Dataset
from gota.fitting.pipeline import Fit
from gota.fitting.settings import Settings
from gota.fitting.validation import (
    NewRowError,
    assign_folds,
    cross_validate,
    estimated_error,
    tested_error,
)
from gota.model.model import Model
from gota.problem import Job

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
        test = None if asked.test is None else read_as_fitted(asked.test, reading, rows.schema)[0]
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
            error = cross_validate(self.training, self.folds, settings, job)
            if error and self.grouped:
                error = replace(error, method=f"{error.method} by group")
            return _entries("cv", error)
        # The estimate trains its folds well, so it would flatter a weaker solver.
        if self.test is not None or fit.model.result is None or fit.model.result.solver != "auto":
            return {}
        error = estimated_error(self.training.schema, fit.problem, job, settings.seed)
        if error is None and not job.interrupted and job.seconds_left <= 0:
            note("--max-time left too little time to estimate the error on new rows.")
        return _entries("estimated", error)

    def test_error(self, model: Model, job: Job) -> dict[str, Any]:
        if self.test is None:
            return {}
        note_extrapolation(model, self.test.X)
        return _entries("test", tested_error(model, self.training, self.test, job))


def _entries(prefix: str, error: NewRowError | None) -> dict[str, Any]:
    if error is None:
        return {}
    return {
        f"{prefix}_method": error.method,
        **{f"{prefix}_{name}": value for name, value in error.network.items()},
        **{f"{prefix}_linear_{name}": value for name, value in error.linear.items()},
    }
