"""Which unit reads which, and where each weight lies in the one weight vector."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gota.errors import InputError, check_choice, check_number
from gota.network.activations import ACTIVATIONS, Array

MAX_WEIGHTS = 1_000_000
MAX_LAYERS = 1_000


@dataclass(frozen=True)
class Layer:
    """Units of one kind that read the same range of earlier units.

    Units are numbered from 0: the inputs, then each layer in turn. `reads` is the half-open range
    of units that feed this layer; by default, the layer before it.
    """

    size: int
    activation: str = "tanh"
    gain: float = 1.0
    reads: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        check_number("A layer's size", self.size, at_least=1, whole=True)
        check_choice("activation", self.activation, ACTIVATIONS)
        check_number("gain", self.gain, above=0)


class Span(NamedTuple):
    """Where a layer lies. Its weights are a [units, sources + 1] matrix, the bias last."""

    sources: slice
    units: slice
    weights: slice

    @property
    def fan_in(self) -> int:
        return int(self.sources.stop - self.sources.start)


@dataclass(frozen=True)
class Network:
    """An acyclic network. The last layer holds the outputs; `missing` lists absent weights."""

    n_inputs: int
    layers: tuple[Layer, ...]
    missing: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", tuple(self.layers))
        object.__setattr__(self, "missing", tuple(self.missing))
        check_number("The number of inputs", self.n_inputs, at_least=1, whole=True)
        check_number("The number of layers", len(self.layers), at_least=1, at_most=MAX_LAYERS)
        if any(layer.activation == "softmax" for layer in self.layers[:-1]):
            raise InputError("softmax is for the output layer only")
        check_number("The number of weights", self.n_weights, at_most=MAX_WEIGHTS)
        for index in self.missing:
            check_number(
                "A missing weight", index, at_least=0, at_most=self.n_weights - 1, whole=True
            )

    @classmethod
    def mlp(
        cls,
        n_inputs: int,
        hidden: Sequence[int] = (),
        n_outputs: int = 1,
        *,
        activation: str = "tanh",
        output_activation: str = "identity",
        skip_connections: bool = False,
        gain: float = 1.0,
    ) -> Self:
        """Layers in a chain. Skip connections link the inputs straight to the outputs."""
        check_choice("activation", activation, ACTIVATIONS)
        output_gain = 1.0 if output_activation in ("identity", "softmax") else gain
        output = Layer(n_outputs, output_activation, output_gain)
        layers = [Layer(size, activation, gain) for size in hidden]
        if not skip_connections:
            return cls(n_inputs, (*layers, output))
        network = cls(n_inputs, (*layers, replace(output, reads=(0, n_inputs + sum(hidden)))))
        bypassed = network.matrices(np.arange(network.n_weights))[-1]
        bypassed = bypassed[:, n_inputs : n_inputs + sum(hidden[:-1])]
        return replace(network, missing=tuple(bypassed.ravel().tolist()))

    @classmethod
    def from_links(
        cls,
        n_inputs: int,
        n_hidden: int,
        n_outputs: int,
        links: Iterable[tuple[int, int]],
        *,
        activation: str = "tanh",
        output_activation: str = "identity",
        gain: float = 1.0,
    ) -> Self:
        """Any acyclic wiring, from (source, target) pairs of units with source < target."""
        first_output = n_inputs + n_hidden
        sources: list[set[int]] = [set() for _ in range(first_output + n_outputs)]
        for source, target in links:
            if not (0 <= source < min(target, first_output) and n_inputs <= target < len(sources)):
                raise InputError(
                    f"The link {source} -> {target} must go from an input or a hidden unit to a "
                    f"later hidden or output unit; the units are 0 to {len(sources) - 1}"
                )
            sources[target].add(source)
        groups: list[list[int]] = []
        for unit in range(n_inputs, first_output):
            if groups and max(sources[unit], default=-1) < groups[-1][0]:
                groups[-1].append(unit)
            else:
                groups.append([unit])
        groups.append(list(range(first_output, len(sources))))
        layers, present = [], []
        for group in groups:
            read = set().union(*(sources[unit] for unit in group)) or {0}
            reads = (min(read), max(read) + 1)
            kind = output_activation if group is groups[-1] else activation
            layers.append(Layer(len(group), kind, gain, reads))
            for unit in group:
                present += [*(source in sources[unit] for source in range(*reads)), True]
        return cls(n_inputs, tuple(layers), tuple(i for i, link in enumerate(present) if not link))

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        spans, previous, offset = [], (0, self.n_inputs), 0
        for layer in self.layers:
            first_unit = previous[1]
            start, stop = layer.reads or previous
            check_number("The first unit that a layer reads", start, at_least=0, whole=True)
            check_number(
                "The end of the units that a layer reads",
                stop,
                above=start,
                at_most=first_unit,
                whole=True,
            )
            end = offset + int(layer.size) * int(stop - start + 1)
            previous = (first_unit, first_unit + layer.size)
            spans.append(Span(slice(start, stop), slice(*previous), slice(offset, end)))
            offset = end
        return tuple(spans)

    @property
    def n_weights(self) -> int:
        """The length of the weight vector, biases and missing links included."""
        return int(self.spans[-1].weights.stop)

    @property
    def n_units(self) -> int:
        """Inputs, hidden units and outputs."""
        return int(self.spans[-1].units.stop)

    @property
    def n_outputs(self) -> int:
        return self.layers[-1].size

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(layer.size for layer in self.layers[:-1])

    @cached_property
    def is_connection(self) -> NDArray[np.bool_]:
        """Per weight: False for a bias."""
        mask = np.ones(self.n_weights, dtype=bool)
        for matrix in self.matrices(mask):
            matrix[:, -1] = False
        return mask

    def matrices(self, weights: NDArray) -> list[NDArray]:
        """Views of a per-weight vector, one [units, sources + 1] matrix a layer, the bias last."""
        return [weights[span.weights].reshape(-1, span.fan_in + 1) for span in self.spans]

    def unit_values(self, weights: Array, X: ArrayLike) -> Array:
        """The value of every unit, inputs included: [rows, units]."""
        X = np.asarray(X, dtype=float)
        values = np.empty((len(X), self.n_units), order="F")
        values[:, : self.n_inputs] = X
        for layer, span, matrix in zip(
            self.layers, self.spans, self.matrices(weights), strict=True
        ):
            z = (matrix[:, :-1] @ values[:, span.sources].T).T + matrix[:, -1]
            values[:, span.units] = ACTIVATIONS[layer.activation].function(layer.gain * z)
        return values

    def predict(self, weights: Array, X: ArrayLike) -> Array:
        """The outputs, [rows, outputs], computed in blocks of rows that stay in the cache."""
        X = np.asarray(X, dtype=float)
        outputs = np.empty((len(X), self.n_outputs))
        block = max(64, 2**16 // self.n_units)
        for start in range(0, len(X), block):
            values = self.unit_values(weights, X[start : start + block])
            outputs[start : start + block] = values[:, -self.n_outputs :]
        return outputs
