"""The default global search: islands of moves on whole units, then a last exact descent."""

import math
from dataclasses import dataclass, field

from gota.local.descender import SLICE, Descent, evaluation_size
from gota.network import Array
from gota.problem import Objective, Problem, Run, Solver, Status
from gota.search.course import Course, default_work
from gota.search.finale import Finale, advance_finale, begin_finale, try_for_target
from gota.search.island import OPENING_STARTS, Island, Leg, best_of, explore, is_near, new_island
from gota.search.minima import SAME, Minimum, admitted, are_close

# One island runs alone at first, to meet easy targets soon: for this share of the budget, but not
# for so long that threads would stand idle.
_ALONE, _MOST_ALONE = 0.12, 3 * SLICE
_ISLANDS, _MAX_ISLANDS = 4, 1024
_CYCLES_AN_ISLAND = 250  # with fewer, a new island would not get past its first descents
_EASY = 0.25  # of the budget; after it, islands persist the longer, the more work has been done
_CHAMPIONS = 8
_WITNESSES = 6
_SAMPLING_ERROR = 0.02  # of the objective on the first sample
_MIN_DESCENTS = 250  # a tiny network has its witnesses long before it has been explored


@dataclass(eq=False)
class Search:
    islands: list[Island]
    began: float  # on the job's clock
    champions: list[Minimum] = field(default_factory=list)
    best: Minimum | None = None  # on the rows that are searched
    witnesses: int = 0  # independent islands that have stalled
    reason: Status | None = None  # why the search gave way to the finale
    finale: Finale | None = None  # without a reason, it is only a try for the target
    tried_at: float = 0.0  # the work done when the last such try ended


@dataclass(frozen=True)
class Auto(Solver[Search]):
    """A global search by moves on whole units. An iteration is one move and its descent."""

    name = "auto"
    needs_network = True

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        return default_work(objective)

    def start(self, run: Run) -> Search:
        starts = 0 if run.warm else OPENING_STARTS
        return Search(
            [Island(descent=Descent(run.start.copy()), starts_due=starts)], run.job.seconds
        )

    def step(self, run: Run, state: Search) -> Status | None:
        course, status = run.prepared(lambda: Course(run)), None
        if state.finale is None:
            _add_islands(run, state, course)
            _search_round(run, state, course)
            state.reason = _reason_to_finish(run, state, course)
            if state.reason:
                state.finale = begin_finale(_finalists(run, state, course), course)
            elif state.best and _may_meet_target(run, state.best, state.tried_at, course):
                state.finale = begin_finale([state.best.weights], course)
        elif advance_finale(run, state.finale, course, is_last=state.reason is not None):
            status = state.reason
            if status is None:
                state.finale, state.tried_at = None, run.tally.work
        return Status.EXACT_FIT if run.tally.objective <= course.exact else status

    def finish(self, run: Run, state: Search) -> None:
        searches = state.witnesses + sum(island.independent for island in state.islands)
        run.tally.times_found = found = max(1, _times_found(state))
        run.message = f"{found} of {searches} independent searches found this minimum."


def _breadth(run: Run) -> float:
    """More effort buys more islands and longer ones in equal measure."""
    return math.sqrt(max(1.0, run.budget.effort))


def _plain_work(run: Run, course: Course) -> float:
    """The budget without the extra effort."""
    return course.work / max(1.0, run.budget.effort)


def _add_islands(run: Run, state: Search, course: Course) -> None:
    """Only the work done so far sets their number, never the number of workers."""
    longest = _MOST_ALONE / evaluation_size(run.problem)
    alone = min(_ALONE * _plain_work(run, course), longest)
    if run.tally.work < alone:
        return
    terrain = course.terrain(0)
    wanted = min(_ISLANDS * _breadth(run), _MAX_ISLANDS) / (2 if run.tally.work < 3 * alone else 1)
    affordable = (
        course.work / course.price(0) / (_CYCLES_AN_ISLAND * terrain.descender().cycle_work)
    )
    numbers = range(len(state.islands), int(min(wanted, affordable)))
    state.islands += [new_island(terrain, smoothed=number % 4 != 0) for number in numbers]


