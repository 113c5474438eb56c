"""The one branch and bound. Its bound, split, incumbent finder and order are a Strategy."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.errors import check_number
from gota.network import Array
from gota.problem import Run, Solver, Status
from gota.proof.parts import Bound, Division, Evaluation, Evidence, Nodes, Split, Strategy
from gota.proof.queue import Queue
from gota.proof.writer import ProofWriter

# Nodes close at this share of the tolerance. The rest absorbs the rounding of the upper bound and
# the margin below, which lets a checker with its own rounding confirm the claim.
_CLOSING_SHARE = 0.98
_MARGIN_SHARE, _LEAST_MARGIN, _MOST_MARGIN = 0.01, 1e-10, 1e-6
_DIVE_DEPTH = 200  # levels that a depth-first round may pile up


@dataclass(eq=False)
class Tree:
    """The state of a search. Nodes are numbered from 0, the root, in order of creation."""

    queue: Queue
    n_nodes: int = 0
    closed_bound: float = math.inf  # the least bound of any node that left the queue unsplit
    cutoff: float = math.inf  # the queue holds only nodes below it
    unsplit: int = 0  # nodes that left the queue although their bound was below the cutoff


class _Task(NamedTuple):
    parents: Nodes
    cutoff: float
    record: bool


@dataclass(frozen=True, kw_only=True)
class BranchAndBound(Solver[Tree]):
    """Past `max_memory` bytes of open nodes the search goes depth first, and stays valid."""

    gap: float = 1e-3
    abs_gap: float = 1e-9
    max_memory: float = 1e9

    needs_network: ClassVar[bool] = True
    needs_gradient: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_tolerances(self.gap, self.abs_gap)
        check_number("max_memory", self.max_memory, above=0)

    @abstractmethod
    def strategy(self, run: Run) -> Strategy: ...

    def writer(self) -> ProofWriter | None:
        return None

    def start(self, run: Run) -> Tree:
        strategy = run.prepared(lambda: self.strategy(run))
        run.tally.lower_bound = self._claim(run, strategy.floor)
        return Tree(Queue(strategy.bound.root()[:0]))

    def step(self, run: Run, state: Tree) -> Status | None:
        strategy, writer = run.prepared(lambda: self.strategy(run)), self.writer()
        if writer and writer.n_nodes != state.n_nodes:
            # Resumed from a checkpoint: the file must hold the whole tree, so grow it again.
            vars(state).update(vars(self.start(run)))
        for _ in range(strategy.rounds):
            if self._is_closed(run):
                break
            if state.n_nodes == 0:
                self._plant(run, state, strategy)
            else:
                self._branch(run, state, strategy)
            self._settle(run, state, strategy)
            if state.queue.size == 0 or run.stop_reason():
                break
        run.notes.update(nodes=state.n_nodes, open_nodes=state.queue.size)
        if self._is_closed(run):
            return Status.OPTIMAL
        return Status.EXHAUSTED if state.queue.size == 0 else None

    def _plant(self, run: Run, tree: Tree, strategy: Strategy) -> None:
        bound, writer = strategy.bound, self.writer()
        root = bound.evaluate(bound.root(), self._cutoff(run), writer is not None)
        if writer:
            writer.add_root(root)
        self._admit(run, tree, strategy, root, np.array([-np.inf]))

    def _branch(self, run: Run, tree: Tree, strategy: Strategy) -> None:
        queue, writer = tree.queue, self.writer()
        count, order = min(strategy.batch * strategy.tasks, run.iterations_left), strategy.order
        room = int(queue.size * self.max_memory / queue.peak_bytes)
        if queue.size + count > room:
            count, order = min(count, 1 + room // _DIVE_DEPTH), "depth_first"
        parents, ids, lower = queue.take(count, order)
        tasks = [
            _Task(parents[first : first + strategy.batch], tree.cutoff, writer is not None)
            for first in range(0, len(parents), strategy.batch)
        ]
        division, evaluation = _joined(run.map(_expand, tasks, (strategy.bound, strategy.split)))
        stuck = lower[division.counts == 0]
        tree.closed_bound = float(stuck.min(initial=tree.closed_bound))
        tree.unsplit += len(stuck)
        run.spend(0, iterations=len(ids) - len(stuck))
        if evaluation is None:
            return
        inherited = np.repeat(lower, division.counts)
        if writer:
            needed = evaluation.lower > np.maximum(inherited, run.tally.lower_bound or 0.0)
            writer.add_round(ids, division, evaluation, needed)
        self._admit(run, tree, strategy, evaluation, inherited)

    def _admit(
        self, run: Run, tree: Tree, strategy: Strategy, evaluation: Evaluation, inherited: Array
    ) -> None:
        run.spend(evaluation.work)
        lower = np.fmax(evaluation.lower, inherited)
        found = strategy.finder.improve(run, evaluation)
        upper = lower if found is None else found
        is_open = lower < self._cutoff(run)
        ids = tree.n_nodes + np.flatnonzero(is_open)
        tree.queue.push(evaluation.nodes[is_open], ids, lower[is_open], upper[is_open])
        tree.closed_bound = float(lower[~is_open].min(initial=tree.closed_bound))
        tree.n_nodes += len(lower)

    def _settle(self, run: Run, tree: Tree, strategy: Strategy) -> None:
        """Prune against a better incumbent, and report the bound."""
        cutoff = self._cutoff(run)
        if cutoff < tree.cutoff:
            tree.cutoff = cutoff
            tree.closed_bound = min(tree.closed_bound, tree.queue.prune(cutoff))
        searched = min(tree.closed_bound, tree.queue.least_bound())
        bound = max(searched, strategy.floor) if strategy.covers_domain else strategy.floor
        run.tally.lower_bound = self._claim(run, bound)

    def _tolerance(self, run: Run) -> float:
        return max(self.gap * run.tally.objective, self.abs_gap)

    def _cutoff(self, run: Run) -> float:
        best = run.tally.objective
        return best - _CLOSING_SHARE * self._tolerance(run) if best < math.inf else best

    def _claim(self, run: Run, bound: float) -> float:
        bound = min(bound, run.tally.objective)
        margin = min(_MARGIN_SHARE * self._tolerance(run), _MOST_MARGIN * bound)
        return max(0.0, bound - max(margin, _LEAST_MARGIN * bound))

    def _is_closed(self, run: Run) -> bool:
        allowed = (_CLOSING_SHARE + 1.5 * _MARGIN_SHARE) * self._tolerance(run)
        return run.tally.objective - (run.tally.lower_bound or 0.0) <= allowed < math.inf


def check_tolerances(gap: float, abs_gap: float) -> None:
    check_number("gap", gap, at_least=0, at_most=1)
    check_number("abs_gap", abs_gap, at_least=0)


def _expand(parts: tuple[Bound, Split], task: _Task) -> tuple[Division, Evaluation | None]:
    bound, split = parts
    division = split.divide(task.parents)
    if len(division.children) == 0:
        return division, None
    evaluation = bound.evaluate(division.children, task.cutoff, task.record)
    return Division(division.children[:0], division.counts, division.evidence), evaluation


def _joined(
    outcomes: list[tuple[Division, Evaluation | None]],
) -> tuple[Division, Evaluation | None]:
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
