"""A scenario that explores its game: each target and each finding is a check."""

from collections import Counter
from pathlib import Path

from tickbridge.running.launcher.game import find_game
from tickbridge.testing.explore.results import Exploration
from tickbridge.testing.explore.runner import explore
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.explore.summary import finding_text, headlines, verdict_text
from tickbridge.testing.explore.target_groups import group_missed
from tickbridge.testing.playtest.alarm import Alarm, TimeIsUp
from tickbridge.testing.playtest.outcome import RUN, Check, Outcome
from tickbridge.testing.playtest.scenario import Scenario


def judge_exploration(scenario: Scenario, outcome: Outcome, out: Path, is_kept: bool) -> None:
    """`out` is the folder for its recordings. Only if that is kept is there a report."""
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
    outcome.exploration = found if is_kept else None
    outcome.stopped, outcome.coverage = found.stopped, found.coverage
    outcome.checks += _checks(found, is_kept)


def _checks(found: Exploration, with_files: bool) -> list[Check]:
    checks = [Check(RUN, "passed", "\n".join(headlines(found)))]
    if found.unsaved and with_files:
        checks.append(Check("recordings", "error", found.unsaved))
    checks += [
        Check(f"reach {name}", "failed", "Nothing in the game has that name, group or class.")
        for name in found.unmatched
    ]
    checks += [
        Check(f"reach {target.name}", "passed", "reached")
        for target in found.targets
        if target.reached
    ]
    checks += [
        Check(f"reach {group.targets[0].name}", "failed", str(group))
        for group in group_missed(found)
    ]
    kinds: Counter[str] = Counter()
    for finding in (*found.findings, *found.unconfirmed):
        kind = finding.kind if finding.confirmed else f"unconfirmed {finding.kind}"
        kinds[kind] += 1
        checks.append(Check(f"{kind} {kinds[kind]}", "failed", finding_text(finding, with_files)))
    return checks if kinds else [*checks, Check("findings", "passed", verdict_text(found))]
