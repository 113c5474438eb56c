"""Which trial to run next. A ladder of sizes is climbed, and at each rung alpha is scanned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gota.problem import Problem
from gota.selection.alphas import least_alpha, opening_alpha, stepped
from gota.selection.folds import Fold, is_classes
from gota.selection.ranking import MANY_UNITS, Ranking
from gota.selection.refit import refit_cost
from gota.selection.shapes import Hidden, network_like, variant
from gota.selection.trials import Proposal, Trial

WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
_TWO_LAYERS = tuple((width, width) for width in (8, 12, 16, 24, 32))

_PROGRESS = 0.98  # a score must fall to this share for the walk to press on
_TRIALS_A_RUNG = 2.5
_OVERRUN = 0.1
_HELD_OUT, _HELD_OUT_FOR_LARGE_GAINS = 600, 150  # the fewest rows that judge a trial
_RUNG_SHARE = 0.3  # of what is left; a dearer rung runs on fewer folds
_REQUIRED = 3  # the first rungs are scanned in full at any cost
_FEW_CLASSES = 6

Rung = list[Trial]  # the trials of one size


@dataclass(frozen=True, eq=False)
class FixedRoute:
    """Given sizes and alphas, each going on from the last, on the folds that the budget allows."""

    folds: Sequence[Fold]
    stops: Sequence[tuple[Hidden, float]]
    budget: float

    def next(self, rungs: list[Rung]) -> Proposal | None:
        done = [trial for rung in rungs for trial in rung]
        if len(done) == len(self.stops):
            return None
        spare = self.budget / len(self.stops)
        if done:
            return Proposal(*self.stops[len(done)], done[-1], len(done[-1].weights), spare)
        each = sum(refit_cost(variant(self.folds[0].training, *stop)) for stop in self.stops)
        count = max(int(self.budget / each), math.ceil(_HELD_OUT / 2 / len(self.folds[0].held_out)))
        return Proposal(*self.stops[0], None, min(count, len(self.folds)), spare)


@dataclass(frozen=True, eq=False)
class Route:
    """Costs are in multiply-adds. `heaviest` limits one quick fit to all the rows."""

    problem: Problem
    folds: Sequence[Fold]
    choose_alpha: bool
    choose_width: bool
    max_depth: int
    budget: float
    heaviest: float

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.problem)

    @cached_property
    def _weight(self) -> float:
        return float(self.folds[0].training.rows.weight.sum())

    @cached_property
    def _widths(self) -> list[int]:
        """Many classes do not fit through a few units, so those rungs would only eat the budget."""
        classes = self.problem.network.n_outputs if is_classes(self.problem) else 1
        fewest = min(classes, 16) if _FEW_CLASSES < classes < self.ranking.n_rows / 10 else 1
        return [width for width in WIDTHS if width >= fewest]

    def next(self, rungs: list[Rung]) -> Proposal | None:
        if not rungs:
            hidden = () if self.choose_width else self.problem.network.hidden
            return self._opening(hidden, [], self.budget / 3, required=True)
        left = self.budget - sum(trial.cost for rung in rungs for trial in rung)
        # A rung that was begun may overrun the budget a little; a given size has just the one.
        may_scan = len(rungs) <= _REQUIRED or left > -_OVERRUN * self.budget
        proposal = self._other_alpha(rungs, left) if self.choose_alpha and may_scan else None
        if self.choose_width:
            return proposal or self._next_size(rungs, left)
        # A given size may be too small to descend well, and the final search will look further.
        return proposal and replace(proposal, spare=self.budget / 40)

    def _other_alpha(self, rungs: list[Rung], left: float) -> Proposal | None:
        rung = sorted(rungs[-1], key=lambda trial: -trial.alpha)
        strongest, weakest = rung[0], rung[-1]
        if self._is_barely_decayed(weakest):
            # What gains are left come from further descent. Less decay would only invite overfit.
            if len(rung) == 1 or self.ranking.score(weakest) < 0.9 * self.ranking.score(rung[-2]):
                return Proposal(weakest.hidden, weakest.alpha, weakest, len(weakest.weights))
        elif self._worth_weakening(rung, rungs[-2] if len(rungs) > 1 else [], left):
            alpha = stepped(weakest.alpha, -1)
            return Proposal(weakest.hidden, alpha, weakest, len(weakest.weights))
        leads = self.ranking.score(strongest) < 0.999 * self.ranking.least(rung[1:])
        if leads and strongest.alpha < 100 * self._weight * self.ranking.scale:
            alpha = stepped(strongest.alpha, 1)
            return Proposal(strongest.hidden, alpha, strongest, len(strongest.weights))
        return None

    def _is_barely_decayed(self, trial: Trial) -> bool:
        """Whether a large network's alpha is well below the one that the evidence would choose.

        There the penalty is to the loss about as the weights are to the rows.
        """
        share = min(trial.n_weights / self.ranking.n_rows, 1.0)
        has_learnt = trial.training_loss < 0.5 * self.ranking.scale
        is_weak = trial.penalty < share * trial.training_loss
        return sum(trial.hidden) >= MANY_UNITS and has_learnt and is_weak

    def _worth_weakening(self, rung: Rung, below: Rung, left: float) -> bool:
        weakest, score = rung[-1], self.ranking.score
        if weakest.alpha < 1.5 * least_alpha(self.problem):
            return False
        if len(rung) == 1 or score(weakest) < _PROGRESS * score(rung[-2]):
            return True
        affordable = left > self.budget / 2 and weakest.cost < self.budget / 50
        if self.choose_width and not affordable:
            return False
        if score(weakest) > 1.15 * self.ranking.least(rung) or weakest.loss < self.ranking.floor:
            return False
        if weakest.training_loss < 0.97 * rung[-2].training_loss:
            return True
        # A plateau may end once the decay lets idle units grow, as it does for a fast oscillation.
        narrower = min((trial.training_loss for trial in below), default=0.0)
        has_idle_units = bool(weakest.hidden) and weakest.training_loss > 0.9 * narrower
        return has_idle_units and weakest.alpha > 3e-5 * self._weight * weakest.training_loss

    def _next_size(self, rungs: list[Rung], left: float) -> Proposal | None:
        if min(trial.loss for rung in rungs for trial in rung) < self.ranking.floor:
            return None
        shallow = [rung for rung in rungs if len(rung[0].hidden) < 2]
        deep = [rung for rung in rungs if len(rung[0].hidden) == 2]
        width = sum(shallow[-1][0].hidden)
        options: list[tuple[Hidden, list[Rung]]] = []
        is_exploring = width < 4 or (width < 16 and left > self.budget / 2)
        if is_exploring or self._is_promising(shallow, deep, lead=1 / 1.1):
            options += [((each,), shallow) for each in self._widths if each > width][:1]
        wide = [rung for rung in shallow if sum(rung[0].hidden) >= MANY_UNITS]
        is_rich = width >= 16 and self._least(wide) < self._least(shallow[: -len(wide)])
        if self.max_depth > 1 and is_rich and self._is_promising(deep, shallow, self.ranking.tie):
            options += [(hidden, deep or shallow) for hidden in _TWO_LAYERS[len(deep) :][:1]]
        options.sort(key=lambda option: network_like(self.problem.network, option[0]).n_weights)
        for hidden, ladder in options:
            if sum(hidden) > max(4, self.ranking.n_rows / 3):
                continue
            if proposal := self._opening(hidden, ladder, left, required=sum(hidden) <= 2):
                return proposal
        return None

    def _least(self, rungs: list[Rung]) -> float:
        return self.ranking.least([trial for rung in rungs for trial in rung])

    def _is_promising(self, ladder: list[Rung], rival: list[Rung], lead: float) -> bool:
        """Whether the top rung used its units, and beat rivals as large by the factor `lead`."""
        if len(ladder) < 2:
            return True
        peers = [rung for rung in rival if rung[0].n_weights <= 1.2 * ladder[-1][0].n_weights]
        if lead * self._least(ladder[-2:]) > self._least(peers):
            return False
        if self._least(ladder[-2:]) > self.ranking.tie * self._least(ladder[:-2]):
            return False
        top = min(ladder[-1], key=self.ranking.score)
        narrower = [trial.training_loss for trial in ladder[-2] if trial.alpha >= top.alpha]
        return top.training_loss < _PROGRESS * min(narrower, default=math.inf)

    def _opening(
        self, hidden: Hidden, ladder: list[Rung], left: float, required: bool
    ) -> Proposal | None:
        """The first trial of a rung, on as many folds as the budget allows."""
        # More units want more decay, and a start that has not yet overfitted.
        leeway = max(self.ranking.tie**2.5, 1.04)
        parent = self.ranking.stiffest(ladder[-1], leeway) if ladder else None
        alpha = self._opening_alpha(hidden, parent)
        each = _TRIALS_A_RUNG * refit_cost(variant(self.folds[0].training, hidden, alpha))
        # Large gains show on few rows. Small ones on few rows are mostly luck.
        is_soaring = len(ladder) > 2 and self._least(ladder[-2:]) < 0.5 * self._least(ladder[:-2])
        needed = _HELD_OUT_FOR_LARGE_GAINS if is_soaring else _HELD_OUT
        fewest = math.ceil(needed / len(self.folds[0].held_out))
        most = len(self.folds if parent is None else parent.weights)
        count = min(max(int(_RUNG_SHARE * left / each), fewest), most)
        heavy = refit_cost(variant(self.problem, hidden, alpha)) > self.heaviest
        if not required and (heavy or count * each > left):
            return None
        return Proposal(hidden, alpha, parent, count)

    def _opening_alpha(self, hidden: Hidden, parent: Trial | None) -> float:
        if not self.choose_alpha:
            return self.problem.alpha
        strong = opening_alpha(self.folds[0].training)
        if not hidden:  # with many inputs, a weak decay lies on a plateau of exact fits
            rows = self.problem.rows
            return max(strong, stepped(rows.X.shape[1] * rows.weight.mean(), 0))
        if parent is None or not parent.hidden:
            return strong
        starts_afresh = len(hidden) != len(parent.hidden)
        return min(stepped(parent.alpha, int(starts_afresh)), stepped(strong, 1))
