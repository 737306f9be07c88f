"""Locators, actions, waits and `expect`."""

import re

import pytest

from tickbridge import InputError
from tickbridge.testing import GameAssertionError, expect


def test_time_passes_only_when_the_test_lets_it(game):
    assert game.tick == game.get("Ear")["ticks"] == 0
    for ticks in (1, 60, 0, 29, 30, 31, 1000):
        before = game.tick
        game.step(ticks)
        game.screen()
        assert game.tick == game.get("Ear")["ticks"] == before + ticks
    before = game.tick
    game.get("Shop").call("pause", True)
    game.step(60)
    assert (game.tick, game.get("Ear")["ticks"]) == (before + 60, before)
    with pytest.raises(GameAssertionError, match="Buy is paused"):
        game.get("Buy").click()


def test_expect_waits_and_stops_at_the_first_tick_that_satisfies_it(game):
    game.get_by_text("Buy").click()
    clicked = game.tick
    gold = game.get("Gold")
    expect(gold).to_have_text("Gold: 50")
    expect(gold).not_to_have_text("Gold: 50")
    assert 28 <= game.tick - clicked <= 31
    expect(gold).to_have_text(re.compile(r"^gold: \d0$", re.IGNORECASE), timeout=0)
    expect(gold).to_contain_text("30", timeout=0)
    expect(game.get("Shop")).to_have("gold", above=29, at_most=30, timeout=0)
    expect(game.get("Shop")).not_to_have("gold", below=30, timeout=0)
    expect(game.get("Shop")).to_have("spot", (0.1, 2), timeout=0)
    expect(game.get("Secret")).to_be_hidden(timeout=0)
    expect(game.get("Locked")).to_be_disabled(timeout=0)
    expect(game.get("Buy")).to_be_focused(timeout=0)


def test_a_wrong_expectation_fails_and_tells_what_was_there(game):
    shop, gold = expect(game.get("Shop")), expect(game.get("Gold"))
    for assertion, told in [
        (lambda: gold.to_have_text("Gold"), r'waited 90 ticks, but text of Gold is "Gold: 50"'),
        (lambda: gold.not_to_contain_text("50"), "Gold: 50"),
        (gold.to_be_hidden, "visible: Gold"),
        (lambda: shop.to_have("gold", "50"), "gold of Shop is 50"),
        (lambda: shop.to_have("gold", above=10, below=50), "is 50"),
        (lambda: shop.not_to_have("name", above=0), 'is "Shop"'),
        (lambda: expect(game.get("Hand/*")).to_have_count(3), "2 match: Hand/Strike, Hand/Block"),
        (lambda: expect(game.get("Gld")).not_to_have_text("x"), 'Close names: "Gold"'),
        (lambda: expect(game.get_by_text("Byu")).to_be_visible(), 'Close names: "Buy"'),
        (lambda: game.wait_for_scene("flat"), 'the scene is "res://shop.tscn"'),
        (lambda: game.get("Shop").wait_for_signal("sold"), "not emitted"),
        (lambda: game.wait_until(lambda: False, timeout=3), "still False after 3 ticks"),
    ]:
        with pytest.raises(GameAssertionError, match=told):
            assertion()


def test_an_action_needs_exactly_one_match_that_a_person_could_click(game):
    for name, told in [
        ("Under", r"Under is covered by Shade \(ColorRect\)"),
        ("Locked", "Locked is disabled"),
        ("Secret", "Secret is hidden"),
        ("Hand/*", "2 nodes match"),
    ]:
        with pytest.raises(GameAssertionError, match=told):
            game.get(name).click()
    game.get("Under").click(force=True)
    assert game.get("Shop")["pressed"] == []

    game.get("Shop").call("slide_in")
    before = game.tick
    game.get("Buy").click()
    assert game.tick - before >= 30
    for name in ("Half", "Row9", "Inner"):
        game.get(name).click()
    game.get("Dialog").call("popup_centered")
    with pytest.raises(GameAssertionError, match="covered by Dialog"):
        game.get("Buy").click()
    game.get_by_text("OK").click()
    assert game.get("Shop")["pressed"] == ["Buy", "Half", "Row9", "Inner", "OK"]


def test_locators_are_lazy_and_narrow_each_other(game):
    things = game.get("things")
    assert things.count() == 0
    assert [each["name"] for each in game.get("Hand/*").all()] == ["Strike", "Block"]
    assert game.get("Scroll/*").count() == 1
    assert game.get("Rows").get("Button").last.text() == "Row9"
    assert game.get("Button").filter(has_text="row3")["name"] == "Row3"
    assert game.get("Button").filter(has={"disabled": True, "size.x": 80})["name"] == "Locked"
    with pytest.raises(GameAssertionError, match='Close names: "Buy"'):
        game.get("Button").filter(has={"text": "Byu"}).text()
    assert game.get_by_text("a card")["name"] == "Hint"
    assert game.get_by_text("a card", exact=True).count() == 0
    assert game.get("Hand/*").nth(-3).count() == 0
    assert not game.get("Secret").is_visible()
    game.get("Leave").click()
    game.wait_for_scene("res://flat.tscn")
    expect(things).to_have_count(5)


