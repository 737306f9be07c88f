import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sensors_godot.lab_tools import GROUPS, agent, node, ref

MISS = [0, 0, 1, 1]
ONLY_3D = pytest.mark.parametrize("physics", ["3d", "3d-jolt"])
RAY_AND_SPHERE = pytest.mark.parametrize("radius", [0.0, 2.0])


def rays(space, **properties):
    defaults = {"detectable_groups": GROUPS, "ray_count": 1, "length": 100, "max_degrees": 90}
    return space.node("TickRaySensor", name="sensor", **defaults | properties)


def assert_near(values, expected):
    assert_allclose(values, np.ravel(expected), atol=1e-3)


def three_things(space):
    return (
        space.ball("food", (0, 50), 10),
        space.ball("wall", (30, 0), 10, kind="Area"),
        space.ball("rock", (-70, 0), 10),
    )


def test_each_ray_is_a_one_hot_a_miss_flag_and_a_fraction_from_the_middle_outward(lab, space):
    seen = lab.see(agent(rays(space, ray_count=5)), *three_things(space))
    assert_near(seen, [[1, 0, 0, 0.4], MISS, MISS, [0, 1, 0, 0.2], [0, 0, 0, 0.6]])
    assert lab.step().obs["sensor"].dtype == np.float32


def test_distances_alone_from_right_to_left(lab, space):
    sensor = rays(space, ray_count=5, order=1, distances_only=True)
    assert_near(lab.see(agent(sensor), *three_things(space)), [0.2, 1, 0.4, 1, 0.6])


@RAY_AND_SPHERE
@pytest.mark.parametrize("seed", range(3))
def test_a_turned_fan_among_balls_agrees_with_geometry(lab, space, seed, radius):
    random = np.random.default_rng(seed)
    eye, turn = random.uniform(-500, 500, 2), random.uniform(-3, 3)
    bearings, groups = random.uniform(0, math.tau, 12), random.integers(2, size=12)
    offsets = np.c_[np.cos(bearings), np.sin(bearings)] * random.uniform(25, 110, (12, 1))
    balls = [space.ball(GROUPS[g], eye + at, 8) for g, at in zip(groups, offsets, strict=True)]
    sensor = rays(space, ray_count=32, max_degrees=155, order=1, radius=radius)
    seen = lab.see(space.node("Node", agent(sensor), at=eye, left_turn=turn), *balls).reshape(32, 4)

    angles = np.radians(np.linspace(-65, 245, 32)) + turn
    along = np.c_[np.cos(angles), np.sin(angles)] @ offsets.T
    aside = np.sqrt((offsets**2).sum(1) - along**2)
    depth = np.sqrt(np.maximum((8 + radius) ** 2 - aside**2, 0))
    fractions = np.where((depth > 0) & (along > 0), (along - depth) / 100, np.inf)
    nearest, hit = fractions.min(1), fractions.min(1) < 1
    expected = np.c_[
        np.eye(2)[groups[fractions.argmin(1)]] * hit[:, None], ~hit, np.minimum(nearest, 1)
    ]
    # Godot finds a sphere's contact in steps, and may pass one that only grazes.
    clear = ~((depth > 0) & (depth < 5) & (along > 0)).any(1) if radius else np.full(32, True)
    assert (hit & clear).sum() >= 5
    assert_allclose(seen[clear], expected[clear], atol=1e-3)


def test_a_sphere_is_stopped_by_a_gap_that_a_ray_passes(lab, space):
    posts = [space.box("wall", (side * 12, 60), 20, 20) for side in (-1, 1)]
    assert_near(lab.see(agent(rays(space)), *posts), MISS)
    assert_near(lab.see(agent(rays(space, radius=2.5)), *posts), [0, 1, 0, 0.485])


@RAY_AND_SPHERE
def test_no_part_of_the_agents_own_body_is_hit(lab, space, radius):
    shield = space.ball("wall", (0, 20), 3, kind="Area")
    nose = space.node("Node", space.ball("wall", (0, 30), 3))
    sensor = rays(space, radius=radius, at=(0, -20))
    body = space.ball("wall", (0, 0), 5, shield, nose, agent(sensor), kind="CharacterBody")
    assert_near(lab.see(body, space.box("food", (0, 60), 20, 20)), [1, 0, 0, 0.7 - radius / 100])


def test_a_named_body_is_passed_until_a_part_leaves_it(lab, space):
    body = space.node("Node", space.ball("wall", (0, 20), 5, name="bullet"), name="ship")
    assert_near(lab.see(agent(rays(space, body=ref("ship"))), body), MISS)
    lab.evaluate('node("bullet").reparent(node("ship").get_parent())')
    assert_near(lab.observe(), [0, 1, 0, 0.15])


def test_the_body_may_be_freed(lab, space):
    things = space.ball("wall", (0, 20), 5, name="ship"), space.ball("food", (0, 50), 10)
    lab.see(agent(rays(space, body=ref("ship"))), *things)
    lab.evaluate('node("ship").queue_free()')
    lab.observe()
    assert_near(lab.observe(), [1, 0, 0, 0.4])


def test_masks_areas_and_length_can_change_as_the_game_plays(lab, space):
    things = (
        space.ball("wall", (0, 20), 5, kind="Area"),
        space.ball("food", (0, 50), 10, collision_layer=4),
    )
    assert_near(lab.see(agent(rays(space)), *things), [0, 1, 0, 0.15])
    for change, expected in [
        ('"collide_with_areas", false', [1, 0, 0, 0.4]),
        ('"length", 50', [1, 0, 0, 0.8]),
        ('"collision_mask", 3', MISS),
    ]:
        lab.evaluate(f'node("sensor").set({change})')
        assert_near(lab.observe(), expected)


@RAY_AND_SPHERE
def test_length_and_radius_scale_with_the_carrier(lab, space, radius):
    scale = (2, 2, 2) if space.is_3d else (2, 2)
    carrier = space.node("Node", agent(rays(space, radius=radius)), scale=scale)
    seen = lab.see(carrier, space.box("food", (0, 160), 20, 20))
    assert_near(seen, [1, 0, 0, (150 - 2 * radius) / 200])


def test_a_reparented_sensor_follows_its_new_carrier(lab, space):
    carriers = space.node("Node", agent(rays(space))), space.node("Node", name="other", at=(50, 0))
    assert_near(lab.see(*carriers, space.ball("food", (50, 50), 10)), MISS)
    lab.evaluate('node("agent").reparent(node("other"))')
    assert_near(lab.observe(), [1, 0, 0, 0.4])


@ONLY_3D
def test_offsets_tilt_the_rays(lab, space):
    floor = space.box("wall", (0, 0), 400, 400, position=(0, -25, 0))
    assert_near(lab.see(agent(rays(space, start_offset=3, end_offset=-9)), floor), [0, 1, 0, 0.25])


@ONLY_3D
def test_a_sphere_that_starts_in_the_floor_reports_what_stops_it(lab, space):
    floor = space.box("wall", (0, 0), 400, 400, position=(0, -26, 0))
    seen = lab.see(agent(rays(space, radius=2)), floor, space.ball("food", (0, 50), 10))
    assert_near(seen, [1, 0, 0, 0.38])


def test_rays_hit_a_tile_map(plain_lab):
    sensor = node(
        "TickRaySensor2D", name="sensor", detectable_groups=GROUPS, ray_count=1, position=(5, 0)
    )
    plain_lab.see(agent(sensor), node("tiles", groups=["wall"], solid=[(0, -5)]))
    assert_near(plain_lab.observe(), [0, 1, 0, 0.2])