def _search_round(run: Run, state: Search, course: Course) -> None:
    """One leg on every island."""
    islands = state.islands[: run.iterations_left]
    record = state.best.value if state.best else math.inf
    limits = _leg_work(run, course, len(islands)), run.iterations_left // len(islands)
    stamina = math.sqrt(max(1.0, run.tally.work / (_EASY * _plain_work(run, course))))
    legs = [
        Leg(
            island,
            state.champions,
            int(run.rng.integers(2**63)),
            *limits,
            record,
            course.target_on(0),
            stamina,
        )
        for island in islands
    ]
    for index, report in enumerate(course.map(run, explore, legs, 0)):
        run.spend(report.work * course.price(0), report.descents)
        state.islands[index] = report.island
        for champion in report.retired:
            state.witnesses += champion.times_found
            state.champions = admitted(state.champions, champion, _CHAMPIONS, 10 * SAME)
    leaders = _leaders(state)
    if leaders and leaders[0].value < record:
        best = state.best = leaders[0]
        is_short = run.value(best.weights) > course.target
        if is_short and is_near(best.value, course.target) and not course.is_sampled:
            try_for_target(run, best.weights, course)


def _leg_work(run: Run, course: Course, n_islands: int) -> float:
    """Legs grow with the work done, from a dozen descents to a tenth of a second."""
    terrain, price = course.terrain(0), course.price(0)
    share = min(0.25 * run.tally.work, run.work_left - course.reserve) / price / n_islands
    shortest = min(80 * terrain.descender().cycle_work, run.work_left / price)
    return min(max(share, shortest), 2 * SLICE / evaluation_size(terrain.problem))


def _leaders(state: Search) -> list[Minimum]:
    points = [*state.champions, *filter(None, map(best_of, state.islands))]
    return sorted(points, key=lambda point: point.value)


def _times_found(state: Search) -> int:
    if state.best is None:
        return 0
    live = [island.pool[0] for island in state.islands if island.independent and island.pool]
    counts = [(each.value, each.times_found) for each in state.champions]
    counts += [(each.value, 1) for each in live]
    return sum(count for value, count in counts if are_close(value, state.best.value, SAME))


def _reason_to_finish(run: Run, state: Search, course: Course) -> Status | None:
    if _is_convex(run.problem) and run.tally.iterations:
        return Status.CONVERGED
    if state.best and course.is_sampled and state.best.value <= course.exact:
        return Status.CONVERGED
    may_stop = run.budget.target_objective is None and run.tally.iterations >= _MIN_DESCENTS
    if may_stop and _times_found(state) >= _WITNESSES * _breadth(run):
        return Status.REPEATED_MINIMUM
    if course.is_sampled and run.job.seconds_left < run.job.seconds - state.began:
        return Status.TIME_LIMIT  # the other half of the time is for the rest of the rows
    return Status.WORK_LIMIT if run.work_left <= course.reserve else None


def _may_meet_target(run: Run, best: Minimum, tried_at: float, course: Course) -> bool:
    """Whether a sample's best is worth taking to all the rows now. Tries get ever rarer."""
    is_due = course.is_sampled and run.tally.work >= 3 * tried_at
    return is_due and best.value <= (1 + _SAMPLING_ERROR) * run.target


def _is_convex(problem: Problem) -> bool:
    is_linear = problem.loss == "squared" and problem.network.layers[-1].activation == "identity"
    return not problem.network.hidden and (is_linear or problem.loss == "cross_entropy")


def _finalists(run: Run, state: Search, course: Course) -> list[Array]:
    """Few enough that the halving from rung to rung leaves one or two for the whole table."""
    distinct: list[Minimum] = []
    for leader in _leaders(state) if course.is_sampled else []:
        distinct = admitted(distinct, leader, 2 ** min(3, course.top - 1), SAME)
    starts = [point.weights for point in distinct] or [run.tally.weights]
    # An island that is still smoothed may hold a better minimum than its value shows.
    smoothed = [island.pool[0] for island in state.islands if island.smoothed and island.pool]
    if smoothed:
        starts.append(min(smoothed, key=lambda point: point.value).weights)
    return starts
