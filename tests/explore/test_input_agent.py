import numpy as np
import pytest

import tickbridge

GAME = "tests/explore/keys"
ACTIONS = ("fire", "give_up", "ui_left", "ui_right")


def play(hub, *held, ticks=1, behavior="agent"):
    """Returns the rewards and the ended episodes' (return, truncated)."""
    reward, ended = 0.0, []
    for _ in range(ticks):
        batches = hub.receive(timeout=60)
        batch = batches[behavior]
        reward += batch.reward.sum()
        ended += zip(batch.ended.episode_return, batch.ended.truncated, strict=True)
        row = [int(action in held) for action in ACTIONS]
        pressed = tickbridge.Actions(discrete=np.tile(row, (len(batch), 1)))
        hub.send(dict.fromkeys(batches, tickbridge.Actions(heuristic=True)) | {behavior: pressed})
    return reward, ended


@pytest.fixture(scope="module")
def launched(godot_project):
    with tickbridge.launch(godot_project(GAME)) as hub:
        yield hub


@pytest.fixture
def hub(launched):
    launched.reset(0)
    play(launched, ticks=2)
    return launched


def test_it_offers_the_actions_that_the_game_plays_with(hub):
    assert hub.behaviors["agent"].discrete_branches == (2,) * len(ACTIONS)


def test_every_way_of_reading_input_hears_each_press_once(hub):
    for ticks in (5, 1):
        play(hub, "fire", ticks=ticks)
        play(hub, ticks=3)
    assert hub.call("counts") == [6, 2, 2, 2, 2, 2]


def test_signals_reward_and_end_an_episode_and_the_scene_and_autoloads_start_anew(hub):
    assert play(hub, "fire", ticks=4)[0] == 2
    assert hub.call("shots") == 1
    ended = play(hub, "give_up")[1] + play(hub, ticks=4)[1]
    assert ended == [(2, False)]
    assert hub.call("shots") == 0
    assert hub.call("counts") == [0] * 6


@pytest.mark.parametrize("with_signal", [True, False])
def test_the_scene_starts_anew_when_the_agent_is_freed_with_the_player(hub, with_signal):
    play(hub, "fire", ticks=4)
    hub.call("die", with_signal)
    assert play(hub, ticks=6)[1] == [(2, False)]
    assert hub.call("shots") == 0


def test_its_last_press_may_reload_the_scene_that_it_has_just_left(hub, caplog):
    hub.receive(timeout=60)
    hub.call("die_and_retry")
    hub.send({"agent": tickbridge.Actions(discrete=np.array([[1, 0, 0, 0]]))})
    assert len(play(hub, ticks=6)[1]) == 1
    assert "Script error" not in caplog.text


def test_it_presses_the_start_button(hub):
    assert hub.call("started")


def test_an_agent_that_is_added_at_launch_steers_the_player_and_observes_its_place(godot_project):
    with tickbridge.launch(godot_project(GAME), parameters={"tickbridge.input_agent": 1}) as hub:
        play(hub, "ui_right", ticks=10, behavior="player")
        play(hub, ticks=2, behavior="player")
        batches = hub.receive(timeout=60)
        assert batches["player"].obs["place"].tolist() == [[10, 0, 0]]

        # A person's key is left alone by agents that are on their heuristic.
        hub.call("hold", "ui_left")
        for _ in range(4):
            hub.send(dict.fromkeys(batches, tickbridge.Actions(heuristic=True)))
            batches = hub.receive(timeout=60)
        assert batches["player"].obs["place"].tolist() == [[6, 0, 0]]
