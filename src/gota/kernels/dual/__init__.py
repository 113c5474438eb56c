"""Kernels of the residual dual, which bounds networks with one hidden layer one unit at a time.

A unit is the vector (w, b, v), and a box of units is [2, inputs + 2]: lower ends, then upper ends.
For a dual vector u, the unit's response is m = sum_i u_i tanh(w.x_i + b), and its score is
alpha (|w|^2 + v^2) / 2 - v m. docs/wide-proofs.md shows how scores add up to a bound.
"""
