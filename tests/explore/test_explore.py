"""The search, on a simulator's world."""

import errno
import json
import os
import shutil
from math import dist
from pathlib import Path

import pytest

from tickbridge import InputError
from tickbridge.cli.main import main
from tickbridge.recording import Recording, replay
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore.runner import explore
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.explore.summary import summary_text
from tickbridge.testing.explore.walking import stage
from tickbridge.testing.walking import search

WORLD = f"sim:{Path(__file__).with_name('world.py')}"
SPOT = (-5, 2)
TO_THE_COIN = ExploreSettings(reach=("Coin",), ticks=40_000, stop_at_targets=True)


def look(out, bug, ticks=12_000, **run):
    return explore(RunSpec(f"{WORLD}?bug={bug}", **run), ExploreSettings(ticks=ticks), out)


def test_a_route_is_found_then_reused_and_then_reported_as_broken(tmp_path):
    first = explore(RunSpec(WORLD), TO_THE_COIN, tmp_path)
    (coin,) = first.targets
    assert first.passed
    assert (coin.name, coin.position, coin.confirmed) == ("Hall/Coin1", (16, 0), True)
    assert replay(coin.recording, WORLD) is None

    second = explore(RunSpec(WORLD), TO_THE_COIN, tmp_path)
    assert second.passed
    assert second.targets[0].tick < 6.1 * len(Recording(second.targets[0].recording))

    settings = ExploreSettings(reach=("Coin",), ticks=5_000)
    third = explore(RunSpec(WORLD, parameters={"locked": 1}), settings, tmp_path)
    assert not third.passed
    assert third.ticks <= 5_000
    assert third.broken_routes[0].startswith("The earlier route to Hall/Coin1 broke at (1")
    assert (
        f"Not reached in {third.ticks:,} ticks. The player came within" in third.targets[0].message
    )
    assert not list((tmp_path / "recordings").iterdir())


def test_a_route_of_the_last_release_is_tried(tmp_path):
    shutil.copy(
        Path(__file__).with_name("released") / "world_routes.json", tmp_path / "routes.json"
    )
    result = explore(RunSpec(WORLD), TO_THE_COIN, tmp_path)
    assert (result.passed, result.broken_routes, result.targets[0].tick) == (True, [], 0)


@pytest.mark.parametrize(
    ("bug", "kind"), [("glue", "stuck"), ("hole", "out_of_world"), ("check", "failed")]
)
def test_a_bug_is_one_finding_with_its_place_and_a_short_recording(tmp_path, bug, kind):
    result = look(tmp_path, bug)
    (finding,) = result.findings
    assert (finding.kind, finding.confirmed) == (kind, True)
    assert dist(finding.position, SPOT) < 2.5
    assert finding.exchange < 100
    assert result.ticks <= 12_000


@pytest.mark.parametrize(("bug", "words"), [("crash", "exit status 7"), ("hang", "hung")])
def test_a_game_that_dies_or_hangs_is_started_again(tmp_path, bug, words):
    result = look(tmp_path, bug, ticks=5_000, timeout=2, startup_timeout=60)
    (finding,) = result.findings
    assert (finding.kind, finding.confirmed) == ("crash", True)
    assert words in finding.message
    assert dist(finding.position, SPOT) < 2.5


@pytest.mark.parametrize("bug", ["death", "respawn"])
def test_what_the_game_handles_is_no_finding(tmp_path, bug):
    assert look(tmp_path, bug, ticks=8_000).passed


def test_a_finding_that_a_fresh_game_does_not_repeat_is_listed_apart(tmp_path):
    result = look(tmp_path, f"once&mark={tmp_path / 'mark'}", ticks=8_000)
    (finding,) = result.unconfirmed
    assert (result.findings, result.passed) == ([], False)
    assert "did not repeat it" in finding.likely_cause
    assert "not confirmed:\n\nfailed" in summary_text(result)


def test_a_target_that_a_fresh_game_does_not_reach_is_not_reached(tmp_path):
    run = RunSpec(f"{WORLD}?bug=lucky&mark={tmp_path / 'mark'}")
    (target,) = explore(run, ExploreSettings(reach=("Luck",), ticks=4_000), tmp_path).targets
    assert (target.reached, target.recording) == (False, None)
    assert "The search came to it" in target.message


def test_a_second_run_searches_with_its_whole_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "QUIET_SECONDS", 5)
    settings = ExploreSettings(reach=("Coin",), ticks=12_000)
    assert explore(RunSpec(WORLD), TO_THE_COIN, tmp_path).passed
    second = explore(RunSpec(f"{WORLD}?bug=check"), settings, tmp_path)
    assert [finding.kind for finding in second.findings] == ["failed"]
    assert 9_000 < second.ticks <= 12_000


@pytest.mark.parametrize("ticks", [20, 150, 700])
def test_a_small_budget_is_kept_to(tmp_path, ticks):
    assert look(tmp_path, "glue", ticks, instances=2).ticks <= ticks


def test_findings_are_printed_when_they_cannot_be_saved(tmp_path, capsys, monkeypatch):
    def fill_disk(path, content):
        if path.is_relative_to(tmp_path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    write = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    assert main(["explore", f"{WORLD}?bug=check", "--ticks", "3000", "--out", str(tmp_path)]) == 2
    printed = capsys.readouterr()
    assert "The score is" in printed.out
    assert "No space left" in printed.err


def test_several_engines_share_the_budget_and_repeat_their_result(tmp_path):
    first, second = (look(tmp_path / name, "check", 6_000, instances=2) for name in "ab")
    assert 3_000 < first.ticks == second.ticks <= 6_000
    assert first.findings[0].position == second.findings[0].position


def test_the_number_of_places_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "MAX_CELLS", 20)
    result = look(tmp_path, "", ticks=5_000)
    assert 0 < result.places <= 20
    assert result.passed


def test_ctrl_c_keeps_what_was_found(tmp_path):
    def interrupt(progress):
        if progress.findings and progress.doing == "exploring":
            raise KeyboardInterrupt

    run, settings = RunSpec(f"{WORLD}?bug=check"), ExploreSettings(minutes=5)
    assert explore(run, settings, tmp_path, interrupt).interrupted
    (finding,) = json.loads((tmp_path / "results.json").read_text())["findings"]
    assert finding["confirmed"]


def test_an_interrupted_run_has_not_passed(tmp_path):
    def interrupt(progress):
        raise KeyboardInterrupt

    explore(RunSpec(WORLD), ExploreSettings(), tmp_path, interrupt)
    assert json.loads((tmp_path / "results.json").read_text())["passed"] is False


def test_a_name_that_matches_nothing_is_an_error(tmp_path, capsys):
    flags = ["--reach", "Cion", "--ticks", "500", "--out", str(tmp_path), "--no-report"]
    assert main(["explore", WORLD, *flags]) == 2
    assert "--reach Cion matched nothing" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["routes.json", "results.json"])
def test_another_programs_file_is_refused_before_the_search(tmp_path, name):
    (tmp_path / name).write_text("[1]")
    with pytest.raises(InputError, match=f"{name} (does not hold|is in the way)"):
        look(tmp_path, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["[1]"]


def test_a_game_whose_agents_have_no_place_is_refused(tmp_path):
    with pytest.raises(InputError, match="no agent that reports its place"):
        explore(RunSpec("sim:balance"), ExploreSettings(), tmp_path)
