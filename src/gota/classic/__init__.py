"""The input file of Tang's program, and the comparison of solvers."""
