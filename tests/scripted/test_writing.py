"""A route, written as a test and told in sentences."""

import re
import runpy
from itertools import pairwise

import pytest

from tickbridge import InputError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing import expect
from tickbridge.testing.driver import route
from tickbridge.testing.driver.telling import tell_route
from tickbridge.testing.driver.timing import least_ticks
from tickbridge.testing.scripted.writing import write_test

AWKWARD = '"\'\\ {x} é"""'


def play_everything(game):
    shop = game.get("Buy")
    game.step_to(7)
    game.get("NameField").fill(AWKWARD)
    expect(game.get("NameField")).to_have_text(AWKWARD)
    with game.get("Shop").expect_signal("sold"):
        game.get_by_text("Buy", exact=True).visible.click(ticks=3)
    expect(game.get("Gold")).to_have_text(re.compile(r"gold: \d0", re.I))
    expect(game.get("Gold")).not_to_contain_text("50")
    expect(game.get("Shop")).to_have("gold", at_most=30)
    expect(game.get("Secret")).to_be_hidden()
    expect(game.get("Hand/*")).to_have_count(2)
    game.get("Hand/*").last.drag_to(game.get("Slot"), ticks=1, target_position=(3, 4))
    game.get("Level").select_option("Hard")
    game.get("Shop")["friend"] = shop
    game.get("Shop").call("name_of", shop)
    game.get("Scroll").wheel("down", 2)
    game.get("Button").filter(has={"text": "Half"}).tap()
    game.step(5)
    game.key("Ctrl+S", ticks=4)
    game.press("lean", strength=0.5)
    game.hold("jump")
    game.mouse.place(600, 300)
    game.mouse.move_by(1, 2, ticks=0)
    game.mouse.move_by(1, 2, ticks=3)
    game.mouse.down("right", double=True)
    game.mouse.move(590, 310)
    game.mouse.up("right")
    game.mouse.click(580, 300, count=2)
    game.mouse.drag((500, 300), (520, 320))
    game.mouse.drag((500, 300), game.get("Slot"), target_position=(5, 6), ticks=3)
    game.touchscreen.down(500, 300, finger=1)
    game.touchscreen.up(finger=1)
    game.gamepad.axis("left_x", -1, ticks=1)
    game.type("ab")
    game.wait_for_scene("shop.tscn")


def steps_of(game):
    steps = game._session.driver.route
    return [step for step in steps if step != route.Advance(tick=step.tick, ticks=0)]


def test_a_written_test_takes_the_same_steps_at_the_same_ticks(open_game, project, tmp_path):
    first = open_game(project, seed=3, parameters={"unused": 2})
    play_everything(first)
    file = tmp_path / "my tests" / "test_all.py"
    write_test(file, steps_of(first), first._session.driver.run, about="One\nimport os\r\x00")
    opened = []

    def open_beside(game, **options):
        assert options == {"seed": 3, "parameters": {"unused": 2}}
        opened.append(open_game(file.parent / game, **options))
        return opened[0]

    runpy.run_path(file)["test_all"](open_beside)
    assert opened[0].get("Ear")["events"] == first.get("Ear")["events"]
    steps = steps_of(first)
    assert [(type(s), s.tick) for s in steps_of(opened[0])] == [(type(s), s.tick) for s in steps]
    for step, following in pairwise(steps):
        assert step.tick + least_ticks(step) <= following.tick
    assert len(tell_route(steps)) >= len(steps) - 1


def test_only_a_file_that_is_as_it_was_written_is_replaced(tmp_path):
    file, run = tmp_path / "test_it.py", RunSpec(str(tmp_path), saves=str(tmp_path / "saves"))
    write_test(file, [], run)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    write_test(file, [route.Hold(tick=9, device="key", name="Q")], run, quits=True)
    assert file.read_text().endswith(
        '    game = open_game(".", seed=0, saves=Path(__file__).parent / "saves")\n'
        "    with game.expect_quit():\n"
        "        game.step_to(9)\n"
        '        game.key("Q")\n'
    )
    mine = file.read_text() + "# mine\n"
    file.write_text(mine)
    with pytest.raises(InputError, match="changed since"):
        write_test(file, [], run)
    assert file.read_text() == mine


def test_a_route_is_told_in_sentences():
    card = (route.ByName("Hand/*"), route.AtIndex(1))
    assert tell_route(
        [
            route.Click(tick=90, target=(route.ByText("Buy"),), count=2),
            route.Drag(tick=97, target=card, to=route.Place(position=(4, 5.5))),
            route.Hold(device="action", name="jump", ticks=30),
            route.Advance(ticks=60),
        ]
    ) == [
        "Wait 1.5 seconds.",
        'Double-click "Buy".',
        "Drag Hand/* (number 2) to the screen at (4, 5.5).",
        'Hold the action "jump" for 0.5 seconds.',
        "Wait 1 second.",
    ]
