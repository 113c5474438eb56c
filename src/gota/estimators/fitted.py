"""What a fitted estimator shows of its model."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array

from gota.fitting.arrays import encode_inputs
from gota.io.atomic import PathLike
from gota.io.model_file import save_model
from gota.model.model import Model
from gota.network import Array

_WORTH_A_KERNEL = 2**21  # rows times units; a smaller batch should not wait for Numba to load


class FittedNetwork(BaseEstimator):
    """Attributes and methods that read `model_`."""

    model_: Model

    def _adopt(self, model: Model) -> None:
        self.model_ = model
        self.alpha_ = model.alpha
        self.hidden_layer_sizes_ = model.network.hidden
        self.result_ = model.result
        self.certificate_ = model.certificate
        self.objective_ = None if model.result is None else model.result.objective
        names = model.schema.encoding.names
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if model.schema.named_inputs:
            self.feature_names_in_ = np.array(names, dtype=object)

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return self.model_

    def _encoded(self, X: Any) -> Array:
        return encode_inputs(X, self._model.schema, self._to_matrix, type(self).__name__)

    def _outputs(self, X: Any) -> Array:
        model, matrix = self._model, self._encoded(X)
        if len(matrix) * model.network.n_units < _WORTH_A_KERNEL:
            return model.outputs(matrix)
        from gota.kernels.training.prediction import scaled_outputs

        return model.in_user_units(
            scaled_outputs(model.network, model.weights, model.scaling, matrix)
        )

    def _to_matrix(self, X: Any) -> Array:
        matrix = check_array(X, ensure_all_finite=False, input_name="X", estimator=self)
        return np.asarray(matrix, dtype=float)

    @property
    def coefs_(self) -> list[Array]:
        """One [sources, units] matrix a layer, for inputs and targets in the user's units."""
        network = self._model.network
        fan_ins = (network.n_inputs, *network.hidden)
        pairs = zip(self._raw_matrices(), fan_ins, strict=True)
        return [matrix[:, -1 - fan_in : -1].T for matrix, fan_in in pairs]

    @property
    def intercepts_(self) -> list[Array]:
        """One vector of biases a layer, in the same units as `coefs_`."""
        return [matrix[:, -1] for matrix in self._raw_matrices()]

    @property
    def skip_coefs_(self) -> Array:
        """[inputs, outputs]: the links from the inputs straight to the outputs."""
        network = self._model.network
        if not network.hidden or network.spans[-1].sources.start > 0:
            raise AttributeError("skip_coefs_ needs a hidden layer and skip_connections=True")
        return self._raw_matrices()[-1][:, : network.n_inputs].T

    def _raw_matrices(self) -> list[Array]:
        """Read-only, because a change to them would not reach `predict`."""
        weights = self._model.raw_weights.view()
        weights.flags.writeable = False
        return self._model.network.matrices(weights)

    def outside_range(self, X: Any) -> np.ndarray:
        """For each row, whether an input lies beyond all that the fit saw."""
        return np.any(self._model.outside_range(self._encoded(X)), axis=1)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `gota.load` and `gota predict`."""
        save_model(self._model, path)

    def to_onnx(self, precision: str = "double") -> Any:
        """An `onnx.ModelProto` that takes raw inputs. `precision` is "double" or "float"."""
        from gota.io.exports.onnx_graph import to_onnx

        return to_onnx(self._model, precision)

    def to_c(self, name: str = "gota_model", precision: str = "double") -> str:
        """C99 source that defines `NAME_predict` and needs the standard library alone."""
        from gota.io.exports.c_source import to_c

        return to_c(self._model, name, precision)

    def to_sklearn(self) -> Any:
        """A fitted MLPRegressor or MLPClassifier that predicts the same."""
        from gota.io.exports.sklearn_mlp import to_sklearn

        return to_sklearn(self._model)

    def to_torch_state(self) -> dict[str, Array]:
        """The state dict, as arrays, of the network that `to_torch_source` builds."""
        from gota.io.exports.torch_state import to_torch_state

        return to_torch_state(self._model)

    def to_torch_source(self) -> str:
        """Python source that builds the matching `torch.nn.Sequential`."""
        from gota.io.exports.torch_state import to_torch_source

        return to_torch_source(self._model)
