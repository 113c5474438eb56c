"""A model in other forms. Each takes inputs in the user's units and agrees with `predict`."""
