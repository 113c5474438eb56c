"""The best network at each width, and the smallest that reaches a given error."""

from dataclasses import dataclass, replace

import numpy as np

from gota.errors import InputError, check_number
from gota.model.size import IMPOSSIBLE, NOT_FOUND, REACHED, Size
from gota.problem import Job, Problem
from gota.proof import certify as prove
from gota.proof import check_certifiable
from gota.selection.choice import select
from gota.selection.errors import pooled_error, training_error
from gota.selection.estimate import OTHER_FOLDS, can_estimate
from gota.selection.folds import is_classes
from gota.selection.growth import Grown, grow
from gota.selection.route import WIDTHS
from gota.selection.shapes import variant
from gota.selection.walk import Walk

DEFAULT_BOX = 10.0  # for a proof at alpha = 0, where the problem has no bounds of its own
MAX_WIDTH = 1_000
_ALWAYS_SHOWN, _MOST_TRIED = 8, 32
_PROOF_EFFORT = 0.25


@dataclass(frozen=True, eq=False)
class SizePath:
    problem: Problem
    sizes: tuple[Size, ...]
    chosen: Size | None  # the smallest that reaches `max_rmse`, or else that predicts best
    domain: str | None = None  # the weights that the lower bounds cover

    def problem_of(self, size: Size) -> Problem:
        return variant(self.problem, size.hidden, size.alpha)


def size_path(
    problem: Problem,
    job: Job,
    *,
    choose_alpha: bool = True,
    max_width: int | None = None,
    max_rmse: float | None = None,
    certify: bool = False,
    gap: float = 1e-3,
    effort: float = 1.0,
    seed: int = 0,
) -> SizePath:
    """Networks with one hidden layer like that of `problem`, each grown from the one before.

    All share one alpha, so their objectives can be compared. With `max_rmse`, which is on the
    training rows and in the user's units, alpha is 0 and the path ends where it is reached.
    """
    _check(problem, max_width, max_rmse, certify, choose_alpha)
    if max_rmse is not None:
        problem, widths = problem.replace(alpha=0.0), list(range(1, (max_width or _MOST_TRIED) + 1))
    else:
        with job.time_share(0.3):
            problem, widths = _plan(problem, job, choose_alpha, max_width, effort, seed)
    with job.time_share(0.4 if certify else 0.7):
        sizes = _search(problem, widths, max_rmse, job, effort, seed)
    with job.time_share(0.3 if certify else 1.0):
        sizes = _with_estimates(problem, sizes, job, effort, seed)
    domain = None
    if certify:
        sizes, domain = _with_proofs(problem, sizes, max_rmse, job, gap, effort, seed)
    return SizePath(problem, tuple(sizes), _chosen(sizes, max_rmse), domain)


def _check(
    problem: Problem,
    max_width: int | None,
    max_rmse: float | None,
    certify: bool,
    choose_alpha: bool,
) -> None:
    if len(problem.network.hidden) != 1 or not problem.has_gradient:
        raise InputError("A size path needs one hidden layer, of units other than step")
    if max_width is not None:
        check_number("max_width", max_width, at_least=1, at_most=MAX_WIDTH, whole=True)
    if max_rmse is not None:
        check_number("max_rmse", max_rmse, above=0)
        if is_classes(problem):
            raise InputError("max_rmse applies to regression, not to classes")
        if problem.alpha and not choose_alpha:
            raise InputError("max_rmse searches at alpha = 0, so it takes no other alpha")
    if certify:
        check_certifiable(problem)


def _plan(
    problem: Problem, job: Job, choose_alpha: bool, max_width: int | None, effort: float, seed: int
) -> tuple[Problem, list[int]]:
    """The alpha of the width that predicts best, and the widths up to that one."""
    widths = list(range(1, (max_width or _ALWAYS_SHOWN) + 1))
    if max_width and not choose_alpha:
        return problem, widths
    selection = select(
        problem, job, choose_alpha=choose_alpha, max_depth=1, effort=effort, seed=seed
    )
    width, alpha = sum(selection.problem.network.hidden), selection.problem.alpha
    allowed = [size for size in selection.sizes if 0 < size.width <= (max_width or MAX_WIDTH)]
    if allowed and not 0 < width <= (max_width or MAX_WIDTH):
        alpha = min(allowed, key=lambda size: size.estimated_error or 0.0).alpha
    if not max_width:
        widths += [each for each in WIDTHS if _ALWAYS_SHOWN < each <= width]
    return problem.replace(alpha=alpha), widths


