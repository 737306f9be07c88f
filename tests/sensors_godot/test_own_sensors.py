"""The buffer sensor, stacking, users' own sensors and the test helper."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tickbridge
from sensors_godot.lab_tools import Code, Space, agent, node, ref, to_code


def buffer_agent(size=2, **properties):
    sensor = node("TickBufferSensor", name="sensor", size=size, **properties)
    return agent(sensor, buffer=ref("sensor"))


def scripted(shape, method, *arguments):
    return node("scripted", name="sensor", shape=shape, method=method, arguments=list(arguments))


def compare(lab, sensor, expected, tolerance=0.0):
    lab.build(sensor)
    return lab.evaluate(f'helper.compare(node("sensor"), {to_code(expected)}, {tolerance})')


@pytest.mark.parametrize(("most", "warns"), [(3, False), (2, True)])
def test_a_buffer_holds_this_decisions_entities_padded_or_cut(plain_lab, caplog, most, warns):
    plain_lab.build(buffer_agent(max=most))
    for _ in range(9):
        batch = plain_lab.step()
        count = int(batch.obs["vector"][0, 0])
        rows = [[count, index] for index in range(count % 4)] + [[0, 0]] * most
        assert batch.obs["sensor"][0].tolist() == rows[:most]
    assert caplog.text.count("3 entities were given, but it holds 2") == warns


def test_a_buffer_asks_for_entities_and_drops_those_of_an_old_episode(plain_lab):
    plain_lab.see(agent(node("TickBufferSensor", name="sensor", max=2, size=1)))
    plain_lab.evaluate('node("sensor").observing.connect(node("sensor").append.bind([7]))')
    plain_lab.evaluate('node("sensor").append([5])')
    plain_lab.hub.reset()
    assert plain_lab.hub.receive(timeout=60).popitem()[1].obs["sensor"].tolist() == [[[7], [0]]]


def test_an_entity_of_the_wrong_size_is_an_error(launch):
    with pytest.raises(
        tickbridge.BridgeError, match="sensor: append got 2 values, but `size` is 3"
    ):
        lab = launch(buffer_agent(size=3))
        for _ in range(4):
            lab.step()


@pytest.mark.parametrize("shape", [[5], [3, 5], [2, 3, 5]])
def test_5_channels_stacked_4_deep_start_each_episode_as_zeros(plain_lab, shape):
    plain_lab.build(agent(node("channels", name="sensor", shape=shape, stack=4), max_steps=5))
    indices = np.arange(np.prod(shape)).reshape(shape)

    def stack(*frames):
        return np.concatenate([(indices + 100 * frame) * (frame > 0) for frame in frames], -1)

    for frames in [(0, 0, 0, 1), (0, 0, 1, 2), (0, 1, 2, 3), (1, 2, 3, 4), (2, 3, 4, 5)]:
        assert_array_equal(plain_lab.observe(), stack(*frames))
    batch = plain_lab.step()
    assert_array_equal(batch.ended.obs["sensor"][0], stack(3, 4, 5, 6))
    assert_array_equal(batch.obs["sensor"][0], stack(0, 0, 0, 7))
    assert_array_equal(plain_lab.observe(), stack(0, 0, 7, 8))


def test_every_sensor_stacks_and_tells_its_kind(drawn_lab):
    groups = ["a", "b", "c", "d", "e"]
    sensors = {
        "TickRaySensor2D": ({}, "rays", (56,)),
        "TickRaySensor3D": ({"distances_only": True}, "rays", (28,)),
        "TickGridSensor2D": ({"detectable_groups": groups, "cells": (5, 3)}, "grid", (3, 5, 20)),
        "TickGridSensor3D": ({"detectable_groups": groups}, "grid", (9, 9, 20)),
        "TickBufferSensor": ({}, "buffer", (16, 16)),
        "TickCameraSensor": ({"camera": ref("eye"), "grayscale": True}, "image", (84, 84, 4)),
        "TickTextureSensor": (
            {"texture": Code("make_texture(1, 1, [1, 2, 3], 4, false)")},
            "image",
            (1, 1, 12),
        ),
    }
    nodes = [node(kind, name=kind, stack=4, **each[0]) for kind, each in sensors.items()]
    drawn_lab.build(agent(*nodes), node("Camera2D", name="eye"))
    batch = drawn_lab.step()
    specs = list(drawn_lab.hub.behaviors.values())[-1].sensors[1:]
    found = {spec.name: (spec.kind, batch.obs[spec.name].shape[1:]) for spec in specs}
    assert found == {kind: each[1:] for kind, each in sensors.items()}


ENCODINGS = {
    "rays": (([9], "add_rays", [0, -1, -2], [0.25, 0.5, 0.0], 1), [1, 0, 0.25, 0, 0, 0.5, 0, 1, 1]),
    "distances": (([2], "add_ray_distances", [0.25, 7.0]), [0.25, 1]),
    "grid": (([1, 3, 1], "add_grid", [2, 0, 0, 0, 0, 0, 0, 0], (2, 2), 0, 0), [[[0], [0], [1]]]),
    "entities": (([2, 2], "add_entities", [1, 2]), [[1, 2], [0, 0]]),
    "image": (
        ([2, 1, 3], "add_image", [255, 0, 0, 9, 0, 0, 255, 9], 1, 2, True),
        [[[0, 0, 1]], [[1, 0, 0]]],
    ),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_users_sensor_reaches_the_encoders(plain_lab, name):
    call, expected = ENCODINGS[name]
    assert compare(plain_lab, scripted(*call), expected) == ""


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (([3], "add_rays", [0], [], 1), "one group and one fraction"),
        (([3], "add_rays", [0], [0.5], -1), "`group_count` is out of range"),
        (([1, 1, 1], "add_grid", [0], (1, 1), 0, 0), "8 floats for each footprint"),
        (([1, 1, 1], "add_grid", [], (0, 1), 0, 0), "positive and finite"),
        (([2, 2], "add_entities", [1, 2, 3]), "got 3 floats. Give 2 for each"),
        (([1, 1, 3], "add_image", [1, 2], 1, 1, False), "got 2 bytes"),
    ],
)
def test_an_encoder_refuses_what_does_not_fit(launch, call, error):
    with pytest.raises(tickbridge.BridgeError, match=error):
        launch(agent(scripted(*call))).step()


@pytest.mark.parametrize(
    ("surplus", "expected", "tolerance", "verdict"),
    [
        (0, [100, 101, 102, 103], 0, ""),
        (0, [[[100, 101.05]], [[102, 103]]], 0.1, ""),
        (0, [100, 101, 7, 8], 0, "[2] is 102.0, but should be 7.0 (2 of 4 values differ)."),
        (
            0,
            [[[100, 101]], [[7, 103]]],
            0,
            "[1, 0, 0] is 102.0, but should be 7.0 (1 of 4 values differ).",
        ),
        (
            -1,
            [[[100, 101]], [[102, 0]]],
            0,
            "[1, 0, 1] was never written, but should be 0.0 (1 of 4 values differ).",
        ),
        (1, [100, 101, 102, 103], 0, "5 values were written, but the frame holds 4."),
        (
            0,
            [[[100, 101], [102, 103]]],
            0,
            "The expected values do not have the sensor's shape, [2, 1, 2].",
        ),
    ],
)
def test_the_helper_names_the_first_difference(plain_lab, surplus, expected, tolerance, verdict):
    sensor = node("channels", name="sensor", shape=[2, 1, 2], surplus=surplus)
    assert compare(plain_lab, sensor, expected, tolerance) == verdict


def test_the_helper_fills_the_frame_first_and_sees_stray_writes(plain_lab):
    stray = scripted([1, 1, 1], "set_cell", 0, 1, 0, 1.0)
    assert compare(plain_lab, stray, [-1337]) == "1 writes lay outside the shape [1, 1, 1]."
    assert plain_lab.evaluate('helper.capture(node("sensor"))').tolist() == [-1337]


def test_the_helper_works_on_the_addons_sensors_with_no_agent(drawn_lab):
    space = Space(2)
    grid = space.node("TickGridSensor", name="grid", detectable_groups=["food"], cells=(2, 1))
    camera = node("TickCameraSensor", name="camera", camera=ref("eye"), width=2, height=2)
    drawn_lab.build(grid, camera, node("Camera2D", name="eye"), space.ball("food", (9, 0), 2))
    assert drawn_lab.evaluate('helper.compare(node("grid"), [[[0], [1]]])') == ""
    assert drawn_lab.evaluate(f'helper.compare(node("camera"), {[0, 0, 1] * 4})') == ""
