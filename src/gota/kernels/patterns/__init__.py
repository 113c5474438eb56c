"""Loops that visit one pattern, or row, at a time."""
