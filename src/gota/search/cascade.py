"""Fahlman and Lebiere's cascade-correlation."""

from dataclasses import dataclass, replace

import numpy as np

from gota.errors import InputError, check_number
from gota.local.options import Checked, Count, NonNegative
from gota.network import ACTIVATIONS, Array, Layer, Network
from gota.network.wiring import MAX_LAYERS
from gota.problem import Objective, Problem, Run, Solver, Status
from gota.search.nesting import descend_on
from gota.search.subnetworks import check_removable, hidden_units, units_in_use, weights_among


def cascade_network(
    n_inputs: int,
    n_hidden: int,
    n_outputs: int = 1,
    *,
    activation: str = "tanh",
    output_activation: str = "identity",
) -> Network:
    """Each hidden unit, and each output, reads the inputs and all the hidden units before it."""
    check_number("n_hidden", n_hidden, at_least=0, at_most=MAX_LAYERS - 1, whole=True)
    hidden = [Layer(1, activation, reads=(0, n_inputs + count)) for count in range(n_hidden)]
    output = Layer(n_outputs, output_activation, reads=(0, n_inputs + n_hidden))
    return Network(n_inputs, (*hidden, output))


@dataclass(eq=False)
class Candidate(Objective):
    """Minus the sum over outputs of |covariance(unit, residual)|, plus the unit's weight decay."""

    layer: Layer
    sources: Array  # [rows, sources + 1], ending in ones
    residuals: Array  # [rows, outputs], centred and times the sample weights
    decay: Array
    lower: Array
    upper: Array

    def value(self, weights: Array) -> float:
        return self.value_and_gradient(weights)[0]

    def value_and_gradient(self, weights: Array) -> tuple[float, Array]:
        unit, z = ACTIVATIONS[self.layer.activation], self.layer.gain * (self.sources @ weights)
        assert unit.slope is not None
        covariances = unit.function(z) @ self.residuals
        pull = self.layer.gain * unit.slope(z) * (self.residuals @ np.sign(covariances))
        value = self.decay @ weights**2 / 2 - np.abs(covariances).sum()
        return float(value), self.decay * weights - pull @ self.sources

    def random_start(self, rng: np.random.Generator) -> Array:
        return self.clip(rng.uniform(-1, 1, self.size))


@dataclass(eq=False)
class Recruits:
    weights: Array
    units: np.ndarray  # which are present
    is_trained: bool = False  # whether the outputs have been fitted to them


