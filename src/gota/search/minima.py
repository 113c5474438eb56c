"""Short, sorted lists of distinct local minima."""

from dataclasses import dataclass, replace

from gota.network import Array

SAME = 1e-4  # minima whose objectives agree this closely are taken to be one


@dataclass(frozen=True, eq=False)
class Minimum:
    value: float
    weights: Array
    times_found: int = 1


def are_close(first: float, second: float, tolerance: float) -> bool:
    return abs(first - second) <= tolerance * max(abs(first), abs(second)) < float("inf")


def admitted(minima: list[Minimum], new: Minimum, capacity: int, spacing: float) -> list[Minimum]:
    """The best `capacity` minima with the new one. Of two within `spacing`, the better stays."""
    others = []
    for old in minima:
        if not are_close(old.value, new.value, spacing):
            others.append(old)
            continue
        better = min(old, new, key=lambda minimum: minimum.value)
        if are_close(old.value, new.value, SAME):
            better = replace(better, times_found=old.times_found + new.times_found)
        new = better
    return sorted([*others, new], key=lambda minimum: minimum.value)[:capacity]
