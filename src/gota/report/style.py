"""The look that the plots share, and labels that stay plain text."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gota.errors import require
from gota.tables.names import tidy

Axes = Any  # matplotlib.axes.Axes, which is an optional dependency

BLUE, ORANGE, GREY, INK = "#2563a8", "#d9651f", "#8b95a1", "#1f2933"
# Okabe and Ito's colours, which people with colour blindness can tell apart.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c6d31", "#555555")
MOST_POINTS = 5_000
_MOST_VECTOR_POINTS = 400
_PAGE_STYLE = {
    "font.size": 9.5,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "gota",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "grid.color": "#e9edf1",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "#52606d",
    "ytick.labelcolor": "#52606d",
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
}


def plain(text: object, longest: int = 40) -> str:
    """Users' text for Matplotlib, which would read what lies between dollar signs as a formula."""
    line = tidy(str(text))
    return (line if len(line) <= longest else line[: longest - 1] + "…").replace("$", r"\$")


def add_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[object]) -> None:
    # Given explicitly, so that a label that starts with "_" is not left out.
    ax.legend(handles, [plain(label, 24) for label in labels], fontsize="small")


def sample_rows(count: int, most: int = MOST_POINTS) -> np.ndarray:
    """Every row, or the same random `most` of them each time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def scatter(ax: Axes, x: np.ndarray, y: np.ndarray, **options: Any) -> Any:
    """Points that get smaller and fainter as they get more."""
    crowding = min(1.0, (150 / max(len(x), 1)) ** 0.3)
    defaults = {"s": 22 * crowding, "alpha": 0.75 * crowding, "linewidths": 0}
    return ax.scatter(x, y, rasterized=len(x) > _MOST_VECTOR_POINTS, **defaults | options)


def svg_image(draw: Callable[[Axes], object], size: tuple[float, float]) -> str:
    """A data URL of what `draw` puts on fresh axes. In an <img>, nothing in it can run."""
    require("matplotlib", "plot")
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _PAGE_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.add_subplot())
        image = io.BytesIO()
        figure.savefig(image, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
