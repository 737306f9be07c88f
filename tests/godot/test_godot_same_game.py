"""A launched game is the game that players get: headless, drawn, shown or exported.

The reference is plain Godot in a window, with no hub, where the addon changes nothing.
"""

import json
import os
import re
import subprocess
import sys

import pytest

import tickbridge
from godot.stage_tools import observations
from tickbridge import InputError
from tickbridge.cli.main import main
from tickbridge.running.launcher.godot import prepare_project

LEVEL = "res://level.tscn"
ARGS = ["--speed=2", "--hard", "--quit", "easy", "other.tscn"]
TICKS = 100
pytestmark = pytest.mark.usefixtures("display")


@pytest.fixture(scope="module")
def project(godot_project):
    project = godot_project("tests/godot/same")
    command = prepare_project(project, "properties.tscn")
    subprocess.run([*command, "--headless", "--", "write"], check=True, timeout=120)
    return project


@pytest.fixture(scope="module")
def exported(project, export):
    return export(project)


@pytest.fixture
def override(project):
    """`override(text)` is the project's override.cfg for one test."""
    yield (project / "override.cfg").write_text
    (project / "override.cfg").unlink()


def play(game, ticks=TICKS, **options):
    """The game's diary, with what its agent saw."""
    with tickbridge.launch(game, **{"scene": LEVEL, "args": ARGS, "seed": 5} | options) as hub:
        seen = observations(hub, "agent", ticks)
        diary = json.loads(hub.call("diary"))
        assert "SCRIPT ERROR" not in hub.output()
    return diary | {"seen": [each["vector"].tolist() for each in seen]}


@pytest.fixture(scope="module")
def in_a_window(project):
    command = [*prepare_project(project, LEVEL), "--fixed-fps", "60", "--audio-driver", "Dummy"]
    output = subprocess.check_output(command, encoding="utf-8", timeout=120)
    return json.loads(re.search(r"^diary (.*)", output, re.M)[1])


@pytest.fixture(scope="module")
def headless(project):
    return play(project)


@pytest.fixture(scope="module", params=["headless", "shown", "hurried", "exported"])
def played(request, project, headless):
    if request.param == "exported":
        return play(request.getfixturevalue("exported"))
    hurry = {"tickbridge.hurry": request.param == "hurried"}
    return headless if request.param == "headless" else play(project, show=True, parameters=hurry)


def test_the_screen_has_a_windows_size_under_every_stretch(played, in_a_window):
    assert played["screen"] == in_a_window["screen"]
    assert played["screen"][0] == [0, "[P: (0.0, 0.0), S: (320.0, 360.0)]"]
    assert len(played["screen"]) == 31


def test_notifiers_and_enablers_fire_as_in_a_window(played, in_a_window):
    # Within one tick, the order of 3D ones rests on the renderer's own arrays.
    assert sorted(played["notifiers"]) == sorted(in_a_window["notifiers"])
    kinds = {re.sub(r" \d+", "", what) for _, what in in_a_window["notifiers"]}
    assert len({kind for kind in kinds if "freed" not in kind}) == 4 * 2  # classes, directions
    assert "VisibleOnScreenNotifier2D freed" in kinds


@pytest.mark.parametrize("show", [False, True])
def test_a_camera_sensors_pictures_fire_no_notifier(project, in_a_window, show):
    played = play(project, show=show, parameters={"camera": 1})
    assert sorted(played["notifiers"]) == sorted(in_a_window["notifiers"])
    assert played["screen"] == in_a_window["screen"]


def test_a_sound_ends_by_the_games_time(played):
    assert played["sounds"] == [
        [16, "AudioStreamPlayer3D"],
        [31, "AudioStreamPlayer"],
        [31, "AudioStreamPlayer2D"],
    ]


def test_a_slow_first_frame_does_not_end_a_sound_early(project, headless):
    assert play(project, 40, parameters={"stall": 1})["sounds"] == headless["sounds"]


def test_every_view_gives_the_same_observations_and_paths(played, headless):
    assert played["seen"] == headless["seen"]
    assert played["seen"][60][0][0] == pytest.approx(1)  # It moves in _process.
    assert played["path"] == headless["path"]
    assert played["path"][0][0] <= 3


def test_a_shown_game_is_no_faster_than_real_time(project, override):
    """The game times itself, and its ticks are longer than any machine needs to draw one."""
    override("[physics]\ncommon/physics_ticks_per_second=4\n")
    times = [usec for _, usec in play(project, 6, show=True)["real_usec"]]
    # The pace may make up for 0.1 s, and does not hold back the first frame.
    assert times[4] - times[0] > 3 * 250_000 - 100_000


