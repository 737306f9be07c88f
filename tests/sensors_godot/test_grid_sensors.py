import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sensors_godot.lab_tools import GROUPS, Code, Space, agent, node, resource, to_code

COUNTING = ML_AGENTS = 1


def grid(space, **properties):
    """3 rows of 5 cells, each 10 wide and 20 deep."""
    defaults = {"detectable_groups": GROUPS, "cells": (5, 3), "cell_size": (10, 20)}
    return space.node("TickGridSensor", name="sensor", **defaults | properties)


def marked(cells):
    return np.argwhere(cells).tolist()


def test_the_far_left_corner_is_row_0_and_column_0(lab, space):
    seen = lab.see(agent(grid(space)), space.ball("wall", (-20, 20), 2))
    assert seen.shape == (3, 5, 2)
    assert marked(seen) == [[0, 0, 1]]


def test_with_ml_agents_axes_row_0_is_on_the_right_and_column_0_at_the_rear(lab, space):
    things = space.ball("wall", (-20, 20), 2), space.ball("food", (20, 0), 2)
    seen = lab.see(agent(grid(space, axes=ML_AGENTS)), *things)
    assert seen.shape == (5, 3, 2)
    assert marked(seen) == [[0, 1, 0], [4, 2, 1]]


@pytest.mark.parametrize(("turns", "cell"), [(True, [0, 2, 0]), (False, [1, 0, 0])])
def test_it_turns_with_the_agent_if_asked(lab, space, turns, cell):
    sensor = grid(space, turns_with_agent=turns)
    body = space.node("Node", agent(sensor), at=(100, 50), left_turn=np.pi / 2)
    assert marked(lab.see(body, space.ball("food", (80, 50), 2))) == [cell]


@pytest.mark.parametrize(("encoding", "cell"), [(0, [0, 1]), (COUNTING, [2, 1])])
def test_a_cell_holds_its_nearest_object_or_the_counts(lab, space, encoding, cell):
    places = {(0, 26): "food", (0, 14): "wall", (2, 20): "food", (0, 12): "rock"}
    balls = [space.ball(group, at, 1, kind="Area") for at, group in places.items()]
    seen = lab.see(agent(grid(space, encoding=encoding)), *balls)
    assert seen[0, 2].tolist() == cell
    assert seen.sum() == sum(cell)


def test_a_tile_fills_its_cell_and_not_those_that_it_touches(lab, space):
    tiles = space.box("wall", (10, 0), 10, 20), space.box("wall", (30, 0), 10, 20)
    assert marked(lab.see(agent(grid(space)), *tiles)) == [[1, 3, 1]]


def test_the_agents_own_body_and_masked_layers_are_left_out(lab, space):
    parts = space.ball("food", (10, 0), 2, kind="Area"), agent(grid(space, collision_mask=1))
    hidden = space.ball("food", (0, 20), 2, collision_layer=2)
    seen = lab.see(space.ball("food", (0, 0), 2, *parts), hidden, space.ball("food", (-10, 0), 2))
    assert marked(seen) == [[1, 1, 0]]


def test_a_moved_area_shows_in_the_very_next_observation(lab, space):
    lab.see(agent(grid(space)), space.ball("food", (500, 0), 2, kind="Area", name="food"))
    for column in range(5):
        lab.evaluate(f'node("food").set_position({to_code(space.point(column * 10 - 20, 0))})')
        assert marked(lab.observe()) == [[1, column, 0]]


def test_more_objects_than_one_query_holds_at_first_are_all_counted(lab, space):
    balls = [space.ball("food", (0, index / 100), 1) for index in range(300)]
    assert lab.see(agent(grid(space, encoding=COUNTING)), *balls)[1, 2, 0] == 300


def test_more_objects_than_godot_can_find_give_a_warning(plain_lab, caplog):
    space = Space(2)
    plain_lab.see(agent(grid(space)), *[space.ball("food", (0, 0), 1)] * 2050)
    assert "at most 2048 shapes" in caplog.text


@pytest.mark.parametrize("physics", ["3d", "3d-jolt"])
def test_a_3d_grid_stays_level_and_senses_only_its_slab(lab, space):
    sensor = grid(space, height=4, rotation=(-0.7, 0, 0.4))
    low = space.ball("food", (0, 0), 2, position=(0, -3, -20))
    high = space.ball("wall", (0, 0), 2, position=(10, 5, 0))
    assert marked(lab.see(agent(sensor), low, high)) == [[0, 2, 0]]


def test_a_tile_map_marks_its_tiles(plain_lab):
    tiles = node("tiles", groups=["wall"], solid=[(0, 0), (1, 0), (2, 0), (0, 1), (4, 2)])
    sensor = grid(Space(2), cell_size=(10, 10), position=(25, 15))
    plain_lab.see(agent(sensor), tiles)
    expected = [[1, 1, 1, 0, 0], [1, 0, 0, 0, 0], [0, 0, 0, 0, 1]]
    assert_array_equal(plain_lab.observe()[..., 1], expected)


def shapes_of(space):
    if not space.is_3d:
        corners = [(-20, -15), (25, -5), (10, 20), (-15, 12)]
        return [
            resource("CircleShape2D", radius=17),
            resource("RectangleShape2D", size=(45, 14)),
            resource("CapsuleShape2D", height=60, radius=7),
            resource("SegmentShape2D", a=(-20, 5), b=(30, 25)),
            resource(
                "ConvexPolygonShape2D", points=Code(f"PackedVector2Array({to_code(corners)})")
            ),
            resource(
                "ConcavePolygonShape2D", segments=Code(f"PackedVector2Array({to_code(corners)})")
            ),
        ]
    corners = [(-20, 0, -15), (25, 3, -5), (10, -9, 20), (-15, 12, 12), (0, 20, 0), (9, 9, -20)]
    points = Code(f"PackedVector3Array({to_code(corners)})")
    return [
        resource("SphereShape3D", radius=17),
        resource("BoxShape3D", size=(45, 9, 14)),
        resource("CapsuleShape3D", height=60, radius=7),
        resource("CylinderShape3D", height=40, radius=12),
        resource("ConvexPolygonShape3D", points=points),
        resource("ConcavePolygonShape3D", data=points, backface_collision=True),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_every_kind_of_shape_covers_the_cells_that_the_physics_engine_says(lab, space, seed):
    random = np.random.default_rng(seed)
    things, groups = [], []
    for shape in shapes_of(space):
        groups.append(f"shape{len(groups)}")
        collider = space.node("CollisionShape", shape=shape, at=(4, 6), left_turn=0.3)
        pose = {"at": random.uniform(-25, 25, 2), "left_turn": random.uniform(-3, 3)}
        if space.is_3d and seed % 2:
            pose["rotation"] = tuple(random.uniform(-3, 3, 3))
        kind = "Area" if seed < 2 and len(groups) < 6 else "StaticBody"
        things.append(space.node(kind, collider, groups=groups[-1:], **pose))
    sensor = grid(
        space,
        detectable_groups=groups,
        cells=(11, 8),
        cell_size=(7, 9),
        encoding=COUNTING,
        at=(3, -4),
        left_turn=random.uniform(-3, 3),
        **({"height": 200} if space.is_3d else {}),
    )
    seen = lab.see(agent(sensor), *things)
    least, most = (
        lab.evaluate(f'oracle.count_cells(node("sensor"), {share})').reshape(seen.shape)
        for share in (0.95, 1.05)
    )
    assert least.any(axis=(0, 1)).all()
    assert marked((seen < least) | (seen > most)) == []
