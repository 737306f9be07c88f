"""`tickbridge explore` on Godot games in which nobody walks."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import pytest

from tickbridge.cli.main import main
from tickbridge.errors import InputError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.coverage import Tracefile
from tickbridge.testing.driver.driver import Driver
from tickbridge.testing.driver.route import ByName, ByText, Click
from tickbridge.testing.explore.operating.state import GameState, changes
from tickbridge.testing.explore.operating.view import View
from tickbridge.testing.explore.runner import explore
from tickbridge.testing.explore.settings import ExploreSettings

TABLE = "tests/explore/table"
CREAK, OPEN = 22, 34  # the lines of safe.gd's bugs
COMBINATION = [f'Click "Dial {letter}".' for letter in "CADB"]


@pytest.fixture
def safe(godot_project):
    return RunSpec(str(godot_project(TABLE)), scene="res://safe.tscn")


def by_line(result):
    return {finding.line: finding for finding in result.findings}


def test_every_kind_of_input_is_given(godot_project, tmp_path):
    result = explore(RunSpec(str(godot_project(TABLE))), ExploreSettings(ticks=4000), tmp_path)
    words = {finding.message for finding in result.findings}
    assert words == {"drop", "right", "text", "area", "key"}
    assert {finding.scene for finding in result.findings} == {"res://desk.tscn"}
    assert result.ticks <= 4000


def test_it_walks_to_a_far_thing_whose_code_has_not_run(godot_project, tmp_path):
    run = RunSpec(str(godot_project("tests/explore/meadow")))
    result = explore(run, ExploreSettings(ticks=9000), tmp_path)
    assert [finding.message for finding in result.findings] == ["hermit"]


@pytest.mark.parametrize(
    ("game", "ticks", "bug"),
    [
        ("duel", 9000, "Fireball"),  # Cards are dropped on a Control that listens for nothing.
        ("tavern", 15_000, "vault"),  # Each page is blank while a timer runs.
    ],
)
def test_it_gets_deep_into_a_game_that_is_built_in_code(godot_project, tmp_path, game, ticks, bug):
    run = RunSpec(str(godot_project(f"benchmarks/godot/explore/{game}")))
    result = explore(run, ExploreSettings(ticks=ticks), tmp_path)
    assert any(bug in finding.message for finding in result.findings)


def test_an_undo_list_does_not_make_each_board_new():
    def board(moves, crates):
        values = {"@count": 1.0, "crates": crates, "undo": str(moves), "undo.size": float(moves)}
        return View("", 1, (1, 1), False, False, 0, {"level": values}, [], [], [])

    state, boards = GameState(), [board(moves, "ab"[moves % 2]) for moves in range(40)]
    for before, after in pairwise(boards):
        state.note_move(before, after, changes(before, after), is_wait=False)
    assert len({state.digest(each) for each in boards}) == 2


def test_looking_at_a_game_neither_fails_nor_hangs_it(safe, tmp_path):
    run = replace(safe, scene="res://shy.tscn")
    result = explore(run, ExploreSettings(ticks=600), tmp_path)
    assert (result.findings, result.unconfirmed) == ([], [])
    with Driver(run) as driver:
        assert list(driver.read((ByName("Shy"),), "scores").values()) == [1, 2, 3]


def test_coverage_leads_past_one_bug_to_another_whose_test_fails_until_it_is_fixed(safe, tmp_path):
    game = shutil.copytree(safe.game, tmp_path / "game")
    run, out = replace(safe, game=str(game)), tmp_path / "out"
    found = by_line(explore(run, ExploreSettings(ticks=12_000), out))
    assert set(found) == {CREAK, OPEN}
    steps = [step for step in found[OPEN].steps if "Wait" not in step]
    # A dial with the focus takes keys too, and two such presses that undo each other may stay.
    assert [step for step in steps if "Click" in step][:4] == COMBINATION
    assert len(steps) <= 7

    def passes():
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", found[OPEN].test]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode

    assert passes() == pytest.ExitCode.TESTS_FAILED
    script = game / "safe.gd"
    script.write_text(script.read_text().replace('_nothing.set_name("open', 'set_name("open'))
    assert passes() == pytest.ExitCode.OK  # although its route still meets the other bug
    script.write_text(script.read_text().replace("_nothing.set_name", "set_name"))

    # The corpus alone leads there again: so few ticks would not find the combination.
    (out / "routes.json").unlink()
    script.write_text(script.read_text().replace('\tset_name("open")', "\t_nothing.free()"))
    assert set(by_line(explore(run, ExploreSettings(ticks=1500), out))) == {OPEN}


@pytest.mark.parametrize("args", [(), ("hidden",)])
def test_a_number_is_pushed_until_the_fight_is_won(safe, tmp_path, args):
    run = replace(safe, scene="res://duel.tscn", args=args)
    result = explore(run, ExploreSettings(ticks=6000), tmp_path)
    assert [finding.message for finding in result.findings] == ["The dragon is dead."]


def test_it_works_where_a_game_cannot_be_copied(safe, tmp_path, monkeypatch):
    monkeypatch.setattr(Driver, "snapshot", lambda _driver: None)
    assert set(by_line(explore(safe, ExploreSettings(ticks=14_000), tmp_path))) == {CREAK, OPEN}


def test_it_goes_on_from_a_recording_and_takes_its_seed(safe, tmp_path):
    play = tmp_path / "play.tbrec"
    with Driver(replace(safe, seed=7), recording=play, quiet=True) as driver:
        for letter in "CADBB":
            driver.perform(Click(target=(ByText(f"Dial {letter}"),)))
    settings = ExploreSettings(ticks=2000, recordings=[str(play)])
    result = explore(replace(safe, scene=None), settings, tmp_path / "out")
    assert (result.run.seed, set(by_line(result))) == (7, {CREAK, OPEN})
    with pytest.raises(InputError, match="seed 7"):
        explore(replace(safe, seed=8), settings, tmp_path / "out")


def test_too_little_coverage_is_no_pass(safe, tmp_path, capsys):
    flags = ["--scene=res://duel.tscn", "--ticks=600", "--min-coverage=90", "--no-report"]
    assert main(["explore", safe.game, "--out", str(tmp_path), "--json", *flags]) == 1
    result = json.loads(capsys.readouterr().out)
    assert [finding["kind"] for finding in result["findings"]] == ["incomplete"]
    assert "asks for 90%" in result["findings"][0]["message"]
    assert (result["coverage"]["functions"], result["coverage"]["scenes"]) == ([2, 17], [1, 4])
    assert Tracefile.read(tmp_path / "coverage.lcov").totals["functions"] == [2, 17]


def test_two_workers_share_the_budget_and_report_each_bug_once(safe, tmp_path):
    result = explore(replace(safe, instances=2), ExploreSettings(ticks=16_000), tmp_path)
    assert sorted(finding.line for finding in result.findings) == [CREAK, OPEN]
    assert all(finding.recording.is_file() for finding in result.findings)
    assert 13_000 < result.ticks <= 16_000
