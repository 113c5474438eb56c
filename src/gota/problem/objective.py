"""What a solver may ask of the function that it minimises."""

from abc import ABC, abstractmethod

import numpy as np

from gota.network import Array


class Objective(ABC):
    """A function on a box. Solvers that need no network are written against this alone."""

    lower: Array
    upper: Array

    @property
    def size(self) -> int:
        return len(self.lower)

    @property
    def has_gradient(self) -> bool:
        return True

    @abstractmethod
    def value(self, weights: Array) -> float: ...

    @abstractmethod
    def value_and_gradient(self, weights: Array) -> tuple[float, Array]: ...

    @abstractmethod
    def random_start(self, rng: np.random.Generator) -> Array:
        """A point in the box from which a descent may start."""

    def clip(self, weights: Array) -> Array:
        return np.minimum(np.maximum(weights, self.lower), self.upper)
