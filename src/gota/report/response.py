"""Plots of what the model does with its inputs: curves, surfaces and the effect of each input."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gota.errors import InputError
from gota.fitting.dataset import Dataset
from gota.model.model import Model
from gota.network import Array
from gota.report.style import BLUE, ORANGE, SERIES, Axes, add_legend, plain, sample_rows, scatter
from gota.tables.encoding import Column

_EFFECT_ROWS, _EFFECT_STEPS, _ROWS_DRAWN = 150, 48, 30
_CURVE_STEPS, _SURFACE_STEPS = 600, 140
_MOST_CATEGORIES = 15
_MOST_RANKED = 100


@dataclass(frozen=True)
class Effect:
    """The predictions for some rows as one input is varied and their other inputs are kept."""

    column: Column
    grid: Array  # values of the input, or indices of its categories
    predictions: Array  # [grid, rows, targets or classes]


def responses(model: Model, X: Array) -> Array:
    """[rows, targets], or [rows, classes] of probabilities."""
    return model.probabilities(X) if model.schema.classes else model.outputs(X)


def effect_of(model: Model, X: Array, place: int) -> Effect:
    encoding = model.schema.encoding
    column, span = encoding.columns[place], encoding.spans[place]
    if column.categories is None:
        grid = np.linspace(X[:, span].min(), X[:, span].max(), _EFFECT_STEPS)
    else:
        counts = np.bincount(_category_codes(column, X[:, span]))
        grid = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
    rows, predictions = X[sample_rows(len(X), _EFFECT_ROWS)], []
    for value in grid:
        rows[:, span] = _features(column, value)
        predictions.append(responses(model, rows))
    return Effect(column, grid, np.array(predictions))


def strongest_inputs(model: Model, X: Array, target: int | None, most: int) -> list[int]:
    """The columns whose shuffling changes the predictions most, the strongest first."""
    spans, rows = model.schema.encoding.spans, X[sample_rows(len(X), _EFFECT_ROWS)]
    first = np.zeros(X.shape[1])  # a cheap guess that spares a wide table the shuffling
    first[model.network.spans[0].sources] = np.abs(model.network.matrices(model.weights)[0]).max(0)[
        :-1
    ]
    candidates = sorted(range(len(spans)), key=lambda at: -first[spans[at]].max())[:_MOST_RANKED]
    before, order = responses(model, rows), np.random.default_rng(0).permutation(len(rows))

    def strength(place: int) -> float:
        shuffled = rows.copy()
        shuffled[:, spans[place]] = rows[order, spans[place]]
        change = np.abs(responses(model, shuffled) - before)
        return float(np.mean(change if target is None else change[:, target]))

    return sorted(candidates, key=strength, reverse=True)[:most]


def draw_effect(ax: Axes, model: Model, effect: Effect, target: int) -> None:
    """The mean over rows in bold, and some single rows faintly. Classes get a line each."""
    categories, classes = effect.column.categories, model.schema.classes
    x = effect.grid if categories is None else np.arange(len(effect.grid))
    bold = {"linewidth": 2.2} if categories is None else {"marker": "o", "linestyle": ":"}
    if len(classes) > 2:
        means = effect.predictions.mean(axis=1)
        shown = np.sort(np.argsort(-means.mean(axis=0))[: len(SERIES)])
        lines = [ax.plot(x, means[:, at], color=_colour(at), **bold)[0] for at in shown]
        add_legend(ax, lines, [classes[at] for at in shown])
    else:
        values = effect.predictions[:, :, -1 if classes else target]
        some = values[:, sample_rows(values.shape[1], _ROWS_DRAWN)]
        ax.plot(x, some, color=BLUE, alpha=0.16, linewidth=0.7)
        ax.plot(x, values.mean(axis=1), color=ORANGE, **bold)
    if categories is not None:
        labels = [plain(categories[at], 14) for at in effect.grid]
        crowded = len(labels) * max(map(len, labels)) > 28
        ax.set_xticks(x, labels, **({"rotation": 45, "ha": "right"} if crowded else {}))
        ax.margins(x=0.15)
    else:
        ax.locator_params(axis="x", nbins=4)
    ax.set(xlabel=plain(effect.column.name, 30), ylabel=_response_name(model, target))
    if classes:
        ax.set_ylim(-0.03, 1.03)
    elif model.schema.log_target:
        ax.set_yscale("log")


def can_draw_fit(model: Model) -> bool:
    """Whether the whole model fits in one picture."""
    columns = model.schema.encoding.columns
    levels = sorted(len(column.categories or ()) for column in columns)
    if len(columns) == 2 and levels[0] == 0 < levels[1] <= len(SERIES):
        return len(model.schema.classes) <= 2
    return levels in ([0], [0, 0])


def draw_fit(ax: Axes, model: Model, data: Dataset, target: int) -> None:
    """The rows, over the curve of one numeric input or the surface of two."""
    if not can_draw_fit(model):
        raise InputError("Only one or two inputs fit in one picture; plot each input's effect")
    encoding = model.schema.encoding
    numeric = [at for at, column in enumerate(encoding.columns) if column.categories is None]
    shown = data.take(sample_rows(len(data)))
    ranges = [
        (data.X[:, s].min(), data.X[:, s].max()) for s in (encoding.spans[at] for at in numeric)
    ]
    if len(numeric) == 2:
        _draw_surface(ax, model, shown, target, ranges)
    else:
        _draw_curves(ax, model, shown, target, numeric[0], np.linspace(*ranges[0], _CURVE_STEPS))


def _draw_curves(
    ax: Axes, model: Model, data: Dataset, target: int, place: int, grid: Array
) -> None:
    encoding, classes = model.schema.encoding, model.schema.classes
    along, X = encoding.spans[place].start, np.zeros((len(grid), encoding.width))
    X[:, along], x = grid, data.X[:, along]
    output, y = (-1, data.y) if classes else (target, data.y[:, target])
    if len(classes) > 2:
        curves = responses(model, X).T
        lines = [ax.plot(grid, curve, color=_colour(at))[0] for at, curve in enumerate(curves)]
        scatter(ax, x, np.full(len(x), -0.04), c=[_colour(code) for code in data.y])
        add_legend(ax, lines[: len(SERIES)], classes[: len(SERIES)])
    elif len(encoding.columns) == 1:
        scatter(ax, x, y, color=BLUE)
        ax.plot(grid, responses(model, X)[:, output], color=ORANGE, linewidth=2)
    else:
        column, span = encoding.columns[1 - place], encoding.spans[1 - place]
        codes, lines = _category_codes(column, data.X[:, span]), []
        for code in range(len(column.categories or ())):
            X[:, span] = _features(column, code)
            lines += ax.plot(grid, responses(model, X)[:, output], color=_colour(code), linewidth=2)
        scatter(ax, x, y, c=[_colour(code) for code in codes])
        add_legend(ax, lines, column.categories or ())
    ax.set(xlabel=plain(encoding.names[place]), ylabel=_response_name(model, target))
    if model.schema.log_target:
        ax.set_yscale("log")


def _draw_surface(
    ax: Axes, model: Model, data: Dataset, target: int, ranges: list[tuple[float, float]]
) -> None:
    from matplotlib import colors

    (left, right), (bottom, top) = extent = [_widened(*ends) for ends in ranges]
    grid = np.meshgrid(*(np.linspace(*ends, _SURFACE_STEPS) for ends in extent))
    values = responses(model, np.column_stack([axis.ravel() for axis in grid]))
    values = values.reshape(_SURFACE_STEPS, _SURFACE_STEPS, -1)
    image = {"extent": (left, right, bottom, top), "origin": "lower", "aspect": "auto"}
    dots: dict[str, Any] = {
        "edgecolors": "white",
        "linewidths": 0.6 if len(data) < 1_000 else 0.2,
        "alpha": 1,
    }
    if classes := model.schema.classes:
        palette = colors.to_rgba_array([_colour(at) for at in range(len(classes))])[:, :3]
        ax.imshow(np.clip(0.62 + 0.38 * values @ palette, 0, 1), interpolation="bilinear", **image)
        scatter(ax, data.X[:, 0], data.X[:, 1], c=palette[data.y], **dots)
        keys = [ax.plot([], [], "o", color=colour)[0] for colour in palette[: len(SERIES)]]
        add_legend(ax, keys, classes[: len(SERIES)])
    else:
        actual, surface = data.y[:, target], values[:, :, target]
        scale = colors.LogNorm if model.schema.log_target else colors.Normalize
        shading: dict[str, Any] = {"cmap": "viridis", "norm": scale(actual.min(), actual.max())}
        picture = ax.imshow(surface, interpolation="bilinear", **image, **shading)
        if surface.min() < surface.max():
            heights = np.log(surface) if model.schema.log_target else surface
            lines = {"colors": "white", "linewidths": 0.5, "alpha": 0.5, "linestyles": "solid"}
            ax.contour(*grid, heights, 10, **lines)
        scatter(ax, data.X[:, 0], data.X[:, 1], c=actual, zorder=3, **dots, **shading)
        ax.figure.colorbar(picture, ax=ax, label=_response_name(model, target), extend="both")
    ax.grid(False)
    ax.set(
        xlabel=plain(model.schema.encoding.names[0]), ylabel=plain(model.schema.encoding.names[1])
    )


def _widened(low: float, high: float) -> tuple[float, float]:
    margin = 0.03 * (high - low) or 0.03 * abs(low) or 1.0
    return low - margin, high + margin


def _features(column: Column, value: float) -> Array | float:
    if column.categories is None:
        return value
    return 1.0 * (np.arange(len(column.categories))[-column.width :] == value)


def _category_codes(column: Column, features: Array) -> np.ndarray:
    is_pair = len(column.categories or ()) == 2
    return features[:, 0].astype(int) if is_pair else features.argmax(axis=1)


def _response_name(model: Model, target: int) -> str:
    classes = model.schema.classes
    if len(classes) == 2:
        return f"Probability of {plain(classes[1], 16)}"
    return "Probability" if classes else plain(model.schema.targets[target], 30)


def _colour(index: int) -> str:
    return SERIES[index % len(SERIES)]
