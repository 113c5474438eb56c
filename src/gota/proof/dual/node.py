"""A node of the tree: a region for each hidden unit, and what is known about them so far."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gota.kernels.dual.mixture import Mixture
from gota.kernels.dual.pricing import Regions
from gota.kernels.dual.regions import divide
from gota.network import Array

Groups = NDArray[np.int64]

_MAX_SPARES = 16


class Cut(NamedTuple):
    """Either no unit of the group lies in a set, or one does: the box, or else all around it."""

    group: int
    box: Array
    around: bool


@dataclass(frozen=True, eq=False)
class Attempt:
    """An inner search under way. Once no cell is left, it has proved `thresholds`."""

    dual: Array  # adds up to exactly 0
    base: float  # its dual value
    aim: float  # the search looks only at units of networks with F below this
    slack: float  # what the bound gives away to make the search short
    thresholds: Array  # [groups]
    tolerances: Array
    cells: Array
    cell_groups: Groups
    cost: float = 0.0


@dataclass(frozen=True, eq=False)
class Node:
    """Units with the same region form a group; the units of a group are interchangeable."""

    regions: tuple[Array, ...]  # per group: [pieces, 2, inputs + 2]
    group_of_unit: Groups
    mixture: Mixture  # the relaxed network, then spare candidates of mass 0
    outputs: Array | None  # where a loss other than the squared one is modelled
    lower: float  # proved
    cutoff: float = np.inf  # the bound that would close the node, when it was last evaluated
    value: float = -np.inf  # of the relaxation, estimated
    depth: int = 0
    attempt: Attempt | None = None
    settled: bool = False  # only a cut can raise its bound much
    retries: int = 0
    last_cost: float = 0.0  # of a whole inner search
    debt: float = 0.0  # the cost of choosing its cut, which is not reported yet

    @property
    def counts(self) -> Array:
        return np.bincount(self.group_of_unit).astype(float)

    @property
    def nbytes(self) -> int:
        arrays = [*self.regions, *self.mixture]
        if self.outputs is not None:
            arrays.append(self.outputs)
        if self.attempt:
            arrays += [self.attempt.dual, self.attempt.cells]
        return 1000 + sum(array.nbytes + 120 for array in arrays)

    def packed_regions(self) -> Regions:
        first = np.cumsum([0, *map(len, self.regions)])
        return Regions(np.concatenate(self.regions), first, self.counts)

    def with_spares(self, spares: Mixture) -> Self:
        """Keep these candidates as starting points, in place of the oldest."""
        if len(spares.mass) == 0:
            return self
        used = self.mixture.mass > 0
        spares = spares.joined(self.mixture.take(~used)).take(slice(_MAX_SPARES))
        return replace(self, mixture=self.mixture.take(used).joined(spares))

    def unit_of(self, group: int) -> int:
        """The unit that a cut of this group singles out."""
        return int((self.group_of_unit == group).argmax())

    def children(self, cut: Cut) -> Iterator[Self]:
        """None in the set, then one in the set. Nothing if the cut leaves either side empty."""
        chosen, others = divide(self.regions[cut.group], cut.box)[:: -1 if cut.around else 1]
        if len(chosen) == 0 or len(others) == 0:
            return
        members = self.group_of_unit == cut.group
        single = np.arange(len(members)) == members.argmax()
        yield self._moved(cut, members, others.copy(), not cut.around)
        yield self._moved(cut, single, chosen.copy(), cut.around)

    def _moved(self, cut: Cut, moving: NDArray[np.bool_], region: Array, outside: bool) -> Self:
        """Give some units of a group a smaller region, and a mixture to start from."""
        regions, group_of_unit = list(self.regions), self.group_of_unit.copy()
        units, group, mass = self.mixture
        own = group == cut.group
        count, moved = np.count_nonzero(group_of_unit == cut.group), np.count_nonzero(moving)
        twin = next((g for g, other in enumerate(regions) if _same(other, region)), len(regions))
        if moved < count:
            there = ((units >= cut.box[0]) & (units <= cut.box[1])).all(axis=1) != outside
            taken = own & there & (mass > 0)
            taken = taken if taken.any() else own
            share = mass[taken] / mass[taken].sum()
            units = np.concatenate([units[taken], units])
            group = np.concatenate([np.full(len(share), twin), group])
            mass = np.concatenate([share, np.where(own, mass * (count - 1) / count, mass)])
        else:
            group = np.where(own, twin, group)
        group_of_unit[moving] = twin
        regions[twin : twin + 1] = [region]
        if moved == count:
            del regions[cut.group]
            group = group - (group > cut.group)
            group_of_unit -= group_of_unit > cut.group
        return replace(
            self,
            regions=tuple(regions),
            group_of_unit=group_of_unit,
            mixture=Mixture(units, group, mass),
            depth=self.depth + 1,
            settled=False,
            retries=0,
        )


def _same(region: Array, other: Array) -> bool:
    return len(region) == len(other) and bool((region == other).all())
