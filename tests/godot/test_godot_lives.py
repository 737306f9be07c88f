"""Agents' lives, in real Godot against the real hub.

An observation taken as a tick opens shows that tick; a last one, taken as it closes, the next.
"""

import json

import numpy as np
import pytest

import tickbridge
from godot.stage_tools import Ending, node, observations, probe, watch


def spawn(description):
    return f"spawn({json.dumps(description)}, main)"


def test_agents_decide_on_their_period_and_offset_and_act_once_for_each(launch):
    hub = launch([probe("A"), probe("B", decision_period=3, decision_offset=1)])
    lives = watch(hub, until=7)
    assert lives["A"].ticks == list(range(8))
    assert [(d.tick, d.actions, d.reward) for d in lives["B"].decisions] == [
        (1, 0, 0),
        (4, 1, 1),
        (7, 2, 1),
    ]


def test_the_period_can_change_in_play(launch):
    hub = launch([probe("A")], {2: 'node("A").set("decision_period", 4)'})
    assert watch(hub, until=8)["A"].ticks == [0, 1, 2, 4, 8]


def test_an_agent_without_a_period_decides_only_on_request(launch):
    request = 'node("A").request_decision()'
    hub = launch([probe("A", decision_period=0)], {"A.ready": request, 4: request, 70: request})
    assert watch(hub, until=71)["A"].ticks == [0, 5, 71]


def test_endings_carry_their_kind_last_reward_and_true_last_observation(launch):
    cues = {
        2: ['node("A").end_episode()', 'node("A").add_reward(10)', 'node("B").truncate_episode()']
    }
    lives = watch(launch([probe("A"), probe("B"), probe("C", max_steps=3)], cues), until=4)
    assert lives["A"].endings == [Ending(3, 0, 3, reward=11, truncated=False, gone=False)]
    for name in "BC":
        assert lives[name].endings == [Ending(3, 0, 3, reward=1, truncated=True, gone=False)]
    for life in lives.values():
        assert life.first_ticks == [0, 3]
        assert (life.decisions[3].episode, life.decisions[3].reward) == (1, 0)


def test_an_end_in_a_deferred_call_counts_in_the_same_tick(launch):
    hub = launch([probe("A")], {2: """defer('node("A").end_episode()')"""})
    assert watch(hub, until=5)["A"].first_ticks == [0, 3]


def test_the_observation_after_a_reset_shows_one_physics_step(launch):
    heights = [
        seen["vector"][0, 0] for seen in observations(launch([node("faller", "F")]), "faller", 12)
    ]
    one_step = 9.8 / 49**2
    falls = one_step * np.cumsum(np.arange(1, 6))
    np.testing.assert_allclose(heights[5:10], 10 - falls, atol=1e-4)


def test_agents_are_spawned_and_freed_on_any_tick(launch):
    cues = {2: spawn(probe("B")), 4: 'node("B").queue_free()', 5: spawn(probe("C"))}
    lives = watch(launch([probe("A")], cues), until=7)
    assert lives["B"].ticks == [3, 4]
    assert lives["B"].endings == [Ending(4, 0, 1, reward=1, truncated=False, gone=True)]
    assert lives["C"].ticks == [6, 7]
    assert len({life.decisions[0].agent_id for life in lives.values()}) == 3


@pytest.mark.parametrize("freeing", ["free", "queue_free"])
def test_an_agent_that_ends_and_is_freed_is_terminated_and_begins_nothing(launch, freeing):
    cues = {
        2: ['node("B").end_episode()', f'node("B").{freeing}()'],
        "B.begin@3": 'node("A").add_reward(100)',
    }
    lives = watch(launch([probe("A"), probe("B")], cues), until=5)
    assert lives["B"].endings == [Ending(2, 0, 2, reward=1, truncated=False, gone=True)]
    assert max(decision.reward for decision in lives["A"].decisions) == 1


def test_the_last_agent_is_reported_gone_and_a_later_one_plays(launch):
    cues = {1: 'node("A").queue_free()', 80: spawn(probe("B"))}
    lives = watch(launch([probe("A")], cues), until=81)
    assert [ending.gone for ending in lives["A"].endings] == [True]
    assert lives["B"].first_ticks == [81]


def test_a_behavior_may_first_appear_at_tick_100(launch):
    hub = launch([probe("A")], {99: spawn(probe("B", behavior="late"))})
    watch(hub, until=90)
    assert list(hub.behaviors) == ["probe"]
    assert watch(hub, until=101)["B"].ticks == [100, 101]
    assert list(hub.behaviors) == ["probe", "late"]


