import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tickbridge
from sensors_godot.lab_tools import Code, agent, node, ref, resource

RED, BLUE = (255, 0, 0), (0, 0, 255)  # The lab's background is blue.
UINT8 = 1
FORMATS = {"RGB8": 4, "RGBA8": 5, "RGBAF": 11}
DISABLED, ALWAYS = 0, 4
PICTURE = np.random.default_rng(0).integers(256, size=(48, 96, 3), dtype=np.uint8)


def camera_sensor(**properties):
    defaults = {"name": "sensor", "camera": ref("eye"), "width": 96, "height": 48, "dtype": UINT8}
    return node("TickCameraSensor", **defaults | properties)


def texture_sensor(texture, **properties):
    return node("TickTextureSensor", name="sensor", texture=texture, **properties)


def picture(pixels=PICTURE, format_name="RGB8", mipmaps="false"):
    size = f"{pixels.shape[1]}, {pixels.shape[0]}"
    return Code(
        f"make_texture({size}, {pixels.ravel().tolist()}, {FORMATS[format_name]}, {mipmaps})"
    )


def red_square(position, size=(8, 4), **properties):
    return node(
        "ColorRect", position=position, size=size, color=Code("Color(1, 0, 0)"), **properties
    )


def red_mesh(position, size):
    material = resource("StandardMaterial3D", shading_mode=0, albedo_color=Code("Color(1, 0, 0)"))
    quad = resource("QuadMesh", size=size, material=material)
    return node("MeshInstance3D", name="mesh", mesh=quad, position=position)


def flat_eye(height, x=0):
    return node("Camera3D", name="eye", projection=1, size=height, position=(x, 0, 5))


def assert_only_the_top_left_corner_is_red(seen):
    expected = np.full((48, 96, 3), BLUE, np.uint8)
    expected[:4, :8] = RED
    assert_array_equal(seen, expected)


def counts_and_frames(lab, decisions):
    """Of each decision, and of each episode's last observation."""
    pairs, endings = [], 0
    for _ in range(decisions):
        batch = lab.step()
        endings += len(batch.ended)
        for rows in (batch, batch.ended):
            if len(rows):
                pairs.append((int(rows.obs["vector"][0, 0]), rows.obs["sensor"][0].copy()))
    assert endings >= 2
    return pairs


def mesh_column(frame):
    (column,) = np.flatnonzero(frame[24, 6::12, 0] > 128)
    return column


def moving_mesh(**properties):
    watcher = agent(camera_sensor(), mesh=ref("mesh"), max_steps=4, **properties)
    return watcher, flat_eye(4, x=3.5), red_mesh((0, 0, 0), (1, 1))


def test_a_2d_camera_has_row_0_at_the_top(drawn_lab):
    eye = node("Camera2D", name="eye", enabled=False, position=(1048, 24))
    seen = drawn_lab.see(agent(camera_sensor()), eye, red_square((1000, 0)))
    assert_only_the_top_left_corner_is_red(seen)


def test_a_2d_camera_turns_zooms_and_culls(drawn_lab):
    eye = node("Camera2D", name="eye", ignore_rotation=False, rotation=np.pi / 2, zoom=(2, 2))
    squares = red_square((10, -24), (2, 4), visibility_layer=2), red_square((0, 0))
    seen = drawn_lab.see(agent(camera_sensor(canvas_cull_mask=2)), eye, *squares)
    assert_only_the_top_left_corner_is_red(seen)


def test_a_3d_camera_has_row_0_at_the_top(drawn_lab):
    seen = drawn_lab.see(agent(camera_sensor()), flat_eye(48), red_mesh((-44, 22, 0), (8, 4)))
    assert_only_the_top_left_corner_is_red(seen)


def test_a_camera_sees_the_world_of_its_own_viewport(drawn_lab):
    world = node("SubViewport", flat_eye(48), red_mesh((-44, 22, 0), (8, 4)), own_world_3d=True)
    assert_only_the_top_left_corner_is_red(drawn_lab.see(agent(camera_sensor()), world))


def test_each_agent_of_a_behavior_gets_its_own_view(drawn_lab):
    nodes = [red_square((0, 0), (1, 48))]
    for index in range(5):
        eye = node("Camera2D", name=f"eye{index}", position=(48 - index, 24))
        nodes += [eye, node("counter", camera_sensor(camera=ref(f"eye{index}")), behavior="crowd")]
    drawn_lab.build(*nodes)
    assert drawn_lab.step().obs["sensor"][:, 0, :, 0].argmax(1).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("period", [1, 3])
def test_a_drawn_frame_counter_is_that_of_the_decision(drawn_lab, period):
    watcher = agent(camera_sensor(), panel=ref("panel"), decision_period=period, max_steps=5)
    drawn_lab.build(watcher, node("Camera2D", name="eye"), node("Node2D", name="panel"))
    for count, frame in counts_and_frames(drawn_lab, 30):
        assert (frame == (count, 0, 0)).all()


@pytest.mark.parametrize("period", [1, 3])
def test_a_moving_mesh_is_where_it_is_at_the_decision(drawn_lab, period):
    drawn_lab.build(*moving_mesh(decision_period=period))
    for count, frame in counts_and_frames(drawn_lab, 20):
        assert mesh_column(frame) == count % 8