def test_the_seed_reaches_other_autoloads(played, headless):
    assert played["random"] == headless["random"]


def test_another_seed_gives_other_autoloads_other_numbers(project, headless):
    assert play(project, 1, seed=6)["random"] != headless["random"]


def test_the_chosen_scene_starts_and_the_main_one_never_does(played):
    assert played["start"] == [[0, LEVEL]]


def test_arguments_reach_both_of_godots_lists_and_never_godot_itself(played):
    ((_, (for_all, for_user)),) = played["arguments"]
    assert for_user == ARGS
    assert [arg for arg in for_all if arg in ARGS] == ["--speed=2", "--hard", "easy"]


def test_a_game_may_be_a_scenes_file(project):
    assert play(project / "level.tscn", 1, scene=None)["start"] == [[0, LEVEL]]


def test_a_missing_scene_is_refused_and_those_with_agents_are_named(project):
    with pytest.raises(InputError, match=r"no scene res://gone.tscn.*res://level.tscn") as refusal:
        tickbridge.launch(project, scene="res://gone.tscn")
    assert "menu.tscn" not in str(refusal.value)


def test_an_export_refuses_a_scene_that_it_lacks(exported):
    with pytest.raises(tickbridge.BridgeError, match=r"no scene res://gone\.tscn"):
        play(exported, scene="res://gone.tscn")


def test_every_exported_property_of_the_addon_survives_an_export(project, exported):
    def read(game):
        with tickbridge.launch(game, scene="res://properties.tscn") as hub:
            return dict(pair for _, pair in json.loads(hub.call("diary"))["properties"])

    values = read(project)
    assert values["TickAgent.discrete_branches"] == "PackedInt32Array(0, 0)"
    assert values["TickRaySensor2D.detectable_groups"] == 'PackedStringArray("", "")'
    assert read(exported) == values


def test_what_cannot_be_made_the_same_is_named_once_with_its_line(project, capfd):
    flags = ["--instances", "2", "--policy", "random", "--steps", "20"]
    assert main(["serve", "--launch", str(project / "hazards.tscn"), *flags]) == 0
    said = capfd.readouterr().err
    lines = (project / "hazards.gd").read_text().splitlines()
    marked = [number for number, line in enumerate(lines, 1) if line.endswith("# warned")]
    assert sorted(map(int, re.findall(r" at res://hazards.gd:(\d+) ", said))) == marked
    assert said.count("/root/Hazards/Chorus: Its `finished` comes by the clock") == 1
    assert said.count("/root/Hazards/Eye: Depth of field") == 1


def test_a_game_that_follows_the_rules_gets_no_warning(project, caplog):
    play(project, 3)
    assert not [record.message for record in caplog.records if record.levelname == "WARNING"]


def test_errors_are_reported_whatever_the_settings_and_fill_no_log(project, caplog):
    with tickbridge.launch(project, scene="res://hazards.tscn", parameters={"faulty": 1}) as hub:
        observations(hub, "agent", 20)
        assert not hub.call("has_log")
    assert len([each for each in caplog.records if each.levelname == "ERROR"]) == 1
    assert "res://hazards.gd:" in caplog.text


@pytest.fixture
def see_box(project, override):
    """`see_box()` is a pixel of the box in a Forward+ project."""
    override('[rendering]\nrenderer/rendering_method="forward_plus"\n')

    def see(**options):
        limits = {"startup_timeout": None, "timeout": None}  # Shaders compile for long.
        with tickbridge.launch(project / "box.tscn", **limits, **options) as hub:
            return hub.receive()["agent"].obs["eye"][0, 42, 42].tolist()

    return see


def test_cameras_draw_with_the_projects_renderer(see_box, caplog):
    pixel = see_box()
    if "Vulkan is missing" in caplog.text and not os.environ.get("CI"):
        pytest.skip("needs Vulkan")
    assert pixel == [76, 0, 0]
    assert "Compatibility" not in caplog.text


@pytest.mark.parametrize("renderer", ["compatibility", "project"], ids=["asked", "no Vulkan"])
def test_the_compatibility_renderer_in_its_place_is_warned_of(
    see_box, renderer, caplog, monkeypatch
):
    if sys.platform != "linux" and renderer == "project":
        pytest.skip("other systems have more drivers than Vulkan")
    monkeypatch.setenv("VK_DRIVER_FILES", "none.json")
    assert see_box(renderer=renderer) == [0, 0, 0]
    assert re.search(r"Forward\+, so their pixels will differ.*mesa-vulkan-drivers", caplog.text)
