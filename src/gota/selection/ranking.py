"""Which trial is best, given that cross-validation cannot tell small differences apart."""

import math
from collections.abc import Sequence

from gota.problem import Problem
from gota.selection.errors import constant_loss
from gota.selection.folds import MAX_ROWS, is_classes, observations
from gota.selection.trials import Trial

_EXACT = 1e-10  # of the target's variance
_TIE = 0.04  # of the loss, on up to 300 rows
MANY_UNITS = 12
_LUCK = 5.0  # in rows' worth of loss


class Ranking:
    def __init__(self, problem: Problem) -> None:
        self.scale = constant_loss(problem)
        self.n_rows = min(int(observations(problem.rows).sum()), MAX_ROWS)
        # Gains below this mean nothing. For classes: the next row may be the first mistake.
        self.floor = 0.5 / self.n_rows if is_classes(problem) else _EXACT * self.scale

    def score(self, trial: Trial) -> float:
        return trial.loss + self.floor

    def least(self, trials: Sequence[Trial]) -> float:
        return min(map(self.score, trials), default=float("inf"))

    @property
    def tie(self) -> float:
        """Scores within this ratio count as equal. More rows resolve smaller differences."""
        return 1 + _TIE * min(1.0, (300 / self.n_rows) ** 0.5)

    def stiffest(self, rung: Sequence[Trial], ratio: float) -> Trial:
        """The most strongly decayed of the trials that score within `ratio` of the best."""
        return max(self._within(rung, ratio), key=lambda trial: trial.alpha)

    def best(self, rungs: Sequence[Sequence[Trial]]) -> Trial:
        """Of the sizes that tie for first, the one whose result depends least on luck.

        Fewer layers come first, and none is best. Among small networks the strongest decay wins,
        and then the fewest units. Among large ones the widest: its units average out their errors.
        """
        tied = self._within([self.stiffest(rung, self.tie**0.25) for rung in rungs], self.tie)
        depth = min(len(trial.hidden) for trial in tied)
        tied = [trial for trial in tied if len(trial.hidden) == depth]
        if all(sum(trial.hidden) >= MANY_UNITS for trial in self._within(tied, self.tie**0.5)):
            return max(tied, key=lambda trial: trial.n_weights)
        alpha = max(trial.alpha for trial in tied)
        tied = self._within([trial for trial in tied if trial.alpha == alpha], self.tie**0.25)
        return min(tied, key=lambda trial: trial.n_weights)

    def is_noise(self, best: Trial) -> bool:
        """Whether the best trial beats a constant by no more than the best of many does by luck."""
        return best.loss * (1 + _LUCK / self.n_rows) > self.scale

    def refined_alpha(self, rung: Sequence[Trial], best: Trial) -> float:
        """The minimum of the parabola through the best alpha and its neighbours, to one digit."""
        trials = sorted(rung, key=lambda trial: trial.alpha)
        place = trials.index(best)
        if len({trial.alpha for trial in trials[max(place - 1, 0) : place + 2]}) < 3:
            return best.alpha
        weaker, middle, stronger = (math.log(self.score(t)) for t in trials[place - 1 : place + 2])
        bend = weaker - 2 * middle + stronger
        if not 0.01 < bend < math.inf:
            return best.alpha
        steps = min(max((weaker - stronger) / (2 * bend), -0.5), 0.5)
        return float(f"{best.alpha * 10 ** (steps / 2):.0e}")

    def _within(self, trials: Sequence[Trial], ratio: float) -> list[Trial]:
        limit = ratio * self.least(trials)
        return [trial for trial in trials if self.score(trial) <= limit]
