"""Growing samples of a large table: the search runs on the first, and finalists climb the rest."""

import numpy as np

from gota.network import Rows
from gota.problem import Problem

_GROWTH = 4


def sample_sizes(problem: Problem) -> list[int]:
    """Row counts that end with the whole table. A small table has no other."""
    sizes, size = [], max(4096, 40 * problem.size)
    while 2 * size <= len(problem.rows):
        sizes.append(size)
        size *= _GROWTH
    return [*sizes, len(problem.rows)]


def sampled(problem: Problem, size: int) -> Problem:
    """The problem on about `size` rows, weighted so that its objective estimates the whole's.

    Rows are taken at even steps of the cumulative weight, each shifted at random, so a heavy row
    is never missed. The rows are sorted, which spreads the sample over the first input.
    """
    rows = problem.rows
    if size >= len(rows):
        return problem
    edges = np.cumsum(rows.weight)
    step = edges[-1] / size
    marks = (np.arange(size) + np.random.default_rng(size).random(size)) * step
    taken, counts = np.unique(np.searchsorted(edges[:-1], marks), return_counts=True)
    return problem.replace(rows=Rows(rows.X[taken], rows.Y[taken], counts * step))
