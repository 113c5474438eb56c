"""Kernels for the objective, its derivatives and descents on it."""
