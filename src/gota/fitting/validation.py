"""The error on new rows: estimated quickly, or measured by repeating the whole fit."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gota.errors import InputError
from gota.fitting.dataset import Dataset
from gota.fitting.pipeline import fit_model
from gota.fitting.scores import Scores, per_target, scores
from gota.fitting.settings import Settings
from gota.model.model import Model
from gota.model.schema import Schema
from gota.problem import Job, Problem
from gota.selection.estimate import estimate_error
from gota.tables.names import counted


@dataclass(frozen=True)
class NewRowError:
    """How it was found, and the scores of the network and of a linear model."""

    method: str
    network: Scores
    linear: Scores


def estimated_error(schema: Schema, problem: Problem, job: Job, seed: int) -> NewRowError | None:
    """At the problem's own size and decay. None if the rows are too few, or the job stops."""
    estimate = estimate_error(problem, job, seed=seed)
    if estimate is None:
        return None
    if estimate.network_accuracy is not None and estimate.linear_accuracy is not None:
        return NewRowError(
            estimate.method,
            {"accuracy": estimate.network_accuracy, "log_loss": estimate.network},
            {"accuracy": estimate.linear_accuracy, "log_loss": estimate.linear},
        )
    name = "log_rmse" if schema.log_target else "rmse"
    network, linear = map(np.array, (estimate.network_by_output, estimate.linear_by_output))
    return NewRowError(estimate.method, {name: per_target(network)}, {name: per_target(linear)})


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
    data: Dataset, folds: NDArray[np.intp], settings: Settings, job: Job
) -> NewRowError | None:
    """Every fold repeats the whole fit, the choice of size and decay included. None if stopped."""
    settings = replace(settings, target_objective=None)  # it was meant for all the rows
    count = int(folds.max()) + 1
    network, linear = np.empty((2, len(data), data.schema.n_outputs))
    for fold in range(count):
        held_out = folds == fold
        training, X = data.take(~held_out), data.X[held_out]
        linear[held_out] = _linear_model(training).outputs(X)
        with job.time_share(1 / (count - fold)):
            network[held_out] = fit_model(training, settings, job).model.outputs(X)
        if job.interrupted:
            return None
    method = f"{count}-fold cross-validation"
    return NewRowError(method, scores(data, network), scores(data, linear))


def tested_error(model: Model, training: Dataset, test: Dataset, job: Job) -> NewRowError:
    linear = {} if job.interrupted else scores(test, _linear_model(training).outputs(test.X))
    return NewRowError(counted(len(test), "test row"), scores(test, model.outputs(test.X)), linear)


def _linear_model(data: Dataset) -> Model:
    """Least squares or logistic regression. No time limit may weaken the yardstick."""
    with Job(n_jobs=1) as untimed:
        return fit_model(data, Settings(hidden=(), alpha=1e-2, solver="lm"), untimed).model
