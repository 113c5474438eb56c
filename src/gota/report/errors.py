"""Plots of how predictions differ from the rows."""

import numpy as np

from gota.fitting.dataset import Dataset
from gota.model.model import per_class
from gota.network import Array
from gota.report.style import BLUE, GREY, INK, Axes, plain, sample_rows, scatter

_MOST_LABELLED_CLASSES = 30
_MOST_COUNTED_CLASSES = 12
_WORST_ROWS = 50


def draw_predictions(ax: Axes, data: Dataset, outputs: Array, target: int) -> None:
    actual, predicted = _pairs(data, outputs, target)
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    ax.plot(ends, ends, color=GREY, linewidth=1, zorder=1)
    scatter(ax, actual, predicted, color=BLUE, zorder=2)
    name = plain(data.schema.targets[target])
    ax.set(xlabel=f"Actual {name}", ylabel=f"Predicted {name}")
    if data.schema.log_target and ends[0] > 0:
        ax.set(xscale="log", yscale="log")


def draw_residuals(ax: Axes, data: Dataset, outputs: Array, target: int) -> None:
    actual, predicted = _pairs(data, outputs, target)
    ax.axhline(0, color=GREY, linewidth=1, zorder=1)
    scatter(ax, predicted, actual - predicted, color=BLUE, zorder=2)
    ax.set(
        xlabel=f"Predicted {plain(data.schema.targets[target])}", ylabel="Actual minus predicted"
    )
    if data.schema.log_target and predicted.min() > 0:
        ax.set(xscale="log")


def draw_confusion(ax: Axes, data: Dataset, outputs: Array) -> None:
    """Counts of rows, shaded by their share of the actual class."""
    size = len(data.schema.classes)
    cells = data.y * size + per_class(outputs).argmax(axis=1)
    counts = np.bincount(cells, minlength=size * size).reshape(size, size)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1.15, interpolation="none", aspect="auto")
    ax.grid(False)
    ax.set(xlabel="Predicted class", ylabel="Actual class")
    if size <= _MOST_LABELLED_CLASSES:
        labels = [plain(label, 16) for label in data.schema.classes]
        crowded = size * max(map(len, labels)) > 36
        ax.set_xticks(range(size), labels, **({"rotation": 45, "ha": "right"} if crowded else {}))
        ax.set_yticks(range(size), labels)
    if size <= _MOST_COUNTED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.6 else INK if count else GREY
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=colour)


def _pairs(data: Dataset, outputs: Array, target: int) -> tuple[Array, Array]:
    """Actual and predicted values. A sample of a long table always includes its worst rows."""
    actual, predicted = data.y[:, target], outputs[:, target]
    worst = np.argsort(np.abs(actual - predicted))[-_WORST_ROWS:]
    rows = np.union1d(sample_rows(len(data)), worst)
    return actual[rows], predicted[rows]
