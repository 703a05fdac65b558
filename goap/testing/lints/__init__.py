"""`check`: what in a domain or a shop is legal, and probably not meant."""

from goap.testing.lints.checker import check
from goap.testing.lints.findings import RULES, Finding, Findings

__all__ = ["RULES", "Finding", "Findings", "check"]
