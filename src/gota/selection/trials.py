"""One setting of size and decay, fitted on each fold and judged on the rows held out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gota.network import Array
from gota.problem import Job, TaskJob
from gota.selection.errors import output_losses
from gota.selection.folds import Fold, is_classes
from gota.selection.refit import refit
from gota.selection.shapes import Hidden, network_like, variant, widened


@dataclass(eq=False)
class Trial:
    hidden: Hidden
    alpha: float
    weights: list[Array]  # a network for each of the first folds, or for all of them
    sums: Array  # [folds fitted, losses]: `output_losses` of the rows held out
    held_out: Array  # [folds]: the weight of those rows
    mean_losses: Array  # on new rows, for each unit of weight
    loss: float  # the same in the objective's terms
    training_loss: float
    penalty: float  # the decay's part of the objective, also for each unit of weight
    cost: float  # in multiply-adds

    @property
    def n_weights(self) -> int:
        return len(self.weights[0])


@dataclass(frozen=True, eq=False)
class Proposal:
    """A trial to run on the first `n_folds`, each going on from its own network in `parent`."""

    hidden: Hidden
    alpha: float
    parent: Trial | None
    n_folds: int
    spare: float = 0.0  # a cheap trial may search for better minima until it has cost this much


@dataclass(frozen=True, eq=False)
class _Task:
    fold: int
    hidden: Hidden
    alpha: float
    start: Array | None
    seed: tuple[int, ...]
    spare: float


def run_trial(folds: Sequence[Fold], proposal: Proposal, seed: tuple[int, ...], job: Job) -> Trial:
    """No network ever sees its fold's held-out rows, not even through its start."""
    hidden, alpha, parent, count = (
        proposal.hidden,
        proposal.alpha,
        proposal.parent,
        proposal.n_folds,
    )
    starts: Sequence[Array | None] = [None] * count
    if parent is not None and len(parent.hidden) == len(hidden):
        model = folds[0].training.network
        narrow, wide = network_like(model, parent.hidden), network_like(model, hidden)
        starts = [widened(narrow, weights, wide) for weights in parent.weights[:count]]
    spare = proposal.spare / count
    tasks = [_Task(fold, hidden, alpha, start, seed, spare) for fold, start in enumerate(starts)]
    weights, sums, parts, costs = zip(*job.map(_fit_fold, folds, tasks), strict=True)
    total = np.nan_to_num(np.sum(sums, axis=0), nan=np.inf)
    held_out = np.array([fold.held_out.weight.sum() for fold in folds])
    means = total / held_out[:count].sum()
    if parent is not None and count < len(folds) and parent.sums[:count].sum(axis=0).all():
        # Some folds are easier than others, so go by the change on the same ones.
        means = parent.mean_losses * (total / parent.sums[:count].sum(axis=0))
    loss = means[0] if is_classes(folds[0].training) else 0.5 * means.sum()
    training_loss, penalty = np.mean(parts, axis=0).tolist()
    scores = np.array(sums), held_out, means, float(loss), training_loss, penalty
    return Trial(hidden, alpha, list(weights), *scores, sum(costs))


def _fit_fold(folds: Sequence[Fold], task: _Task) -> tuple[Array, Array, Array, float]:
    fold = folds[task.fold]
    problem = variant(fold.training, task.hidden, task.alpha)
    rng = np.random.default_rng([*task.seed, task.fold])
    fit = refit(problem, task.start, rng, TaskJob(), task.spare)
    held_out = output_losses(problem, fold.held_out, fit.weights)
    penalty = 0.5 * problem.decay @ fit.weights**2
    parts = np.array([fit.objective - penalty, penalty]) / problem.rows.weight.sum()
    return fit.weights, held_out, parts, fit.cost
