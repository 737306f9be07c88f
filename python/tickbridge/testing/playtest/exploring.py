"""A scenario that explores its game: each target and each finding is a check."""

from collections import Counter
from pathlib import Path

from tickbridge.common.text import counted
from tickbridge.running.launcher.game import find_game
from tickbridge.testing.explore.picture import draw_exploration
from tickbridge.testing.explore.results import Exploration
from tickbridge.testing.explore.runner import explore
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.playtest.alarm import Alarm, TimeIsUp
from tickbridge.testing.playtest.outcome import RUN, Check, Outcome
from tickbridge.testing.playtest.scenario import Scenario


def judge_exploration(scenario: Scenario, outcome: Outcome, out: Path, is_kept: bool) -> None:
    """`out` is the folder for its recordings. Only if that is kept is there a report for a map."""
    find_game(scenario)  # A project's import is not the run's time.
    try:
        with Alarm(scenario.time_limit):
            found = explore(scenario, ExploreSettings(**(scenario.explore or {})), out)
    except TimeIsUp:
        text = f"The time limit of {scenario.time_limit:g} s ran out. Raise it, or lower `ticks`."
        outcome.checks.append(Check(RUN, "failed", text))
        return
    if found.interrupted:
        raise KeyboardInterrupt
    outcome.level_map = draw_exploration(found, scenario) if is_kept else None
    outcome.stopped = found.stopped
    outcome.checks += _checks(found, is_kept)


def _checks(found: Exploration, with_commands: bool) -> list[Check]:
    def lines(message: str, position: tuple[float, ...] | None, command: str) -> str:
        place = f"at ({', '.join(f'{x:.5g}' for x in position)})" if position else ""
        return "\n".join(filter(None, (message, place, command if with_commands else "")))

    summary = f"{found.ticks:,} ticks, {counted(found.places, 'place')}"
    checks = [Check(RUN, "passed", "\n".join([summary, *found.notes, *found.broken_routes]))]
    if found.unsaved and with_commands:
        checks.append(Check("recordings", "error", found.unsaved))
    checks += [
        Check(f"reach {name}", "failed", "Nothing in the game has that name, group or class.")
        for name in found.unmatched
    ]
    checks += [
        Check(f"reach {target.name}", "passed", "reached")
        if target.reached
        else Check(f"reach {target.name}", "failed", lines(target.message, target.position, ""))
        for target in found.targets
    ]
    kinds: Counter[str] = Counter()
    for finding in (*found.findings, *found.unconfirmed):
        kind = finding.kind if finding.confirmed else f"unconfirmed {finding.kind}"
        kinds[kind] += 1
        message = f"{finding.message}\n{finding.likely_cause}".strip()
        text = lines(message, finding.position, finding.command)
        checks.append(Check(f"{kind} {kinds[kind]}", "failed", text))
    return checks if kinds else [*checks, Check("findings", "passed", "none")]
