"""Encoded rows together with what their columns mean."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gota.errors import InputError, check_number
from gota.model.schema import Label, Schema
from gota.network import Array

ClassWeight = str | Mapping[Label, float] | None


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    X: Array  # [rows, inputs], categories encoded
    y: NDArray  # [rows, targets] in the user's units, or [rows] of class codes
    sample_weight: Array | None = None

    def __len__(self) -> int:
        return len(self.X)

    @property
    def network_targets(self) -> Array:
        return self.schema.network_targets(self.y)

    @property
    def row_weights(self) -> Array | None:
        return self.schema.row_weights(self.y, self.sample_weight)

    def take(self, index: NDArray) -> "Dataset":
        weight = None if self.sample_weight is None else self.sample_weight[index]
        return Dataset(self.schema, self.X[index], self.y[index], weight)

    def check_classes(self) -> None:
        if self.schema.classes and np.count_nonzero(self._class_totals(self.row_weights)) < 2:
            raise InputError("Only one class has any weight; a classifier needs two classes")

    def _class_totals(self, weights: Array | None) -> Array:
        return np.bincount(self.y, weights, minlength=len(self.schema.classes)).astype(float)

    def with_class_weight(self, class_weight: ClassWeight) -> "Dataset":
        """`class_weight` is None, "balanced", or a weight for some of the classes."""
        weights = () if class_weight is None else self._class_weights(class_weight)
        return replace(self, schema=replace(self.schema, class_weights=weights))

    def _class_weights(self, class_weight: str | Mapping[Label, float]) -> tuple[float, ...]:
        classes = self.schema.classes
        if not classes:
            raise InputError("class_weight applies to classes, but the task is regression")
        if class_weight == "balanced":
            totals = self._class_totals(self.sample_weight)
            equal_share = totals.sum() / max(1, np.count_nonzero(totals))
            return tuple(float(equal_share / total) if total else 1.0 for total in totals)
        if not isinstance(class_weight, Mapping):
            raise InputError(
                f"class_weight must be 'balanced' or a weight for each class; got {class_weight!r}"
            )
        # A fold of a cross-validation may lack a class, so extra labels alone are no mistake.
        unknown = [label for label in class_weight if label not in classes]
        if unknown and not all(label in class_weight for label in classes):
            raise InputError(f"class_weight names {unknown[0]!r}, which is not one of the classes")
        for label, weight in class_weight.items():
            check_number(f"class_weight for {label!r}", weight, at_least=0)
        return tuple(float(class_weight.get(label, 1.0)) for label in classes)