@dataclass(frozen=True, kw_only=True)
class Cascade(Checked, Solver[Recruits]):
    """Adds one unit at a time, trained to follow the residuals and then frozen.

    The units are those of the problem's network, in order; `cascade_network` gives the classic
    wiring. Units not yet added have zero weights. `local` trains the outputs.
    """

    name = "cascade"
    needs_network = True

    candidates: Count = 8
    candidate_iterations: Count = 60
    candidate_decay: NonNegative = 1e-3  # keeps a candidate from saturating, and a ReLU finite
    output_decay: NonNegative = 1e-2
    local: Solver | None = None

    def check(self, objective: Objective) -> None:
        super().check(objective)
        assert isinstance(objective, Problem)
        check_removable(self.name, objective)
        network = objective.network
        links = network.matrices(objective.lower < objective.upper)[-1][:, :-1].any(axis=0)
        linked = network.spans[-1].sources.start + np.flatnonzero(links)
        if not np.isin(hidden_units(network), linked).all():
            raise InputError(
                "cascade needs a link from every hidden unit to the outputs; "
                "use one hidden layer, or gota.cascade_network"
            )
        if self.local:
            self.local.check(objective)

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        per_unit = 20_000.0 + 10 * self.candidates * self.candidate_iterations
        return per_unit * (1 + sum(objective.network.hidden))

    def start(self, run: Run) -> Recruits:
        network = run.problem.network
        units = units_in_use(network, run.warm * run.start)
        return Recruits(run.start * weights_among(network, units), units)

    def step(self, run: Run, state: Recruits) -> Status | None:
        problem = run.problem
        values = problem.network.unit_values(state.weights, problem.rows.X)
        if not state.is_trained:
            self._train_outputs(run, state, values)
        elif state.units.all():
            return Status.EXHAUSTED
        else:
            self._recruit(run, state, values, int(state.units.argmin()))
            run.spend(0, iterations=1)
        state.is_trained = not state.is_trained
        run.notes["units"] = int(state.units[hidden_units(problem.network)].sum())
        return None

    def _train_outputs(self, run: Run, state: Recruits, values: Array) -> None:
        """As a network of their own, whose inputs are the frozen units."""
        problem, network = run.problem, run.problem.network
        span = network.spans[-1]
        outputs = Problem(
            Network(span.fan_in, (replace(network.layers[-1], reads=None),)),
            values[:, span.sources],
            problem.rows.Y,
            loss=problem.loss,
            alpha=problem.alpha,
            sample_weight=problem.rows.weight,
            bounds=_box(problem, state.units, span.weights),
        )
        start = state.weights[span.weights]
        # Under other losses a saturated output has no gradient, and a pattern that it gets wrong
        # is lost for good. So the residuals that guide the next unit come from a restrained fit.
        can_saturate = (
            problem.loss != "cross_entropy" and network.layers[-1].activation != "identity"
        )
        if can_saturate:
            restrained = outputs.replace(alpha=problem.alpha + self.output_decay)
            start = descend_on(run, restrained, self.local, start, -np.inf, 200).weights
        fitted = state.weights.copy()
        fitted[span.weights] = descend_on(run, outputs, self.local, start, -np.inf, 200).weights
        run.value(fitted)
        state.weights[span.weights] = start if can_saturate else fitted[span.weights]

    def _recruit(self, run: Run, state: Recruits, values: Array, unit: int) -> None:
        problem, network, rows = run.problem, run.problem.network, run.problem.rows
        layer, span = next(
            pair
            for pair in zip(network.layers, network.spans, strict=True)
            if unit < pair[1].units.stop
        )
        state.units[unit] = True
        first = span.weights.start + (unit - span.units.start) * (span.fan_in + 1)
        incoming = slice(first, first + span.fan_in + 1)
        residuals = values[:, -network.n_outputs :] - rows.Y
        residuals -= np.average(residuals, axis=0, weights=rows.weight)
        residuals *= rows.weight[:, None]
        candidate = Candidate(
            layer,
            np.c_[values[:, span.sources], np.ones(len(rows))],
            residuals / (np.abs(residuals).sum() or 1.0),
            np.where(network.is_connection[incoming], self.candidate_decay, 0.0),
            *_box(problem, state.units, incoming),
        )
        pool = [
            descend_on(
                run,
                candidate,
                None,
                candidate.random_start(run.rng),
                -np.inf,
                self.candidate_iterations,
            )
            for _ in range(self.candidates)
        ]
        best = min(pool, key=lambda result: result.objective).weights
        if problem.alpha and not run.job.stop_reason():
            # Covariance favours steep units, but the weight decay charges for them.
            softer = [candidate.clip(best * 0.7**power) for power in range(24)]
            best = max(softer, key=lambda weights: _gain(problem, candidate, residuals, weights))
        state.weights[incoming] = best


def _gain(problem: Problem, candidate: Candidate, residuals: Array, weights: Array) -> float:
    """How far a unit would lower F by a ridge regression of the weighted residuals on it."""
    layer, weight = candidate.layer, problem.rows.weight
    values = ACTIVATIONS[layer.activation].function(layer.gain * (candidate.sources @ weights))
    spread = weight @ (values - np.average(values, weights=weight)) ** 2
    fitted = ((values @ residuals) ** 2).sum() / (spread + problem.alpha)
    return float(fitted - problem.alpha * weights[:-1] @ weights[:-1]) / 2


def _box(problem: Problem, units: np.ndarray, weights: slice) -> tuple[Array, Array]:
    """The bounds of some weights, with those of absent units held at 0."""
    present = weights_among(problem.network, units)[weights]
    lower, upper = np.where(present, (problem.lower[weights], problem.upper[weights]), 0.0)
    return lower, upper
