"""Tang's globally guided backpropagation. Despite its name, it is a local method."""

from dataclasses import dataclass
from typing import Literal

from gota.errors import InputError
from gota.local.descent import Descent, Path
from gota.local.options import NonNegative
from gota.local.patterns import patterns_of
from gota.local.points import Point, point_at
from gota.network import Array
from gota.problem import Objective, Problem, Run


@dataclass(frozen=True, kw_only=True)
class GGBP(Descent):
    """Each pattern asks for the step that moves each output a share of the way to its target.

    The share is `learning_rate`. With J the gradient of an output o, the step is
    rate (t - o) J / (|J|^2 + damping). Under the hidden rule "summed", the hidden weights follow
    the sum of the outputs' gradients instead.
    """

    name = "ggbp"
    needs_network = True

    damping: NonNegative = 0.01
    prime_offset: NonNegative = 0.0
    hidden_rule: Literal["per_output", "summed"] = "per_output"

    def check(self, objective: Objective) -> None:
        super().check(objective)
        assert isinstance(objective, Problem)
        if objective.loss not in ("squared", "cross_entropy"):
            raise InputError(
                f"ggbp steers outputs to their targets and cannot use {objective.loss}"
            )
        if self.hidden_rule == "summed" and objective.network.layers[-1].activation == "softmax":
            raise InputError("ggbp's summed rule cannot train softmax outputs, whose sum is fixed")

    def automatic_scale(self, run: Run, point: Point) -> float:
        return float(run.problem.rows.weight.sum()) / 4  # the published rate is for four patterns

    def evaluate(self, run: Run, weights: Array) -> Point:
        guided = patterns_of(run.problem).guided_gradient(
            weights, self.damping, self.prime_offset, self.hidden_rule == "summed"
        )
        run.spend(1 + run.problem.network.n_outputs)
        return point_at(run, weights, run.value(weights), guided)

    def update(self, run: Run, path: Path) -> Array:
        return -self.rate * path.gradient
