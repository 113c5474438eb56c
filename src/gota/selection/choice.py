"""Choose the weight decay, the size, or both."""

from dataclasses import dataclass

from gota.errors import InputError
from gota.model.size import Size
from gota.network import Array
from gota.problem import Job, Problem
from gota.search.auto import Auto
from gota.selection.alphas import crushing_alpha
from gota.selection.errors import pooled_error, training_error
from gota.selection.exact import is_for_learning_by_heart, learn_by_heart
from gota.selection.folds import is_classes
from gota.selection.growth import descent_work, search_work
from gota.selection.ranking import MANY_UNITS, Ranking
from gota.selection.shapes import variant
from gota.selection.trials import Trial
from gota.selection.walk import Walk

_TOO_FEW_TO_CALL_NOISE = 8
_INTERPOLATING = 5.0  # the loss on new rows over that on the training rows


@dataclass(frozen=True, eq=False)
class Selection:
    problem: Problem  # with the chosen network and alpha
    weights: Array  # near a minimum of it: the start of the final search
    search_work: float  # the default search's budget, effort included
    sizes: tuple[Size, ...] = ()  # those tried, each with the best of its folds' networks


def select(
    problem: Problem,
    job: Job,
    *,
    choose_alpha: bool = True,
    choose_width: bool = True,
    max_depth: int = 2,
    effort: float = 1.0,
    seed: int = 0,
) -> Selection:
    """To have the width chosen, give a network with one hidden layer of the wanted kind."""
    if not problem.has_gradient:
        raise InputError(
            "The width and alpha cannot be chosen for step units, which have no gradient; give both"
        )
    walk = Walk(choose_alpha=choose_alpha, choose_width=choose_width, max_depth=max_depth)
    rungs = [] if is_for_learning_by_heart(problem) else walk.rungs(problem, job, effort, seed)
    ranking = Ranking(problem)
    best = ranking.best(rungs) if rungs else None
    if best is None or (ranking.is_noise(best) and ranking.n_rows <= _TOO_FEW_TO_CALL_NOISE):
        chosen, weights = learn_by_heart(problem, job, choose_alpha, choose_width, effort, seed)
        return Selection(chosen, weights, effort * search_work(chosen))
    alpha = ranking.refined_alpha(next(rung for rung in rungs if best in rung), best)
    is_large = choose_width and sum(best.hidden) >= MANY_UNITS
    interpolates = not is_classes(problem) and best.loss > _INTERPOLATING * best.training_loss
    if choose_alpha and ranking.is_noise(best):
        best, alpha = max(rungs[0], key=lambda trial: trial.alpha), crushing_alpha(problem)
    elif choose_alpha and is_large and interpolates:
        # The final search fits closer than the folds' quick fits, which stop early.
        alpha = float(f"{3 * alpha:.0e}")
    chosen = variant(problem, best.hidden, alpha)
    if is_large and not interpolates:
        work = descent_work(chosen)  # its lower minima fit the noise: they measure no better
    else:
        work = search_work(chosen) if choose_width else Auto().default_work(chosen)
    sizes = [_size(problem, min(rung, key=ranking.score)) for rung in rungs]
    sizes.sort(key=lambda size: (len(size.hidden), size.width))
    return Selection(chosen, _best_fold(chosen, best), effort * work, tuple(sizes))


def _best_fold(problem: Problem, trial: Trial) -> Array:
    return min(trial.weights, key=problem.value)


def _size(problem: Problem, trial: Trial) -> Size:
    problem = variant(problem, trial.hidden, trial.alpha)
    weights = _best_fold(problem, trial)
    errors = training_error(problem, weights), pooled_error(problem, trial.mean_losses)
    return Size(trial.hidden, trial.alpha, problem.value(weights), weights, *errors)
