"""Other tools' ways to fit a tanh network with a linear output, each aimed at gota's objective.

A peer is `peer(X, y, hidden, alpha, seeds)`. It makes one run from each seed on standardised data,
and yields (objective, seconds) for each. The objective is always recomputed here.
"""

import shutil
import subprocess
import tempfile
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import timed
from scipy import optimize
from scipy.linalg import lapack


class NumpyNetwork:
    """Weights are one vector: for each layer a [sources, units] matrix, and then the biases."""

    def __init__(self, X, y, hidden, alpha):
        self.inputs, self.y = np.ascontiguousarray(X.T), y
        self.shapes = list(pairwise([X.shape[1], *hidden, 1]))
        self.ends = np.cumsum([(sources + 1) * units for sources, units in self.shapes]).tolist()
        self.starts, self.size = [0, *self.ends[:-1]], self.ends[-1]
        self.decay = np.full(self.size, float(alpha))
        for layer in self.layers(self.decay):
            layer[-1] = 0.0

    def layers(self, weights):
        """Views of shape [sources + 1, units], the biases last."""
        spans = zip(self.starts, self.ends, self.shapes, strict=True)
        return [weights[start:end].reshape(-1, units) for start, end, (_, units) in spans]

    def glorot(self, seed):
        rng = np.random.default_rng(seed)
        return np.concatenate(
            [rng.uniform(-1, 1, (a + 1) * b) * np.sqrt(6 / (a + b)) for a, b in self.shapes]
        )

    def forward(self, weights):
        """The residuals, the layers, and each layer's inputs as [sources, rows]."""
        layers, seen = self.layers(weights), [self.inputs]
        for layer in layers[:-1]:
            seen.append(np.tanh(layer[:-1].T @ seen[-1] + layer[-1][:, None]))
        return layers[-1][:-1, 0] @ seen[-1] + layers[-1][-1, 0] - self.y, layers, seen

    def objective(self, weights, residuals=None):
        residuals = self.forward(weights)[0] if residuals is None else residuals
        return 0.5 * float(residuals @ residuals + (self.decay * weights) @ weights)

    def fill_jacobian(self, layers, seen, jacobian):
        """Write the residuals' derivatives into `jacobian`, [weights, rows]."""
        delta = np.ones((1, len(self.y)))
        for index in reversed(range(len(layers))):
            sources, units = self.shapes[index]
            block = jacobian[self.starts[index] : self.ends[index]].reshape(sources + 1, units, -1)
            np.multiply(seen[index][:, None], delta, out=block[:-1])
            block[-1] = delta
            if index:
                delta = (layers[index][:-1] @ delta) * (1 - seen[index] ** 2)
        return jacobian


def _restarts(fit):
    """Make a peer of `fit(network, seed)`, which returns the weights."""

    def peer(X, y, hidden, alpha, seeds):
        network = NumpyNetwork(X, y, hidden, alpha)
        for seed in seeds:
            weights, seconds = timed(fit, network, seed)
            yield network.objective(weights), seconds

    return peer


def _joined(coefs, intercepts):
    return np.concatenate([np.vstack(pair).ravel() for pair in zip(coefs, intercepts, strict=True)])


@_restarts
def numpy_lm(network, seed):
    """Levenberg-Marquardt as in MATLAB's trainlm: BLAS, Cholesky, at most 1000 iterations."""
    weights, damping = network.glorot(seed), 1.0
    jacobian = np.empty((network.size, len(network.y)))
    residuals, layers, seen = network.forward(weights)
    value = network.objective(weights, residuals)
    for _ in range(1000):
        network.fill_jacobian(layers, seen, jacobian)
        matrix, gradient = jacobian @ jacobian.T, jacobian @ residuals + network.decay * weights
        growth, gain = 2.0, 0.0
        while damping <= 1e12:
            damped = matrix.copy()
            damped.flat[:: network.size + 1] += network.decay + damping
            _, step, failed = lapack.dposv(damped.T, -gradient, lower=1, overwrite_a=1)
            if not failed:
                trial = weights + step
                residuals, layers, seen = network.forward(trial)
                gain = value - network.objective(trial, residuals)
                if gain > 0:
                    break
            damping, growth = damping * growth, 2 * growth
        if not gain > 0:
            break
        agreement = 2 * gain / (step @ (damping * step - gradient))
        damping = max(damping * max(1 / 3, 1 - (2 * agreement - 1) ** 3), 1e-12)
        weights, value = trial, value - gain
        if gain < 1e-8 * value:
            break
    return weights


