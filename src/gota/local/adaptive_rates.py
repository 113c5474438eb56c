"""Gradient descent with rates that adapt as it goes."""

from dataclasses import dataclass

import numpy as np

from gota.local.descent import Descent, Path
from gota.local.options import Fraction, Growth, NonNegative, Positive, Shrink
from gota.local.points import Point, norm
from gota.network import Array
from gota.problem import Run


def _by_sign(agreement: Array, same: Array | float, flipped: Array | float, kept: Array) -> Array:
    return np.where(agreement > 0, same, np.where(agreement < 0, flipped, kept))


@dataclass(frozen=True, kw_only=True)
class DeltaBarDelta(Descent):
    """Each rate grows while the gradient agrees with its running mean, and shrinks otherwise."""

    name = "delta_bar_delta"

    momentum: Fraction = 0.5
    increment: NonNegative = 0.1
    decrease: Shrink = 0.8
    smoothing: Fraction = 0.7

    def update(self, run: Run, path: Path) -> Array:
        agreement, rates = self.track_mean(path), path.rates
        path.rates = _by_sign(agreement, rates + self.increment, rates * self.decrease, rates)
        return self.momentum * path.last_step - path.rates * path.gradient

    def track_mean(self, path: Path) -> Array:
        """Update the running mean, and return the product of the old one and the gradient."""
        mean = path.memory.get("mean", 0.0)
        path.memory["mean"] = self.smoothing * mean + (1 - self.smoothing) * path.gradient
        return mean * path.gradient


@dataclass(frozen=True, kw_only=True)
class ExtendedDeltaBarDelta(DeltaBarDelta):
    """Delta-bar-delta that also adapts each momentum, up to `momentum`, and caps the rates.

    With `recovery`, it returns to the best point with halved rates once F exceeds that multiple
    of the best.
    """

    name = "extended_delta_bar_delta"

    momentum: Fraction = 0.9
    momentum_decrease: Shrink = 0.5
    max_rate: Positive = 10.0
    recovery: Growth | None = None

    def update(self, run: Run, path: Path) -> Array:
        best = run.tally.objective
        if self.recovery and path.point.value - best > (self.recovery - 1) * abs(best):
            rates = path.rates / 2
            self.restart(run, path, run.tally.weights)
            path.rates = rates
        agreement, rates = self.track_mean(path), path.rates
        gain = self.increment * np.exp(-np.abs(path.memory["mean"]))
        momenta = path.memory.get("momenta", np.zeros_like(rates))
        rates = _by_sign(agreement, rates + gain, rates * self.decrease, rates)
        momenta = _by_sign(agreement, momenta + gain, momenta * self.momentum_decrease, momenta)
        path.rates = np.minimum(rates, self.max_rate)
        path.memory["momenta"] = np.minimum(momenta, self.momentum)
        return path.memory["momenta"] * path.last_step - path.rates * path.gradient


@dataclass(frozen=True, kw_only=True)
class SignAdaptive(Descent):
    """Multiplies each rate by one factor while its gradient keeps its sign, another if it flips."""

    increase: Growth = 1.2
    decrease: Shrink = 0.5
    max_rate: Positive = 10.0

    def adapt(self, path: Path) -> np.ndarray:
        """Update the rates, and return where the sign flipped."""
        agreement, rates = path.gradient * path.last_gradient, path.rates
        rates = _by_sign(agreement, rates * self.increase, rates * self.decrease, rates)
        path.rates = np.clip(rates, 1e-12 * self.rate, self.max_rate)
        return agreement < 0


@dataclass(frozen=True, kw_only=True)
class SilvaAlmeida(SignAdaptive):
    """Sign-adapted rates with momentum; every weight steps every time."""

    name = "silva_almeida"

    decrease: Shrink = 0.7
    momentum: Fraction = 0.5

    def update(self, run: Run, path: Path) -> Array:
        self.adapt(path)
        return self.momentum * path.last_step - path.rates * path.gradient


@dataclass(frozen=True, kw_only=True)
class SuperSAB(SignAdaptive):
    """Sign-adapted rates with momentum; a weight whose gradient flips rests for one epoch."""

    name = "supersab"

    increase: Growth = 1.05
    momentum: Fraction = 0.9

    def update(self, run: Run, path: Path) -> Array:
        steady = ~self.adapt(path)
        path.gradient = steady * path.gradient
        return steady * self.momentum * path.last_step - path.rates * path.gradient


@dataclass(frozen=True, kw_only=True)
class Rprop(SignAdaptive):
    """Resilient propagation (iRprop-): each rate is a step length, and only signs count."""

    name = "rprop"
    default_rate = 0.1

    max_rate: Positive = 50.0

    def automatic_scale(self, run: Run, point: Point) -> float:
        return 1.0

    def update(self, run: Run, path: Path) -> Array:
        path.gradient = ~self.adapt(path) * path.gradient
        return -path.rates * np.sign(path.gradient) / path.scale


@dataclass(frozen=True, kw_only=True)
class AngleAdaptive(Descent):
    """One rate, which follows the angle between successive gradients."""

    name = "angle_adaptive"

    momentum: Fraction = 0.9  # the length of the momentum term, over that of the gradient term
    max_rate: Positive = 10.0

    def update(self, run: Run, path: Path) -> Array:
        rate, slope = path.memory.get("rate", self.rate), norm(path.gradient)
        lengths = slope * norm(path.last_gradient)
        if lengths and path.recent:
            rate *= 1 + path.gradient @ path.last_gradient / lengths / 2
            if path.point.value > path.recent[-1] + 0.01 * abs(path.recent[-1]):
                rate /= 2
        rate = path.memory["rate"] = min(rate, self.max_rate)
        carried = self.momentum * slope / (norm(path.last_step) or 1.0)
        return rate * (carried * path.last_step - path.gradient)
