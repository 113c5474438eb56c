"""Plots of a fit on Matplotlib axes, and the page that gathers them.

Matplotlib is imported when something is drawn, not before.
"""

from gota.report.page import write_report
from gota.report.plots import (
    plot_confusion,
    plot_effect,
    plot_fit,
    plot_history,
    plot_predictions,
    plot_residuals,
    plot_size_path,
)

__all__ = [
    "plot_confusion",
    "plot_effect",
    "plot_fit",
    "plot_history",
    "plot_predictions",
    "plot_residuals",
    "plot_size_path",
    "write_report",
]
