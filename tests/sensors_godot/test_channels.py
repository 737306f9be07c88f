"""Rays and grids tell colliders apart by group, class or physics layer."""

import json
import math

import pytest
from numpy.testing import assert_allclose

import tickbridge
from sensors_godot.lab_tools import Code, agent, node
from tickbridge.cli.main import main
from tickbridge.testing.inspection.findings import BlindSpots


def rays(space, entries, **properties):
    properties = {"ray_count": 3, "length": 100, "max_degrees": 90} | properties
    return space.node("TickRaySensor", name="sensor", detectable_groups=entries, **properties)


def grid(space, entries):
    sizes = {"cells": Code("Vector2i(3, 3)"), "cell_size": (50, 50)}
    return space.node("TickGridSensor", name="sensor", detectable_groups=entries, **sizes)


def three_kinds(space):
    """Ahead, right and left."""
    return (
        space.ball("rock", (0, 50), 10, kind="Area"),
        space.ball("rock", (50, 0), 10, collision_layer=4),
        space.ball("food", (-50, 0), 10, collision_layer=2),
    )


def test_both_sensors_mix_classes_layers_and_groups(lab, space):
    entries = [f"class:Area{space.suffix}", "layer:3", "food", "layer:2"]
    seen = lab.see(agent(rays(space, entries)), *three_kinds(space)).reshape(3, 6)
    assert seen[:, :4].tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
    seen = lab.see(agent(grid(space, entries)), *three_kinds(space))
    assert list(zip(*seen.nonzero(), strict=True)) == [(0, 1, 0), (1, 0, 2), (1, 2, 1)]


@pytest.mark.parametrize("physics", ["2d"])
@pytest.mark.parametrize("entry", ["class:LabTiles", "class:TileMapLayer", "layer:ground"])
def test_a_scripts_class_and_a_tile_maps_named_layer(lab, space, entry):
    tiles = node("LabTiles", solid=[Code("Vector2i(0, -5)")], position=(-5, 0))
    sensor = rays(space, ["layer:2", entry], ray_count=1)
    assert_allclose(lab.see(tiles, agent(sensor)), [0, 1, 0, 0.4], atol=1e-3)


@pytest.mark.parametrize(("turns", "fraction"), [(True, 1), (False, 0.4)])
def test_rays_can_keep_the_worlds_directions(lab, space, turns, fraction):
    sensor = rays(space, [], ray_count=1, distances_only=True, turns_with_agent=turns)
    carrier = space.node("Node", agent(sensor), left_turn=math.pi / 2)
    assert_allclose(lab.see(carrier, space.ball("rock", (0, 50), 10)), [fraction], atol=1e-3)


@pytest.mark.parametrize("physics", ["2d"])
def test_an_unknown_class_or_layer_is_an_error(launch, space):
    with pytest.raises(tickbridge.InputError, match=r"no class `Mobb`.* no physics layer `33`"):
        launch(agent(rays(space, ["class:Mobb", "layer:33"]))).step()


@pytest.mark.parametrize("physics", ["2d"])
def test_the_game_says_why_each_channel_is_blind(launch, space):
    causes = {
        "zebra": "No node in the game matches",
        "StaticBody2D": "Write 'class:StaticBody2D'",
        "Foods": "is in 'food'",
        "sprite": "is no body, area or tile map",
        "water": "Turn on `collide_with_areas`",
        "ghost": "no layer of the sensor's `collision_mask`",
        "food": "none came within reach",
        "layer:2": "counts as 'food'",
    }
    seeker = agent(rays(space, list(causes), collision_mask=3, collide_with_areas=False))
    lab = launch(
        seeker,
        node("Sprite2D", groups=["sprite"]),
        space.ball("water", (0, 50), 10, kind="Area"),
        space.ball("ghost", (0, 50), 10, collision_layer=8),
        space.ball("food", (0, 500), 10, collision_layer=2),
        parameters={"tickbridge.tools": 1},
    )
    lab.step()
    spots = BlindSpots()
    spots.ask(lab.hub)
    lab.build(seeker)  # What was once there is remembered.
    spots.ask(lab.hub)
    (behavior,) = lab.hub.behaviors
    for channel, cause in enumerate(causes.values()):
        assert cause in spots.cause(behavior, "sensor", channel)


@pytest.mark.parametrize("physics", ["2d"])
@pytest.mark.parametrize("sensor", [rays, grid])
def test_inspect_names_the_dead_channel_and_its_cause(lab_project, space, sensor, capsys):
    nodes = [agent(sensor(space, ["food", "Area2D"])), *three_kinds(space)]
    main(["inspect", str(lab_project), "--json", "--steps=20", f"--arg={json.dumps(nodes)}"])
    findings = json.loads(capsys.readouterr().out)["findings"]
    (message,) = [each["message"] for each in findings if each["sensor"] == "sensor"]
    assert "never saw 'Area2D'" in message
    assert "Write 'class:Area2D'" in message
