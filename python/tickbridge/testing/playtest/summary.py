"""Outcomes as plain text."""

from collections import Counter
from collections.abc import Sequence

from tickbridge.common.text import counted, printable
from tickbridge.testing.playtest.outcome import Outcome

_LABELS = {"passed": "ok", "failed": "FAILED", "error": "ERROR", "skipped": "skipped"}


def outcome_text(outcome: Outcome) -> str:
    """A heading, and a line for each check."""
    lines = [f"{outcome.title}: {outcome.verdict} in {outcome.seconds:.1f} s"]
    width = max(len(printable(check.title)) for check in outcome.checks)
    for title, verdict, text in outcome.checks:
        first, *rest = text.split("\n")
        lines.append(f"  {_LABELS[verdict]:8}{printable(title):{width}}  {first}")
        lines += [f"{'':10}| {line}" for line in rest]
    return printable("\n".join(lines))


def totals_text(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.verdict for outcome in outcomes)
    parts = [f"{counts['passed']} passed", f"{counts['failed']} failed"]
    parts += [f"{counts['error']} could not be run"] if counts["error"] else []
    return f"{counted(len(outcomes), 'scenario')}: {', '.join(parts)}"
