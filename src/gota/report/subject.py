"""From what Python users pass to a plot, to the model and the encoded rows."""

from typing import Any

from gota.errors import InputError
from gota.fitting.arrays import encode_inputs, plain_matrix
from gota.model.model import Model
from gota.network import Array
from gota.tables.names import NameIndex, listed, quoted


def model_of(fitted: Any) -> Model:
    model = getattr(fitted, "model_", fitted)
    if not isinstance(model, Model):
        raise InputError(f"Expected a fitted gota estimator or a Model; got {quoted(fitted)}")
    return model


def inputs_of(model: Model, X: Any) -> Array:
    return encode_inputs(X, model.schema, plain_matrix, "the model")


def place_of(wanted: int | str, names: tuple[str, ...], noun: str) -> int:
    """The index of a column given by its name, or by that index."""
    name = NameIndex(names).find(wanted) if isinstance(wanted, str) else None
    if name is None and wanted not in range(len(names)):
        raise InputError(f"The model has no {noun} {quoted(wanted)}; it has {listed(names)}")
    return int(wanted) if name is None else names.index(name)
