"""What the user asks of a fit, checked before any work."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gota.errors import InputError, check_choice, check_number
from gota.model.schema import Schema
from gota.network import ACTIVATIONS, Network

if TYPE_CHECKING:
    from gota.problem import Solver

_UNITS = [name for name in ACTIVATIONS if name != "softmax"]


@dataclass(frozen=True)
class Settings:
    """The estimators' parameters of the same names. `None` stands for their "auto"."""

    hidden: tuple[int, ...] | None = None
    activation: str = "tanh"
    output_activation: str = "identity"
    skip_connections: bool = False
    alpha: float | None = None
    weight_bound: float | None = None
    standardize: bool = True
    solver: "str | Solver" = "auto"
    effort: float = 1.0
    target_objective: float | None = None
    certify: bool = False
    gap: float = 1e-3
    abs_gap: float = 1e-9
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("activation", self.activation, _UNITS)
        check_choice("output_activation", self.output_activation, _UNITS)
        for name in ("skip_connections", "standardize", "certify"):
            check_flag(name, getattr(self, name))
        if self.weight_bound is not None:
            check_number("weight_bound", self.weight_bound, above=0)
        check_number("effort", self.effort, above=0)
        if self.target_objective is not None:
            check_number("target_objective", self.target_objective, at_least=0)
        check_number("gap", self.gap, at_least=0, at_most=1)
        check_number("abs_gap", self.abs_gap, at_least=0)
        check_number("random_state", self.seed, at_least=0, whole=True)

    def network(self, schema: Schema, hidden: tuple[int, ...]) -> Network:
        if schema.classes and self.output_activation != "identity":
            raise InputError("output_activation applies to regression, not to classes")
        return Network.mlp(
            schema.encoding.width,
            hidden,
            schema.n_outputs,
            activation=self.activation,
            output_activation=schema.class_activation if schema.classes else self.output_activation,
            skip_connections=bool(self.skip_connections),
        )


def architecture_of(network: Network) -> dict[str, Any]:
    """The settings that, with its widths, build this network."""
    options: dict[str, Any] = {
        "activation": network.layers[0].activation if network.hidden else "tanh",
        "output_activation": network.layers[-1].activation,
        "skip_connections": network.layers[-1].reads is not None,
    }
    if Network.mlp(network.n_inputs, network.hidden, network.n_outputs, **options) != network:
        raise InputError("No estimator has this wiring; gota.load_model reads any network")
    return options


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False; got {value!r}")


def checked_hidden(sizes: Any) -> tuple[int, ...] | None:
    """From "auto", a width, or a width for each layer."""
    if isinstance(sizes, str) and sizes == "auto":
        return None
    if isinstance(sizes, numbers.Integral):
        sizes = (sizes,)
    if isinstance(sizes, str) or not isinstance(sizes, Iterable):
        raise InputError(f"hidden_layer_sizes must be 'auto' or widths like (5, 5); got {sizes!r}")
    widths = list(sizes)
    for width in widths:
        check_number("Each width in hidden_layer_sizes", width, at_least=1, whole=True)
    return tuple(map(int, widths))


def checked_alpha(alpha: Any) -> float | None:
    """From "auto" or a number."""
    if isinstance(alpha, str) and alpha == "auto":
        return None
    check_number("alpha, if not 'auto',", alpha, at_least=0)
    return float(alpha)
