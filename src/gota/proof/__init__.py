"""Branch and bound over the weights, and the certificates that it gives."""

from gota.proof.certification import certify, check_certifiable

__all__ = ["certify", "check_certifiable"]