def test_fields_drop_downs_and_drags(game):
    game.get("NameField").fill("Ada_1 é猫")
    expect(game.get("NameField")).to_have_text("Ada_1 é猫", timeout=0)
    game.get("NameField").fill("")
    assert game.get("NameField")["text"] == ""
    game.get("Amount").fill("42")
    assert game.get("Amount")["value"] == 42
    for option, index in [("Hard", 2), ("Easy", 0), (3, 3)]:
        for name in ("Level", "List", "Tabs"):
            game.get(name).select_option(option)
        assert game.get("Level")["selected"] == game.get("Tabs")["current_tab"] == index
        assert game.get("List").call("get_selected_items") == [index]
    with pytest.raises(GameAssertionError, match='Close names: "Hard"'):
        game.get("Level").select_option("Hardd")
    game.get("Hand/*").last.drag_to(game.get("Slot"))
    assert game.get("Slot")["dropped"] == "Block"


def test_it_waits_for_signals_and_conditions(game):
    shop = game.get("Shop")
    with game.get("Buy").expect_signal("pressed", timeout=0):
        game.get("Buy").click()
    assert shop.wait_for_signal("sold") == ["card", 20]
    assert game.wait_until(lambda: game.get("Ear")["ticks"] >= 50)
    assert game.tick == 50
    with game.expect_quit():
        game.get("Quit").click()


def test_properties_are_read_and_written_and_methods_called(game):
    shop = game.get("Shop")
    shop["gold"] = 7
    shop["spot"] = [1, 2]
    shop["spot.y"] = 5
    shop["sizes"] = [3]
    shop["friend"] = game.get("Buy")
    shop["stats.bag.keys.1"] = "x"
    assert shop.call("stats.heal", 10) == 15
    assert shop["stats"] == {"health": 15, "bag": {"keys": [1, "x"]}}
    assert [shop[name] for name in ("spot", "sizes", "friend")] == [[1, 5], [3], "/root/Shop/Buy"]
    assert game.get("Gold").text() == "Gold: 7"
    assert shop.call("name_of", game.get("Buy")) == "Buy"
    assert game.get("Buy").call("get_rect") == [[10, 40], [80, 32]]
    assert game.tick == 0


def test_a_bad_name_type_or_path_is_refused_and_the_game_goes_on(game):
    shop = game.get("Shop")
    for mistake, told in [
        (lambda: shop["glod"], 'no property "glod". Close names: "gold"'),
        (lambda: shop.__setitem__("gold", "many"), "must be of type int, not this String"),
        (lambda: shop.__setitem__("gold", 1.5), "must be of type int"),
        (lambda: shop.__setitem__("spot", [1, 2, 3]), "must be of type Vector2"),
        (lambda: shop.__setitem__("sizes", ["a"]), r"Array\[int\]"),
        (lambda: shop.__setitem__("glod", 1), "no property"),
        (lambda: shop.__setitem__("gold", object()), "must be made of"),
        (lambda: shop.call("pawse"), 'Close names: "pause"'),
        (lambda: shop.call("pause"), r"takes the arguments \(is_paused\), and was given 0"),
        (lambda: shop.call("name_of", game.get("Ear")), "must be of type Control"),
        (lambda: shop.wait_for_signal("solt"), 'Close names: "sold"'),
        (lambda: expect(shop).to_have("glod", 1), "no property"),
        (lambda: expect(shop).to_have("gold"), "needs a value"),
        (lambda: expect(50), "takes a locator"),
        (lambda: game.key("Entr"), 'no key "Entr". Close names: "Enter"'),
        (lambda: game.key("Crtl+S"), 'no modifier "Crtl"'),
        (lambda: game.press("jmup"), 'Close names: "jump"'),
        (lambda: game.gamepad.press("z"), "no gamepad button"),
        (lambda: shop.click(button="top"), "no mouse button"),
        (lambda: game.step(-1), "ticks must be a whole number"),
        (lambda: game.step(1.5), "ticks must be a whole number"),
        (lambda: game.mouse.move(float("nan"), 0), "position must be"),
        (lambda: game.get(""), "not empty"),
        (lambda: bool(shop), "neither true nor false"),
    ]:
        with pytest.raises(InputError, match=told):
            mistake()
    assert (game.tick, shop["gold"]) == (0, 50)
    with pytest.raises(InputError, match="Buy is a Button, and not a LineEdit"):
        game.get("Buy").fill("x")
    shop["sizes"] = [0] * 100_001
    with pytest.raises(InputError, match="over 100000 items"):
        shop["sizes"]


def test_the_screen_lists_what_says_something_or_can_be_operated(game):
    game.step(2)
    screen = game.screen()
    nodes = {node.path.rpartition("/")[2]: node for node in screen.nodes}
    assert (screen.scene, screen.size) == ("res://shop.tscn", (640, 360))
    assert (nodes["Buy"].inputs, nodes["Buy"].point, nodes["Buy"].obstacle) == (
        ["click"],
        (50, 56),
        "",
    )
    assert (nodes["Gold"].text, nodes["Gold"].inputs) == ("Gold: 50", [])
    assert [nodes[name].inputs for name in ("Strike", "Slot")] == [["drag"], ["drop"]]
    assert "covered by Shade" in nodes["Under"].obstacle
    assert not {"Secret", "Shade"} & nodes.keys()
