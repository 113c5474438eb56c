"""`solve`, `minimize` and the table of solver names."""
