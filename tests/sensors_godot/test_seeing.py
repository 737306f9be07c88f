"""Sensors that draw themselves, and that say what is wrong with them."""

import json
import subprocess

import numpy as np
import pytest

import tickbridge
from sensors_godot.lab_tools import GROUPS, Code, Space, agent, node, ref
from tickbridge.running.launcher.display import VirtualDisplay, has_display

AUTO, ALWAYS, NEVER = range(3)
FLAT = Space(2)
DIMENSIONS = pytest.mark.parametrize("physics", ["2d", "3d"])


@pytest.fixture
def shown_lab(launch, monkeypatch):
    display = None if has_display() else VirtualDisplay()
    for name, value in (display.environment if display else {}).items():
        monkeypatch.setenv(name, value)
    lab = launch(show=True)
    yield lab
    lab.hub.close()
    if display:
        display.stop()


def eye_from_above(space):
    """It sees 64 by 64, a pixel to a unit, as the drawn lab's window does."""
    if not space.is_3d:
        return node("Camera2D", name="eye")
    down = (-np.pi / 2, 0, 0)
    return node("Camera3D", name="eye", projection=1, size=64, position=(0, 20, 0), rotation=down)


def look(lab, space, kind, debug_draw=ALWAYS, **properties):
    """The window's green, which the blue background lacks, and what a camera sensor sees."""
    sensor = space.node(kind, detectable_groups=GROUPS, debug_draw=debug_draw, **properties)
    camera = node("TickCameraSensor", name="sensor", camera=ref("eye"))
    lab.see(agent(sensor, camera), eye_from_above(space), space.ball("food", (-20, 20), 4))
    lab.observe()
    frame = lab.observe()
    return np.frombuffer(lab.evaluate("look()"), np.uint8).reshape(64, 64, 3)[..., 1], frame


@DIMENSIONS
def test_a_ray_is_drawn_as_far_as_its_hit_but_not_into_a_camera_sensor(drawn_lab, space):
    green, frame = look(drawn_lab, space, "TickRaySensor", ray_count=1, length=60, at=(-20.5, -20))
    rows, columns = np.nonzero(green > 100)
    assert set(columns) == {11}
    assert (rows.min(), rows.max()) == pytest.approx((16, 52), abs=1)
    assert (frame == (0, 0, 1)).all()


@DIMENSIONS
@pytest.mark.parametrize("axes", [0, 1])
def test_a_grid_fills_the_cell_that_holds_something(drawn_lab, space, axes):
    green, frame = look(
        drawn_lab, space, "TickGridSensor", cells=(5, 3), cell_size=(10, 20), axes=axes
    )
    assert np.argwhere(green[12::20, 12:53:10] > 20).tolist() == [[0, 0]]
    assert (frame == (0, 0, 1)).all()


def test_sensors_draw_by_themselves_only_in_a_game_that_is_shown(drawn_lab, shown_lab):
    assert not look(drawn_lab, FLAT, "TickRaySensor", AUTO)[0].any()
    assert look(shown_lab, FLAT, "TickRaySensor", AUTO)[0].any()
    assert not look(shown_lab, FLAT, "TickRaySensor", NEVER)[0].any()


def test_in_the_editor_sensors_draw_and_warn(godot, lab_project):
    command = [godot, "--headless", "--editor", "--path", lab_project, "--", "check"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=170)
    assert "SCRIPT ERROR" not in done.stderr, done.stderr
    assert json.loads(done.stdout.partition("report ")[2].splitlines()[0]) == {
        "rays_2d": [[], 2 * 5],
        "rays_3d": [[], 2 * 7],
        "grid_2d": [["`detectable_groups` is empty. List a group for each channel."], 0],
        "grid_3d": [[], 2 * (6 + 4)],
        "buffer": [[], 0],
        "camera": [["`camera` is not a Camera2D or a Camera3D. Choose one."], 0],
        "texture": [["`texture` is empty. Choose one."], 0],
    }


@pytest.mark.parametrize(
    ("kind", "properties", "warning"),
    [
        ("TickRaySensor2D", {"ray_count": 0}, "`ray_count` is 0"),
        ("TickRaySensor2D", {"ray_count": 10**9}, "`ray_count` is over"),
        ("TickRaySensor2D", {"length": Code("NAN")}, "`length` is nan"),
        ("TickRaySensor3D", {"radius": -1}, "`radius` is -1"),
        ("TickRaySensor3D", {"max_degrees": 0}, "All rays point the same way"),
        ("TickRaySensor3D", {"collision_mask": 0}, "`collision_mask` is empty"),
        ("TickRaySensor3D", {"detectable_groups": ["a", "a"]}, "`a` is listed twice"),
        ("TickGridSensor2D", {"detectable_groups": [""]}, "group 0 has no name"),
        ("TickGridSensor2D", {"detectable_groups": GROUPS, "cells": (3, 0)}, "`cells` is (3, 0)"),
        ("TickGridSensor3D", {"detectable_groups": GROUPS, "height": 0}, "`height` is 0"),
        ("TickBufferSensor", {"max": 0}, "`max` is 0"),
        ("TickCameraSensor", {"camera": ref("agent")}, "not a Camera2D or a Camera3D"),
    ],
)
def test_a_bad_setting_gives_one_warning(plain_lab, kind, properties, warning):
    sensor = node(kind, name="sensor", **properties)
    # Outside a running agent, which would refuse to play.
    plain_lab.build(node("Node", sensor, name="agent"))
    found = plain_lab.evaluate('node("sensor")._get_configuration_warnings()')
    found.remove("No agent reads this sensor. Move it below a TickAgent.")
    assert len(found) == 1
    assert warning in found[0]


@pytest.mark.parametrize("kind", ["TickGridSensor3D", "TickCameraSensor", "TickTextureSensor"])
def test_in_the_game_a_sensor_that_cannot_work_is_an_error_that_names_it(launch, kind):
    with pytest.raises(tickbridge.BridgeError, match=r"agent/broken: `\w+` is"):
        launch(agent(node(kind, name="broken"))).step()


@pytest.mark.parametrize("kind", ["TickRaySensor", "TickGridSensor"])
def test_a_place_that_is_not_finite_is_an_error_and_not_an_empty_world(launch, kind):
    sensor = FLAT.node(
        kind, name="lost", detectable_groups=GROUPS, position=Code("Vector2(NAN, 0)")
    )
    with pytest.raises(tickbridge.BridgeError, match=r"'lost'.*NaN"):
        launch(agent(sensor)).step()
