"""The open nodes of a search, in flat arrays so that millions cost little."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gota.network import Array
from gota.proof.parts import Nodes

ORDERS = ("lowest_bound", "best_first", "depth_first", "breadth_first")

_GROWTH = 1.5
_BOOKKEEPING_BYTES = 24


@dataclass(eq=False)
class Queue:
    """Slots up to `size` are in use, in no particular order. Ids grow with age."""

    nodes: Nodes
    ids: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    lower: Array = field(default_factory=lambda: np.empty(0))
    upper: Array = field(default_factory=lambda: np.empty(0))
    size: int = 0
    nbytes: int = 0

    @property
    def peak_bytes(self) -> float:
        """The most that the queue may hold: the old and the new arrays, while it grows."""
        return self.nbytes * (1 if self.nodes.dtype == object else 1 + _GROWTH)

    def least_bound(self) -> float:
        return float(self.lower[: self.size].min(initial=np.inf))

    def push(self, nodes: Nodes, ids: NDArray[np.int64], lower: Array, upper: Array) -> None:
        end = self.size + len(ids)
        if end > len(self.ids):
            grown = [_enlarged(column[: self.size], int(_GROWTH * end)) for column in self._columns]
            self.nodes, self.ids, self.lower, self.upper = grown
        for column, values in zip(self._columns, (nodes, ids, lower, upper), strict=True):
            column[self.size : end] = values
        self.size = end
        self.nbytes += _bytes(nodes)

    def take(self, count: int, order: str) -> tuple[Nodes, NDArray[np.int64], Array]:
        """Remove the first nodes in this order, ties to the older: (nodes, ids, lower bounds)."""
        ids = self.ids[: self.size]
        if count >= self.size:
            slots = np.arange(self.size)
        elif order in ("depth_first", "breadth_first"):
            slots = np.argpartition(-ids if order == "depth_first" else ids, count)[:count]
        else:
            key = (self.lower if order == "lowest_bound" else self.upper)[: self.size]
            last = np.partition(key, count - 1)[count - 1]
            ahead, tied = np.flatnonzero(key < last), np.flatnonzero(key == last)
            places = count - len(ahead)
            slots = np.concatenate([ahead, tied[np.argpartition(ids[tied], places - 1)[:places]]])
        return self._remove(slots[np.argsort(ids[slots])])

    def prune(self, cutoff: float) -> float:
        """Remove the nodes whose bound reaches the cutoff, and return the least such bound."""
        closed = np.flatnonzero(self.lower[: self.size] >= cutoff)
        return float(self._remove(closed)[2].min(initial=np.inf))

    @property
    def _columns(self) -> list[NDArray[Any]]:
        return [self.nodes, self.ids, self.lower, self.upper]

    def _remove(self, slots: NDArray[np.int64]) -> tuple[Nodes, NDArray[np.int64], Array]:
        removed = self.nodes[slots], self.ids[slots], self.lower[slots]
        end = self.size - len(slots)
        stays = np.ones(len(slots), dtype=bool)
        stays[slots[slots >= end] - end] = False
        holes, fillers = slots[slots < end], end + np.flatnonzero(stays)
        for column in self._columns:
            column[holes] = column[fillers]
        if self.nodes.dtype == object:
            self.nodes[end : self.size] = None
        self.size = end
        self.nbytes -= _bytes(removed[0])
        return removed


def _enlarged(column: NDArray[Any], length: int) -> NDArray[Any]:
    larger = np.zeros((length, *column.shape[1:]), dtype=column.dtype)
    larger[: len(column)] = column
    return larger


def _bytes(nodes: Nodes) -> int:
    held = sum(node.nbytes for node in nodes) if nodes.dtype == object else nodes.nbytes
    return int(held) + _BOOKKEEPING_BYTES * len(nodes)
