"""Arithmetic on rows of matrices, whose length is a multiple of PADDING.

Sums are taken in vector lanes and with fused products, which every error bound here allows for.
"""

from gota.kernels.jit import inlined
from gota.kernels.training.algebra import PADDING
from gota.kernels.training.simd import load, store, total
from gota.network import Array


@inlined
def dot(left: Array, i: int, right: Array, j: int) -> float:
    result = load(left, i, 0) * load(right, j, 0)
    for at in range(PADDING, left.shape[1], PADDING):
        result += load(left, i, at) * load(right, j, at)
    return total(result)


@inlined
def set_scaled(target: Array, i: int, factor: float, source: Array, j: int) -> None:
    for at in range(0, target.shape[1], PADDING):
        store(target, i, at, factor * load(source, j, at))


@inlined
def add_scaled(target: Array, i: int, factor: float, source: Array, j: int) -> None:
    for at in range(0, target.shape[1], PADDING):
        store(target, i, at, load(target, i, at) + factor * load(source, j, at))


@inlined
def set_product(target: Array, i: int, left: Array, j: int, right: Array, k: int) -> None:
    for at in range(0, target.shape[1], PADDING):
        store(target, i, at, load(left, j, at) * load(right, k, at))


def padded_length(length: int) -> int:
    return -(-length // PADDING) * PADDING
