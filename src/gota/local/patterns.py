"""A problem as the per-pattern kernels see it."""

from weakref import WeakKeyDictionary

import numpy as np

from gota.kernels.patterns import backprop, jacobians, passes
from gota.kernels.patterns.passes import BACKWARD, LANES, RESULT, WEIGHTS, Mesh, Sheet
from gota.kernels.training import layout
from gota.kernels.training.evaluator import aligned_zeros as aligned_zeros
from gota.kernels.training.simd import WIDE_BYTES
from gota.network import ACTIVATIONS, Array
from gota.network.losses import SQUARED
from gota.problem import Problem

_built: WeakKeyDictionary[Problem, "Patterns"] = WeakKeyDictionary()


def patterns_of(problem: Problem) -> "Patterns":
    if problem not in _built:
        _built[problem] = Patterns(problem)
    return _built[problem]


class Patterns:
    """Holds nothing that changes, so threads may share it."""

    def __init__(self, problem: Problem) -> None:
        network, circuit = problem.network, problem.evaluator.circuit
        rows = problem.scaling.apply(problem.given_rows)
        self.network, self.decay, self.n_rows = network, problem.decay, len(rows)
        self.total_weight = float(rows.weight.sum())
        self.unit_of_weight = circuit.links[:, layout.TARGET]
        layers, slots, first = [], [], 0
        for span in network.spans:
            units, width = span.units, (span.fan_in // LANES + 1) * LANES
            kind = circuit.units[units.start, layout.KIND]
            layers.append(
                [span.sources.start, span.fan_in, units.start, units.stop, kind, first, width]
            )
            block = first + np.arange((units.stop - units.start) * width).reshape(-1, width)
            slots.append(block[:, : span.fan_in + 1].ravel())
            first += block.size
        self._slots = np.concatenate(slots)
        self._widest = max(layer[passes.WIDTH] for layer in layers)
        limits = aligned_zeros(3, first + 3 * self._widest, float)
        limits[:, self._slots] = problem.decay / self.total_weight, problem.lower, problem.upper
        is_plain = not problem.alpha and bool(np.isinf([problem.lower, problem.upper]).all())
        gains = np.array([layer.gain for layer in network.layers], dtype=float)
        padding = np.zeros((len(rows), -network.n_inputs % LANES))
        table = np.ascontiguousarray(np.c_[rows.X, padding, rows.Y, rows.weight])
        place = np.arange(self._widest) - np.array([[span.fan_in] for span in network.spans])
        templates = np.where(place < 0, -1.0, place == 0)
        self._mesh = Mesh(
            np.array(layers, dtype=np.int64),
            gains,
            templates,
            limits,
            is_plain,
            circuit.loss,
            table,
        )

    def gradient(
        self, weights: Array, prime_offset: float, dead_zone: float, backward: Array | None = None
    ) -> Array:
        """The gradient as modified backpropagation sees it."""
        sheet = self._sheet(weights)
        sheet.slots[BACKWARD, self._slots] = weights if backward is None else backward
        backprop.batch_gradient(self._mesh, sheet, float(prime_offset), float(dead_zone))
        return sheet.slots[RESULT, self._slots] + self.decay * weights

    def epoch(
        self, weights: Array, last_step: Array, order: np.ndarray, rates: Array, *settings: float
    ) -> tuple[Array, Array]:
        """The weights and the last step after an update for each row in `order`.

        `settings` are the momentum, the look-ahead, the prime offset and the dead zone.
        """
        sheet = self._sheet(weights)
        sheet.slots[RESULT, self._slots] = last_step
        backprop.pattern_epoch(self._mesh, sheet, order, rates, *map(float, settings))
        return sheet.slots[WEIGHTS, self._slots], sheet.slots[RESULT, self._slots]

    def guided_gradient(
        self, weights: Array, damping: float, prime_offset: float, summed: bool
    ) -> Array:
        """GGBP's direction, reversed. Weight decay is scaled as an average pattern is."""
        mesh, sheet = self._mesh, self._sheet(weights)
        output = self.network.layers[-1].activation
        if output != "softmax":  # it steers the outputs themselves, never their logits
            mesh = mesh._replace(layers=mesh.layers.copy(), loss=SQUARED)
            mesh.layers[-1, passes.KIND] = ACTIVATIONS[output].code
        factors = jacobians.guided_gradient(
            mesh, sheet, float(damping), float(prime_offset), summed
        )
        factors /= self.total_weight * self.network.n_outputs
        return sheet.slots[RESULT, self._slots] + factors * self.decay * weights

    def curvatures(self, weights: Array) -> Array:
        """The diagonal of the Gauss-Newton matrix."""
        sheet = self._sheet(weights)
        jacobians.curvature_diagonal(self._mesh, sheet)
        return sheet.slots[RESULT, self._slots] + self.decay

    def _sheet(self, weights: Array) -> Sheet:
        n_units, n_outputs, lanes = self.network.n_units, self.network.n_outputs, WIDE_BYTES // 8
        slots = aligned_zeros(3, self._mesh.limits.shape[1], float)
        slots[WEIGHTS, self._slots] = weights
        return Sheet(
            slots,
            aligned_zeros(len(self.network.layers) + 1, self._widest, float),
            np.zeros((1, n_units + LANES)),
            np.zeros((1, n_units + LANES)),
            np.zeros((2, n_units)),
            np.zeros((n_outputs, lanes)),
            np.zeros((n_outputs + 1, lanes)),
            np.zeros((n_outputs, lanes)),
        )
