"""`tickbridge explore` on real Godot games that have no agent for it."""

import json

import pytest

from tickbridge.cli.main import main
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.maps import Heat, draw_map

SAMPLE = "samples/godot/platformer"
ROOMS = "tests/explore/rooms"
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
    assert result["ticks"] < 5000  # of 150,000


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


def test_a_wrong_action_gets_the_right_ones(explore):
    status, _, said = explore("--action=fly", "--no-report")
    assert status == 2
    assert "It has: move_left" in said


def test_a_level_with_no_agent_and_no_recording_is_drawn(godot_project):
    heat = Heat()
    heat.add([HOLE])
    level_map = draw_map(RunSpec(str(godot_project(SAMPLE))), heat, [])
    assert level_map.notes == []
    assert level_map.level.frame.start[0] < PIT[0] < CRATE[0] < level_map.level.frame.end[0]
