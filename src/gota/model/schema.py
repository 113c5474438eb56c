"""What a model's inputs and outputs mean, and how labelled rows become the objective's numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gota.errors import InputError
from gota.network import Array
from gota.tables.encoding import Encoding

Label = bool | int | float | str


@dataclass(frozen=True)
class Schema:
    encoding: Encoding
    targets: tuple[str, ...]
    classes: tuple[Label, ...] = ()  # none for regression
    class_weights: tuple[float, ...] = ()  # one for each class, or none
    log_target: bool = False  # the network predicts the targets' logarithms
    weights_column: str | None = None
    missing_markers: tuple[str, ...] = ()
    named_inputs: bool = True  # False where the names are made up, as for a plain array
    flat_target: bool = True  # whether one target is predicted as [rows], not [rows, 1]

    def __post_init__(self) -> None:
        if not self.targets:
            raise InputError("There is no target")
        if len(self.classes) == 1:
            raise InputError(
                f"The target holds only one class, {self.classes[0]!r}; a classifier needs two"
            )
        if len(set(self.classes)) < len(self.classes):
            raise InputError("A class is listed twice")
        if self.classes and len(self.targets) > 1:
            raise InputError("A classifier takes one target")
        if self.classes and self.log_target:
            raise InputError("log_target applies to regression, but the target holds classes")
        if self.class_weights and not self.classes:
            raise InputError("class_weight applies to classes, but the task is regression")
        if len(self.class_weights) not in (0, len(self.classes)):
            raise InputError("class_weight must give one weight for each class")

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @property
    def loss(self) -> str:
        return "cross_entropy" if self.classes else "squared"

    @property
    def n_outputs(self) -> int:
        """Two classes share one output: the probability of the second."""
        return 1 if len(self.classes) == 2 else len(self.classes or self.targets)

    @property
    def class_activation(self) -> str:
        return "logistic" if len(self.classes) == 2 else "softmax"

    def class_codes(self, labels: ArrayLike) -> NDArray[np.intp]:
        """The place of each label in `classes`."""
        places = {label: place for place, label in enumerate(self.classes)}
        found, inverse = np.unique(np.ravel(labels), return_inverse=True)
        for label in found.tolist():
            if label not in places:
                raise InputError(f"The class {label!r} is not one that the model was fitted on")
        return np.array([places[label] for label in found.tolist()], dtype=np.intp)[inverse]

    def network_targets(self, y: NDArray) -> Array:
        """What the outputs should be, [rows, outputs], given targets' values or class codes."""
        if len(self.classes) == 2:
            return y[:, None].astype(float)
        if self.classes:
            return (y[:, None] == np.arange(len(self.classes))).astype(float)
        values = y.reshape(len(y), -1)
        if not self.log_target:
            return values
        if (values <= 0).any():
            row, column = np.argwhere(values <= 0)[0]
            raise InputError(
                f"log_target needs a positive target, but {self.targets[column]} "
                f"holds {values[row, column]:g}"
            )
        return np.log(values)

    def row_weights(self, y: NDArray, sample_weight: Array | None) -> Array | None:
        """The sample weights times the class weights."""
        if not self.class_weights:
            return sample_weight
        by_class = np.array(self.class_weights)[y]
        return by_class if sample_weight is None else by_class * sample_weight
