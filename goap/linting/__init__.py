"""`check`: what in a domain or a shop is legal, and probably not meant."""

from goap.linting.checker import check
from goap.linting.findings import RULES, Finding, Findings

__all__ = ["RULES", "Finding", "Findings", "check"]
