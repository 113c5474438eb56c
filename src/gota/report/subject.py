"""From what Python users pass to a plot, to the model and the encoded rows."""

from typing import Any

import numpy as np

from gota.errors import InputError
from gota.fitting.arrays import checked_sample_weight, encode_inputs
from gota.fitting.dataset import Dataset
from gota.model.model import Model
from gota.network import Array
from gota.tables.names import NameIndex, listed, quoted


def model_of(fitted: Any) -> Model:
    model = getattr(fitted, "model_", fitted)
    if not isinstance(model, Model):
        raise InputError(f"Expected a fitted gota estimator or a Model; got {quoted(fitted)}")
    return model


def inputs_of(model: Model, X: Any) -> Array:
    return encode_inputs(X, model.schema, _matrix, "the model")


def rows_of(model: Model, X: Any, y: Any, sample_weight: Any = None) -> Dataset:
    schema, inputs = model.schema, inputs_of(model, X)
    if np.size(y) != len(inputs) * len(schema.targets) or len(y) != len(inputs):
        wanted = (len(inputs), len(schema.targets))
        raise InputError(f"y must have the shape {wanted}; got {np.shape(y)}")
    if schema.classes:
        targets: np.ndarray = schema.class_codes(y)
    elif not np.isfinite(targets := _matrix(np.reshape(np.asarray(y), (len(inputs), -1)))).all():
        raise InputError("y contains NaN or infinity")
    return Dataset(schema, inputs, targets, checked_sample_weight(sample_weight, len(inputs)))


def place_of(wanted: int | str, names: tuple[str, ...], noun: str) -> int:
    """The index of a column given by its name, or by that index."""
    name = NameIndex(names).find(wanted) if isinstance(wanted, str) else None
    if name is None and wanted not in range(len(names)):
        raise InputError(f"The model has no {noun} {quoted(wanted)}; it has {listed(names)}")
    return int(wanted) if name is None else names.index(name)


def _matrix(values: Any) -> Array:
    try:
        matrix = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected numbers: {error}") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"Expected rows and columns; got the shape {matrix.shape}")
    return matrix
