"""`walk_to` finds a way in copies of the game, and plays it in the test's own."""

import pytest

from tickbridge import InputError
from tickbridge.testing import GameAssertionError, expect


@pytest.fixture
def open_yard(open_game, project):
    return lambda **options: open_game(project, scene="res://yard.tscn", wait_ticks=5, **options)


def test_from_above_it_goes_straight_or_round_a_wall_and_the_same_way_each_time(open_yard):
    def play(game):
        game.get("Well").walk_to()
        assert game.tick < 70  # It is 135 pixels away, at 2.5 a tick.
        expect(game.get("Player")).to_have("position", [215, 80], tolerance=3, timeout=0)
        assert game.get("Yard")["jumps"] == 0
        game.get("Door").walk_to()
        game.wait_for_scene("shop")
        return game.tick

    assert play(open_yard()) == play(open_yard())


def test_it_jumps_up_ledges_to_a_coin(open_game, godot_project):
    game = open_game(godot_project("samples/godot/platformer"))
    game.get_by_text("Play").click()
    coin = game.get("Coin3")
    assert game.get("Player")["position.y"] - coin["position.y"] > 200
    coin.walk_to()
    expect(coin).to_have_count(0, timeout=0)


def test_with_no_way_it_tells_how_near_it_came_and_leaves_the_game_as_it_was(open_yard):
    game = open_yard()
    with pytest.raises(GameAssertionError, match=r"budget of 5,000 ticks.* came within \d+"):
        game.get("Chest").walk_to(budget=5000)
    with pytest.raises(GameAssertionError, match="hardly moved for jump, Q"):
        game.get("Door").walk_to(actions=["jump"], keys=["Q"], budget=1000)
    game.get("Chest").walk_to(within=200)
    assert (game.tick, game.get("Player")["position"]) == (0, [80, 80])


def test_a_walk_that_cannot_begin_says_why(open_yard):
    game = open_yard()
    with pytest.raises(GameAssertionError, match=r'is the player "Playr".*"Player"'):
        game.get("Door").walk_to(player="Playr")
    with pytest.raises(InputError, match='no action "jupm"'):
        game.get("Door").walk_to(actions=["jupm"])
    with pytest.raises(InputError, match="actions"):
        game.get("Door").walk_to(actions="jump")
    with pytest.raises(InputError, match="cannot walk to Player"):
        game.get("Player").walk_to()
    with pytest.raises(InputError, match="with a seed"):
        open_yard(seed=None).get("Door").walk_to()
