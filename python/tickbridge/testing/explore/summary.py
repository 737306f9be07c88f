"""An exploration in words."""

from tickbridge.common.text import counted, printable
from tickbridge.running.isolation.stops import stops_text
from tickbridge.testing.explore.agent.walk import Place
from tickbridge.testing.explore.results import Exploration, ExploreFinding, Target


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
    more = f", and {len(result.unconfirmed):,} unconfirmed" if result.unconfirmed else ""
    lines.append(f"{counted(len(result.findings), 'finding')}{more}.")
    if result.interrupted:
        lines.append("The run was not finished, so it has not passed.")
    return [*lines, *result.broken_routes, *result.notes, *stops_text(result.stopped).splitlines()]


def summary_text(result: Exploration) -> str:
    remarkable = [target for target in result.targets if not target.confirmed]
    parts = list(map(_finding_text, result.findings))
    if result.unconfirmed:
        parts += ["Seen in the search, but not confirmed:", *map(_finding_text, result.unconfirmed)]
    parts.append("\n".join(map(_target_text, remarkable)))
    return printable("\n\n".join([*filter(None, parts), "\n".join(headlines(result))]))


def _finding_text(finding: ExploreFinding) -> str:
    scene = f" in {finding.scene}" if finding.scene else ""
    lines = [f"{finding.kind}{_at(finding.position)}{scene}: {finding.message}"]
    if finding.likely_cause:
        lines.append(finding.likely_cause)
    if finding.command:
        lines.append(f"See it: {finding.command}")
    return "\n".join(lines).replace("\n", "\n  ")


def _target_text(target: Target) -> str:
    return f"{target.name}{_at(target.position)}: {target.message}"


def _at(place: Place | None) -> str:
    return f" at {place_text(place)}" if place else ""
