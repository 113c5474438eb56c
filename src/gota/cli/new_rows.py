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
from gota.fitting.validation import LINEAR, assign_folds, cross_validate
from gota.problem import Job

_FOLDS_FOR_GROUPS = 5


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

    def share_for_the_fit(self, settings: Settings) -> float:
        """Of a time limit, which the folds' fits must keep too."""
        if self.folds is None:
            return 1.0
        return 0.5 if settings.certify else 1 / (int(self.folds.max()) + 2)

    def errors(self, fit: Fit, settings: Settings, job: Job) -> dict[str, Any]:
        record: dict[str, Any] = {}
        if self.test is not None:
            note_extrapolation(fit.model, self.test.X)
            models = [fit.model]
            if not job.interrupted:
                with Job(n_jobs=1) as untimed:
                    models.append(fit_model(self.training, LINEAR, untimed).model)
            measured = [scores(self.test, model.outputs(self.test.X)) for model in models]
            record |= _entries("test", f"{len(self.test):,} test rows", *measured)
        if self.folds is not None and not job.interrupted:
            method = f"{self.folds.max() + 1}-fold cross-validation" + " by group" * self.grouped
            if held_out := cross_validate(self.training, self.folds, [settings, LINEAR], job):
                record |= _entries("cv", method, *held_out)
        return record


def _entries(
    prefix: str, method: str, network: Scores, linear: Scores | None = None
) -> dict[str, Any]:
    return {
        f"{prefix}_method": method,
        **{f"{prefix}_{name}": value for name, value in network.items()},
        **{f"{prefix}_linear_{name}": value for name, value in (linear or {}).items()},
    }
