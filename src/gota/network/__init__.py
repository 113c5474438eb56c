"""Wiring, weight layout, scaling and prediction, in NumPy alone."""

from gota.network.activations import ACTIVATIONS, Array
from gota.network.rows import Rows
from gota.network.scaling import Scaling
from gota.network.wiring import Layer, Network, Span

__all__ = ["ACTIVATIONS", "Array", "Layer", "Network", "Rows", "Scaling", "Span"]