def _search(
    problem: Problem, widths: list[int], max_rmse: float | None, job: Job, effort: float, seed: int
) -> list[Size]:
    rng, sizes = np.random.default_rng(seed), []
    # A margin, so that the network still reaches the error once it is rounded for export.
    target = max_rmse and 0.98 * _objective_at(problem, max_rmse, problem.scaling.y_scale.max())
    grown: Grown | None = None
    for index, width in enumerate(widths):
        with job.time_share(1 / min(len(widths) - index, _ALWAYS_SHOWN)):
            grown = grow(variant(problem, (width,), problem.alpha), grown, job, effort, rng, target)
        error = training_error(grown.problem, grown.weights)
        size = Size((width,), problem.alpha, grown.objective, grown.weights, error, None)
        sizes.append(replace(size, verdict=_verdict(error, max_rmse)))
        if sizes[-1].verdict == REACHED or job.stop_reason():
            break
    return sizes


def _objective_at(problem: Problem, rmse: float, y_scale: float) -> float:
    """The objective at alpha = 0 for this pooled error, if all outputs had this scale."""
    count = problem.rows.weight.sum() * problem.network.n_outputs
    return float(0.5 * count * min(rmse / y_scale, 1e100) ** 2)


def _verdict(error: float, max_rmse: float | None) -> str | None:
    if max_rmse is None:
        return None
    return REACHED if error <= max_rmse else NOT_FOUND


def _with_estimates(
    problem: Problem, sizes: list[Size], job: Job, effort: float, seed: int
) -> list[Size]:
    if not can_estimate(problem) or job.stop_reason():
        return sizes
    walk = Walk(stops=tuple((size.hidden, size.alpha) for size in sizes))
    rungs = walk.rungs(problem, job, effort, seed + OTHER_FOLDS)
    errors = {rung[0].hidden: pooled_error(problem, rung[0].mean_losses) for rung in rungs}
    return [replace(size, estimated_error=errors.get(size.hidden)) for size in sizes]


def _with_proofs(
    problem: Problem,
    sizes: list[Size],
    max_rmse: float | None,
    job: Job,
    gap: float,
    effort: float,
    seed: int,
) -> tuple[list[Size], str | None]:
    """Each width is harder than the last, so once one stays open the rest get little time."""
    if not check_certifiable(problem):
        problem = problem.replace(bounds=DEFAULT_BOX)
    proved, domain, effort = list(sizes), None, effort * _PROOF_EFFORT
    for index, size in enumerate(sizes):
        if size.verdict == REACHED or job.stop_reason():
            break
        with job.time_share(1.0 if index == len(sizes) - 1 else 0.6):
            each = variant(problem, size.hidden, size.alpha)
            proved[index], domain, is_closed = _proved(each, size, max_rmse, job, gap, effort, seed)
        if proved[index].verdict == REACHED:
            return proved[: index + 1], domain
        if not is_closed and max_rmse is not None:
            break
        effort *= 1.0 if is_closed else 0.1
    return proved, domain


def _proved(
    problem: Problem,
    size: Size,
    max_rmse: float | None,
    job: Job,
    gap: float,
    effort: float,
    seed: int,
) -> tuple[Size, str, bool]:
    """The size with its lower bound, the bound's domain, and whether the question is settled."""
    start, threshold = problem.clip(size.weights), np.inf
    if max_rmse is not None:
        # Any network that reaches the error has at most this objective, rounding allowed for.
        threshold = (1 + 1e-6) * _objective_at(problem, max_rmse, problem.scaling.y_scale.min())
        start = grow(
            problem, Grown(problem, start, np.inf), job, effort, np.random.default_rng(seed)
        ).weights
        gap = min(max(0.9 * (1 - threshold / max(problem.value(start), threshold)), 1e-6), 0.99)
    result, certificate = prove(
        problem, start, job, gap=gap, abs_gap=0.0 if max_rmse else 1e-9, effort=effort, seed=seed
    )
    size = replace(size, lower_bound=certificate.lower_bound)
    if result.objective < size.objective:
        error = training_error(problem, result.weights)
        size = replace(size, objective=result.objective, weights=result.weights, train_error=error)
        size = replace(size, verdict=_verdict(error, max_rmse))
    if certificate.lower_bound > threshold:
        size = replace(size, verdict=IMPOSSIBLE)
    is_settled = size.verdict == IMPOSSIBLE if max_rmse else certificate.status == "optimal"
    return size, certificate.domain, is_settled


def _chosen(sizes: list[Size], max_rmse: float | None) -> Size | None:
    if max_rmse is not None:
        return next((size for size in sizes if size.verdict == REACHED), None)
    estimated = {size: size.estimated_error for size in sizes if size.estimated_error is not None}
    errors = estimated or {size: size.objective for size in sizes}
    return next(size for size, error in errors.items() if error <= 1.01 * min(errors.values()))
