"""The best model at each width."""

from dataclasses import dataclass

from gota.errors import InputError
from gota.fitting.dataset import Dataset
from gota.fitting.pipeline import as_model, first_problem
from gota.fitting.settings import Settings
from gota.model.model import Model
from gota.model.size import Size
from gota.problem import Job, Problem
from gota.proof import check_certifiable
from gota.selection.sizes import SizePath, size_path

_NOT_FOR_A_PATH = ("solver", "target_objective", "abs_gap")


@dataclass(frozen=True, eq=False)
class SizedModels:
    data: Dataset
    path: SizePath

    def model(self, size: Size) -> Model:
        return as_model(self.data.schema, self.path.problem_of(size), size.weights, None)


def fit_sizes(
    data: Dataset, settings: Settings, job: Job, max_width: int | None, max_rmse: float | None
) -> SizedModels:
    """With `max_rmse`, each width that falls short is put to a proof, where one exists."""
    for name in _NOT_FOR_A_PATH:
        if getattr(settings, name) != getattr(Settings, name):
            raise InputError(f"{name} does not apply to a size path")
    if settings.hidden is not None:
        raise InputError("A size path tries every width, so hidden_layer_sizes must be 'auto'")
    problem = first_problem(data, settings)
    certify = settings.certify or (max_rmse is not None and _has_bounds(problem))
    if settings.gap != Settings.gap and (max_rmse is not None or not certify):
        raise InputError("gap applies to a size path with certify=True and no max_rmse")
    path = size_path(
        problem,
        job,
        choose_alpha=settings.alpha is None,
        max_width=max_width,
        max_rmse=max_rmse,
        certify=certify,
        gap=settings.gap,
        effort=settings.effort,
        seed=settings.seed,
    )
    return SizedModels(data, path)


def _has_bounds(problem: Problem) -> bool:
    try:
        check_certifiable(problem)
    except InputError:
        return False
    return True
