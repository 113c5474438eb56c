"""The report's plots, one at a time.

`fitted` is a fitted estimator or a `Model`, and X and y are as for `fit`. A target or an input is
given by name or index. Each function draws on `ax`, or on a new figure, and returns the axes.
"""

from collections.abc import Sequence
from typing import Any

from gota.errors import InputError, require
from gota.fitting.arrays import labelled_rows
from gota.model.model import Model
from gota.model.result import Result
from gota.model.size import Size
from gota.report.errors import draw_confusion, draw_predictions, draw_residuals
from gota.report.progress import draw_history, draw_size_path
from gota.report.response import draw_effect, draw_fit, effect_of
from gota.report.style import Axes
from gota.report.subject import inputs_of, model_of, place_of


def plot_predictions(
    fitted: Any, X: Any, y: Any, *, target: int | str = 0, ax: Axes = None
) -> Axes:
    """Predicted against actual values."""
    model = _model(fitted, "regression")
    data, place = labelled_rows(model.schema, X, y), _target(model, target)
    draw_predictions(ax := _axes(ax), data, model.outputs(data.X), place)
    return ax


def plot_residuals(fitted: Any, X: Any, y: Any, *, target: int | str = 0, ax: Axes = None) -> Axes:
    """Residuals against predicted values."""
    model = _model(fitted, "regression")
    data, place = labelled_rows(model.schema, X, y), _target(model, target)
    draw_residuals(ax := _axes(ax), data, model.outputs(data.X), place)
    return ax


def plot_confusion(fitted: Any, X: Any, y: Any, *, ax: Axes = None) -> Axes:
    """The number of rows for each pair of actual and predicted class."""
    model = _model(fitted, "classification")
    data = labelled_rows(model.schema, X, y)
    draw_confusion(ax := _axes(ax), data, model.outputs(data.X))
    return ax


def plot_fit(fitted: Any, X: Any, y: Any, *, target: int | str = 0, ax: Axes = None) -> Axes:
    """The rows over the fitted curve, surface or class regions, for one or two inputs."""
    model = model_of(fitted)
    data, place = labelled_rows(model.schema, X, y), _target(model, target)
    draw_fit(ax := _axes(ax), model, data, place)
    return ax


def plot_effect(
    fitted: Any, X: Any, column: int | str, *, target: int | str = 0, ax: Axes = None
) -> Axes:
    """The prediction as one input varies: for single rows of X, and their mean."""
    model = model_of(fitted)
    varied, place = place_of(column, model.schema.encoding.names, "input"), _target(model, target)
    effect = effect_of(model, inputs_of(model, X), varied)
    draw_effect(ax := _axes(ax), model, effect, place)
    return ax


def plot_history(fitted: Any, *, ax: Axes = None) -> Axes:
    """The best objective over time, and any proved lower bound. Also takes a `Result`."""
    result = fitted if isinstance(fitted, Result) else model_of(fitted).result
    if result is None or not result.history:
        raise InputError("This model has no history of a search")
    draw_history(ax := _axes(ax), result.history)
    return ax


def plot_size_path(sizes: Sequence[Size], *, chosen: int | None = None, ax: Axes = None) -> Axes:
    """Training and estimated error against the number of hidden units, marking `chosen`."""
    draw_size_path(ax := _axes(ax), sizes, chosen, "Error")
    return ax


def _axes(ax: Axes) -> Axes:
    if ax is not None:
        return ax
    pyplot: Any = require("matplotlib.pyplot", "plot")
    return pyplot.subplots(layout="constrained")[1]


def _model(fitted: Any, task: str) -> Model:
    model = model_of(fitted)
    if model.schema.task != task:
        raise InputError(f"This plot is for {task}, but the model is for {model.schema.task}")
    return model


def _target(model: Model, target: int | str) -> int:
    return place_of(target, model.schema.targets, "target")
