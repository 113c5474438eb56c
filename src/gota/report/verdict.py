"""What the page says in words and figures."""

from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np

from gota.fitting.scores import Scores
from gota.model.model import Model
from gota.tables.names import counted, listed

Pair = tuple[str, str]


def verdict(model: Model, scores: Scores, rows: int) -> str:
    """How well the network fits and what is proved about it, in one sentence."""
    schema = model.schema
    subject = f"This {_shape(model)} network" if model.network.hidden else "This linear model"
    if schema.classes:
        fit = f"classifies {_percent(scores['accuracy'])} of the {counted(rows, 'row')} correctly"
    elif len(schema.targets) == 1:
        fit = f"fits the {counted(rows, 'row')} with an RMSE of {_figures(scores['rmse'])}"
    else:
        fit = f"fits {len(schema.targets)} targets over {counted(rows, 'row')}"
        if np.isfinite(scores["r2"]).all():
            fit += f" with an R² of at least {_r2(np.min(scores['r2']))}"
    return f"{subject} {fit}{_proved(model)}."


def is_optimal(model: Model) -> bool:
    return model.certificate is not None and model.certificate.status == "optimal"


def key_figures(model: Model, scores: Scores) -> list[Pair]:
    if model.schema.classes:
        tiles = [
            ("Accuracy", _percent(scores["accuracy"])),
            ("Log loss", _figures(scores["log_loss"])),
        ]
    elif len(model.schema.targets) == 1:
        tiles = [("RMSE", _figures(scores["rmse"])), ("R²", _r2(scores["r2"]))]
    else:
        errors = zip(model.schema.targets[:4], np.ravel(scores["rmse"]), strict=False)
        tiles = [(f"RMSE of {name}", _figures(rmse)) for name, rmse in errors]
    tiles.append(("Weights", f"{model.network.n_weights - len(model.network.missing):,}"))
    if model.result is not None:
        tiles.append(("Objective", f"{model.result.objective:.6g}"))
    if model.certificate is not None:
        # Rounded up, it would claim more than was proved.
        bound = Context(6, ROUND_FLOOR).create_decimal(model.certificate.lower_bound)
        tiles.append(("Proved lower bound", f"{float(bound):.6g}"))
    return tiles


def details(model: Model, scores: Scores) -> list[Pair]:
    schema, network = model.schema, model.network
    units = ", ".join(dict.fromkeys(layer.activation for layer in network.layers[:-1])) or "no"
    outputs = network.layers[-1].activation
    lines = [
        ("Inputs", listed(schema.encoding.names, quote=False)),
        ("Network", f"{_shape(model)}, {units} hidden units, {outputs} outputs"),
        ("Weight decay (alpha)", f"{model.alpha:.3g}"),
    ]
    if schema.log_target:
        lines.append(
            ("Target scale", "The network fits the logarithm; errors are in the original units.")
        )
    if model.weight_bound is not None:
        lines.append(("Weight bound", f"{model.weight_bound:g}"))
    if len(schema.targets) > 1:
        errors = zip(schema.targets, np.ravel(scores["rmse"]), np.ravel(scores["r2"]), strict=True)
        lines += [(name, f"RMSE {_figures(rmse)}, R² {_r2(r2)}") for name, rmse, r2 in errors]
    if (result := model.result) is not None:
        lines.append(("Search", f"{result.solver}, {result.seconds:.3g} s. {result.message}"))
    if (certificate := model.certificate) is not None:
        scope = f"this shape, alpha and training table, over {certificate.domain}"
        lines.append(("Proof", f"The lower bound holds for {scope}. It says nothing of new rows."))
    return lines


def _proved(model: Model) -> str:
    if (certificate := model.certificate) is None:
        return "" if model.result is None else "; it is the best found, not proved optimal"
    slack = f"{100 * certificate.gap:.3g}%"
    if not is_optimal(model):
        return f"; the proof is open, leaving room for an objective up to {slack} lower"
    if certificate.gap > certificate.gap_tolerance:  # a fit so nearly exact that shares mean little
        slack = f"{certificate.upper_bound - certificate.lower_bound:.3g}"
    return f", and is proved optimal to within {slack}, over {certificate.domain}"


def _shape(model: Model) -> str:
    network = model.network
    return "-".join(map(str, (network.n_inputs, *network.hidden, network.n_outputs)))


def _figures(value: Any) -> str:
    return f"{value:.4g}"


def _percent(share: Any) -> str:
    """Never rounded up to 100%."""
    return f"{np.floor(1000 * share + 1e-9) / 10:g}%"


def _r2(value: Any) -> str:
    return "undefined" if np.isnan(value) else f"{value:.5g}"
