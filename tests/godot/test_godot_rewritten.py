"""A launched game's chance, clock and mouse follow the seed and the hub, with no edit."""

import json
import re
import shutil
import subprocess
import time

import pytest

import tickbridge
from godot.stage_tools import observations
from tickbridge.running.launcher.godot import prepare_project

TICK_USEC = 1e6 / 120
pytestmark = pytest.mark.usefixtures("display")


@pytest.fixture(scope="module")
def project(godot_project):
    project = godot_project("tests/godot/rewritten")
    (project / "art/empty").mkdir(parents=True)
    (project / "art/.hidden").write_text("")
    (project / "art/dot.svg").write_text('<svg width="1" height="1"/>')
    keeper = project / "keeper.gd"
    keeper.write_bytes(b"\xef\xbb\xbf" + keeper.read_bytes().replace(b"\n", b"\r\n"))
    prepare_project(project)
    return project


def ask(hub, command, *args):
    return json.loads(hub.call(command, *args))


def play(project, **options):
    with tickbridge.launch(project, **options) as hub:
        observations(hub, "agent", 3)
        told = {name: ask(hub, name) for name in ("start", "chance", "clock", "own", "files")}
        told["resting"] = ask(hub, "resting")
        told["mouse"] = ask(hub, "point", 200.0, 150.0)
        assert "SCRIPT ERROR" not in hub.output()
    return told


@pytest.fixture(scope="module")
def played(project):
    return play(project, seed=1)


def test_one_seed_gives_one_game_headless_or_shown(project, played):
    shown = play(project, seed=1, show=True)
    shown["mouse"]["godots"] = played["mouse"]["godots"]  # Its own answers are the real cursor's.
    assert shown == played


def test_another_seed_changes_every_source_of_chance(project, played):
    other = play(project, seed=2)
    assert len({*played["chance"].values(), *other["chance"].values()}) == 2 * len(other["chance"])
    assert len({*played["start"], *other["start"]}) == 4
    assert other["clock"]["date"] != played["clock"]["date"]


def test_a_reset_with_a_seed_repeats_and_the_clock_goes_on(project):
    with tickbridge.launch(project, seed=None) as hub:
        observations(hub, "agent", 1)
        assert ask(hub, "clock")["unix"] == pytest.approx(time.time(), abs=3600)
        drawn, times = [], [ask(hub, "clock")]
        for seed in (3, 4, 3):
            hub.reset(seed)
            observations(hub, "agent", 2)
            drawn.append(ask(hub, "chance"))
            times.append(ask(hub, "clock"))
    assert drawn[0] == drawn[2] != drawn[1]
    for clock in ("usec", "unix"):
        assert [each[clock] for each in times] == sorted(each[clock] for each in times)


def test_the_clock_is_made_of_ticks_and_a_loop_that_waits_for_it_ends(project):
    with tickbridge.launch(project) as hub:
        observations(hub, "agent", 1)
        first = ask(hub, "clock")
        observations(hub, "agent", 12)
        later = ask(hub, "clock")
        ticks = later["frames"][0] - first["frames"][0]
        assert later["usec"] - first["usec"] == pytest.approx(ticks * TICK_USEC, abs=2)
        waited = ask(hub, "wait")
        assert waited - later["usec"] == pytest.approx(121_000, abs=2000)
        observations(hub, "agent", 2)
        assert waited < ask(hub, "clock")["usec"] < waited + 3 * TICK_USEC
    assert first["fps"] == 120
    calendar = ["year", "month", "day", "weekday"]
    assert {*first["keys"]} == {*calendar, "hour", "minute", "second", "dst"}


def test_real_time_keeps_the_real_clock(project):
    with tickbridge.launch(project, mode="realtime") as hub:
        hub.receive()
        assert ask(hub, "clock")["unix"] == pytest.approx(time.time(), abs=3600)


def test_a_games_own_methods_seeds_and_strings_are_left_alone(played):
    assert played["own"] == [2, 1, 7, 'a "quoted" Time.get_ticks_usec()', 1]


def test_folders_are_listed_as_they_are_on_disk(project, played):
    at_top = sorted(path.name for path in project.iterdir() if path.is_file())
    in_art = ["dot.svg", "dot.svg.import"]
    expected = [at_top, ["addons", "art"], in_art, 0, "res://art", ["empty"], True, True, True]
    assert played["files"] == expected


def test_the_mouse_is_where_godot_itself_puts_it_headless(played):
    assert played["mouse"]["seen"] == played["mouse"]["godots"]
    assert played["mouse"]["seen"][2] == [1000, 750]
    assert played["mouse"]["modes"] == [2, 2, 2]
    assert played["mouse"]["warped"] == [[120, 140], [320, 240]]


def test_errors_keep_their_file_and_line(project, caplog):
    with tickbridge.launch(project) as hub:
        observations(hub, "agent", 1)
        with pytest.raises(tickbridge.BridgeError):
            hub.call("fail")
        observations(hub, "agent", 2)
    lines = (project / "main.gd").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if text.endswith("# fails"))
    assert f"res://main.gd:{line}" in caplog.text
    assert "res://main.tscn::GDScript_built:5" in caplog.text


def test_an_autoload_above_the_bridge_is_rewritten_once_the_bridge_exists(project, tmp_path):
    late = shutil.copytree(project, tmp_path / "late")
    (late / "early.gd").write_text(
        "extends Node\nvar kept := 4\nfunc _ready():\n"
        '\tget_node("/root/TickBridge").add_command("now", now)\n'
        "func now(): return JSON.stringify([kept, Engine.get_frames_per_second()])\n"
    )
    settings = late / "project.godot"
    settings.write_text(
        settings.read_text().replace("TickBridge=", 'E="*res://early.gd"\nTickBridge=')
    )
    with tickbridge.launch(late) as hub:
        assert ask(hub, "now") == [4, 120]


@pytest.mark.parametrize("embed", [None, False, True], ids=["project", "export", "embedded"])
def test_a_frame_is_one_tick_at_the_rate_of_a_feature_override(project, request, embed):
    game = project if embed is None else request.getfixturevalue("export")(project, embed)
    with tickbridge.launch(game) as hub:
        observations(hub, "agent", 10)
        clock = ask(hub, "clock")
    assert clock["rate"] == [120, 1]
    assert clock["frames"][0] - clock["frames"][1] in (0, 1)


def test_an_export_is_seeded_as_far_as_it_can_be_and_says_so(project, export, caplog):
    def kept(seed):
        with tickbridge.launch(export(project, False), seed=seed) as hub:
            observations(hub, "agent", 1)
            return ask(hub, "after_ready")

    first = kept(1)
    assert kept(1) == first
    assert set(kept(2)).isdisjoint(first)
    assert "res://main.gd uses `randomize`, and cannot be rewritten" in caplog.text


def test_a_script_in_a_binary_scene_is_named(project, tmp_path, caplog):
    game = shutil.copytree(project, tmp_path / "binary")
    (game / "save.gd").write_text(
        "extends SceneTree\nfunc _init():\n"
        '\tResourceSaver.save(load("res://main.tscn"), "res://main.scn"); quit()\n'
    )
    command = [*prepare_project(game), "--headless", "--script", "save.gd"]
    subprocess.run(command, check=True, timeout=120)
    with tickbridge.launch(game / "main.scn") as hub:
        observations(hub, "agent", 1)
    assert re.search(r"res://main.scn::\S+ uses `RandomNumberGenerator`.*as text", caplog.text)
