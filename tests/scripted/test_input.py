"""Real input, as each way of reading it hears it."""

import pytest

from tickbridge.testing import GameAssertionError, expect

CTRL, SHIFT = 4194326, 4194325


def heard(game, kind, *fields):
    ear = game.get("Ear")
    events = [tuple(each[f] for f in fields) for each in ear["events"] if each["type"] == kind]
    ear["events"] = []
    return events


def test_a_key_is_heard_by_events_and_by_polling_for_exactly_its_ticks(game):
    game.key("J", ticks=30)
    ear = game.get("Ear")
    assert ear["held"] == {"jump": 30, "J": 30}
    assert ear["just_pressed"] == ear["just_released"] == {"jump": 1}
    assert ear["unhandled_keys"] == 1
    fields = "pressed", "keycode", "physical_keycode", "unicode"
    assert heard(game, "Key", *fields) == [(True, 74, 74, ord("j")), (False, 74, 74, 0)]

    game.key_down("j")
    game.step(10)
    game.key_up("j")
    game.step(5)
    assert ear["held"]["J"] == 40


def test_modifiers_go_down_before_their_key_and_up_after_it(game):
    game.key("Ctrl+S")
    assert heard(game, "Key", "keycode", "pressed", "ctrl_pressed") == [
        (CTRL, True, False),
        (83, True, True),
        (83, False, True),
        (CTRL, False, False),
    ]
    assert game.get("Ear")["just_pressed"] == {"save": 1}
    game.key_down("Shift")
    game.key("1")
    game.mouse.click(600, 340)
    assert heard(game, "MouseButton", "shift_pressed") == [(True,), (True,)]


@pytest.mark.parametrize(
    ("action", "kind", "polled"),
    [
        ("jump", "Key", {"J": 3}),
        ("shoot", "MouseButton", {"right button": 3}),
        ("dash", "JoypadButton", {"pad x": 3}),
        ("lean", "JoypadMotion", {}),
        ("save", "Key", {}),
        ("unbound", "Action", {}),
    ],
)
def test_an_action_is_pressed_through_its_own_binding(game, action, kind, polled):
    game.press(action, ticks=3)
    ear = game.get("Ear")
    assert ear["held"] == {action: 3} | polled
    assert {event["type"] for event in ear["events"]} == {kind}


def test_a_gamepad_has_buttons_and_axes(game):
    game.press("lean", strength=0.25)
    assert game.get("Ear")["strength"] == pytest.approx(0.25)
    game.get("Ear")["events"] = []
    game.gamepad.axis("right_x", -0.5)
    game.gamepad.press("x", ticks=2)
    game.gamepad.axis("right_x", 1)
    game.gamepad.axis("right_x", 0)
    game.step(2)
    assert heard(game, "JoypadMotion", "axis_value") == [(-0.5,), (0,), (1,), (0,)]
    assert game.get("Ear")["held"]["pad x"] == 2


def test_the_mouse_hovers_holds_double_clicks_and_turns_its_wheel(game):
    game.mouse.move(600, 340)
    expect(game.get("Ear")).to_have("pointer", [600, 340], tolerance=0.01, timeout=0)
    game.mouse.click(button="right", ticks=4)
    assert game.get("Ear")["held"]["right button"] == 4
    game.get("Ear")["events"] = []
    game.mouse.click(count=2)
    clicks = [(True, False), (False, False), (True, True), (False, False)]
    assert heard(game, "MouseButton", "pressed", "double_click") == clicks
    game.get("Scroll").wheel("down", 3)
    assert game.get("Scroll")["scroll_vertical"] > 0


def test_a_tooltip_under_the_pointer_takes_no_click(game):
    button = game.get("Locked")
    button["disabled"], button["position"] = False, [555, 325]
    button["tooltip_text"] = "Godot moves this back\ninto the screen,\nover its own button."
    button.click()
    assert game.get("Shop")["pressed"] == ["Locked"]


def test_fingers_tap_swipe_and_touch_together(game):
    game.get("Buy").tap()
    assert game.get("Shop")["pressed"] == ["Buy"]
    game.get("Ear")["events"] = []
    game.touchscreen.swipe((500, 300), (600, 300), ticks=4)
    assert sum(x for ((x, _),) in heard(game, "ScreenDrag", "relative")) == pytest.approx(100)
    game.touchscreen.down(500, 300)
    game.touchscreen.down(550, 300, finger=1)
    game.touchscreen.up()
    game.step()
    assert heard(game, "ScreenTouch", "index", "pressed") == [(0, True), (1, True), (0, False)]


def test_it_aims_through_a_camera_a_layer_and_a_viewport_and_follows_what_moves(open_game, project):
    game = open_game(project / "flat.tscn")
    for name in ("Runner", "Badge", "Inset", "Chest"):
        game.get(name).click()
    assert game.get("Flat")["picked"] == ["Runner", "Badge", "Inset", "Chest"]
    assert game.get("Flat")["polled"] == pytest.approx([1040, 520], abs=0.01)
    with pytest.raises(GameAssertionError, match="Far is off the screen"):
        game.get("Far").click(timeout=3)


def test_it_picks_in_3d_and_turns_a_captured_mouse_to_its_target(open_game, project):
    game = open_game(project / "deep.tscn")
    game.get("Crate").click()
    assert game.get("Deep")["picked"] == ["Crate"]
    with pytest.raises(GameAssertionError, match="Hidden is covered by Wall"):
        game.get("Hidden").click(timeout=3)

    game.get("Deep").call("capture")
    game.mouse.move_by(100, 0, ticks=4)
    expect(game.get("Camera")).to_have("rotation.y", -0.2, tolerance=1e-4, timeout=0)
    game.get("Behind").click(button="right")
    game.get("Crate").hover()
    game.press("shoot")
    assert game.get("Deep")["shot"] == ["Behind", "Crate"]
