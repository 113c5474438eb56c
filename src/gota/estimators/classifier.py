"""Classification."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from gota.errors import InputError
from gota.estimators.base import GlobalMLP
from gota.fitting.dataset import ClassWeight, Dataset
from gota.model.model import Model, per_class
from gota.model.schema import Label, Schema
from gota.network import Array
from gota.tables.limits import MAX_CLASSES, check_limit

if TYPE_CHECKING:
    from gota.problem import Solver


class GlobalMLPClassifier(ClassifierMixin, GlobalMLP):
    """A small feedforward network for classification, trained by a global search.

    It minimises the weighted cross-entropy plus `alpha / 2` times the sum of the squared
    connection weights, with one logistic output for two classes and softmax outputs for more.

    The parameters and attributes are those of `GlobalMLPRegressor`, without `output_activation`
    and `log_target`, and with these:

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        Multiplies the sample weights. "balanced" gives every class the same total weight.

    Attributes
    ----------
    classes_
        The labels, sorted, in the order of `predict_proba`'s columns.
    """

    def __init__(
        self,
        hidden_layer_sizes: Any = "auto",
        activation: str = "tanh",
        *,
        skip_connections: bool = False,
        alpha: float | str = "auto",
        weight_bound: float | None = None,
        standardize: bool = True,
        solver: "str | Solver" = "auto",
        effort: float = 1.0,
        target_objective: float | None = None,
        max_time: float | None = None,
        certify: bool = False,
        gap: float = 1e-3,
        abs_gap: float = 1e-9,
        warm_start: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        n_jobs: int | None = None,
        verbose: bool | int = False,
        class_weight: ClassWeight = None,
    ) -> None:
        self._store(locals())

    class_weight: ClassWeight

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Array:
        """[rows, classes]"""
        return per_class(self._outputs(X))

    def predict_log_proba(self, X: Any) -> Array:
        """[rows, classes]"""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def derivatives(self, X: Any) -> Array:
        """d probability / d input: [rows, classes, inputs]."""
        slopes = self._model.derivatives(self._encoded(X))
        return np.hstack([-slopes, slopes]) if slopes.shape[1] == 1 else slopes

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self.classes_ = np.array(model.schema.classes)

    def _checked_targets(self, y: Any) -> np.ndarray:
        import pandas as pd

        labels = column_or_1d(y, warn=True)
        if (missing := pd.isna(labels)).any():
            raise InputError(f"y contains NaN or another missing label in row {missing.argmax()}")
        if labels.dtype.kind == "f" and np.isinf(labels).any():
            raise InputError(f"y contains infinity in row {np.isinf(labels).argmax()}")
        if labels.dtype == object and len({isinstance(label, str) for label in labels}) > 1:
            raise InputError("y mixes text with other labels; give all of them as text")
        check_classification_targets(labels)
        return labels

    def _labelled(
        self, schema: Schema, X: Array, y: np.ndarray, sample_weight: Array | None, fresh: bool
    ) -> Dataset:
        if fresh:
            classes = tuple(np.unique(y).tolist())
            check_limit(len(classes), MAX_CLASSES, "y", "classes")
            if y.dtype.kind in "mM" or not all(isinstance(label, Label) for label in classes):
                raise InputError(f"Labels must be text, numbers or booleans; got {y.dtype}")
            schema = replace(schema, classes=classes)
        data = Dataset(schema, X, schema.class_codes(y), sample_weight)
        data = data.with_class_weight(self.class_weight)
        if fresh:
            data.check_classes()
        return data
