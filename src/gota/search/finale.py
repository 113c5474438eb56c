"""The last descents of the global search: up the ladder of samples, then in full precision."""

import copy
from dataclasses import dataclass

from gota.local.descender import SLICE, Descent, evaluation_size
from gota.network import Array
from gota.problem import Run, TaskJob
from gota.search.course import Course
from gota.search.terrain import Terrain

_EXACT_TOLERANCE = 1e-13
_CYCLES_A_RUNG = 6


@dataclass(eq=False)
class Finale:
    finalists: list[Descent]
    rung: int


def begin_finale(starts: list[Array], course: Course) -> Finale:
    return Finale([Descent(start.copy(), 1e-2) for start in starts], min(1, course.top))


def advance_finale(run: Run, finale: Finale, course: Course, is_last: bool) -> bool:
    """Descend on this rung; once all have arrived, the better half climbs. True at the end."""
    rung, price = finale.rung, course.price(finale.rung)
    is_top = rung == course.top
    limits = is_top and is_last, course.target_on(rung), run.work_left / price
    before = sum(descent.work for descent in finale.finalists)
    finale.finalists = course.map(
        run, _polish, [(each, *limits) for each in finale.finalists], rung
    )
    run.spend(price * (sum(descent.work for descent in finale.finalists) - before))
    ranked = sorted(finale.finalists, key=lambda descent: descent.value)
    is_cut_short = is_top and not is_last  # all the rows are too dear for more than a glance
    has_arrived = is_cut_short or all(_has_arrived(descent, is_top) for descent in ranked)
    if is_top or has_arrived:
        run.value(ranked[0].weights)
    if has_arrived and not is_top:
        climbing = ranked[: max(1, len(ranked) // 2)]
        finale.finalists = [Descent(each.weights, each.damping) for each in climbing]
        finale.rung += 1
    return has_arrived and is_top


def try_for_target(run: Run, weights: Array, course: Course) -> None:
    """A short exact descent, since the search itself stops a little above each minimum."""
    descent = Descent(weights.copy(), damping=1e-3)
    descender = course.terrain(course.top).exact_descender()
    descender.complete(descent, run.job, 20, tolerance=_EXACT_TOLERANCE, target=course.target)
    run.spend(2 * descent.work)
    run.value(descent.weights)


def _has_arrived(descent: Descent, to_the_end: bool) -> bool:
    return descent.finished or (not to_the_end and descent.cycles >= _CYCLES_A_RUNG)


def _polish(terrain: Terrain, task: tuple[Descent, bool, float, float]) -> Descent:
    descent, to_the_end, target, max_work = task
    if _has_arrived(descent, to_the_end) or TaskJob().stop_reason():
        return descent
    descent = copy.deepcopy(descent)
    # On a huge table the last digits are not worth twice the time.
    is_exact = to_the_end and evaluation_size(terrain.problem) < SLICE / 40
    descender = terrain.exact_descender() if is_exact else terrain.descender()
    tolerance = _EXACT_TOLERANCE if is_exact else 1e-5
    descender.advance(descent, tolerance=tolerance, target=target, max_work=max_work)
    return descent
