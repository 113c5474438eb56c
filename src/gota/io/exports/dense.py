"""A model as the dense layers that every export is written from."""

from dataclasses import dataclass, replace

import numpy as np

from gota.errors import InputError, check_choice
from gota.model.model import Model
from gota.network import Array

PRECISIONS: dict[str, type[np.floating]] = {"double": np.float64, "float": np.float32}
# Folding a mean into a bias costs as many digits as the mean is standard deviations from zero.
_LARGEST_FOLDED_OFFSET = {"double": 1e4, "float": 30.0}


@dataclass(frozen=True)
class Dense:
    """activation(weight @ units[sources] + bias), where the units are numbered as in `Network`."""

    weight: Array  # [units, sources]
    bias: Array
    activation: str
    sources: slice


@dataclass(frozen=True)
class Plan:
    """outputs = layers((x - x_mean) / x_scale) * y_scale + y_mean, then exp for a log target.

    Each of the four is None where it has been folded into the layers or does nothing.
    """

    x_mean: Array | None
    x_scale: Array | None
    layers: tuple[Dense, ...]
    y_scale: Array | None
    y_mean: Array | None

    @property
    def is_chain(self) -> bool:
        """Whether each layer reads the whole of the one before it, and nothing else."""
        start, stop = 0, self.layers[0].sources.stop
        for layer in self.layers:
            if (layer.sources.start, layer.sources.stop) != (start, stop):
                return False
            start, stop = stop, stop + len(layer.bias)
        return True


def scaled_plan(model: Model, *, per_class: bool = True) -> Plan:
    """The layers with their gains folded in, between the model's own scalings.

    `per_class` gives two classes an output each, as `predict_proba` does.
    """
    network, scaling = model.network, model.scaling
    layers: list[Dense] = []
    for layer, span, matrix in zip(
        network.layers, network.spans, network.matrices(model.weights), strict=True
    ):
        weight, sources = layer.gain * matrix[:, :-1], span.sources
        if not layers:  # so that the first layer takes every input, even one that it ignores
            weight = np.pad(weight, [(0, 0), (sources.start, network.n_inputs - sources.stop)])
            sources = slice(0, network.n_inputs)
        layers.append(Dense(weight, layer.gain * matrix[:, -1], layer.activation, sources))
    if per_class and len(model.schema.classes) == 2:
        last = layers[-1]  # 1 - logistic(z) = logistic(-z)
        weight, bias = np.vstack([-last.weight, last.weight]), np.hstack([-last.bias, last.bias])
        layers[-1] = replace(last, weight=weight, bias=bias)
    if (scaling.y_scale == 1).all() and not scaling.y_mean.any():
        return Plan(scaling.x_mean, scaling.x_scale, tuple(layers), None, None)
    return Plan(scaling.x_mean, scaling.x_scale, tuple(layers), scaling.y_scale, scaling.y_mean)


def folded_plan(model: Model, precision: str = "double", *, per_class: bool = True) -> Plan:
    """The layers with as much of the scaling folded in as `precision` can bear."""
    check_choice("precision", precision, PRECISIONS)
    plan, scaling = scaled_plan(model, per_class=per_class), model.scaling
    layers = list(plan.layers)
    if _can_fold(scaling.x_mean, scaling.x_scale, precision):
        layers = [_on_raw_inputs(one, scaling.x_mean, scaling.x_scale) for one in layers]
        plan = replace(plan, x_mean=None, x_scale=None)
    # In double precision the sum is rounded no more coarsely than `predict` rounds it.
    fits = precision == "double" or _can_fold(scaling.y_mean, scaling.y_scale, precision)
    if plan.y_scale is not None and layers[-1].activation == "identity" and fits:
        weight = layers[-1].weight * scaling.y_scale[:, None]
        bias = layers[-1].bias * scaling.y_scale + scaling.y_mean
        layers[-1] = replace(layers[-1], weight=weight, bias=bias)
        plan = replace(plan, y_scale=None, y_mean=None)
    return replace(plan, layers=tuple(layers))


def rounded(values: Array, precision: str) -> np.ndarray:
    """`values` in that precision, or a refusal if they do not fit."""
    if not (np.abs(values) <= np.finfo(PRECISIONS[precision]).max).all():
        raise InputError(f"The weights are too large for {precision} precision")
    return np.ascontiguousarray(values, dtype=PRECISIONS[precision])


def output_names(model: Model) -> list[str]:
    schema = model.schema
    return [f"P({schema.targets[0]}={label})" for label in schema.classes] or [*schema.targets]


def _can_fold(mean: Array, scale: Array, precision: str) -> bool:
    span = float(np.finfo(PRECISIONS[precision]).max) ** 0.5
    in_range = (1 / span < scale) & (scale < span)
    return bool((in_range & (np.abs(mean) / _LARGEST_FOLDED_OFFSET[precision] <= scale)).all())


def _on_raw_inputs(layer: Dense, mean: Array, scale: Array) -> Dense:
    mean, scale = mean[layer.sources], scale[layer.sources]
    weight = layer.weight.copy()
    weight[:, : len(scale)] /= scale
    return replace(layer, weight=weight, bias=layer.bias - weight[:, : len(mean)] @ mean)