def test_frames_are_fresh_with_many_ticks_to_a_frame_and_with_interpolation(launch, caplog):
    lab = launch(*moving_mesh())
    lab.evaluate('engine.set("physics_ticks_per_second", 300)')
    lab.evaluate("get_tree().set_physics_interpolation_enabled(true)")
    frames_before = lab.evaluate("engine.get_process_frames()")
    for count, frame in counts_and_frames(lab, 30):
        assert mesh_column(frame) == count % 8
    assert lab.evaluate("engine.get_process_frames()") - frames_before < 10
    assert "Physics interpolation" in caplog.text


def test_a_game_with_a_camera_gets_a_display_and_draws_only_for_decisions(launch, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "TICKBRIDGE_RENDER"):
        monkeypatch.delenv(name, raising=False)
    eye = node("Camera2D", name="eye", position=(48, 24))
    lab = launch(agent(camera_sensor(), decision_period=10), eye, red_square((0, 0)))
    assert_only_the_top_left_corner_is_red(lab.observe())
    before = lab.evaluate("draws")
    for _ in range(5):
        lab.step()
    assert lab.evaluate("draws") - before == 5


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="other systems always have a display")
def test_without_xvfb_the_error_says_what_to_install(launch, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    real_which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "Xvfb" else real_which(name))
    with pytest.raises(tickbridge.InputError, match="apt-get install xvfb"):
        launch(agent(camera_sensor()), node("Camera2D", name="eye"))


def test_a_camera_that_comes_late_to_a_headless_game_is_an_error_and_no_black_frame(launch):
    lab = launch(agent())
    lab.step()
    with pytest.raises(tickbridge.BridgeError, match="TICKBRIDGE_RENDER=1"):
        lab.see(agent(camera_sensor()), node("Camera2D", name="eye"))


def test_a_freed_camera_is_an_error(launch):
    lab = launch(agent(camera_sensor()), node("Camera2D", name="eye"))
    lab.step()
    lab.evaluate('node("eye").queue_free()')
    with pytest.raises(tickbridge.BridgeError, match="sensor: Its camera is gone"):
        lab.step()


@pytest.mark.parametrize("mipmaps", ["false", "true"])
@pytest.mark.parametrize("format_name", FORMATS)
def test_a_texture_is_its_bytes_over_255(drawn_lab, format_name, mipmaps):
    seen = drawn_lab.see(agent(texture_sensor(picture(PICTURE, format_name, mipmaps))))
    assert_array_equal(seen, PICTURE / np.float32(255))


def test_a_texture_in_grey_and_from_the_bottom_up(drawn_lab):
    seen = drawn_lab.see(agent(texture_sensor(picture(), grayscale=True, bottom_up=True)))
    grey = PICTURE.sum(2, np.float32, keepdims=True) / np.float32(3) / np.float32(255)
    assert_array_equal(seen, grey[::-1])


def test_part_of_an_atlas(drawn_lab):
    part = resource("AtlasTexture", atlas=picture(), region=Code("Rect2(10, 20, 5, 3)"))
    assert_array_equal(
        drawn_lab.see(agent(texture_sensor(part, dtype=UINT8))), PICTURE[20:23, 10:15]
    )


def test_a_texture_may_be_replaced_but_not_resized(launch):
    lab = launch(agent(texture_sensor(picture(PICTURE[:3, :5]), dtype=UINT8)))
    lab.step()
    lab.evaluate(f'node("sensor").set("texture", {picture(PICTURE[3:6, :5])})')
    assert_array_equal(lab.observe(), PICTURE[3:6, :5])
    lab.evaluate(f'node("sensor").set("texture", {picture(PICTURE[:5, :3])})')
    with pytest.raises(tickbridge.BridgeError, match="3 wide and 5 high"):
        lab.step()


@pytest.mark.parametrize("mode", [DISABLED, ALWAYS])
def test_a_viewports_texture_is_drawn_for_the_decision(drawn_lab, mode):
    panel = node("Node2D", name="panel")
    screen = node(
        "SubViewport", panel, name="screen", size=(96, 48), render_target_update_mode=mode
    )
    sensor = texture_sensor(Code('node("screen").get_texture()'), dtype=UINT8)
    drawn_lab.build(screen, agent(sensor, panel=ref("panel"), max_steps=3))
    for count, frame in counts_and_frames(drawn_lab, 10):
        assert frame.shape == (48, 96, 3)
        assert (frame == (count, 0, 0)).all()


def test_the_windows_own_texture(drawn_lab):
    sensor = texture_sensor(Code("get_viewport().get_texture()"), dtype=UINT8)
    drawn_lab.build(node("Node2D", name="panel"), agent(sensor, panel=ref("panel"), max_steps=3))
    for count, frame in counts_and_frames(drawn_lab, 10):
        assert frame[0, 0].tolist() == [count, 0, 0]


def test_a_viewport_texture_from_a_scene_file(drawn_lab):
    seen = drawn_lab.see(agent(node("screen.tscn")))
    assert_only_the_top_left_corner_is_red(seen)
