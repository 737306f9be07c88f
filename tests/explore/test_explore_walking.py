"""Walking in real Godot games: targets, hazards, and what the last release stored."""

import json
import shlex
import shutil
from math import dist
from pathlib import Path

import pytest

from tickbridge.cli.main import main

SAMPLE = "samples/godot/platformer"
GROUND = "tests/explore/ground"
RELEASED = Path(__file__).with_name("released")  # written by tickbridge 0.1.0
CRATE, HOLE, PIT, MAT = (784, 272), (544, 448), (160, 560), (40, 260)
YARD = ("--scene", "res://yard.tscn")


@pytest.fixture
def explore(godot_project, tmp_path, capsys):
    def run(*flags, game=SAMPLE):
        project = str(godot_project(game))
        status = main(["explore", project, "--out", str(tmp_path), "--json", "--no-report", *flags])
        printed = capsys.readouterr()
        return status, json.loads(printed.out or "null"), printed.err

    return run


@pytest.fixture
def replay(godot_project, capsys):
    def run(recording, game):
        status = main(["replay", str(RELEASED / recording), "--launch", str(godot_project(game))])
        return status, capsys.readouterr()

    return run


def test_the_sound_sample_passes_and_then_passes_by_its_routes_alone(explore):
    status, first, _ = explore("--reach", "Coin", "--stop-at-targets")
    assert (status, first["findings"], first["player"]) == (0, [], "Player")
    assert [target["confirmed"] for target in first["targets"]] == [True] * 6

    status, second, _ = explore("--reach", "Level/Coin*", "--stop-at-targets")
    assert (status, second["broken_routes"]) == (0, [])
    assert [target["confirmed"] for target in second["targets"]] == [True] * 6
    assert second["ticks"] < first["ticks"]


def test_each_planted_bug_is_found_once_where_it_is(explore):
    bugs = [f"--arg=bug={bug}" for bug in ("hole", "pit", "walled_coin", "error", "check")]
    status, result, _ = explore("--reach", "Coin1", "--ticks", "35000", *bugs)
    assert status == 1
    assert result["ticks"] <= 35_000
    places = {"out_of_world": HOLE, "stuck": PIT, "script_error": CRATE, "failed": CRATE}
    assert sorted(finding["kind"] for finding in result["findings"]) == sorted(places)
    for finding in result["findings"]:
        assert dist(finding["position"], places[finding["kind"]]) < 64
        assert finding["scene"] == "res://main.tscn"
    assert [(t["name"], t["reached"]) for t in result["targets"]] == [("Level/Coin1", False)]

    (fall,) = [finding for finding in result["findings"] if finding["kind"] == "out_of_world"]
    words = [word for word in shlex.split(fall["command"])[1:] if word != "--show"]
    assert main([*words, "--ignore-error=queue_free"]) == 0  # The way may lead past the crate.


@pytest.mark.parametrize("view", ["turning_camera", "first_person"])
def test_it_jumps_up_platforms_in_3d_however_the_player_is_steered(explore, view):
    flags = ("--reach", "Goal", "--stop-at-targets", "--ticks", "30000", f"--arg={view}")
    status, result, _ = explore(*flags, game=GROUND)
    assert (status, result["findings"]) == (0, [])


def test_a_player_who_reads_keys_fetches_the_key_to_a_door(explore):
    flags = ("--reach", "Goal", "--stop-at-targets", "--ticks", "8000")
    assert explore(*YARD, *flags, game=GROUND)[0] == 0


@pytest.mark.parametrize(
    ("mat", "kinds"), [("glue", ["stuck"]), ("talk", []), ("crash", ["crash"])]
)
def test_a_player_who_is_held_is_stuck_unless_the_game_says_something(explore, mat, kinds):
    flags = (f"--arg={mat}", "--reach", "Nowhere", "--reach", "Goal", "--ticks", "12000")
    _, result, _ = explore(*YARD, *flags, game=GROUND)
    assert ([finding["kind"] for finding in result["findings"]], result["unconfirmed"]) == (
        kinds,
        [],
    )
    if mat == "glue":
        assert dist(result["findings"][0]["position"], MAT) < 50


def test_a_wrong_name_for_the_player_gets_the_right_ones(explore):
    status, _, said = explore("--player=Hero")
    assert status == 2
    assert "The candidates are: Player" in said


def test_recordings_of_the_last_releases_explorer_replay(replay):
    assert replay("level/recordings/4-Level-Coin5.tbrec", SAMPLE)[0] == 0
    assert "res://bugs.gd:27" in replay("level/recordings/1-script_error.tbrec", SAMPLE)[1].out
    _, printed = replay("menu.tbrec", "tests/explore/keys")
    assert "differs" not in printed.out
    assert "Pressed Credits." in printed.out + printed.err


def test_a_recording_of_the_last_releases_input_agent_replays(replay):
    status, printed = replay("input_agent.tbrec", "tests/explore/keys")
    assert (status, "exchanges match" in printed.out) == (0, True)


def test_a_folder_of_the_last_release_is_replaced_and_its_routes_are_tried(explore, tmp_path):
    shutil.copytree(RELEASED / "level", tmp_path, dirs_exist_ok=True)
    theirs = [tmp_path / name for name in ("map.png", "report.html", "recordings/mine.tbrec")]
    for path in theirs:
        path.write_text("mine")
    flags = ("--reach", "Coin5", "--arg=bug=error", "--stop-at-targets", "--ticks", "5000")
    _, result, _ = explore(*flags)
    assert (result["broken_routes"], result["targets"][0]["reached"]) == ([], True)
    assert result["findings"][0]["message"].startswith("res://bugs.gd:27")
    assert result["targets"][0]["tick"] == 0  # The search did not have to find it.
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert not (tmp_path / "recordings/4-Level-Coin5.tbrec").exists()


def test_a_route_of_the_last_release_clicks_where_it_did(explore, tmp_path):
    shutil.copy(RELEASED / "menu_routes.json", tmp_path / "routes.json")
    _, result, _ = explore(
        "--scene", "res://menu.tscn", "--ticks", "400", game="tests/explore/keys"
    )
    routes = json.loads((tmp_path / "routes.json").read_text())["routes"]
    assert "Pressed Credits." in [finding["message"] for finding in result["findings"]]
    assert [route["found_at"] for route in routes if route["cause"] == "Pressed Credits."] == [0]
