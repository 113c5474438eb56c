"""The plot of a comparison of solvers."""

import io
from pathlib import Path

import numpy as np

from gota.classic.comparison import Comparison
from gota.errors import InputError, require
from gota.io.atomic import write_atomic
from gota.report.style import BLUE, GREY, ORANGE

_FORMATS = (".png", ".svg", ".pdf")


def check_plot(path: Path) -> None:
    require("matplotlib", "plot")
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"The plot's name must end in one of {', '.join(_FORMATS)}; got {path}")


def write_plot(comparison: Comparison, path: Path) -> None:
    """Three panels with a row for each solver: success rate, each run's objective, and its time."""
    from matplotlib.figure import Figure

    standings = comparison.standings
    figure = Figure(figsize=(10, 1.1 + 0.3 * len(standings)), layout="constrained")
    success, objective, time = figure.subplots(1, 3, sharey=True, width_ratios=(2, 4, 3))
    rates = [100 * standing.successes / len(standing.objectives) for standing in standings]
    success.barh(range(len(standings)), rates, 0.6, color=BLUE)
    success.set_yticks(range(len(standings)), [standing.solver for standing in standings])
    success.set(xlim=(0, 100), ylim=(len(standings) - 0.5, -0.5), xlabel="Success rate, %")
    values = np.array([standing.objectives for standing in standings])
    floor = comparison.goal / 1e3 or 1e-300  # exact fits would stretch the scale without end
    panels = (
        (objective, np.maximum(values, floor), "Objective of each run; the line is the goal"),
        (time, np.array([standing.seconds for standing in standings]), "Seconds"),
    )
    for ax, points, label in panels:
        rows = np.arange(len(points)).repeat(points.shape[1])
        ax.scatter(points.ravel(), rows, s=22, color=BLUE, alpha=0.55, linewidths=0)
        ax.set(xlabel=label, xscale="log" if points.max() > 10 * points.min() else "linear")
        ax.grid(axis="y", color=GREY, alpha=0.25)
    objective.axvline(max(comparison.goal, floor), color=ORANGE, linewidth=1)
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix.lower()[1:], dpi=130)
    write_atomic(path, image.getvalue())