@_restarts
def scipy_lm(network, seed):
    """MINPACK with the analytic Jacobian and no rescaling. The decay enters as more residuals."""
    penalty = np.diag(np.sqrt(network.decay))[network.decay > 0]
    jacobian = np.empty((network.size, len(network.y)))
    return optimize.least_squares(
        lambda w: np.concatenate([network.forward(w)[0], penalty @ w]),
        network.glorot(seed),
        lambda w: np.vstack([network.fill_jacobian(*network.forward(w)[1:], jacobian).T, penalty]),
        method="lm",
        x_scale=1.0,
    ).x


def _mlp_regressor(network, seed, batches=1, **options):
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    hidden = [units for _, units in network.shapes[:-1]]
    alpha = network.decay[0] / batches
    model = MLPRegressor(
        hidden_layer_sizes=hidden, activation="tanh", alpha=alpha, random_state=seed, **options
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(np.ascontiguousarray(network.inputs.T), network.y)
    return _joined(model.coefs_, model.intercepts_)


@_restarts
def sklearn_adam(network, seed):
    """The defaults. Adam applies the decay once for each batch of 200, so it is shared out."""
    return _mlp_regressor(network, seed, batches=-(-len(network.y) // 200))


@_restarts
def sklearn_lbfgs(network, seed):
    """Run as far as it will go."""
    return _mlp_regressor(
        network, seed, solver="lbfgs", max_iter=50_000, max_fun=100_000, tol=1e-10
    )


def torch_network(sizes):
    import torch

    linear = [torch.nn.Linear(*shape, dtype=torch.float64) for shape in pairwise(sizes)]
    with_units = [part for layer in linear for part in (layer, torch.nn.Tanh())]
    return torch.nn.Sequential(*with_units[:-1]), linear


@_restarts
def torch_lbfgs(network, seed):
    """Double precision, a strong Wolfe line search, at most 5000 iterations."""
    import torch

    torch.manual_seed(seed)
    model, linear = torch_network([len(network.inputs), *(units for _, units in network.shapes)])
    X, y = torch.tensor(network.inputs.T.copy()), torch.tensor(network.y)
    solver = torch.optim.LBFGS(model.parameters(), max_iter=5000, line_search_fn="strong_wolfe")

    def objective():
        solver.zero_grad()
        decay = network.decay[0] * sum(layer.weight.square().sum() for layer in linear)
        value = ((model(X)[:, 0] - y).square().sum() + decay) / 2
        value.backward()
        return value

    solver.step(objective)
    coefs = [layer.weight.detach().numpy().T for layer in linear]
    return _joined(coefs, [layer.bias.detach().numpy() for layer in linear])


# nnet has logistic units and minimises twice our objective. Since tanh(z) = 2 logistic(2 z) - 1,
# its weights are twice ours, and so its decay is a quarter of alpha.
_NNET_SCRIPT = """
given <- commandArgs(TRUE)
rows <- as.matrix(read.table(given[1]))
inputs <- ncol(rows) - 1
units <- as.integer(given[2])
decay <- as.numeric(given[3]) / 4 * c(rep(c(0, rep(1, inputs)), units), 0, rep(1, units))
library(nnet)
for (seed in as.integer(given[-(1:3)])) {
  set.seed(seed)
  began <- Sys.time()
  fit <- nnet(rows[, 1:inputs, drop = FALSE], rows[, inputs + 1], size = units, linout = TRUE,
              decay = decay, maxit = 10000, abstol = 0, MaxNWts = 1e5, trace = FALSE)
  cat(sprintf("%.17g", c(as.numeric(Sys.time() - began, units = "secs"), fit$wts)), "\\n")
  flush(stdout())
}
"""


def r_nnet(X, y, hidden, alpha, seeds):
    """Timed inside R. It yields nothing for several layers, or where R is not installed."""
    if len(hidden) != 1 or not shutil.which("Rscript"):
        return
    network, units = NumpyNetwork(X, y, hidden, alpha), hidden[0]
    with tempfile.TemporaryDirectory() as folder:
        script, rows = Path(folder, "fit.R"), Path(folder, "rows.txt")
        script.write_text(_NNET_SCRIPT)
        np.savetxt(rows, np.column_stack([X, y]))
        command = ["Rscript", *map(str, [script, rows, units, alpha, *seeds])]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                for line in process.stdout:
                    seconds, *found = map(float, line.split())
                    first = np.reshape(found[: -units - 1], (units, -1)) / 2
                    outgoing = np.array(found[-units:]) / 2
                    bias = found[-units - 1] + outgoing.sum()
                    weights = _joined([first[:, 1:].T, outgoing[:, None]], [first[:, 0], [bias]])
                    yield network.objective(weights), seconds
            finally:
                process.kill()


PEERS = {
    "NumPy LM": numpy_lm,
    "SciPy LM": scipy_lm,
    "R nnet": r_nnet,
    "scikit-learn L-BFGS": sklearn_lbfgs,
    "scikit-learn Adam": sklearn_adam,
    "PyTorch L-BFGS": torch_lbfgs,
}
