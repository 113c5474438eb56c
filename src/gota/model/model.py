"""A fitted network, with all that is needed to use it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gota.errors import InputError, check_number
from gota.model.certificate import Certificate
from gota.model.derivatives import input_jacobian
from gota.model.posterior import Posterior
from gota.model.result import Result
from gota.model.schema import Schema
from gota.network import Array, Network, Scaling

_BLOCK_ROWS = 8192  # scaled inputs stay in the cache until the network has read them


@dataclass(frozen=True, eq=False)
class Model:
    """Every `X` is [rows, inputs] in the user's units, with categories already encoded."""

    schema: Schema
    network: Network
    scaling: Scaling = field(repr=False)
    weights: Array = field(repr=False)  # for scaled inputs and targets
    alpha: float = 0.0
    weight_bound: float | None = None
    input_range: Array | None = field(default=None, repr=False)  # [2, inputs]: least, greatest
    result: Result | None = None
    certificate: Certificate | None = None
    posterior: Posterior | None = field(default=None, repr=False)

    @cached_property
    def raw_weights(self) -> Array:
        """The weights with the scaling folded in."""
        return self.scaling.raw_weights(self.network, self.weights)

    def outputs(self, X: Array) -> Array:
        """[rows, outputs]: the targets in the user's units, or the output units' probabilities."""
        outputs = np.empty((len(X), self.network.n_outputs))
        for start in range(0, len(X), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            outputs[rows] = self.network.predict(self.weights, self.scaling.inputs(X[rows]))
        return self.in_user_units(outputs)

    def in_user_units(self, scaled_outputs: Array) -> Array:
        outputs = self.scaling.raw_outputs(scaled_outputs)
        return np.exp(outputs) if self.schema.log_target else outputs

    def probabilities(self, X: Array) -> Array:
        """[rows, classes]"""
        return per_class(self.outputs(X))

    def class_codes(self, X: Array) -> NDArray[np.intp]:
        """The place in `schema.classes` of each row's likeliest class."""
        return self.probabilities(X).argmax(axis=1)

    def std(self, X: Array) -> Array:
        """[rows, targets]: the standard deviation of a new observation, noise included.

        On a log scale it is the prediction times the standard deviation of the logarithm.
        """
        if self.posterior is None:
            raise InputError(
                "This model has no error bars: they need a regression that gota fitted, with "
                "smooth units and at most a few thousand weights"
            )
        std = self.posterior.std(self.network, self.weights, self.scaling.inputs(X))
        std *= self.scaling.y_scale
        return std * self.outputs(X) if self.schema.log_target else std

    def derivatives(self, X: Array) -> Array:
        """d output / d input in the user's units: [rows, outputs, inputs]."""
        jacobian = input_jacobian(self.network, self.weights, self.scaling.inputs(X))
        jacobian *= self.scaling.y_scale[:, None] / self.scaling.x_scale
        if self.schema.log_target:
            jacobian *= self.outputs(X)[:, :, None]
        return jacobian

    def outside_range(self, X: Array) -> NDArray[np.bool_]:
        """[rows, inputs]: where a value lies beyond all that training saw."""
        if self.input_range is None:
            return np.zeros(X.shape, dtype=bool)
        return (self.input_range[0] > X) | (self.input_range[1] < X)

    def check(self) -> None:
        """Refuse a model whose parts do not fit together."""
        inputs, outputs = self.schema.encoding.width, self.schema.n_outputs
        if (self.network.n_inputs, self.network.n_outputs) != (inputs, outputs):
            raise InputError(f"the network must have {inputs} inputs and {outputs} outputs")
        if self.schema.classes and self.network.layers[-1].activation != (
            activation := self.schema.class_activation
        ):
            raise InputError(f"the output units must be {activation}")
        check_number("alpha", self.alpha, at_least=0)
        if self.weight_bound is not None:
            check_number("weight_bound", self.weight_bound, above=0)
        scaling = self.scaling
        arrays = {
            "weights": (self.weights, (self.network.n_weights,)),
            "x_mean": (scaling.x_mean, (inputs,)),
            "x_scale": (scaling.x_scale, (inputs,)),
            "y_mean": (scaling.y_mean, (outputs,)),
            "y_scale": (scaling.y_scale, (outputs,)),
            "input_range": (self.input_range, (2, inputs)),
        }
        if (posterior := self.posterior) is not None:
            arrays["decay"] = posterior.decay, (self.network.n_weights,)
            arrays["curvature"] = posterior.curvature, posterior.curvature.shape
            arrays["residual_squares"] = posterior.residual_squares, (outputs,)
        for name, (values, shape) in arrays.items():
            if values is not None and (values.shape != shape or not np.isfinite(values).all()):
                raise InputError(f"{name} must be {' by '.join(map(str, shape))} finite numbers")
        if min(scaling.x_scale.min(), scaling.y_scale.min()) <= 0:
            raise InputError("every scale must be positive")
        if self.weights[list(self.network.missing)].any():
            raise InputError("a missing link must have the weight 0")
        if self.certificate is not None:
            self._check_certificate(self.certificate)

    def _check_certificate(self, certificate: Certificate) -> None:
        shapes = {certificate.domain_lower.shape, certificate.domain_upper.shape}
        defined_on = certificate.network, certificate.alpha, shapes
        if defined_on != (self.network, self.alpha, {self.weights.shape}):
            raise InputError("the certificate belongs to another network or alpha")
        if not certificate.lower_bound <= certificate.upper_bound:
            raise InputError("the certificate's lower bound lies above its upper bound")


def per_class(outputs: Array) -> Array:
    """One column for each class, where two classes share one output."""
    return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs
