"""The default global search: islands of moves on whole units, then a last exact descent."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from gota.local.descender import SLICE, Descent, evaluation_size
from gota.problem import Objective, Problem, Run, Solver, Status, TaskJob
from gota.search.island import Island, Leg, best_of, explore, is_near, new_island
from gota.search.ladder import sample_sizes, sampled
from gota.search.minima import SAME, Minimum, admitted, are_close
from gota.search.terrain import Terrain

_WORK_A_WEIGHT, _MAX_WORK = 8_000, 400_000
_MAX_OPERATIONS = 8e10  # rows x weights x evaluations: about ten seconds
_FINISHING_WORK = 400  # on all the rows of a sampled table
_ALONE = 0.04  # the share of the budget for which one island runs alone, to meet easy targets soon
_ISLANDS, _MAX_ISLANDS = 4, 1024
_CHAMPIONS = 8
_WITNESSES = 6
_MIN_DESCENTS = 250  # a tiny network has its witnesses long before it has been explored
_MIN_THREADED_SIZE = 8_000  # below it, threads spend their time waiting for the interpreter


@dataclass(eq=False)
class Search:
    islands: list[Island]
    began: float  # on the job's clock
    champions: list[Minimum] = field(default_factory=list)
    best: Minimum | None = None  # on the rows that are searched
    witnesses: int = 0  # independent islands that have stalled
    reason: Status | None = None  # why the search gave way to the finish
    finalists: list[Descent] = field(default_factory=list)
    rung: int = 0  # which sample the finalists are on


@dataclass(frozen=True)
class Auto(Solver[Search]):
    """A global search by moves on whole units. An iteration is one move and its descent."""

    name = "auto"
    needs_network = True

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        sizes = sample_sizes(objective)
        size = evaluation_size(objective, sizes[0])
        work = min(_WORK_A_WEIGHT * objective.size, _MAX_WORK)
        work *= 1 if objective.loss == "squared" else 2  # these descents are longer
        work = min(work, max(_MAX_OPERATIONS / size, 5_000))
        return work * size / evaluation_size(objective) + _FINISHING_WORK * (len(sizes) > 1)

    def start(self, run: Run) -> Search:
        return Search([Island(descent=Descent(run.start.copy()))], run.job.seconds)

    def step(self, run: Run, state: Search) -> Status | None:
        course = run.prepared(lambda: _Course(run))
        if state.reason is None:
            _search_round(run, state, course)
            state.reason = _reason_to_finish(run, state, course)
            if state.reason:
                _choose_finalists(run, state, course)
        elif _finishing_round(run, state, course):
            return Status.EXACT_FIT if run.tally.objective <= course.exact else state.reason
        return Status.EXACT_FIT if run.tally.objective <= course.exact else None

    def finish(self, run: Run, state: Search) -> None:
        searches = state.witnesses + sum(island.independent for island in state.islands)
        run.tally.times_found = found = max(1, _times_found(state))
        run.message = f"{found} of {searches} independent searches found this minimum."


class _Course:
    """What a run derives from its problem: the samples and their tools."""

    def __init__(self, run: Run) -> None:
        problem = self.problem = run.problem
        self.sizes = sample_sizes(problem)
        self.is_sampled = len(self.sizes) > 1
        self.terrain: Callable[[int], Terrain] = cache(
            lambda rung: Terrain(sampled(problem, self.sizes[rung]))
        )
        self.exact = _exact_level(problem)
        self.target = max(run.target, self.exact)
        # An unlimited budget still needs a scale for its schedule.
        self.work = run.max_work if run.max_work < math.inf else Auto().default_work(problem)
        self.reserve = (
            min(_FINISHING_WORK, 0.5 * self.work) if self.is_sampled else 0.03 * self.work
        )

    def price(self, rung: int) -> float:
        """The cost of an evaluation on a sample, in evaluations of the whole."""
        return evaluation_size(self.problem, self.sizes[rung]) / evaluation_size(self.problem)


def _exact_level(problem: Problem) -> float:
    """An objective so small beside that of a constant that nothing is left to gain."""
    rows = problem.rows
    mean = rows.weight @ rows.Y / rows.weight.sum()
    spread = (rows.weight @ (rows.Y - mean) ** 2).sum()
    scale = float(spread or rows.weight.sum() * (mean @ mean or 1.0))
    # A saturating output only ever approaches its target.
    return scale * (1e-20 if problem.network.layers[-1].activation == "identity" else 1e-13)


def _search_round(run: Run, state: Search, course: _Course) -> None:
    """One leg on every island. Only the work done so far shapes it, never the number of workers."""
    terrain, price = course.terrain(0), course.price(0)
    size = evaluation_size(terrain.problem)
    cycle = terrain.descender().cycle_work
    effort = max(1.0, run.budget.effort)
    alone = _ALONE * course.work / effort
    if run.tally.work >= alone:
        wanted = min(_ISLANDS * math.sqrt(effort), _MAX_ISLANDS)
        wanted = wanted if run.tally.work >= 5 * alone else wanted / 2
        affordable = course.work / price / (250 * cycle)
        numbers = range(len(state.islands), int(min(wanted, affordable)))
        state.islands += [new_island(terrain, smoothed=number % 4 != 0) for number in numbers]
    islands = state.islands[: min(len(state.islands), run.iterations_left)]
    share = min(0.25 * run.tally.work, run.work_left - course.reserve) / price / len(islands)
    record = state.best.value if state.best else math.inf
    legs = [
        Leg(
            island,
            state.champions,
            int(run.rng.integers(2**63)),
            min(max(share, min(20 * cycle, run.work_left / price)), 2 * SLICE / size),
            run.iterations_left // len(islands),
            record,
            course.exact if course.is_sampled else course.target,
        )
        for island in islands
    ]
    for index, report in enumerate(_spread(run, explore, legs, terrain)):
        run.spend(report.work * price, report.descents)
        state.islands[index] = report.island
        for champion in report.retired:
            state.witnesses += champion.times_found
            state.champions = admitted(state.champions, champion, _CHAMPIONS, 10 * SAME)
    leaders = _leaders(state)
    if leaders and leaders[0].value < record:
        state.best = leaders[0]
        if run.value(state.best.weights) > course.target and is_near(
            state.best.value, course.target
        ):
            _try_for_target(run, state.best, course)


def _spread(run: Run, function: Callable, tasks: list, terrain: Terrain) -> list[Any]:
    light = evaluation_size(terrain.problem) < _MIN_THREADED_SIZE
    return run.map(function, tasks, terrain, light=light)


def _leaders(state: Search) -> list[Minimum]:
    points = [*state.champions, *filter(None, map(best_of, state.islands))]
    return sorted(points, key=lambda point: point.value)


def _try_for_target(run: Run, best: Minimum, course: _Course) -> None:
    if not course.is_sampled:
        descent = Descent(best.weights.copy(), damping=1e-3)
        descender = course.terrain(0).exact_descender()
        descender.complete(descent, run.job, 20, tolerance=1e-13, target=course.target)
        run.spend(2 * descent.work)
        run.value(descent.weights)


def _times_found(state: Search) -> int:
    if state.best is None:
        return 0
    live = [island.pool[0] for island in state.islands if island.independent and island.pool]
    counts = [(each.value, each.times_found) for each in state.champions]
    counts += [(each.value, 1) for each in live]
    return sum(count for value, count in counts if are_close(value, state.best.value, SAME))


def _reason_to_finish(run: Run, state: Search, course: _Course) -> Status | None:
    if _is_convex(run.problem) and run.tally.iterations:
        return Status.CONVERGED
    if state.best and course.is_sampled and state.best.value <= course.exact:
        return Status.CONVERGED
    needed = _WITNESSES * math.sqrt(max(1.0, run.budget.effort))
    may_stop = run.budget.target_objective is None and run.tally.iterations >= _MIN_DESCENTS
    if may_stop and _times_found(state) >= needed:
        return Status.REPEATED_MINIMUM
    if course.is_sampled and run.job.seconds_left < run.job.seconds - state.began:
        return Status.TIME_LIMIT
    return Status.WORK_LIMIT if run.work_left <= course.reserve else None


def _is_convex(problem: Problem) -> bool:
    is_linear = problem.loss == "squared" and problem.network.layers[-1].activation == "identity"
    return not problem.network.hidden and (is_linear or problem.loss == "cross_entropy")


def _choose_finalists(run: Run, state: Search, course: _Course) -> None:
    """Few enough that the halving from rung to rung leaves one or two for the whole table."""
    distinct: list[Minimum] = []
    for leader in _leaders(state):
        distinct = admitted(distinct, leader, 2 ** max(0, min(3, len(course.sizes) - 2)), SAME)
    starts = [point.weights for point in distinct] if course.is_sampled else []
    starts = starts or [run.tally.weights]
    # An island that is still smoothed may hold a better minimum than its value shows.
    smoothed = [island.pool[0] for island in state.islands if island.smoothed and island.pool]
    if smoothed:
        starts.append(min(smoothed, key=lambda point: point.value).weights)
    state.finalists = [Descent(start.copy(), 1e-2) for start in starts]
    state.rung = int(course.is_sampled)


def _finishing_round(run: Run, state: Search, course: _Course) -> bool:
    """Descend on the present rung, and climb when all have arrived. True at the top."""
    is_top = state.rung == len(course.sizes) - 1
    price = course.price(state.rung)
    target = course.target if is_top else course.exact
    tasks = [(descent, is_top, target, run.work_left / price) for descent in state.finalists]
    before = sum(descent.work for descent in state.finalists)
    state.finalists = _spread(run, _polish, tasks, course.terrain(state.rung))
    run.spend(price * (sum(descent.work for descent in state.finalists) - before))
    ranked = sorted(state.finalists, key=lambda descent: descent.value)
    has_arrived = all(_has_arrived(descent, is_top) for descent in ranked)
    if is_top or has_arrived:
        run.value(ranked[0].weights)
    if has_arrived and not is_top:
        state.finalists = [
            Descent(each.weights, each.damping) for each in ranked[: max(1, len(ranked) // 2)]
        ]
        state.rung += 1
    return has_arrived and is_top


def _has_arrived(descent: Descent, is_top: bool) -> bool:
    return descent.finished or (not is_top and descent.cycles >= 6)


def _polish(terrain: Terrain, task: tuple[Descent, bool, float, float]) -> Descent:
    descent, is_top, target, max_work = task
    if not (_has_arrived(descent, is_top) or TaskJob().stop_reason()):
        descent = copy.deepcopy(descent)
        # On a huge table the last digits are not worth twice the time.
        is_exact = is_top and evaluation_size(terrain.problem) < SLICE / 40
        descender = terrain.exact_descender() if is_exact else terrain.descender()
        tolerance = 1e-13 if is_exact else 1e-5
        descender.advance(descent, tolerance=tolerance, target=target, max_work=max_work)
    return descent
