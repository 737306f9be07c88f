"""An exploration on a picture of its level."""

from dataclasses import replace
from pathlib import Path

from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore.folder import PAGE, PICTURE, open_folder
from tickbridge.testing.explore.results import Exploration
from tickbridge.testing.explore.summary import headlines
from tickbridge.testing.maps import LevelMap, Mark, draw_map, write_page


def write_report(result: Exploration, run: RunSpec, out: Path) -> tuple[Path, list[str]]:
    """Adds a page and a picture to the results. Returns the page, and what could not be drawn."""
    with open_folder(out) as folder:
        level_map = draw_exploration(result, run)
        page = folder.free_name(PAGE)
        write_page(folder.draft(page), f"Exploring {result.game}", headlines(result), level_map)
        level_map.save_png(folder.draft(folder.free_name(PICTURE)))
        folder.publish(keeps_earlier=True)
    return out / page, level_map.notes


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
            f"{finding.message}\n{finding.likely_cause}".strip(),
            finding.command,
            finding.confirmed,
        )
        for finding in (*result.findings, *result.unconfirmed)
    ]
    targets = [
        Mark(
            "target" if target.reached else "missed",
            target.name,
            None if target.name in result.elsewhere else target.position,
            text=target.message,
            command=target.command,
        )
        for target in result.targets
    ]
    return draw_map(
        replace(run, unattended=True), result.heat, [*findings, *targets], level=result.level
    )
