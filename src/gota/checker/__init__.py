"""The independent proof checker. It shares no code with the prover, and needs only NumPy."""

from gota.checker.reader import read_about
from gota.checker.statement import ProofRefused
from gota.checker.verification import verify

__all__ = ["ProofRefused", "read_about", "verify"]
