"""The records that a fit leaves behind. They need NumPy alone."""
