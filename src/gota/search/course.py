"""What a run of the global search derives from its problem: samples, budget shares and levels."""

from collections.abc import Callable
from typing import Any

from gota.local.descender import evaluation_size
from gota.problem import Problem, Run
from gota.search.ladder import sample_sizes, sampled
from gota.search.terrain import Terrain

_WORK_A_WEIGHT, _MAX_WORK = 9_000, 480_000
_MAX_OPERATIONS = 8e10  # rows x weights x evaluations: about ten seconds
_FINISHING_WORK = 400  # on all the rows of a sampled table
_MIN_THREADED_SIZE = 8_000  # below it, threads spend their time waiting for the interpreter


def default_work(problem: Problem) -> float:
    sizes = sample_sizes(problem)
    size = evaluation_size(problem, sizes[0])
    work: float = min(_WORK_A_WEIGHT * problem.size, _MAX_WORK)
    work *= 1 if problem.loss == "squared" else 2  # these descents are longer
    searching = min(work, max(_MAX_OPERATIONS / size, 5_000)) * size / evaluation_size(problem)
    return searching + _FINISHING_WORK * (len(sizes) > 1)


class Course:
    """A rung is one sample of the rows. The search runs on rung 0; the top is the whole table."""

    def __init__(self, run: Run) -> None:
        self.problem = run.problem
        self.sizes = sample_sizes(self.problem)
        self.top = len(self.sizes) - 1
        self.is_sampled = self.top > 0
        self.exact = _exact_level(self.problem)
        self.target = max(run.target, self.exact)
        # An unlimited budget still needs a scale for its schedule.
        self.work = run.max_work if run.max_work < float("inf") else default_work(self.problem)
        self.reserve = min(_FINISHING_WORK, self.work / 2) if self.is_sampled else 0.03 * self.work
        self._terrains: dict[int, Terrain] = {}

    def terrain(self, rung: int) -> Terrain:
        if rung not in self._terrains:
            self._terrains = {rung: Terrain(sampled(self.problem, self.sizes[rung]))}
        return self._terrains[rung]

    def price(self, rung: int) -> float:
        """The cost of an evaluation on a sample, in evaluations of the whole."""
        return evaluation_size(self.problem, self.sizes[rung]) / evaluation_size(self.problem)

    def target_on(self, rung: int) -> float:
        """A sample's objective says too little about the user's target."""
        return self.target if rung == self.top else self.exact

    def map(self, run: Run, function: Callable, tasks: list, rung: int) -> list[Any]:
        terrain = self.terrain(rung)
        light = evaluation_size(terrain.problem) < _MIN_THREADED_SIZE
        return run.map(function, tasks, terrain, light=light)


def _exact_level(problem: Problem) -> float:
    """An objective so small beside that of a constant that nothing is left to gain."""
    rows = problem.rows
    mean = rows.weight @ rows.Y / rows.weight.sum()
    spread = (rows.weight @ (rows.Y - mean) ** 2).sum()
    scale = float(spread or rows.weight.sum() * (mean @ mean or 1.0))
    # A saturating output only ever approaches its target.
    return scale * (1e-20 if problem.network.layers[-1].activation == "identity" else 1e-13)
