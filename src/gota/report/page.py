"""One self-contained HTML page about a fit: no script, and nothing loaded from elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import resources
from typing import Any

import numpy as np

from gota.errors import require
from gota.fitting.arrays import labelled_rows
from gota.fitting.dataset import Dataset
from gota.fitting.scores import scores
from gota.io.atomic import PathLike, write_atomic
from gota.model.model import Model
from gota.model.size import Size
from gota.network import Array
from gota.report import response
from gota.report.errors import draw_confusion, draw_predictions, draw_residuals
from gota.report.progress import draw_history, draw_size_path
from gota.report.style import MOST_POINTS, Axes, svg_image
from gota.report.subject import model_of
from gota.report.verdict import Pair, details, is_optimal, key_figures, verdict
from gota.tables.names import listed, tidy

_MOST_TARGETS = 4
_MOST_EFFECTS = 9  # in all, shared among the targets
_INCHES = {"full": (9.6, 4.0), "half": (4.7, 3.5), "third": (3.15, 2.55)}


@dataclass(frozen=True)
class Plot:
    caption: str
    width: str
    draw: Callable[[Axes], object]

    @property
    def image(self) -> str:
        return svg_image(self.draw, _INCHES[self.width])


@dataclass(frozen=True)
class Section:
    title: str
    explanation: str
    plots: list[Plot]


def write_report(
    path: PathLike,
    fitted: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    sizes: Sequence[Size] = (),
) -> None:
    """Write the page for a fitted estimator or `Model` on the rows X, y."""
    model = model_of(fitted)
    write_atomic(
        path, render_page(model, labelled_rows(model.schema, X, y, sample_weight), sizes=sizes)
    )


def check_installed() -> None:
    """Refuse before a long fit, not after it, if the page cannot be made."""
    require("matplotlib", "plot")
    require("jinja2", "plot")


def render_page(
    model: Model,
    data: Dataset,
    *,
    source: str = "",
    sizes: Sequence[Size] = (),
    facts: Sequence[Pair] = (),
    notes: Sequence[str] = (),
) -> str:
    """`source` names the table, `facts` are further (label, text) lines, `notes` the reader's."""
    jinja2: Any = require("jinja2", "plot")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=tidy,
        trim_blocks=True,
    )
    template = resources.files("gota.report").joinpath("page.html").read_text(encoding="utf-8")
    outputs = model.outputs(data.X)
    measured = scores(data, outputs)
    page: str = environment.from_string(template).render(
        title=listed(model.schema.targets, quote=False),
        source=source,
        verdict=verdict(model, measured, len(data)),
        optimal=is_optimal(model),
        figures=key_figures(model, measured),
        facts=facts,
        sections=[*_fit_sections(model, data, outputs), *_search_sections(model, sizes)],
        details=details(model, measured),
        notes=[*notes, *_omissions(model, data)],
    )
    return page


def _fit_sections(model: Model, data: Dataset, outputs: Array) -> Iterator[Section]:
    schema, whole = model.schema, response.can_draw_fit(model)
    if schema.classes:
        plots = [
            Plot("Confusion matrix", "half", partial(draw_confusion, data=data, outputs=outputs))
        ]
        if whole:
            fit = partial(response.draw_fit, model=model, data=data, target=0)
            plots.append(Plot("The model and the rows", "half", fit))
        yield Section("Fit", "Rows on the matrix's diagonal are classified correctly.", plots)
        if not whole:
            yield _effects(model, data, None, "", _MOST_EFFECTS)
        return
    targets = schema.targets[:_MOST_TARGETS]
    for target, name in enumerate(targets):
        suffix = f": {name}" if len(schema.targets) > 1 else ""
        rows: dict[str, Any] = {"data": data, "outputs": outputs, "target": target}
        plots = [
            Plot("Predicted against actual", "half", partial(draw_predictions, **rows)),
            Plot("Residuals", "half", partial(draw_residuals, **rows)),
        ]
        if whole:
            fit = partial(response.draw_fit, model=model, data=data, target=target)
            plots.insert(0, Plot("The model and the rows", "full", fit))
        yield Section(
            f"Fit{suffix}", "A pattern in the residuals is something the model misses.", plots
        )
        if not whole:
            yield _effects(
                model, data, target, suffix, max(_MOST_EFFECTS // len(targets) // 3, 1) * 3
            )


def _effects(model: Model, data: Dataset, target: int | None, suffix: str, most: int) -> Section:
    places = response.strongest_inputs(model, data.X, target, most)
    effects = [response.effect_of(model, data.X, place) for place in places]

    def draw(ax: Axes, effect: response.Effect) -> None:
        response.draw_effect(ax, model, effect, target or 0)
        if effect is not effects[0] and ax.get_legend():
            ax.get_legend().remove()
        if target is not None:  # one scale for all, so that the effects can be compared
            means = [one.predictions[:, :, target].mean(axis=1) for one in effects]
            values = np.concatenate([data.y[:, target], *means])
            ax.dataLim.intervaly = values.min(), values.max()
            ax.autoscale_view()

    count = len(model.schema.encoding.columns)
    which = (
        "Strongest first." if len(places) == count else f"The {len(places)} strongest of {count}."
    )
    lines = "the mean over rows" + ", and faint lines are single rows" * (
        len(model.schema.classes) < 3
    )
    return Section(
        f"Effect of each input{suffix}",
        f"{which} One input varies and the others keep their values. Bold marks show {lines}.",
        [Plot("", "third", partial(draw, effect=effect)) for effect in effects],
    )


def _search_sections(model: Model, sizes: Sequence[Size]) -> Iterator[Section]:
    plots = []
    history = [] if model.result is None else model.result.history
    width = "half" if history and sizes else "full"
    if history:
        plots.append(Plot("Objective over time", width, partial(draw_history, history=history)))
    if sizes:
        measure = (
            "Log loss"
            if model.schema.classes
            else "RMSE" + " of the logarithm" * model.schema.log_target
        )
        path = partial(
            draw_size_path, sizes=sizes, chosen=sum(model.network.hidden), measure=measure
        )
        plots.append(Plot("Error against size", width, path))
    if plots:
        yield Section("Search", "The objective is the training loss plus the weight decay.", plots)


def _omissions(model: Model, data: Dataset) -> Iterator[str]:
    if len(data) > MOST_POINTS:
        yield f"Scatter plots show about {MOST_POINTS:,} of the rows; the figures use them all."
    if len(model.schema.targets) > _MOST_TARGETS:
        yield f"The plots show the first {_MOST_TARGETS} targets."
    if data.sample_weight is not None:
        yield "The figures are weighted by the sample weights; the plots count each row once."
