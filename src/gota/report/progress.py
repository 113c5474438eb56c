"""Plots of the search: the objective and its lower bound over time, and the size path."""

from collections.abc import Sequence

import numpy as np

from gota.model.result import Snapshot
from gota.model.size import IMPOSSIBLE, Size
from gota.report.style import BLUE, GREY, ORANGE, Axes, add_legend

_WIDE_RANGE = 15  # the ratio of largest to smallest from which an axis is logarithmic


def draw_history(ax: Axes, history: Sequence[Snapshot]) -> None:
    points = [one for one in history if np.isfinite(one.objective)]
    seconds = np.array([one.seconds for one in points])
    upper = np.array([one.objective for one in points])
    lower = np.array([one.lower_bound for one in points], dtype=float)  # None becomes NaN
    lower[~np.isfinite(lower)] = np.nan
    look = {"drawstyle": "steps-post", "linewidth": 2, "marker": "o", "markevery": [-1], "ms": 5}
    lines = ax.plot(seconds, upper, color=BLUE, **look)
    if not np.isnan(lower).all():
        lines += ax.plot(seconds, lower, color=ORANGE, **look)
        ax.fill_between(seconds, lower, upper, step="post", color=ORANGE, alpha=0.1, linewidth=0)
        add_legend(ax, lines, ["Best network", "Proved lower bound"])
        if _is_wide(upper) or upper.max() > 4 * upper[-1] > 0:
            ax.set_ylim(0, 2 * upper[-1] or None)  # the gap is the story, not the first descent
    elif _is_wide(upper):
        ax.set_yscale("log")
    if _is_wide(seconds):
        ax.set_xscale("log")
    else:
        ax.locator_params(axis="x", nbins=5)
    ax.set(xlabel="Seconds", ylabel="Objective")


def draw_size_path(ax: Axes, sizes: Sequence[Size], chosen: int | None, measure: str) -> None:
    """`chosen` is the number of hidden units to mark."""
    sizes = sorted(sizes, key=lambda size: size.width)
    widths = [size.width for size in sizes]
    training = np.array([size.train_error for size in sizes])
    estimated = np.array([size.estimated_error for size in sizes], dtype=float)
    lines = {"Training rows": ax.plot(widths, training, "o-", color=BLUE, ms=4)[0]}
    if not np.isnan(estimated).all():
        lines["New rows, estimated"] = ax.plot(widths, estimated, "o-", color=ORANGE, ms=4)[0]
    if small := [size for size in sizes if size.verdict == IMPOSSIBLE]:
        points = [size.width for size in small], [size.train_error for size in small]
        lines["Proved too small"] = ax.plot(*points, "kx", ms=9)[0]
    if chosen is not None:
        lines["Chosen"] = ax.axvline(chosen, color=GREY, linestyle="--", linewidth=1)
    add_legend(ax, list(lines.values()), list(lines))
    if _is_wide(training):
        ax.set_yscale("log")
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Hidden units", ylabel=measure)


def _is_wide(values: np.ndarray) -> bool:
    return bool(len(values) and values.max() > _WIDE_RANGE * values.min() > 0)
