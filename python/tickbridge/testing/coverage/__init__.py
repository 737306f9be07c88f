"""How much of a game has run: totals, what never ran, and LCOV files. See docs/coverage.md."""

from tickbridge.testing.coverage.lcov import Tracefile
from tickbridge.testing.coverage.summary import Coverage, describe_totals

__all__ = ["Coverage", "Tracefile", "describe_totals"]
