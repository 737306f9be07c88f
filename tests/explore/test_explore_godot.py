"""`tickbridge explore` on real Godot games that have no agent for it."""

import json
import shlex
from math import dist

import pytest

from tickbridge.cli.main import main
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.maps import Heat, draw_map

SAMPLE = "samples/godot/platformer"
CRATE, HOLE, PIT = (784, 272), (544, 448), (160, 560)


@pytest.fixture
def explore(godot_project, tmp_path, capsys):
    def run(*flags, game=SAMPLE):
        status = main(
            ["explore", str(godot_project(game)), "--out", str(tmp_path), "--json", *flags]
        )
        printed = capsys.readouterr()
        return status, json.loads(printed.out or "null"), printed.err

    return run


def test_the_sound_sample_passes_and_then_passes_by_its_routes_alone(explore):
    status, first, said = explore("--reach", "Coin", "--stop-at-targets", "--no-report")
    assert (status, first["findings"]) == (0, [])
    assert [target["confirmed"] for target in first["targets"]] == [True] * 6
    assert (first["player"], first["left_out"]) == ("Player", ["pause"])
    assert "Leaving out: pause" in said

    status, second, _ = explore("--reach", "Level/Coin*", "--no-report")
    assert status == 0
    assert [target["confirmed"] for target in second["targets"]] == [True] * 6
    assert second["ticks"] < first["ticks"] / 2


def test_each_planted_bug_is_found_once_where_it_is(explore, tmp_path):
    bugs = [f"--arg=bug={bug}" for bug in ("hole", "pit", "walled_coin", "error", "check")]
    status, result, said = explore("--reach", "Coin1", "--ticks", "40000", *bugs)
    assert status == 1
    assert result["ticks"] <= 40_000
    places = {"out_of_world": HOLE, "stuck": PIT, "script_error": CRATE, "failed": CRATE}
    assert sorted(finding["kind"] for finding in result["findings"]) == sorted(places)
    findings = {finding["kind"]: finding for finding in result["findings"]}
    for kind, finding in findings.items():
        assert finding["confirmed"]
        assert dist(finding["position"], places[kind]) < 64
    assert findings["script_error"]["message"].startswith("res://bugs.gd:")
    assert [(t["name"], t["reached"]) for t in result["targets"]] == [("Level/Coin1", False)]
    assert "The crate is empty." in (tmp_path / "report.html").read_text("utf-8")
    assert "The game gave no" not in said
    assert "could not be filmed" not in said

    command = shlex.split(findings["out_of_world"]["command"])
    command.remove("--show")
    assert main(command[1:]) == 0


def test_a_game_without_a_player_gets_clicks_on_all_but_its_quit_button(explore):
    flags = ("--scene", "res://menu.tscn", "--ticks", "3000", "--no-report")
    status, result, _ = explore(*flags, game="tests/explore/keys")
    assert status == 1
    (finding,) = result["findings"]
    assert (finding["message"], finding["position"]) == ("Pressed Credits.", None)
    assert finding["confirmed"]


@pytest.mark.parametrize(
    ("flag", "words"),
    [("--player=Hero", "The candidates are: Player"), ("--action=fly", "It has: move_left")],
)
def test_a_wrong_name_gets_the_right_ones(explore, flag, words):
    status, _, said = explore(flag, "--no-report")
    assert status == 2
    assert words in said


def test_a_level_with_no_agent_and_no_recording_is_drawn(godot_project):
    heat = Heat()
    heat.add([HOLE])
    level_map = draw_map(RunSpec(str(godot_project(SAMPLE))), heat, [])
    assert level_map.notes == []
    assert level_map.frame.start[0] < PIT[0] < CRATE[0] < level_map.frame.end[0]
