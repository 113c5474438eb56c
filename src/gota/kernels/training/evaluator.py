"""Python's side of the training kernels: packs a network and a table, and owns the memory."""

import math
import threading
from functools import cached_property
from typing import Any

import numpy as np

from gota.errors import InputError
from gota.kernels.training import layout
from gota.kernels.training.algebra import PADDING
from gota.kernels.training.criteria import SOFTMAX_ENTROPY
from gota.kernels.training.descent import PAIRS, Memory, Plan, descend
from gota.kernels.training.layout import Circuit, Scratch
from gota.kernels.training.simd import WIDE_BYTES
from gota.kernels.training.sweep import evaluate
from gota.network.activations import ACTIVATIONS, IDENTITY, Array
from gota.network.losses import LOSSES
from gota.network.rows import Rows
from gota.network.wiring import Network

MAX_MATRIX_WEIGHTS = 10_000  # a Gauss-Newton matrix of this order takes 0.8 GB
_BLOCK_BYTES = 9 * WIDE_BYTES  # an odd count, so that rows do not compete for cache sets


class Table:
    """Rows in the kernels' layout, in each precision that is asked for."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    @cached_property
    def double(self) -> np.ndarray:
        return self._packed(np.float64)

    @cached_property
    def single(self) -> np.ndarray:
        return self._packed(np.float32)

    def _packed(self, dtype: Any) -> np.ndarray:
        X, Y, count = self.rows.X, self.rows.Y, len(self.rows)
        width = _round_up(count, WIDE_BYTES // np.dtype(dtype).itemsize)
        packed = aligned_zeros(X.shape[1] + Y.shape[1] + 1, width, dtype)
        np.concatenate([X.T, Y.T, self.rows.weight[None]], out=packed[:, :count])
        packed[:-1, count:] = packed[
            :-1, :1
        ]  # real rows of weight 0 overflow no sooner than others
        return packed


class Kernel:
    """The kernels for one circuit in one precision. Each thread gets its own memory."""

    def __init__(self, circuit: Circuit, table: np.ndarray) -> None:
        self.circuit, self.table = circuit, table
        self.size = len(circuit.links)
        self._width = _round_up(max(self.size, 1), PADDING)
        self._local = threading.local()

    def evaluate(self, weights: Array, order: int) -> tuple[float, Array]:
        """F, and its system of derivatives, which this thread's next call overwrites."""
        scratch, system = self._sweep_memory(order == layout.GAUSS_NEWTON)
        return evaluate(self.circuit, self.table, scratch, weights, order, system), system

    def descend(
        self, weights: Array, damping: float, plan: Plan
    ) -> tuple[float, float, float, int, int]:
        """Improve `weights` in place. Returns (objective, damping, work, cycles, ending)."""
        scratch, system = self._sweep_memory(True)
        memory = getattr(self._local, "descent", None)
        if memory is None:
            upper = aligned_zeros(self.size + 4, self._width, float)
            vectors = aligned_zeros(PAIRS + 2 * self._width, self._width, float)
            memory = self._local.descent = Memory(system, upper, vectors, np.empty_like(weights))
        return descend(self.circuit, self.table, scratch, memory, weights, damping, plan)

    def _sweep_memory(self, with_matrix: bool) -> tuple[Scratch, Array]:
        name = "matrix" if with_matrix else "gradient"
        if not hasattr(self._local, name):
            if with_matrix and self.size > MAX_MATRIX_WEIGHTS:
                raise InputError(
                    f"A Gauss-Newton matrix is limited to {MAX_MATRIX_WEIGHTS:,} weights, and this "
                    f"network has {self.size:,}; use the solver auto or lbfgs"
                )
            n_units, dtype = len(self.circuit.units), self.table.dtype
            matrix_rows = self.size + 3 if with_matrix else 0
            block = min(self.table.shape[1], _BLOCK_BYTES // dtype.itemsize)
            rows = aligned_zeros(3 * n_units + 1 + matrix_rows, block, dtype)
            rows[n_units] = 1.0
            scratch = Scratch(
                np.empty(self.circuit.limits.shape[1] + n_units, dtype),
                rows[: n_units + 1],
                rows[n_units + 1 : 2 * n_units + 1],
                rows[2 * n_units + 1 : 3 * n_units + 1],
                rows[3 * n_units + 1 :],
            )
            setattr(
                self._local, name, (scratch, aligned_zeros(1 + matrix_rows, self._width, float))
            )
        return getattr(self._local, name)


class Evaluator:
    """The objective of one network on one table."""

    def __init__(
        self, network: Network, table: Table, loss: str, decay: Array, lower: Array, upper: Array
    ) -> None:
        self.table = table
        self.circuit = _circuit(network, loss, np.array([decay, lower, upper]))

    def kernel(self, indices: np.ndarray, single: bool = False, matrix_stride: int = 1) -> Kernel:
        """Kernels that differentiate by the weights at `indices` only."""
        circuit = self.circuit._replace(
            links=self.circuit.links[indices], matrix_stride=matrix_stride
        )
        return Kernel(circuit, self.table.single if single else self.table.double)

    @cached_property
    def _whole(self) -> Kernel:
        return Kernel(self.circuit, self.table.double)

    def value(self, weights: Array) -> float:
        return self._evaluate(weights, layout.VALUE)[0]

    def value_and_gradient(self, weights: Array) -> tuple[float, Array]:
        value, system = self._evaluate(weights, layout.GRADIENT)
        return value, system[0, : len(weights)].copy()

    def gauss_newton(self, weights: Array) -> tuple[float, Array, Array]:
        value, system = self._evaluate(weights, layout.GAUSS_NEWTON)
        size = len(weights)
        upper = np.triu(system[1 : size + 1, :size])
        return value, system[0, :size].copy(), upper + np.triu(upper, 1).T

    def _evaluate(self, weights: Array, order: int) -> tuple[float, Array]:
        weights = np.array(weights, dtype=float)  # one array flavour, so one compilation
        if weights.shape != (self._whole.size,):
            raise InputError(f"Expected {self._whole.size} weights; got the shape {weights.shape}")
        return self._whole.evaluate(weights, order)


def _circuit(network: Network, loss: str, limits: Array) -> Circuit:
    n_units = network.n_units
    units, gains = np.zeros((n_units, 6), dtype=np.int64), np.ones(n_units)
    links = np.empty((network.n_weights, 3), dtype=np.int64)
    links[:, layout.WEIGHT] = np.arange(network.n_weights)
    for layer, span in zip(network.layers, network.spans, strict=True):
        own, read = units[span.units], units[span.sources]
        own[:, layout.FIRST_SOURCE], own[:, layout.END_SOURCE] = (
            span.sources.start,
            span.sources.stop,
        )
        own[:, layout.FIRST_WEIGHT] = range(span.weights.start, span.weights.stop, span.fan_in + 1)
        own[:, layout.KIND] = ACTIVATIONS[layer.activation].code
        read[read[:, layout.END_READER] == 0, layout.FIRST_READER] = span.units.start
        read[:, layout.END_READER] = span.units.stop
        gains[span.units] = layer.gain
        matrix = links[span.weights].reshape(layer.size, -1, 3)
        matrix[..., layout.TARGET] = np.arange(span.units.start, span.units.stop)[:, None]
        matrix[..., layout.SOURCE] = [*range(span.sources.start, span.sources.stop), n_units]
    code = SOFTMAX_ENTROPY if network.layers[-1].activation == "softmax" else LOSSES[loss]
    if loss == "cross_entropy":
        units[-network.n_outputs :, layout.KIND] = IDENTITY  # the loss works from the logits
    return Circuit(units, gains, links, limits, int(network.n_inputs), int(network.n_outputs), code)


def _round_up(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple


def aligned_zeros(rows: int, columns: int, dtype: Any) -> np.ndarray:
    """Starts on a cache line, so that no vector straddles two."""
    size = rows * columns * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, dtype=np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(rows, columns)
