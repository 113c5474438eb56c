"""Polynomials in the offset of (w, b) from the centre of a box."""

import math
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.kernels.jit import rigorous_inner
from gota.network import Array

MAX_DEGREE = 4

Indices = NDArray[np.uint32]  # unsigned, so that kernels skip the test for negative indices


class Monomials(NamedTuple):
    """The terms, in order: the constant, one linear term an axis, one square an axis, the rest."""

    highest_degree: int
    exponent: Array  # [axes, terms]
    degree: NDArray[np.int64]
    parent: Indices  # the term is its parent times the offset along `axis`
    axis: Indices
    multinomial: Array  # the term's coefficient in (sum of offsets)^degree
    signed: Array  # 1 where the term takes both signs, 0 where all its exponents are even
    input_power: NDArray[np.int64]  # the term's row of `input_powers`; the bias has the input 1
    shift_steps: Indices  # [axes, steps, 2]: source and destination in synthetic division


def _terms(axes: int, degree: int) -> list[tuple[int, ...]]:
    """Each term as the sorted axes that it multiplies."""
    leading = [(), *((k,) for k in range(axes)), *((k, k) for k in range(axes))]
    every = (
        term
        for length in range(2, degree + 1)
        for term in combinations_with_replacement(range(axes), length)
    )
    return leading + [term for term in every if term not in leading]


def _without(term: tuple[int, ...], axis: int) -> tuple[int, ...]:
    place = term.index(axis)
    return term[:place] + term[place + 1 :]


@cache
def monomials(axes: int, degree: int) -> Monomials:
    terms = _terms(axes, degree)
    index = {term: place for place, term in enumerate(terms)}
    input_index = {term: place for place, term in enumerate(_terms(axes - 1, degree))}
    exponent = np.array([[term.count(k) for term in terms] for k in range(axes)])
    orderings = np.array([math.factorial(k) for k in range(degree + 1)], dtype=float)
    steps = [
        [
            (index[term], index[_without(term, k)])
            for least in range(1, degree + 1)
            for term in reversed(terms)
            if term.count(k) >= least
        ]
        for k in range(axes)
    ]
    return Monomials(
        highest_degree=degree,
        exponent=exponent.astype(float),
        degree=exponent.sum(axis=0),
        parent=np.array([index[term[:-1]] for term in terms], dtype=np.uint32),
        axis=np.array([max(term, default=0) for term in terms], dtype=np.uint32),
        multinomial=orderings[exponent.sum(axis=0)] / orderings[exponent].prod(axis=0),
        signed=(exponent % 2).any(axis=0).astype(float),
        input_power=np.array(
            [input_index[tuple(k for k in term if k < axes - 1)] for term in terms]
        ),
        shift_steps=np.array(steps, dtype=np.uint32),
    )


def input_powers(inputs: Array, degree: int) -> Array:
    """Every monomial of [inputs, rows] up to the degree, as [terms, rows]."""
    terms = monomials(len(inputs), degree)
    powers = np.ones((len(terms.degree), inputs.shape[1]))
    for term in range(1, len(powers)):
        np.multiply(powers[terms.parent[term]], inputs[terms.axis[term]], out=powers[term])
    return powers


@rigorous_inner
def shift(steps: Indices, polynomials: Array, cell: int, axis: int, offset: float) -> None:
    """Move the centre of one polynomial along an axis. No term is rounded more than 12 times."""
    for step in range(steps.shape[1]):
        polynomials[cell, steps[axis, step, 1]] += offset * polynomials[cell, steps[axis, step, 0]]
