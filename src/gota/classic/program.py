"""Turns an input file of Tang's program into a problem and a solver.

The file's thresholds are on the sum of squared errors, which is 2 F.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gota.classic.input_file import InputFile
from gota.classic.tokens import Tokens
from gota.errors import InputError
from gota.local.backprop import Backprop
from gota.local.descent import Descent
from gota.local.quickprop import Quickprop
from gota.network import Array
from gota.problem import Budget, Job, Objective, Problem, Result, Run, Solver, Status, drive
from gota.proof.boxes import corners
from gota.proof.engine import BranchAndBound, Tree
from gota.proof.tang import Gota, LocalGota

Watcher = Callable[[Run, list[tuple[Array, Array, float]]], None]

_ORDERS = ("best_first", "lowest_bound", "depth_first", "breadth_first")
_MODES = ("batch", "shuffled", "sequential")
_RANDOM_POINTS, _VERTICES, _LOCAL_SEARCH = range(3)
_QUICKPROP = 3
_EPOCHS = 5_000  # of one local search; the program has no limit, and can loop for ever


def run_program(
    file: InputFile,
    job: Job,
    seed: int = 0,
    start: Array | None = None,
    watch: Watcher | None = None,
) -> Result:
    """`watch` is called after each iteration, with the new open boxes and their lower bounds."""
    fields = file.fields
    budget = Budget(1.0, fields["stopError"] / 2, fields["maxIteration"], math.inf)
    solver: Solver = search_of(file) if watch is None else _Watched(search_of(file), watch)
    return drive(solver, Problem(file.network, file.X, file.Y), job, budget, seed=seed, start=start)


def search_of(file: InputFile) -> BranchAndBound:
    fields = file.fields
    shared = {
        "order": _ORDERS[fields["searchMethod"]],
        "weight_range": fields["weightRange"],
        "lipschitz_threshold": fields["lipschitzThresh"],
    }
    if fields["findUBMethod"] == _RANDOM_POINTS:
        return Gota(points="random", split="midpoint", **shared)
    if fields["findUBMethod"] == _VERTICES:
        return Gota(points="vertices", split="piyavskii", **shared)
    local: Solver = local_search_of(file)
    if fields["errorFunction"]:
        local = _OnLogResidual(local)
    return LocalGota(
        local=local, start_threshold=fields["startBpThresh"] / 2, local_iterations=_EPOCHS, **shared
    )


def local_search_of(file: InputFile) -> Descent:
    fields = file.fields
    shared = {
        "learning_rate": fields["learningRate"],
        "prime_offset": fields["sigPrimeOffset"],
        "dead_zone": fields["errorThreshold"],
        "min_slope": fields["slopeThresh"],
        "min_improvement": fields["improveThresh"] / 2,
    }
    if fields["trainingMethod"] == _QUICKPROP:
        return Quickprop(split_by_fan_in=bool(fields["fanInSplit"]), **shared)
    mode: Any = _MODES[fields["trainingMethod"]]
    return Backprop(mode=mode, momentum=fields["momentum"], **shared)


def caveats(file: InputFile) -> list[str]:
    """Where the run differs from what the file's author may expect."""
    only_local = "acts on backpropagation only; bounds and stopError use the plain squared error"
    notes = {
        "lipschitzThresh": "drops boxes unsearched, so the search may miss the global minimum",
        "errorThreshold": only_local,
        "errorFunction": only_local,
    }
    return [f"{name} {text}." for name, text in notes.items() if file.fields[name]]


def weights_path(file: InputFile, field: str) -> Path:
    """Beside the input file or below it, so that a file from elsewhere cannot reach further."""
    folder = file.path.resolve().parent
    name = file.fields[field]
    if "\0" in name or not (folder / name).resolve().is_relative_to(folder):
        raise InputError(f"{file.path}: {field} must lie within the folder of the input file")
    return file.path.parent / name


def read_weights(file: InputFile, path: Path) -> Array:
    """From numbers in the program's order."""
    tokens, values = Tokens(path), []
    while tokens.peek() is not None:
        values.append(tokens.number("a weight"))
    if len(values) != len(file.weight_order):
        raise tokens.error(f"the network has {len(file.weight_order)} weights, not {len(values)}")
    weights = np.zeros(file.network.n_weights)
    weights[file.weight_order] = values
    return weights


@dataclass(frozen=True)
class _OnLogResidual(Solver[Any]):
    """Runs a solver on the logarithmic residual, and judges its points by the run's objective."""

    name = "log_residual"

    local: Solver

    def _inner(self, run: Run) -> Run:
        def build() -> Run:
            rows, network = run.problem.given_rows, run.problem.network
            problem = Problem(network, rows.X, rows.Y, loss="log_residual")
            return Run(problem, run.job, Budget(), math.inf, run.rng, run.start, warm=True)

        return run.prepared(build)

    def start(self, run: Run) -> Any:
        return self.local.start(self._inner(run))

    def step(self, run: Run, state: Any) -> Status | None:
        status = self.local.step(self._inner(run), state)
        run.spend(3, iterations=1)
        run.value(state.point.weights)
        return status


@dataclass(frozen=True)
class _Watched(Solver[Tree]):
    """Holds a search to one iteration a step."""

    name = "gota"
    needs_gradient = False

    search: BranchAndBound
    watch: Watcher

    def check(self, objective: Objective) -> None:
        self.search.check(objective)

    def random_start(self, objective: Objective, rng: np.random.Generator) -> Array:
        return self.search.random_start(objective, rng)

    def start(self, run: Run) -> Tree:
        return self.search.start(run)

    def step(self, run: Run, state: Tree) -> Status | None:
        budget, known = run.budget, state.n_nodes
        run.budget = replace(budget, max_iterations=run.tally.iterations + 1)
        status = self.search.step(run, state)
        run.budget, queue = budget, state.queue
        new = np.flatnonzero(queue.ids[: queue.size] >= known)
        lower, upper, _ = corners(queue.nodes[new])
        self.watch(run, list(zip(lower, upper, queue.lower[new].tolist(), strict=True)))
        return status
