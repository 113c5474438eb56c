"""scikit-learn's MLPRegressor and MLPClassifier, in both directions."""

from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    LabelBinarizer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)

from gota.errors import InputError
from gota.io.exports.dense import Plan, folded_plan
from gota.model.model import Model
from gota.model.schema import Schema
from gota.network import Array, Network, Scaling
from gota.tables.encoding import Encoding

_HIDDEN = ("identity", "tanh", "logistic", "relu")
_AUTO_BATCH = 200


def to_sklearn(model: Model) -> Any:
    """A fitted MLPRegressor or MLPClassifier that takes raw inputs.

    Where an input's offset is too large to fold into the biases, as a timestamp's is, the result
    is a Pipeline of a StandardScaler and the MLP.
    """
    plan, schema = folded_plan(model, per_class=False), model.schema
    activation, output = _activations(model, plan)
    settings = {"activation": activation, "solver": "lbfgs", "alpha": model.alpha}
    if schema.classes:
        mlp = MLPClassifier(model.network.hidden, **settings)
        mlp._label_binarizer = LabelBinarizer().fit(np.array(schema.classes))
        mlp.classes_ = mlp._label_binarizer.classes_ = np.array(schema.classes)
    else:
        # It averages the error over the outputs, where our objective sums it.
        settings["alpha"] = model.alpha / model.network.n_outputs
        loss = "poisson" if output == "exp" else "squared_error"
        mlp = MLPRegressor(hidden_layer_sizes=model.network.hidden, loss=loss, **settings)
    mlp.coefs_ = [layer.weight.T.copy() for layer in plan.layers]
    mlp.intercepts_ = [layer.bias.copy() for layer in plan.layers]
    mlp.out_activation_, mlp.n_outputs_ = output, model.network.n_outputs
    mlp.n_layers_, mlp.n_features_in_ = len(plan.layers) + 1, model.network.n_inputs
    mlp.n_iter_ = mlp.t_ = 0
    first = exported = mlp
    if plan.x_mean is not None and plan.x_scale is not None:
        first = StandardScaler()
        first.mean_, first.scale_ = plan.x_mean.copy(), plan.x_scale.copy()
        first.n_features_in_ = model.network.n_inputs
        exported = make_pipeline(first, mlp)
    if schema.named_inputs and not schema.encoding.has_categories:
        first.feature_names_in_ = np.array(schema.encoding.names, dtype=object)
    return exported


def _activations(model: Model, plan: Plan) -> tuple[str, str]:
    hidden = {layer.activation for layer in plan.layers[:-1]} or {"identity"}
    output = plan.layers[-1].activation
    if not plan.is_chain:
        obstacle = "links that skip a layer"
    elif len(hidden) > 1:
        obstacle = "hidden layers of different kinds"
    elif not hidden <= set(_HIDDEN):
        obstacle = f"{hidden.pop()} units"
    elif output not in (*_HIDDEN, "softmax"):
        obstacle = f"{output} units"
    elif plan.y_scale is not None or (model.schema.log_target and output != "identity"):
        obstacle = f"a change of scale after {output} outputs"
    else:
        return hidden.pop(), "exp" if model.schema.log_target else output
    raise InputError(f"scikit-learn's MLP cannot represent {obstacle}; use ONNX or C")


