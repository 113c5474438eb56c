"""One line of search: a few minima that are improved by moves until they stall."""

import copy
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gota.kernels.training.descent import SPENT
from gota.local.descender import Descent
from gota.problem import TaskJob
from gota.search.minima import SAME, Minimum, admitted, are_close
from gota.search.moves import Mover
from gota.search.terrain import Terrain

_POOL = 3
_SPACING = 3e-3  # closer minima are mostly variants of one another, and would crowd the pool
_ROUGH, _FINE = 3e-4, 1e-5  # tolerances: only a contender for the lead gets the fine one
_PATIENCE = 10.0
_MAX_CYCLES = 200
_MOVES_A_UNIT = 7  # without progress, before an island has stalled
OPENING_STARTS = 6  # random ones, most soon abandoned, before an island turns to moves
_HEAT = 0.02  # how much worse a minimum may typically be and still displace the pool's worst
_BRED = 0.6  # the share of new islands that start from earlier islands' champions
_SMOOTHED = 0.6  # the share of the others that start on the smoothed problem


@dataclass(eq=False)
class Island:
    pool: list[Minimum] = field(default_factory=list)
    descent: Descent | None = None  # under way
    to_beat: float = math.inf
    tolerance: float = _ROUGH
    starts_due: int = 0
    idle_moves: int = 0
    independent: bool = True  # of the other islands, so that its result is a separate witness
    smoothed: bool = False  # works on the smoothed problem until it stalls there


class Leg(NamedTuple):
    """A task: take an island some way further."""

    island: Island
    champions: list[Minimum]  # of the islands that have stalled
    seed: int
    max_work: float
    max_descents: int
    record: float  # the best value on any island
    target: float
    stamina: float = 1.0  # scales the moves without progress that an island may make


@dataclass(eq=False)
class Report:
    island: Island
    retired: list[Minimum] = field(default_factory=list)
    work: float = 0.0
    descents: int = 0


def new_island(terrain: Terrain, smoothed: bool) -> Island:
    return Island(
        starts_due=OPENING_STARTS, smoothed=smoothed and terrain.smoothed() is not terrain
    )


def best_of(island: Island) -> Minimum | None:
    """The island's best point, which may lie on a descent that is under way."""
    points, descent = island.pool[:1], island.descent
    if descent is not None and math.isfinite(descent.value):
        points.append(Minimum(descent.value, descent.weights))
    return min(points, key=lambda point: point.value, default=None)


def explore(terrain: Terrain, leg: Leg) -> Report:
    """Alternate moves and descents until the leg's work is spent or its target is in reach."""
    job = TaskJob()
    mover = Mover(terrain, np.random.default_rng(leg.seed), job)
    report = Report(copy.copy(leg.island))
    report.island.descent = copy.deepcopy(leg.island.descent)
    record = leg.record
    while (
        mover.work < leg.max_work and report.descents < leg.max_descents and not job.stop_reason()
    ):
        mover.terrain = terrain
        has_stalled = _has_stalled(report.island, mover, leg.stamina)
        if has_stalled and report.island.smoothed:
            report.island = Island(descent=Descent(report.island.pool[0].weights.copy()))
        elif has_stalled:
            champion = report.island.pool[0]
            witnesses = int(report.island.independent)
            report.retired.append(Minimum(champion.value, champion.weights, witnesses))
            report.island = _newborn(leg.champions + report.retired, mover)
        island = report.island
        if island.smoothed:
            mover.terrain = terrain.smoothed()
        descent = island.descent = island.descent or _next_descent(island, mover)
        mover.work += mover.terrain.descender().advance(
            descent,
            tolerance=island.tolerance,
            target=leg.target - 1e-6 * abs(leg.target) * mover.terrain.single,
            to_beat=island.to_beat,
            patience=_PATIENCE,
            max_work=max(leg.max_work - mover.work, leg.max_work / 8),
            max_cycles=_MAX_CYCLES - descent.cycles,
        )[0]
        is_over = descent.finished or descent.cycles >= _MAX_CYCLES
        if is_over and _deserves_care(island, descent, record):
            island.tolerance, descent.ending = _FINE, SPENT
        elif is_over:
            _settle(island, descent)
            report.descents += 1
            is_new = descent.value < record
            record = min(record, descent.value)
            if is_new and is_near(descent.value, leg.target):
                break
    report.work = mover.work
    return report


def is_near(value: float, target: float) -> bool:
    """Whether a last, exact descent might reach the target."""
    return value <= target + SAME * abs(target)


def _has_stalled(island: Island, mover: Mover, stamina: float) -> bool:
    return bool(island.pool) and island.idle_moves >= stamina * _MOVES_A_UNIT * sum(mover.hidden)


def _newborn(champions: list[Minimum], mover: Mover) -> Island:
    if len(champions) < 2 or mover.rng.random() >= _BRED:
        return new_island(mover.terrain, mover.rng.random() < _SMOOTHED)
    first, second = (
        champions[i].weights for i in sorted(mover.rng.permutation(len(champions))[:2])
    )
    start = mover.cross(first, second) if mover.can_cross() else mover.move(first, None)
    return Island(descent=Descent(start), independent=False)


def _next_descent(island: Island, mover: Mover) -> Descent:
    pool, rng = island.pool, mover.rng
    island.tolerance = _ROUGH
    # A pool that will not fill means that moves lead back to where they began.
    is_barren = len(pool) < _POOL and island.idle_moves >= _POOL
    if not pool or island.starts_due or rng.random() < (0.5 if is_barren else 0.03):
        island.to_beat = pool[-1].value * 1.025 if pool else math.inf
        return Descent(mover.problem.random_start(rng))
    rank = int(len(pool) * rng.random() ** 1.5)
    mates = pool[:rank] + pool[rank + 1 :]
    mate = mates[int(rng.random() * len(mates))].weights if mates else None
    allowance = _HEAT * rng.exponential() + (0.05 if len(pool) < _POOL else 0.0)
    island.to_beat = pool[-1].value * (1 + allowance)
    return Descent(mover.move(pool[rank].weights, mate), mover.terrain.damping)


def _deserves_care(island: Island, descent: Descent, record: float) -> bool:
    if island.tolerance == _FINE or descent.cycles >= _MAX_CYCLES:
        return False
    is_known = bool(island.pool) and are_close(descent.value, island.pool[0].value, SAME / 2)
    return descent.value < record * (1 + _SPACING) and not is_known


def _settle(island: Island, descent: Descent) -> None:
    pool = island.pool
    is_progress = not pool or descent.value < pool[0].value * (1 - _SPACING / 2)
    island.idle_moves = 0 if is_progress else island.idle_moves + 1
    island.descent = None
    island.starts_due = max(0, island.starts_due - 1)
    if descent.value < island.to_beat:
        # One place too many, so that a newcomer which is a little worse can oust the worst.
        pool = admitted(pool, Minimum(descent.value, descent.weights), _POOL + 1, _SPACING)
        if len(pool) > _POOL:
            del pool[-2 if pool[-1].weights is descent.weights else -1]
        island.pool = pool
