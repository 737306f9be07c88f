"""Dead ends and leaks, in a game that also has rooms which only look like them."""

import os
import subprocess
import sys

import pytest

from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.census import ORPHANS, WINDOWS, Census, find_growth
from tickbridge.testing.explore.runner import explore
from tickbridge.testing.explore.settings import ExploreSettings

SETTINGS = ExploreSettings(ticks=60_000)


def run_tests(findings, godot):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "-p", "no:cacheprovider"]
    folder = findings[0].test.parent
    unseen = {**os.environ, "PATH": "", "DISPLAY": "", "GODOT": str(godot)}  # Pictures take long.
    ended = subprocess.run(command, cwd=folder, env=unseen, capture_output=True, check=False)
    return ended.stdout.decode()


@pytest.mark.timeout(600)
def test_each_is_found_and_its_test_fails_until_it_is_fixed(godot, godot_project, tmp_path):
    """The lock, the film and the pool have been played too, and are no findings."""
    run = RunSpec(str(godot_project("tests/explore/lasting")), args=["buggy"])
    result = explore(run, SETTINGS, tmp_path)
    dead_end, leak = sorted(result.findings, key=lambda finding: finding.kind)
    assert (dead_end.kind, leak.kind, result.unconfirmed) == ("dead_end", "leak", [])
    assert result.coverage.unrun_functions == []
    assert '"Back"' in dead_end.message
    assert "Options" in " ".join(dead_end.steps)
    assert "outside the tree" in leak.message
    assert "Help" in leak.message
    said = run_tests(result.findings, godot)
    for words in ("2 failed", "expect_way_out(): no click", "expect_no_leak(): Nodes grow"):
        assert words in said
    for finding in result.findings:
        finding.test.write_text(finding.test.read_text().replace("buggy", "fixed"))
    assert "2 passed" in run_tests(result.findings, godot)


@pytest.mark.parametrize(
    ("count_after", "is_seen", "leaks"),
    [
        (lambda window: 4 * window, False, True),
        (lambda window: 2 * window, False, False),
        (lambda window: 20 * min(window, 11), False, False),
        (lambda window: 10 * window, True, False),
        (lambda window: 40 * window, True, True),
    ],
    ids=["unseen", "too few", "a pool that fills", "enemies", "a flood"],
)
def test_only_lasting_growth_is_a_leak(count_after, is_seen, leaks):
    counts = [count_after(window) for window in range(WINDOWS + 1)]
    growth = find_growth([Census({"Bullet": (n, 0 if is_seen else n)}, 0, False) for n in counts])
    assert (growth and growth.kind) == ("Bullet" if leaks else None)


def test_nodes_outside_the_tree_are_counted():
    assert find_growth([Census({}, 5 * n, False) for n in range(WINDOWS + 1)]).kind == ORPHANS
