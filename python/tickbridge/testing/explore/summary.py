"""An exploration in words."""

from tickbridge.common.text import counted, printable
from tickbridge.testing.explore.results import Exploration, Finding, Target
from tickbridge.testing.explore.walk import Place


def place_text(place: Place) -> str:
    digits = 0 if len(place) == 2 and max(map(abs, place)) > 50 else 1
    return f"({', '.join(f'{round(number, digits) + 0:g}' for number in place)})"


def headlines(result: Exploration) -> list[str]:
    """A few sentences on the whole run."""
    verb = "Was interrupted after" if result.interrupted else "Played"
    lines = [
        f"{verb} {counted(result.ticks, 'tick')} in {result.seconds:,.0f} s"
        + (f", and explored {counted(result.places, 'place')}." if result.places else ".")
    ]
    if result.targets:
        reached = sum(target.reached for target in result.targets)
        lines.append(f"Reached {reached:,} of {counted(len(result.targets), 'target')}.")
    lines.append(f"{counted(len(result.findings), 'finding')}.")
    return [*lines, *result.broken_routes, *result.notes]


def summary_text(result: Exploration) -> str:
    remarkable = [target for target in result.targets if not target.confirmed]
    parts = [*map(_finding_text, result.findings), "\n".join(map(_target_text, remarkable))]
    return printable("\n\n".join([*filter(None, parts), "\n".join(headlines(result))]))


def _finding_text(finding: Finding) -> str:
    lines = [f"{finding.kind}{_at(finding.position)}: {finding.message}"]
    if not finding.confirmed:
        lines.append("It was not repeated in a fresh game.")
    if finding.command:
        lines.append(f"See it: {finding.command}")
    return "\n".join(lines).replace("\n", "\n  ")


def _target_text(target: Target) -> str:
    return f"{target.name}{_at(target.position)}: {target.message}"


def _at(place: Place | None) -> str:
    return f" at {place_text(place)}" if place else ""
