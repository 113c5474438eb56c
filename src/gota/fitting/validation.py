"""The error on new rows, measured by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gota.errors import InputError
from gota.fitting.dataset import Dataset
from gota.fitting.pipeline import fit_model
from gota.fitting.scores import Scores, scores
from gota.fitting.settings import Settings
from gota.problem import Job

# The yardstick: least squares or logistic regression, with a slight decay.
LINEAR = Settings(hidden=(), alpha=1e-2, solver="lm")


def assign_folds(data: Dataset, count: int, groups: NDArray | None, seed: int) -> NDArray[np.intp]:
    """Each row's fold, at random. A group stays whole; otherwise classes are spread evenly."""
    units = np.arange(len(data)) if groups is None else np.unique(groups, return_inverse=True)[1]
    weighted = np.flatnonzero(np.bincount(units, data.row_weights))
    if not 2 <= count <= len(weighted):
        noun = "rows" if groups is None else "groups"
        raise InputError(f"The folds must number from 2 to the {len(weighted)} {noun}; got {count}")
    order = np.random.default_rng(seed).permutation(weighted)
    if groups is None and data.schema.classes:
        order = order[np.argsort(data.y[order], kind="stable")]
    folds = np.zeros(units.max() + 1, dtype=np.intp)
    folds[order] = np.arange(len(order)) % count
    return folds[units]


def cross_validate(
    data: Dataset, folds: NDArray[np.intp], candidates: Sequence[Settings], job: Job
) -> list[Scores] | None:
    """Each candidate's scores on the held-out rows, or None if interrupted.

    Every fold repeats the whole fit, the choice of width and decay included.
    """
    count = int(folds.max()) + 1
    outputs = np.empty((len(candidates), len(data), data.schema.n_outputs))
    for fold in range(count):
        held_out = folds == fold
        training = data.take(~held_out)
        with job.time_share(1 / (count - fold)):
            for index, settings in enumerate(candidates):
                model = fit_model(training, _for_a_fold(settings), job).model
                outputs[index, held_out] = model.outputs(data.X[held_out])
        if job.interrupted:
            return None
    return [scores(data, held_out_outputs) for held_out_outputs in outputs]


def _for_a_fold(settings: Settings) -> Settings:
    """No proof, and no target: that was set for the objective of all the rows."""
    return replace(settings, certify=False, target_objective=None)
