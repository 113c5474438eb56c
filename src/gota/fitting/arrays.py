"""From arrays and data frames, as Python users pass them, to encoded rows."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError
from gota.fitting.dataset import Dataset
from gota.model.schema import Schema
from gota.network import Array
from gota.tables.encoding import Encoding
from gota.tables.limits import MAX_FEATURES, check_limit
from gota.tables.names import distinct

# Turns anything like an array into a non-empty matrix of floats, or says why it cannot.
ToMatrix = Callable[[Any], Array]


def learn_inputs(X: Any, to_matrix: ToMatrix) -> tuple[Array, Encoding, bool]:
    """The encoded rows, their encoding, and whether the user named the columns."""
    frame = _as_frame(X)
    named = frame is not None and all(isinstance(name, str) for name in frame.columns)
    if frame is not None and not _all_numeric(frame):
        from gota.tables.matching import encode_frame, learn_encoding

        encoding = learn_encoding(frame)
        return encode_frame(frame, encoding), encoding, named
    matrix = _matrix(X, to_matrix)
    check_limit(matrix.shape[1], MAX_FEATURES, "X", "columns")
    names = distinct(list(frame.columns)) if named else [f"x{i}" for i in range(matrix.shape[1])]
    return _finite(matrix, names), Encoding.numeric(names), named


def encode_inputs(X: Any, schema: Schema, to_matrix: ToMatrix, user: str) -> Array:
    """Encode rows as in the fit. A data frame's columns are found by name."""
    encoding, frame = schema.encoding, _as_frame(X)
    names = encoding.names
    by_name = frame is not None and schema.named_inputs
    as_fitted = not by_name or (tuple(frame.columns) == names and _all_numeric(frame))
    if as_fitted and not encoding.has_categories:
        matrix = _matrix(X, to_matrix)
        if matrix.shape[1] != len(names):
            raise InputError(
                f"X has {matrix.shape[1]} features, but {user} is expecting {len(names)} "
                "features as input."
            )
        return _finite(matrix, names)
    import pandas as pd

    from gota.tables.matching import encode_frame

    return encode_frame(pd.DataFrame(X).infer_objects() if frame is None else frame, encoding)


def labelled_rows(schema: Schema, X: Any, y: Any, sample_weight: Any = None) -> Dataset:
    """Inputs and targets, encoded as in the fit."""
    inputs = encode_inputs(X, schema, plain_matrix, "the model")
    if np.size(y) != len(inputs) * len(schema.targets) or len(y) != len(inputs):
        wanted = (len(inputs), len(schema.targets))
        raise InputError(f"y must have the shape {wanted}; got {np.shape(y)}")
    if schema.classes:
        targets: np.ndarray = schema.class_codes(y)
    else:
        targets = plain_matrix(np.reshape(np.asarray(y), (len(inputs), -1)))
        if not np.isfinite(targets).all():
            raise InputError("y contains NaN or infinity")
    return Dataset(schema, inputs, targets, checked_sample_weight(sample_weight, len(inputs)))


def plain_matrix(values: Any) -> Array:
    """A `ToMatrix` that does without scikit-learn."""
    try:
        matrix = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected numbers: {error}") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"Expected rows and columns; got the shape {matrix.shape}")
    return matrix


def checked_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> Array | None:
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must be numbers: {error}") from error
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must have the shape ({n_rows},); got {weights.shape}")
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        row = valid.argmin()
        raise InputError(f"sample_weight is {weights[row]} in row {row}; it must be 0 or more")
    if not weights.any():
        raise InputError("sample_weight is zero in every row: all weights cannot be zero")
    return weights


def _as_frame(X: Any) -> Any:
    """X as a pandas DataFrame if it is any library's frame, or else None."""
    if not hasattr(X, "columns"):
        return None
    if "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame):
        return X
    import pandas as pd

    names = getattr(X, "column_names", X.columns)  # Arrow's `columns` are the values
    return pd.DataFrame({name: np.asarray(X[name]) for name in names})


def _all_numeric(frame: Any) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)


def _matrix(X: Any, to_matrix: ToMatrix) -> Array:
    if hasattr(X, "to_numpy") and getattr(X, "ndim", 0) == 2:
        X = X.to_numpy()
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return X.astype(float, copy=False)
    if np.ma.is_masked(X):
        raise InputError("X has masked values; leave out those rows")
    return to_matrix(X)


def _finite(matrix: Array, names: Sequence[str]) -> Array:
    finite = np.isfinite(matrix)
    if finite.all():
        return matrix
    row, column = np.argwhere(~finite)[0]
    kind = "NaN" if np.isnan(matrix[row, column]) else "infinity"
    raise InputError(f"X contains {kind} in row {row}, column {names[column]!r}")
