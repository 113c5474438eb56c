"""The general global solvers SCIP and MAiNGO on a gota Problem with at most one hidden layer.

Both get the same help: rows with equal inputs merged, the symmetries broken where the box allows
it, and gota's weights as a starting point. Times are CPU seconds, building the model excluded.
"""

import time
from dataclasses import dataclass

import numpy as np


@dataclass
class Outcome:
    lower: float  # the solver's own claim, subject to its tolerances
    upper: float
    seconds: float
    nodes: int

    def closed(self, gap=1e-3):
        return self.upper - self.lower <= 1.01 * gap * self.upper


class _Setup:
    def __init__(self, problem, start):
        network, rows = problem.network, problem.rows
        self.problem, self.network = problem, network
        self.X, group = np.unique(rows.X, axis=0, return_inverse=True)
        self.weight = np.bincount(group, rows.weight)
        self.y = np.bincount(group, rows.weight * rows.Y[:, 0]) / self.weight
        self.constant = 0.5 * float(rows.weight @ (rows.Y[:, 0] - self.y[group]) ** 2)
        self.lower, self.upper, self.start = problem.lower.copy(), problem.upper, start.copy()
        self.descending = []
        uniform = np.ptp(self.upper) == 0 and (self.lower == -self.upper).all()
        if network.hidden and uniform:
            self._break_symmetry()

    def _break_symmetry(self):
        hidden, output = self.network.matrices(self.start)
        self.descending = self.network.matrices(np.arange(len(self.start)))[1][0, :-1].tolist()
        if self.network.layers[0].activation == "tanh":
            self.lower[self.descending] = 0.0
            hidden[output[0, :-1] < 0] *= -1
            output[0, :-1] = np.abs(output[0, :-1])
        order = np.argsort(-output[0, :-1])
        hidden[:], output[0, :-1] = hidden[order], output[0, order]

    def outputs(self, weights, unit):
        """The output on each row. `unit(activation, input)` builds one unit."""
        matrices = self.network.matrices(np.arange(len(weights)))
        for values in self.X.tolist():
            for layer, matrix in zip(self.network.layers, matrices, strict=True):
                inputs = [
                    sum(
                        (x * weights[k] for x, k in zip(values, own, strict=False)),
                        weights[own[-1]],
                    )
                    for own in matrix
                ]
                values = [
                    z if layer.activation == "identity" else unit(layer.activation, z)
                    for z in inputs
                ]
            yield values[0]


def run_scip(problem, start, seconds, gap=1e-3):
    """Full space. SCIP has no tanh, so each unit is written with one exponential."""
    import pyscipopt

    setup, model, known = _Setup(problem, start), pyscipopt.Model(), []
    model.hideOutput()

    def variable(low, high, value):
        known.append((model.addVar(lb=low, ub=high), float(value)))
        return known[-1][0]

    at_start = setup.network.unit_values(setup.start, setup.X)
    is_linear = setup.network.layers[-1].activation == "identity"
    unit_starts = iter(at_start[:, setup.network.n_inputs : -1 if is_linear else None].ravel())

    def unit(activation, z):
        is_tanh = activation == "tanh"
        value = variable(-1.0 if is_tanh else 0.0, 1.0, next(unit_starts))
        share = (1 + pyscipopt.exp(2 * z if is_tanh else -z)) ** -1
        model.addCons(value == (1 - 2 * share if is_tanh else share))
        return value

    weights = [variable(*ends) for ends in zip(setup.lower, setup.upper, setup.start, strict=True)]
    terms = [
        0.5 * decay * w * w
        for decay, w in zip(problem.decay.tolist(), weights, strict=True)
        if decay
    ]
    for row, output in enumerate(setup.outputs(weights, unit)):
        residual = variable(None, None, at_start[row, -1] - setup.y[row])
        model.addCons(residual == output - float(setup.y[row]))
        terms.append(0.5 * float(setup.weight[row]) * residual * residual)
    objective = variable(0.0, None, problem.value(setup.start) + 1e-12)
    model.addCons(pyscipopt.quicksum(terms) + setup.constant <= objective)
    model.setObjective(objective)
    for first, second in zip(setup.descending, setup.descending[1:], strict=False):
        model.addCons(weights[first] >= weights[second])
    solution = model.createSol()
    for entry, value in known:
        model.setSolVal(solution, entry, value)
    model.addSol(solution)
    limits = {"limits/time": seconds, "limits/gap": gap, "limits/absgap": 1e-6}
    model.setParams({"timing/clocktype": 1, "lp/threads": 1, **limits})
    began = time.process_time()
    try:
        model.optimize()
    except Exception as error:  # PySCIPOpt raises nothing narrower when an LP fails
        print(f"SCIP stopped: {error}")
    spent = time.process_time() - began
    return Outcome(model.getDualbound(), model.getPrimalbound(), spent, model.getNTotalNodes())


def run_maingo(problem, start, seconds, gap=1e-3):
    """Reduced space, in which only the weights are variables, with MAiNGO's own tanh envelope."""
    import maingopy

    setup = _Setup(problem, start)
    free = np.flatnonzero(setup.lower < setup.upper)

    def unit(activation, z):
        return maingopy.tanh(z) if activation == "tanh" else 0.5 + 0.5 * maingopy.tanh(0.5 * z)

    class Model(maingopy.MAiNGOmodel):
        def get_variables(self):
            ranges = [maingopy.Bounds(setup.lower[k], setup.upper[k]) for k in free]
            return [
                maingopy.OptimizationVariable(ends, maingopy.VT_CONTINUOUS, "") for ends in ranges
            ]

        def get_initial_point(self):
            return setup.start[free].tolist()

        def evaluate(self, variables):
            weights = setup.lower.tolist()
            for k, value in zip(free, variables, strict=True):
                weights[k] = value
            total = setup.constant
            for row, output in enumerate(setup.outputs(weights, unit)):
                total += 0.5 * float(setup.weight[row]) * maingopy.sqr(output - float(setup.y[row]))
            for k in np.flatnonzero(problem.decay):
                square = maingopy.sqr(weights[k]) if k in free else weights[k] ** 2
                total += 0.5 * problem.alpha * square
            result = maingopy.EvaluationContainer()
            result.objective = total
            pairs = zip(setup.descending, setup.descending[1:], strict=False)
            result.ineq = [weights[second] - weights[first] for first, second in pairs]
            return result

    model = Model()
    solver = maingopy.MAiNGO(model)
    # With a good start, skipping the local solve at each node is the fastest setting.
    options = {"epsilonR": gap, "epsilonA": 1e-6, "maxTime": seconds, "UBP_solverBab": 0}
    for name, value in {**options, "writeResultFile": 0, "loggingDestination": 0}.items():
        if not solver.set_option(name, float(value)):
            raise ValueError(f"MAiNGO refused the option {name}")
    began = time.process_time()
    found = solver.solve().name in ("GLOBALLY_OPTIMAL", "FEASIBLE_POINT")
    spent = time.process_time() - began
    upper = solver.get_objective_value() if found else np.inf
    return Outcome(solver.get_final_LBD(), upper, spent, int(solver.get_iterations()))


PEERS = {"SCIP": run_scip, "MAiNGO": run_maingo}
