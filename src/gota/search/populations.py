"""Searches that keep many points: a genetic algorithm, and sampling with clustering."""

import heapq
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from gota.errors import InputError
from gota.local.options import Checked, Count, Fraction, Positive, within
from gota.network import Array
from gota.problem import Objective, Run, Solver, Status
from gota.search.nesting import descend

Several = Annotated[int, within(at_least=2, at_most=10_000, whole=True)]


def crossover(mother: Array, father: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The two children of a cut at one random place."""
    is_head = np.arange(len(mother)) < rng.integers(1, max(len(mother), 2))
    return np.where(is_head, mother, father), np.where(is_head, father, mother)


def ranked(run: Run, points: list[Array]) -> tuple[Array, Array]:
    """The points and their values, best first. Those left when the run must stop come last."""
    values = np.array([np.inf if run.stop_reason() else run.value(point) for point in points])
    order = np.argsort(values, kind="stable")
    return np.array(points)[order], values[order]


@dataclass(eq=False)
class Generation:
    members: list[Array]


@dataclass(frozen=True, kw_only=True)
class Genetic(Checked, Solver[Generation]):
    """Parents chosen by rank, one-point crossover, and a mutation of one weight of each child.

    The best member always survives. With `local`, half of the budget goes to the generations, and
    their best point then seeds that solver.
    """

    name = "genetic"
    needs_gradient = False

    population: Several = 30
    crossover_rate: Fraction = 0.8
    step_size: Positive = 1.0
    local: Solver | None = None

    def check(self, objective: Objective) -> None:
        if self.local:
            self.local.check(objective)

    def start(self, run: Run) -> Generation:
        others = [run.objective.random_start(run.rng) for _ in range(self.population - 1)]
        return Generation([run.start, *others])

    def step(self, run: Run, state: Generation) -> Status | None:
        if self.local and run.work_left < run.max_work / 2:
            return descend(run, self.local, run.tally.weights).status
        members, rng = ranked(run, state.members)[0], run.rng
        fitness = np.arange(self.population, 0.0, -1) ** 2
        pairs = rng.choice(members, (self.population // 2, 2), p=fitness / fitness.sum())
        for pair in pairs:
            if rng.random() < self.crossover_rate:
                pair[:] = crossover(pair[0], pair[1], rng)
        children = pairs.reshape(-1, members.shape[1])[: self.population - 1]
        mutated = rng.integers(members.shape[1], size=len(children))
        children[np.arange(len(children)), mutated] += rng.normal(0, self.step_size, len(children))
        state.members = [members[0], *run.objective.clip(children)]
        run.spend(0, iterations=1)
        return None


@dataclass(eq=False)
class Clusters:
    queue: list[list] = field(default_factory=list)  # a heap of [best value, serial, members]
    made: int = 0
    since_fresh: int = 0  # clusters refined since the whole space was last sampled


@dataclass(frozen=True, kw_only=True)
class Clustering(Checked, Solver[Clusters]):
    """Samples points, clusters the best by Ward's method, and refines the clusters, best first.

    To refine is to run `local` from a cluster's best point. With `recurse`, or where there is no
    gradient, it is to sample again around the cluster's bounding box.
    """

    name = "clustering"
    needs_gradient = False

    samples: Several = 200
    keep: Several = 20
    clusters: Count = 4
    recurse: bool = False
    local: Solver | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.clusters <= self.keep <= self.samples:
            raise InputError("clustering needs clusters <= keep <= samples")
        if self.recurse and self.local:
            raise InputError("clustering either recurses or runs a local solver; give only one")

    def check(self, objective: Objective) -> None:
        if self.local:
            self.local.check(objective)

    def start(self, run: Run) -> Clusters:
        return Clusters()

    def step(self, run: Run, state: Clusters) -> Status | None:
        objective, rng = run.objective, run.rng
        if not state.queue or state.since_fresh >= 5 * self.clusters:
            points = [objective.random_start(rng) for _ in range(self.samples - 1)]
            points.append(objective.random_start(rng) if state.made else run.start)
            state.queue, state.since_fresh = [], 0
            self._cluster(run, state, points)
        else:
            members = heapq.heappop(state.queue)[-1]
            state.since_fresh += 1
            if self.local or (objective.has_gradient and not self.recurse):
                descend(run, self.local, members[0])
            elif len(members) > 1:
                shape = (self.samples - 1, objective.size)
                margin = np.ptp(members, axis=0) / 2  # the minimum may lie just outside
                lower, upper = members.min(axis=0) - margin, members.max(axis=0) + margin
                points = list(rng.uniform(objective.clip(lower), objective.clip(upper), shape))
                self._cluster(run, state, [members[0], *points])
        run.spend(0, iterations=1)
        return None

    def _cluster(self, run: Run, state: Clusters, points: list[Array]) -> None:
        best, values = (column[: self.keep] for column in ranked(run, points))
        labels = fcluster(ward(best), self.clusters, "maxclust")
        for label in np.unique(labels):
            state.made += 1
            chosen = labels == label
            heapq.heappush(state.queue, [float(values[chosen][0]), state.made, best[chosen]])
