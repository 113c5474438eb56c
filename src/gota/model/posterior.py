"""The Laplace approximation: how well the rows determine the weights, and so each prediction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gota.errors import InputError
from gota.model.derivatives import weight_jacobian
from gota.network import Array, Network

_BLOCK = 2**21  # entries of the Jacobian held at once
_RIDGE = 1e-12  # of the mean curvature: keeps directions that nothing determines finite
# A network is not linear in its weights, and the linear formula alone gives intervals too narrow.
_CURVING = 2.0


@dataclass(frozen=True, eq=False)
class Posterior:
    """The weights are normal with covariance noise^2 A^-1, where A is the Gauss-Newton matrix."""

    curvature: Array  # the upper half of A, row by row; zero in the rows of fixed weights
    decay: Array  # [weights]: the part of A's diagonal that is weight decay
    residual_squares: Array  # [outputs]: weighted sums
    n_rows: float  # the sum of the weights

    def __post_init__(self) -> None:
        size = self.decay.size
        shapes = self.curvature.shape, self.decay.ndim, self.residual_squares.ndim
        if shapes != ((size * (size + 1) // 2,), 1, 1) or not self.n_rows > 0:
            raise InputError("The parts of the posterior do not fit together")

    @cached_property
    def _root(self) -> Array:
        """R with R R' = A^-1 on the free weights."""
        size = len(self.decay)
        matrix = np.zeros((size, size))
        matrix[np.triu_indices(size)] = self.curvature
        values, vectors = np.linalg.eigh(matrix, UPLO="U")
        vectors[matrix.diagonal() == 0] = 0.0
        return vectors / np.sqrt(np.maximum(values, 0.0) + _RIDGE * (values.mean() or 1.0))

    @cached_property
    def effective_weights(self) -> float:
        """How many weights the rows determine: the trace of A^-1 (A - decay)."""
        upper = np.zeros((len(self.decay),) * 2)
        upper[np.triu_indices(len(upper))] = self.curvature
        from_rows = upper + np.triu(upper, 1).T - np.diag(self.decay)
        return float(np.sum(self._root * (from_rows @ self._root)))

    @cached_property
    def noise(self) -> Array:
        """The standard deviation of each output's noise."""
        spent = self.effective_weights / len(self.residual_squares)
        return np.sqrt(self.residual_squares / max(self.n_rows - spent, 1.0))

    def std(self, network: Network, weights: Array, X: Array) -> Array:
        """The standard deviation of a new target at each row of X: [rows, outputs]."""
        if (network.n_weights, network.n_outputs) != (len(self.decay), len(self.residual_squares)):
            raise InputError("The posterior belongs to another network")
        leverage = np.empty((len(X), network.n_outputs))
        block = max(1, _BLOCK // (network.n_weights * network.n_outputs))
        for start in range(0, len(X), block):
            jacobian = weight_jacobian(network, weights, X[start : start + block])
            spread = jacobian.reshape(-1, network.n_weights) @ self._root
            squares = np.einsum("ij,ij->i", spread, spread)
            leverage[start : start + block] = squares.reshape(-1, network.n_outputs)
        return self.noise * np.sqrt(1 + _CURVING * leverage)