def read_sklearn(estimator: Any) -> Model:
    """The model of a fitted MLP: alone, behind scalers in a Pipeline, or with scaled targets.

    It predicts as `estimator` does, and its alpha gives the objective that `estimator` minimised.
    """
    mlp, input_steps, target_steps = _unwrap(estimator)
    if not hasattr(mlp, "coefs_"):
        raise InputError(f"This {type(mlp).__name__} is not fitted")
    classes = tuple(mlp.classes_.tolist()) if isinstance(mlp, MLPClassifier) else ()
    if classes and mlp._label_binarizer.y_type_.startswith("multilabel"):
        raise InputError("A multilabel MLPClassifier cannot be imported: a row has one class here")
    n_inputs, n_outputs = len(mlp.coefs_[0]), len(mlp.intercepts_[-1])
    exponential = mlp.out_activation_ == "exp"
    if exponential and target_steps:
        raise InputError("An MLP with the Poisson loss and a transformed target cannot be imported")
    network = Network.mlp(
        n_inputs,
        [len(bias) for bias in mlp.intercepts_[:-1]],
        n_outputs,
        activation=mlp.activation,
        output_activation="identity" if exponential else mlp.out_activation_,
    )
    matrices = [np.column_stack([w.T, b]) for w, b in zip(mlp.coefs_, mlp.intercepts_, strict=True)]
    names = getattr([*input_steps, mlp][0], "feature_names_in_", None)
    schema = Schema(
        Encoding.numeric([f"x{at}" for at in range(n_inputs)] if names is None else names),
        ("y",) if classes or n_outputs == 1 else tuple(f"y{at}" for at in range(n_outputs)),
        classes,
        log_target=exponential,
        named_inputs=names is not None,
        flat_target=bool(classes) or n_outputs == 1,
    )
    model = Model(
        schema,
        network,
        Scaling(*_combined(input_steps, n_inputs), *_combined(target_steps, n_outputs)),
        np.concatenate([matrix.ravel() for matrix in matrices], dtype=np.float64),
        alpha=_alpha(mlp),
    )
    model.check()
    return model


def _unwrap(estimator: Any) -> tuple[Any, list[Any], list[Any]]:
    """The MLP, and the transformers of its inputs and of its targets in the order they apply."""
    inputs: list[Any] = []
    targets: list[Any] = []
    while not isinstance(estimator, MLPRegressor | MLPClassifier):
        if isinstance(estimator, Pipeline):
            *steps, estimator = (step for _, step in estimator.steps)
            inputs += [step for step in steps if step not in (None, "passthrough")]
        elif isinstance(estimator, TransformedTargetRegressor) and hasattr(estimator, "regressor_"):
            targets.append(estimator.transformer_)
            estimator = estimator.regressor_
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            raise InputError(
                "from_sklearn takes a fitted MLPRegressor or MLPClassifier, alone or behind "
                f"scalers in a Pipeline; got {type(estimator).__name__}"
            )
    return estimator, inputs, targets


def _combined(steps: list[Any], size: int) -> tuple[Array, Array]:
    """The mean and scale of one step, (x - mean) / scale, that does what all of `steps` do."""
    mean, scale = np.zeros(size), np.ones(size)
    for step in steps:
        step_mean, step_scale = _affine(step)
        mean, scale = mean + step_mean * scale, scale * step_scale
    return mean, scale


def _affine(step: Any) -> tuple[Any, Any]:
    kind = type(step)
    if kind in (StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler):
        if not hasattr(step, "scale_"):
            raise InputError(f"This {kind.__name__} is not fitted")
        scale = 1.0 if step.scale_ is None else step.scale_
        if kind is StandardScaler:
            return step.mean_ if step.with_mean else 0.0, scale
        if kind is RobustScaler:
            return step.center_ if step.with_centering else 0.0, scale
        if not getattr(step, "clip", False):
            return (0.0, scale) if kind is MaxAbsScaler else (-step.min_ / scale, 1 / scale)
    raise InputError(
        f"{kind.__name__} cannot be imported: only scalers that shift and scale, without clipping"
    )


def _alpha(mlp: Any) -> float:
    """Its loss is a mean over outputs, and SGD and Adam add the penalty once for each batch."""
    averaged = isinstance(mlp, MLPRegressor) and mlp.out_activation_ != "exp"
    alpha = float(mlp.alpha) * (mlp.n_outputs_ if averaged else 1)
    if mlp.solver == "lbfgs":
        return alpha
    rows = mlp.t_ / max(len(mlp.loss_curve_), 1)
    batch = _AUTO_BATCH if mlp.batch_size == "auto" else mlp.batch_size
    return alpha * max(rows / batch, 1.0)
