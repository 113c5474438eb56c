"""Checks a proof that branches on boxes of weights. A node is [2, weights]: its two corners."""

import numpy as np
from numpy.typing import NDArray

from gota.checker.affine import affine_bounds
from gota.checker.ranges import objective_range, units_of, wiring
from gota.checker.statement import Evidence, Nodes, Statement, demand
from gota.network import Array

_SATURATED = 41.0  # a logit, or twice a tanh's input, beyond which less than 2^-58 changes
_WIDER = 1 + 2.0**-26
_BLOCK = 2**19  # numbers in the largest array of one block of boxes


class BoxCheck:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.lower, self.upper = np.array(
            [statement.method["lower"], statement.method["upper"]], dtype=float
        )
        demand(self.lower.shape == statement.lower.shape, "The root does not match the network")
        demand(np.abs([self.lower, self.upper]) < 1e31, "The root is not a finite box")
        needed_lower, needed_upper = _needed_box(statement, self.lower, self.upper)
        covers = (self.lower <= needed_lower) & (needed_upper <= self.upper)
        demand(covers & (self.lower <= self.upper), "The root does not cover the domain")

    def root(self) -> Nodes:
        """Flipping an odd unit's signs, last layer first, makes its first outgoing weight >= 0."""
        lower = self.lower.copy()
        for kind, linked, n_own in self._hidden_layers():
            if kind in ("tanh", "centred_logistic") and self._is_centred(linked).all():
                lower[linked[:, n_own]] = 0
        return np.array([[lower, self.upper]])

    def divide(self, nodes: Nodes, evidence: Evidence) -> tuple[Nodes, NDArray[np.int64]]:
        index, axis, cut = np.arange(len(nodes)), evidence["axis"], evidence["cut"]
        demand(axis.shape == cut.shape == index.shape, "A split is malformed")
        inside = (nodes[index, 0, axis] < cut) & (cut < nodes[index, 1, axis])
        demand(inside, "A cut lies outside its box")
        children = np.repeat(nodes, 2, axis=0)
        children[2 * index, 1, axis] = children[2 * index + 1, 0, axis] = cut
        return children, np.full(len(nodes), 2)

    def proves(self, nodes: Nodes, evidence: Evidence) -> NDArray[np.bool_]:
        statement, network = self.statement, self.statement.network
        holds = self._is_redundant(nodes[:, 0], nodes[:, 1])
        left = np.flatnonzero(~holds)
        step = 1 + _BLOCK // (len(statement.rows) * network.n_units * network.n_weights)
        for block in (left[first : first + step] for first in range(0, len(left), step)):
            lower, upper = nodes[block, 0], nodes[block, 1]
            if "witness" in evidence:
                witness = evidence["witness"][block].astype(float, casting="safe")
                demand(witness.shape[1:] == statement.rows.Y.shape, "A witness is malformed")
                bounds = affine_bounds(statement, lower, upper, witness)
            else:
                bounds = objective_range(statement, lower, upper)[0]
            holds[block] = (bounds >= statement.claim) & (bounds < np.inf)
        return holds

    def _is_redundant(self, lower: Array, upper: Array) -> NDArray[np.bool_]:
        """Boxes that no network needs. A point on a cut belongs to the lower child."""
        redundant = np.zeros(len(lower), dtype=bool)
        # Like units can be sorted by bias.
        for _, linked, n_own in self._hidden_layers():
            alike = all(
                (ends[linked] == ends[linked[0]]).all() for ends in (self.lower, self.upper)
            )
            bias = linked[:, n_own - 1]
            if alike and self.lower[bias[0]] < self.upper[bias[0]]:
                redundant |= (lower[:, bias[:-1]] >= upper[:, bias[1:]]).any(axis=1)
        # Without a penalty, a step unit's weights can be scaled up until one lies on a face.
        for (kind, _), (_, own, _) in zip(
            units_of(self.statement), wiring(self.statement), strict=True
        ):
            if kind == "step" and self.statement.alpha == 0:
                reach = self.upper[own]
                is_inside = (np.maximum(upper[:, own], -lower[:, own]) < reach) | (reach == 0)
                scalable = self._is_centred(own).all(axis=1) & (reach[:, -1] > 0)
                redundant |= (is_inside.all(axis=2) & scalable).any(axis=1)
        return redundant

    def _is_centred(self, weights: np.ndarray) -> NDArray[np.bool_]:
        return np.equal(self.lower[weights], -self.upper[weights])

    def _hidden_layers(self) -> list[tuple[str, np.ndarray, int]]:
        """Layers whose units have the same readers: (kind, own then outgoing weights, n own)."""
        layers, found = wiring(self.statement), []
        for (kind, _), (_, own, units) in zip(units_of(self.statement), layers, strict=True):
            reads = [(np.isin(sources, np.r_[units]), matrix) for sources, matrix, _ in layers]
            outgoing = [matrix[:, is_read].T for is_read, matrix in reads if is_read.any()]
            if outgoing and all(len(weights) == len(own) for weights in outgoing):
                found.append((kind, np.hstack([own, *outgoing]), own.shape[1]))
        return found


def _needed_box(statement: Statement, root_lower: Array, root_upper: Array) -> tuple[Array, Array]:
    """The part of the domain that holds a match for any weights below the claim."""
    network, is_bias = statement.network, ~statement.network.is_connection
    limit = np.full(network.n_weights, np.inf)
    if statement.alpha > 0:
        limit[~is_bias] = np.sqrt(2 * statement.claim / statement.alpha) * _WIDER
    are_free = (statement.lower[is_bias] == -np.inf).all() & (
        statement.upper[is_bias] == np.inf
    ).all()
    magnitude = np.maximum(root_upper, -root_lower)
    sizes = np.r_[
        np.abs(statement.rows.X).max(axis=0), np.ones(network.n_units - network.n_inputs + 1)
    ]
    for layer, (sources, own, units) in zip(network.layers, wiring(statement), strict=True):
        reach = magnitude[own[:, :-1]] @ sizes[sources[:-1]] * _WIDER
        beyond: Array | float = _SATURATED / layer.gain
        if layer.activation == "softmax":  # shift all biases so that the largest is 0
            beyond = beyond + reach.max() if are_free else np.inf
        elif layer.activation in ("identity", "relu"):
            sizes[units] = layer.gain * (reach + magnitude[own[:, -1]]) * _WIDER
            beyond = 0.0 if are_free else np.inf  # later biases absorb the change
            if units.stop == network.n_units:
                beyond = np.abs(statement.rows.Y).max(axis=0) / layer.gain
        limit[own[:, -1]] = (reach + beyond) * _WIDER
    domain = statement.lower, statement.upper
    return np.clip(-limit, *domain), np.clip(limit, *domain)
