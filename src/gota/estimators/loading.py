"""Estimators from networks that were fitted earlier or elsewhere."""

from typing import Any

import numpy as np

from gota.estimators.classifier import GlobalMLPClassifier
from gota.estimators.regressor import GlobalMLPRegressor
from gota.fitting.settings import architecture_of
from gota.io.atomic import PathLike
from gota.io.model_file import load_model
from gota.model.model import Model

Estimator = GlobalMLPRegressor | GlobalMLPClassifier


def load(path: PathLike) -> Estimator:
    """The estimator that `save` or `gota fit -o` wrote. Loading runs no code from the file."""
    return as_estimator(load_model(path))


def from_sklearn(estimator: Any) -> Estimator:
    """A fitted scikit-learn MLP, alone or behind scalers, as an estimator that predicts the same.

    It has `warm_start=True`, so `fit` improves on the network, or certifies it.
    """
    from gota.io.exports.sklearn_mlp import read_sklearn

    imported = as_estimator(read_sklearn(estimator))
    imported.warm_start = True
    return imported


def as_estimator(model: Model) -> Estimator:
    """A fitted estimator whose parameters define the model's objective."""
    schema, scaling = model.schema, model.scaling
    parameters: dict[str, Any] = architecture_of(model.network) | {
        "hidden_layer_sizes": model.network.hidden,
        "alpha": model.alpha,
        "weight_bound": model.weight_bound,
        "standardize": bool(np.any(scaling.x_mean) or np.any(scaling.x_scale != 1)),
    }
    estimator: Estimator
    if schema.classes:
        del parameters["output_activation"]
        class_weight = dict(zip(schema.classes, schema.class_weights, strict=False))
        estimator = GlobalMLPClassifier(**parameters, class_weight=class_weight or None)
    else:
        estimator = GlobalMLPRegressor(**parameters, log_target=schema.log_target)
    estimator._adopt(model)
    return estimator
