"""Backpropagation, and the changes to it that were proposed by 1992."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gota.errors import InputError
from gota.local.descent import Descent, Path
from gota.local.options import Fraction, NonNegative, Positive, Shrink
from gota.local.patterns import patterns_of
from gota.local.points import Point, evaluate, point_at
from gota.network import Array
from gota.problem import Objective, Run

_LEAST_GAIN = 0.01
_NETWORK_OPTIONS = (
    "mode",
    "prime_offset",
    "dead_zone",
    "look_ahead",
    "error_rescaling",
    "gain_rate",
)


def modified_point(run: Run, weights: Array, prime_offset: float, dead_zone: float) -> Point:
    """The true value, with the gradient that a prime offset and a dead zone make."""
    if not (prime_offset or dead_zone):
        return evaluate(run, weights)
    run.spend(2)
    gradient = patterns_of(run.problem).gradient(weights, prime_offset, dead_zone)
    return point_at(run, weights, run.value(weights), gradient)


@dataclass(frozen=True, kw_only=True)
class Backprop(Descent):
    """Gradient descent with momentum, after the whole table or after each pattern."""

    name = "backprop"

    momentum: Fraction = 0.9
    mode: Literal["batch", "sequential", "shuffled"] = "batch"
    prime_offset: NonNegative = 0.0  # added to each unit's slope
    dead_zone: NonNegative = 0.0  # a residual smaller than this adds nothing to the gradient
    dead_zone_decay: Shrink = 1.0  # descent epsilon: the dead zone's factor each epoch
    look_ahead: NonNegative = 0.0  # the share of the hidden step that the new output weights imply
    error_rescaling: Positive = 1.0  # c: the layers' rates, from the output, are c, c^2, ... times
    gain_rate: NonNegative = 0.0  # the learning rate of a gain for each unit

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dead_zone_decay < 1 and not self.dead_zone:
            raise InputError("dead_zone_decay needs a dead_zone to lower")

    def check(self, objective: Objective) -> None:
        super().check(objective)
        self.check_network_options(objective, *_NETWORK_OPTIONS)

    def automatic_scale(self, run: Run, point: Point) -> float:
        scale = super().automatic_scale(run, point)
        if self.error_rescaling > 1 and scale > 1:
            scale *= self.error_rescaling ** len(run.problem.network.layers)
        # A pattern has about 1 / n of the curvature; the rest of the margin quietens the noise.
        return scale if self.mode == "batch" else scale / math.sqrt(len(run.problem.given_rows))

    def evaluate(self, run: Run, weights: Array) -> Point:
        if self.mode == "batch":
            return modified_point(run, weights, self.prime_offset, self._dead_zone(run))
        if self.gain_rate:
            return evaluate(run, weights)
        return point_at(run, weights, run.value(weights), np.zeros_like(weights))

    def has_converged(self, run: Run, path: Path) -> bool:
        if self.dead_zone_decay < 1 and self._dead_zone(run) > 1e-9:
            return False
        if self.mode == "batch":
            return super().has_converged(run, path)
        slope = np.linalg.norm(path.last_step) * path.scale / self.rate
        return bool(path.recent) and (self.is_level(path) or bool(slope <= self.min_slope))

    def update(self, run: Run, path: Path) -> Array:
        if self.mode != "batch":
            step = self._pattern_step(run, path)
        elif self.look_ahead or self.gain_rate or self.error_rescaling != 1:
            step = self._layered_step(run, path)
        else:
            return self.momentum * path.last_step - self.rate * path.gradient
        return self._train_gains(run, path, step) if self.gain_rate else step

    def _dead_zone(self, run: Run) -> float:
        return self.dead_zone * self.dead_zone_decay**run.tally.iterations

    def _unit_rates(self, run: Run, path: Path) -> Array:
        """Gains are folded into the weights, and a unit of gain g then learns g^2 times as fast."""
        network = run.problem.network
        rates = np.full(network.n_units, self.rate / path.scale)
        for depth, span in enumerate(reversed(network.spans), start=1):
            rates[span.units] *= self.error_rescaling**depth
        return rates * path.memory.get("gains", 1.0) ** 2

    def _pattern_step(self, run: Run, path: Path) -> Array:
        patterns, weights = patterns_of(run.problem), path.point.weights
        count = patterns.n_rows
        order = run.rng.permutation(count) if self.mode == "shuffled" else np.arange(count)
        settings = self.momentum, self.look_ahead, self.prime_offset, self._dead_zone(run)
        carried = path.memory.get("carried", np.zeros_like(weights))
        rates = self._unit_rates(run, path)
        moved, path.memory["carried"] = patterns.epoch(weights, carried, order, rates, *settings)
        run.spend(4)
        return moved - weights

    def _layered_step(self, run: Run, path: Path) -> Array:
        patterns, weights = patterns_of(run.problem), path.point.weights
        rates = self._unit_rates(run, path)[patterns.unit_of_weight]
        carried = path.memory.get("carried", 0.0)
        step = self.momentum * carried + rates * path.point.downhill
        if self.look_ahead:
            hidden = slice(run.problem.network.spans[-1].weights.start)
            ahead = run.objective.clip(weights + step)
            ahead[hidden] = weights[hidden]
            implied = patterns.gradient(weights, self.prime_offset, self._dead_zone(run), ahead)
            implied -= patterns.decay * weights
            step[hidden] -= self.look_ahead * (rates * implied)[hidden]
            run.spend(2)
        path.memory["carried"] = run.objective.clip(weights + step) - weights
        return step

    def _train_gains(self, run: Run, path: Path, step: Array) -> Array:
        """One gradient step an epoch on each gain g, where the unit's weights are w = g v."""
        owner, weights = patterns_of(run.problem).unit_of_weight, path.point.weights
        gains = path.memory.get("gains", np.ones(run.problem.network.n_units))
        slopes = np.bincount(owner, weights * path.gradient) / gains
        path.memory["gains"] = np.maximum(gains - self.gain_rate * slopes, _LEAST_GAIN)
        return (weights + step) * (path.memory["gains"] / gains)[owner] - weights
