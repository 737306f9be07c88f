"""An exploration on a picture of its level."""

from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore.results import Exploration
from tickbridge.testing.maps import LevelMap, Mark, draw_map


def draw_exploration(result: Exploration, run: RunSpec) -> LevelMap:
    """Launches the game again, for the picture and for a clip of each finding."""
    findings = [
        Mark(
            finding.kind,
            finding.kind.replace("_", " "),
            finding.position,
            finding.trail,
            finding.recording,
            finding.exchange,
            finding.message,
            finding.command,
            finding.confirmed,
        )
        for finding in result.findings
    ]
    targets = [
        Mark(
            "target" if target.reached else "missed",
            target.name,
            None if target.name in result.elsewhere else target.position,
            text=target.message,
            command=target.command,
            confirmed=target.confirmed or not target.reached,
        )
        for target in result.targets
    ]
    return draw_map(run, result.heat, [*findings, *targets], level=result.level)
