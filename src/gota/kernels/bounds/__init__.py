"""Rigorous bounds over boxes of weights."""
