"""The one branch and bound. Its bound, split, incumbent finder and order are a Strategy."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from gota.errors import InputError, check_number
from gota.model.certificate import LEAST_BOUND
from gota.network import Array
from gota.problem import Run, Solver, Status
from gota.proof.parts import Evaluation, Strategy
from gota.proof.queue import Queue
from gota.proof.rounds import Expansion, Round, expand, plan
from gota.proof.writer import ProofWriter

# Nodes close at this share of the tolerance. The rest absorbs the rounding of the upper bound and
# the margin below, which lets a checker with its own rounding confirm the claim.
_CLOSING_SHARE = 0.98
_MARGIN_SHARE, _LEAST_MARGIN, _MOST_MARGIN = 0.01, 1e-10, 1e-6


@dataclass(eq=False)
class Tree:
    """The state of a search. Nodes are numbered from 0, the root, in order of creation."""

    queue: Queue
    method: dict[str, Any]  # the bound's description, which gives the nodes their meaning
    n_nodes: int = 0
    closed_bound: float = math.inf  # the least bound of any node that left the queue unsplit
    cutoff: float = math.inf  # the queue holds only nodes below it
    unsplit: int = 0  # nodes that left the queue although their bound was below the cutoff
    planned: list[Round] = field(default_factory=list)  # open nodes too; the next round is last
    least_queued: float = math.inf  # no node in the queue has a lower bound

    @property
    def n_open(self) -> int:
        return self.queue.size + sum(len(each.ids) for each in self.planned)

    @property
    def is_exhausted(self) -> bool:
        return self.queue.size == 0 and not self.planned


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
        return Tree(Queue(strategy.bound.root()[:0]), strategy.bound.describe())

    def resume(self, run: Run, state: Tree, log: Iterator[Any]) -> None:
        """The proof file is written afresh, from the rounds that the checkpoint logged."""
        if run.prepared(lambda: self.strategy(run)).bound.describe() != state.method:
            raise InputError(
                "The checkpoint's proof has another root than this machine and release derive; "
                "resume it where it was made, or delete it to start afresh"
            )
        if writer := self.writer():
            for record in log:
                writer.add(record)
            if writer.n_nodes != state.n_nodes:
                raise InputError(
                    "The checkpoint was made without a proof file, so it cannot give one; "
                    "to start afresh, delete it or name another checkpoint"
                )

    def step(self, run: Run, state: Tree) -> Status | None:
        strategy = run.prepared(lambda: self.strategy(run))
        for _ in range(strategy.rounds):
            if self._is_closed(run):
                break
            if state.n_nodes == 0:
                self._plant(run, state, strategy)
            else:
                self._branch(run, state, strategy)
            if state.is_exhausted or run.stop_reason():
                break
        run.notes.update(nodes=state.n_nodes, open_nodes=state.n_open)
        if self._is_closed(run):
            return Status.OPTIMAL
        return Status.EXHAUSTED if state.is_exhausted else None

    def _plant(self, run: Run, tree: Tree, strategy: Strategy) -> None:
        bound, writer = strategy.bound, self.writer()
        root = bound.evaluate(bound.root(), self._cutoff(run), writer is not None)
        if writer:
            run.log(writer.add_root(root))
        self._admit(run, tree, strategy, root, np.array([-np.inf]))
        self._settle(run, tree, strategy)

    def _branch(self, run: Run, tree: Tree, strategy: Strategy) -> None:
        if not tree.planned:
            limits = run.iterations_left, self.max_memory
            tree.planned = plan(tree.queue, strategy, tree.cutoff, *limits)
            tree.least_queued = tree.queue.least_bound()
        for done, expansion in expand(run, strategy, tree.planned, self.writer() is not None):
            self._take_in(run, tree, strategy, done, expansion)
            self._settle(run, tree, strategy)
            if self._is_closed(run) or run.stop_reason():
                return

    def _take_in(
        self, run: Run, tree: Tree, strategy: Strategy, done: Round, expansion: Expansion
    ) -> None:
        division, evaluation = expansion
        stuck = done.lower[division.counts == 0]
        tree.closed_bound = float(stuck.min(initial=tree.closed_bound))
        tree.unsplit += len(stuck)
        run.spend(0, iterations=len(done.ids) - len(stuck))
        if evaluation is None:
            return
        inherited = np.repeat(done.lower, division.counts)
        if writer := self.writer():
            needed = evaluation.lower > np.maximum(inherited, run.tally.lower_bound or 0.0)
            run.log(writer.add_round(done.ids, division, evaluation, needed))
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
        tree.least_queued = float(lower[is_open].min(initial=tree.least_queued))
        tree.closed_bound = float(lower[~is_open].min(initial=tree.closed_bound))
        tree.n_nodes += len(lower)

    def _settle(self, run: Run, tree: Tree, strategy: Strategy) -> None:
        """Prune against a better incumbent, and report the bound."""
        cutoff = self._cutoff(run)
        if cutoff < tree.cutoff:
            tree.cutoff = cutoff
            tree.closed_bound = min(tree.closed_bound, tree.queue.prune(cutoff))
        least_planned = tree.planned[-1].least_ahead if tree.planned else math.inf
        searched = min(tree.closed_bound, tree.least_queued, least_planned)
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
        claim = bound - max(margin, _LEAST_MARGIN * bound)
        return claim if claim >= LEAST_BOUND else 0.0

    def _is_closed(self, run: Run) -> bool:
        allowed = (_CLOSING_SHARE + 1.5 * _MARGIN_SHARE) * self._tolerance(run)
        return run.tally.objective - (run.tally.lower_bound or 0.0) <= allowed < math.inf


def check_tolerances(gap: float, abs_gap: float) -> None:
    check_number("gap", gap, at_least=0, at_most=1)
    check_number("abs_gap", abs_gap, at_least=0)
