"""Rounds of a branch and bound: which nodes each one splits, and their tasks on the workers.

Many rounds are planned at once, from the queue alone, and are taken in one by one. So any number
of workers can evaluate them ahead, and the tree that grows is the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.network import Array
from gota.problem import Run, TaskJob
from gota.proof.parts import Bound, Division, Evaluation, Evidence, Nodes, Split, Strategy
from gota.proof.queue import Queue

_PLANNED_SHARE = 8  # one open node in this many may be planned ahead
_MAX_GROWTH = 4  # nodes that a split adds
# The rest of the memory is for the round under way, which holds its children several times over.
_QUEUE_SHARE, _ROOM_A_PARENT = 0.75, 25
_DIVE_DEPTH = 200  # levels that a depth-first round may pile up

Expansion = tuple[Division, Evaluation | None]


@dataclass(frozen=True, eq=False)
class Round:
    """Open nodes that have left the queue and are yet to be split."""

    parents: Nodes
    ids: NDArray[np.int64]
    lower: Array
    cutoff: float  # when it was planned
    least_ahead: float  # the least bound in this round and in those planned after it


class _Task(NamedTuple):
    parents: Nodes
    cutoff: float
    record: bool


def plan(
    queue: Queue, strategy: Strategy, cutoff: float, max_nodes: int, max_memory: float
) -> list[Round]:
    """The next rounds, last first. With one task a round, the order is kept strictly."""
    room = int(queue.size * _QUEUE_SHARE * max_memory / queue.peak_bytes)
    size, order = min(strategy.batch * strategy.tasks, 1 + room // _ROOM_A_PARENT), strategy.order
    ahead = queue.size // _PLANNED_SHARE if strategy.tasks > 1 else 0
    if queue.size + min(size, max_nodes) > room:
        count, order = min(max(size, ahead), 1 + room // _DIVE_DEPTH), "depth_first"
    else:
        count = size * max(1, min(ahead, (room - queue.size) // _MAX_GROWTH) // size)
    parents, ids, lower = queue.take(min(count, max_nodes), order)
    if len(ids) <= size:
        return [Round(parents, ids, lower, cutoff, float(lower.min()))]
    ranks = np.argsort(lower, kind="stable")
    parts = [ranks[first : first + size] for first in range(0, len(ids), size)]
    return [
        Round(parents[part], ids[part], lower[part], cutoff, float(lower[part[0]]))
        for part in reversed(parts)
    ]


def expand(
    run: Run, strategy: Strategy, planned: list[Round], record: bool
) -> Iterator[tuple[Round, Expansion]]:
    """Evaluate enough rounds to fill the workers. Each leaves `planned` as it is yielded."""
    rounds = planned[: -1 - max(1, run.job.capacity // strategy.tasks) : -1]
    firsts = [range(0, len(each.ids), strategy.batch) for each in rounds]
    tasks = [
        _Task(each.parents[first : first + strategy.batch], each.cutoff, record)
        for each, starts in zip(rounds, firsts, strict=True)
        for first in starts
    ]
    outcomes = iter(run.map(_expand, tasks, (strategy.bound, strategy.split)))
    for each, starts in zip(rounds, firsts, strict=True):
        done: list[Any] = list(takewhile(bool, islice(outcomes, len(starts))))
        if len(done) == len(starts):
            yield planned.pop(), _joined(done)
            continue
        if done:  # the job stopped in the middle of this round
            cut = len(done) * strategy.batch
            planned[-1] = _part(each, slice(cut, None))
            yield _part(each, slice(cut)), _joined(done)
        return


def _part(whole: Round, part: slice) -> Round:
    return replace(whole, parents=whole.parents[part], ids=whole.ids[part], lower=whole.lower[part])


def _expand(parts: tuple[Bound, Split], task: _Task) -> Expansion | None:
    if TaskJob().stop_reason():
        return None
    bound, split = parts
    division = split.divide(task.parents)
    if len(division.children) == 0:
        return division, None
    evaluation = bound.evaluate(division.children, task.cutoff, task.record)
    return Division(division.children[:0], division.counts, division.evidence), evaluation


def _joined(outcomes: list[Expansion]) -> Expansion:
    if len(outcomes) == 1:
        return outcomes[0]
    divisions = [division for division, _ in outcomes]
    counts: NDArray[np.int64] = np.concatenate([division.counts for division in divisions])
    whole = Division(divisions[0].children, counts, _stacked([d.evidence for d in divisions]))
    parts = [evaluation for _, evaluation in outcomes if evaluation is not None]
    if not parts:
        return whole, None
    points = [part.points for part in parts if part.points is not None]
    return whole, Evaluation(
        np.concatenate([part.nodes for part in parts]),
        np.concatenate([part.lower for part in parts]),
        sum(part.work for part in parts),
        np.concatenate(points) if points else None,
        _stacked([part.evidence for part in parts]),
    )


def _stacked(parts: list[Evidence]) -> Evidence:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
