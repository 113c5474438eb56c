"""Regions of units: lists of disjoint half-open boxes, called pieces."""

import numpy as np

from gota.kernels.jit import rigorous, rigorous_inner
from gota.network import Array


@rigorous
def divide(pieces: Array, box: Array) -> tuple[Array, Array]:
    """The parts of a region inside and outside a box. Only comparisons are used, so it is exact.

    A piece that meets the box sheds what lies below and then above it, along each axis in turn.
    """
    size = pieces.shape[2]
    inside, outside = np.empty(pieces.shape), np.empty((2 * size * len(pieces), 2, size))
    piece = np.empty((1, 2, size))
    kept = shed = 0
    for index in range(len(pieces)):
        copy_box(pieces, index, piece, 0)
        meets = True
        for axis in range(size):
            meets &= max(piece[0, 0, axis], box[0, axis]) < min(piece[0, 1, axis], box[1, axis])
        if not meets:
            copy_box(piece, 0, outside, shed)
            shed += 1
            continue
        for axis in range(size):
            for end in range(2):
                if piece[0, 0, axis] < box[end, axis] < piece[0, 1, axis]:
                    copy_box(piece, 0, outside, shed)
                    outside[shed, 1 - end, axis] = piece[0, end, axis] = box[end, axis]
                    shed += 1
        copy_box(piece, 0, inside, kept)
        kept += 1
    return inside[:kept], outside[:shed]


@rigorous_inner
def copy_box(source: Array, index: int, destination: Array, place: int) -> None:
    for axis in range(source.shape[2]):
        destination[place, 0, axis] = source[index, 0, axis]
        destination[place, 1, axis] = source[index, 1, axis]
