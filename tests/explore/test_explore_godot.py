"""`tickbridge explore` on real Godot games that have no agent for it."""

import json
import shlex
import shutil
from math import dist
from pathlib import Path

import pytest

from tickbridge.cli.main import main
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.maps import Heat, draw_map

SAMPLE = "samples/godot/platformer"
ROOMS = "tests/explore/rooms"
RELEASED = Path(__file__).with_name("released")  # written by tickbridge 0.1.0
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
    assert (first["player"], first["left_out"]) == ("Player", [])
    assert "pause, buttons on the screen" in said

    status, second, _ = explore("--reach", "Level/Coin*", "--stop-at-targets", "--no-report")
    assert status == 0
    assert [target["confirmed"] for target in second["targets"]] == [True] * 6
    assert second["ticks"] < first["ticks"] / 2


def test_each_planted_bug_is_found_once_where_it_is(explore, tmp_path, capsys):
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
    assert findings["script_error"]["scene"] == "res://main.tscn"
    assert findings["script_error"]["message"].startswith("res://bugs.gd:")
    assert [(t["name"], t["reached"]) for t in result["targets"]] == [("Level/Coin1", False)]
    assert "The crate is empty." in (tmp_path / "report.html").read_text("utf-8")
    assert "The game gave no" not in said
    assert "could not be filmed" not in said

    command = shlex.split(findings["out_of_world"]["command"])
    command.remove("--show")
    assert main(command[1:]) == 0
    capsys.readouterr()

    # The last release wrote the same page and picture, and no manifest.
    shutil.rmtree(tmp_path / ".tickbridge")
    explore("--ticks", "600", "--no-report")
    assert not {"report.html", "map.png"} & {path.name for path in tmp_path.iterdir()}


def test_recordings_of_the_last_release_replay(godot_project, capsys):
    def replay(recording, game):
        status = main(["replay", str(RELEASED / recording), "--launch", str(godot_project(game))])
        return status, capsys.readouterr()

    assert replay("level/recordings/4-Level-Coin5.tbrec", SAMPLE)[0] == 0
    assert "res://bugs.gd:27" in replay("level/recordings/1-script_error.tbrec", SAMPLE)[1].out
    _, printed = replay("menu.tbrec", "tests/explore/keys")
    assert "differs" not in printed.out
    assert "Pressed Credits." in printed.out + printed.err


def test_a_folder_of_the_last_release_is_replaced_and_its_routes_are_tried(explore, tmp_path):
    shutil.copytree(RELEASED / "level", tmp_path, dirs_exist_ok=True)
    theirs = [tmp_path / name for name in ("map.png", "report.html", "recordings/mine.tbrec")]
    for path in theirs:
        path.write_text("mine")
    released = json.loads((tmp_path / "routes.json").read_text())["routes"]
    status, result, _ = explore("--reach", "Coin5", "--stop-at-targets", "--ticks", "5000")
    assert (status, result["version"], result["broken_routes"]) == (0, 2, [])
    (route,) = [route for route in released if route["cause"] == "Level/Coin5"]
    (kept,) = json.loads((tmp_path / "routes.json").read_text())["routes"][-1:]
    assert [pressed[:3] for pressed in kept["inputs"]] == [p[:3] for p in route["inputs"]]
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert "Level/Coin5" in (tmp_path / "report-2.html").read_text("utf-8")
    assert not (tmp_path / "recordings/1-script_error.tbrec").exists()


def test_routes_from_other_saves_are_not_tried(explore, tmp_path):
    saves = tmp_path / "saves"
    saves.mkdir()
    for slot, is_tried in (("1", True), ("1", True), ("2", False)):
        (saves / "slot").write_text(slot)
        _, _, said = explore("--saves", str(saves), "--ticks", "10", "--no-report", game=ROOMS)
        assert ("not tried" not in said) == is_tried


def test_no_attempt_sees_a_trace_of_an_earlier_one(explore):
    status, result, _ = explore("--arg=memory", "--ticks", "8000", "--no-report", game=ROOMS)
    assert (status, result["findings"], result["unconfirmed"]) == (0, [], [])


def test_keys_that_quit_pause_and_restart_are_pressed_and_do_not_stop_the_search(explore):
    flags = ("--arg=keys", "--reach", "Goal", "--stop-at-targets", "--ticks", "15000")
    status, result, _ = explore(*flags, "--no-report", game=ROOMS)
    assert (status, result["left_out"]) == (0, [])


def test_a_game_that_always_quits_has_not_passed(explore):
    status, result, _ = explore("--arg=quit", "--no-report", game=ROOMS)
    assert (status, [finding["kind"] for finding in result["findings"]]) == (1, ["incomplete"])
    assert result["ticks"] < 3000


def test_no_key_or_click_fires_a_skipped_action_and_its_key_still_works_for_others(explore):
    flags = ("--arg=bomb", "--skip-action", "bombe", "--reach", "Goal", "--ticks", "6000")
    assert explore(*flags, "--no-report", game=ROOMS)[0] == 0


def test_every_one_of_thousands_of_targets_is_judged(explore):
    flags = ("--arg=heap", "--reach", "Coin*", "--ticks", "1500", "--no-report")
    status, result, _ = explore(*flags, game=ROOMS)
    assert (status, len(result["targets"])) == (1, 2100)
    assert [target["name"] for target in result["targets"] if not target["reached"]] == ["Coin0"]


def test_controls_are_operated_whatever_they_say_unless_they_are_skipped(explore):
    def operate(*skipped):
        flags = ("--scene", "res://shop.tscn", "--ticks", "8000", "--no-report")
        _, result, _ = explore(*flags, *(f"--skip={name}" for name in skipped), game=ROOMS)
        return {finding["message"] for finding in result["findings"]}, result["notes"]

    assert operate()[0] >= {"Buy", "Wipe", "Sell", "menu Wipe"}
    # This run first tries the routes by which the other came to them.
    operated, notes = operate("Wipe", "Counter", "Typo")
    assert {"Buy"} < operated <= {"Buy", "menu Help", "list Help"}
    assert [note.split("'")[1] for note in notes if "--skip" in note] == ["Typo"]


@pytest.mark.parametrize(("argument", "kinds"), [("dead", ["incomplete"]), ("counts", [])])
def test_a_run_passes_only_if_input_changes_more_than_changes_by_itself(explore, argument, kinds):
    flags = ("--scene", "res://title.tscn", f"--arg={argument}", "--ticks", "6000", "--no-report")
    status, result, _ = explore(*flags, game=ROOMS)
    assert (status, [finding["kind"] for finding in result["findings"]]) == (len(kinds), kinds)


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
    assert level_map.level.frame.start[0] < PIT[0] < CRATE[0] < level_map.level.frame.end[0]