def test_a_paused_tree_pauses_the_agents_that_cannot_process(launch):
    cues = {2: "get_tree().set_pause(true)", 5: "get_tree().set_pause(false)"}
    lives = watch(launch([probe("A"), probe("B", process_mode=3)], cues), until=7)
    assert lives["A"].ticks == [0, 1, 2, 6, 7]
    assert lives["A"].endings == []
    assert lives["B"].ticks == list(range(8))


def test_a_game_in_which_every_agent_is_paused_goes_on(launch):
    cues = {1: "get_tree().set_pause(true)", 90: "get_tree().set_pause(false)"}
    assert watch(launch([probe("A")], cues), until=91)["A"].ticks == [0, 1, 91]


def test_a_disabled_agent_waits_until_it_is_enabled(launch):
    hub = launch([probe("A", process_mode=4)], {3: 'node("A").set_process_mode(0)'})
    assert watch(hub, until=5)["A"].ticks == [4, 5]


def test_a_reloaded_scene_has_new_agents(launch):
    life = watch(launch([probe("A")], {3: "get_tree().reload_current_scene()"}), until=8)["A"]
    assert life.endings == [Ending(3, 0, 3, reward=1, truncated=True, gone=True)]
    assert len({decision.agent_id for decision in life.decisions}) == 2
    assert len(life.first_ticks) == 2


@pytest.mark.parametrize(
    "closing", ["get_tree().reload_current_scene()", "get_tree().current_scene.queue_free()"]
)
def test_an_agent_that_dies_as_its_scene_closes_is_terminated_and_others_are_not(launch, closing):
    hub = launch([probe("A"), probe("B")], {3: ['node("B").queue_free()', closing]})
    ended = next(b.ended for b in exchanges(hub) if len(b.ended))
    by_agent = dict(zip(ended.slot.tolist(), ended.truncated.tolist(), strict=True))
    assert by_agent == {0: True, 1: False}


def exchanges(hub):
    while True:
        yield hub.receive(60)["probe"]
        hub.send({"probe": tickbridge.Actions(heuristic=True)})


def test_a_reparented_agent_keeps_its_id_and_episode(launch):
    hub = launch([probe("A"), probe("B")], {2: 'node("B").reparent(node("A"))'})
    life = watch(hub, until=5)["B"]
    assert (life.ticks, life.first_ticks, life.endings) == (list(range(6)), [0], [])


def test_an_agent_that_comes_back_to_the_tree_later_is_a_new_one(launch):
    cues = {
        1: ['set_meta("pooled", node("B"))', 'main.remove_child(node("B"))'],
        3: 'main.add_child(get_meta("pooled"))',
    }
    life = watch(launch([probe("A"), probe("B")], cues), until=5)["B"]
    assert (life.ticks, life.first_ticks) == ([0, 1, 4, 5], [0, 4])
    assert [ending.gone for ending in life.endings] == [True]


@pytest.mark.parametrize("callback", ["begin", "observe", "mask", "act"])
def test_agents_may_be_freed_inside_any_callback(launch, callback):
    steps = 2 if callback == "begin" else 0
    agents = [probe(name, discrete_branches=[2], max_steps=steps) for name in "ABCDEF"]
    cues = {
        f"B.{callback}@2": [
            'node("A").free()',
            'node("C").free()',
            'main.remove_child(node("F"))',
        ],
        # Godot refuses to free a node whose own method is running.
        f"D.{callback}@2": ['node("D").queue_free()', 'main.remove_child(node("D"))'],
    }
    lives = watch(launch(agents, cues), until=5)
    for name in "ACDF":
        assert [ending.gone for ending in lives[name].endings].count(True) == 1
        assert lives[name].ticks[-1] <= 2
    assert lives["B"].ticks == lives["E"].ticks == list(range(6))


def test_the_seed_and_parameters_are_there_before_the_scene_is_built(launch):
    values = "[main.first_random, main.first_parameter, bridge.get_seed()]"
    cues = {"A.ready": f'node("A").set("extra", {values})'}

    def first_values(seed):
        hub = launch([probe("A", vector_size=7)], cues, seed=seed, parameters={"level": 2.5})
        return observations(hub, "probe", 1)[0]["vector"][0, 4:].tolist()

    once, again, other = first_values(7), first_values(7), first_values(8)
    assert once == again
    assert once[0] != other[0]
    assert once[1:] == [2.5, 7]


def test_a_seeded_reset_repeats_the_episodes_that_follow(launch):
    hub = launch([node("faller", "F")], {"reset": 'bridge.report_stat("resets", 1)'})

    def play(seed):
        hub.reset(seed=seed)
        return [seen["vector"].tolist() for seen in observations(hub, "faller", 8)]

    observations(hub, "faller", 3)
    once, again, other = play(5), play(5), play(6)
    assert once == again != other
    assert hub.stats["resets"].count == 3
