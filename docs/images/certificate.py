"""Draws certificate.png: python docs/images/certificate.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle

from gota import Network, Problem, certify
from gota.proof.boxes import AffineBound, BoxSplit, corners

x = np.linspace(-2, 2, 25)[:, None]
y = np.sin(2.5 * x[:, 0]) + 0.4 * x[:, 0]
# One unit's weight and bias are free, and the output weights fixed, so the domain is a square.
lower, upper = np.array([-6.0, -6.0, 1.0, 0.0]), np.array([6.0, 6.0, 1.0, 0.0])
problem = Problem(Network.mlp(1, [1]), x, y, alpha=0.1, bounds=(lower, upper))
result, _ = certify(problem, np.array([-4.0, 5.0, 1.0, 0.0]))

bound, cutoff, leaves = AffineBound(problem, lower, upper), 0.999 * result.objective, []
nodes = bound.root()
while len(nodes):
    found = bound.evaluate(nodes, cutoff, record=False)
    leaves += zip(*corners(found.nodes[found.lower >= cutoff])[:2], strict=True)
    nodes = BoxSplit().divide(found.nodes[found.lower < cutoff]).children

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
axis = np.linspace(-6, 6, 150)
values = [[problem.value(np.array([w, b, 1.0, 0.0])) for w in axis] for b in axis]
shades = left.contourf(axis, axis, values, levels=20, cmap="Blues_r")
figure.colorbar(shades, label="objective")
boxes = [Rectangle(low[:2], *(high - low)[:2]) for low, high in leaves]
left.add_collection(PatchCollection(boxes, facecolor="none", edgecolor="darkorange", lw=0.7))
left.plot(*result.weights[:2], "*", color="white", markersize=10)
left.set(xlabel="weight", ylabel="bias", title=f"{len(boxes)} boxes, each with its own bound")

splits = [point.iteration for point in result.history]
right.step(splits, [point.objective for point in result.history], where="post", label="best fit")
right.step(splits, [point.lower_bound for point in result.history], where="post", label="proved")
right.set(xlabel="boxes split", ylabel="objective", title="The gap closes")
right.legend()
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
