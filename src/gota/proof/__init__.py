"""Branch and bound over the weights, and the certificates that it gives."""
