"""Splits a problem's rows for cross-validation."""

from dataclasses import dataclass

import numpy as np

from gota.network import Array, Rows
from gota.problem import Problem

MAX_ROWS = 40_000  # a longer table is sampled
_FEW_ROWS, _FEW_CELLS = 200, 3_000  # up to here there are ten folds, and beyond it five


@dataclass(frozen=True, eq=False)
class Fold:
    training: Problem
    held_out: Rows


def split(problem: Problem, rng: np.random.Generator) -> list[Fold]:
    """Folds with like targets; none if no row can be spared.

    Equal rows were merged and stay together, so a row never predicts its own copy.
    """
    rows = problem.rows
    if len(rows) > MAX_ROWS:
        rows = rows.take(_sample(problem, rng))
    pieces = observations(rows)
    is_small = pieces.sum() <= _FEW_ROWS and rows.X.size * rows.Y.shape[1] <= _FEW_CELLS
    count = int(min(10 if is_small else 5, pieces.sum()))
    if pieces.max() > 1:
        shares = rng.multinomial(pieces, np.full(count, 1 / count)) / pieces[:, None]
    else:
        shares = np.eye(count)[_deal(rows, count, rng, is_classes(problem))]
    if is_classes(problem):
        # Without its only case a class could not be predicted at all.
        label = _labels(rows)
        shares[np.bincount(label, pieces)[label] == 1] = 0.0
    return [
        Fold(problem.replace(rows=_part(rows, 1 - share)), _part(rows, share))
        for share in shares.T
        if 0 < share.sum() < len(rows)
    ]


def is_classes(problem: Problem) -> bool:
    return problem.loss == "cross_entropy"


def shares_inputs(rows: Rows) -> np.ndarray:
    """Which of the sorted, merged rows have the inputs of another, and so a different target."""
    same = (rows.X[1:] == rows.X[:-1]).all(axis=1)
    return np.r_[same, False] | np.r_[False, same]


def _labels(rows: Rows) -> np.ndarray:
    return rows.Y.argmax(axis=1) if rows.Y.shape[1] > 1 else (rows.Y[:, 0] > 0.5).astype(np.intp)


def _sample(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Rows at even steps through the classes or targets, so that rare ones get their share."""
    rows = problem.rows
    order = _by_target(rows, rng, is_classes(problem))
    return np.sort(order[np.linspace(0, len(rows) - 1, MAX_ROWS).astype(np.intp)])


def _by_target(rows: Rows, rng: np.random.Generator, classes: bool) -> np.ndarray:
    order = rng.permutation(len(rows))
    key = _labels(rows) if classes else rows.Y[:, 0]
    return order[np.argsort(key[order], kind="stable")]


def _deal(rows: Rows, count: int, rng: np.random.Generator, classes: bool) -> np.ndarray:
    """Each row's fold. Every run of `count` rows with like targets is spread over all folds."""
    runs = np.tile(np.arange(count), (len(rows) // count + 1, 1))
    folds = np.empty(len(rows), dtype=np.intp)
    dealt = runs if classes else rng.permuted(runs, axis=1)
    folds[_by_target(rows, rng, classes)] = dealt.ravel()[: len(rows)]
    return folds


def observations(rows: Rows) -> np.ndarray:
    """How many separate observations each row is taken for.

    One, unless this is a table of counts, with most of its weight on inputs that occur with
    several targets. To hold out a whole row would there hide every case of that outcome.
    """
    if rows.weight[shares_inputs(rows)].sum() < 0.5 * rows.weight.sum():
        return np.ones(len(rows), dtype=np.int64)
    return np.clip(np.round(rows.weight), 1, 1e12).astype(np.int64)


def _part(rows: Rows, share: Array) -> Rows:
    used = share > 0
    return Rows(rows.X[used], rows.Y[used], (rows.weight * share)[used])
