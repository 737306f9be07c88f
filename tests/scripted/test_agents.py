"""Games that have agents of their own."""

import numpy as np
import pytest

from tickbridge import Actions
from tickbridge.testing import GameAssertionError
from tickbridge.testing.driver.driver import Driver


def test_an_input_agent_leaves_the_game_to_the_test_until_a_policy_plays(open_game, godot_project):
    game = open_game(godot_project("tests/explore/keys"))
    player = game.get("Ship")
    start = player["position.x"]
    game.press("ui_right", ticks=10)
    assert (game.tick, player["position.x"]) == (12, start + 10)

    # Its key arrives a tick after its first decision.
    game.play(lambda batch: Actions(discrete=np.tile([0, 0, 1, 0], (len(batch), 1))), 30)
    game.step(5)
    assert (game.tick, player["position.x"]) == (47, start - 19)
    with pytest.raises(GameAssertionError, match=r"no agent decided.*'agent'"):
        game.play("random", 5, behavior="enemy")

    original = game._session.driver
    with Driver(original.run) as second:
        for turn in original.turns:
            second.repeat(turn)
        assert (second.tick, second.read(player._target, "position.x")) == (52, start - 19)


def test_a_route_plays_again_in_one_round_trip(game):
    game.step(7)
    game.get("NameField").fill("Ada")
    game.get("Buy").click()
    game.step(40)
    original = game._session.driver
    with Driver(original.run) as second:
        second.perform(*original.route)
        assert second.route == original.route
        assert second.list_screen() == original.list_screen()
