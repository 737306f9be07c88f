"""Agents' lives. A Probe observes (number, episode, age in ticks, world tick)."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threaded import PATIENCE, Probe, play, rows_of, running, zeros
from tickbridge import EngineLostError


def at(when, action):
    return lambda probe, tick: action(probe) if tick == when else None


def brief(rows):
    return [(row.kind, row.obs[1:], row.reward) for row in rows]


def test_agents_decide_by_period_and_offset_and_act_once_for_each_answer():
    def build(world):
        probe = Probe(world, decision_period=3)
        probe.spawn(decision_period=3, decision_offset=1)
        return probe

    with running(build) as (hub, probe):
        seen = play(hub, 6)
        hub.receive(PATIENCE)
        decisions = [(row.obs[3], row.obs[0]) for rows in seen for row in rows]
        assert decisions == [(0, 0), (1, 1), (3, 0), (4, 1), (6, 0), (7, 1)]
        assert [(tick, agent) for tick, agent, _ in probe.acted] == decisions
    # The offset agent's tick before its first decision is paid with its second.
    assert [rows[0].reward for rows in seen] == [0, 0, 3, 4, 3, 3]


@pytest.mark.parametrize("kind", ["terminated", "truncated"])
def test_an_ended_row_has_the_true_last_observation_and_travels_with_the_next_first(kind):
    end = Probe.end_episode if kind == "terminated" else Probe.truncate_episode
    script = at(6, lambda probe: end(probe, 0))
    with running(lambda world: Probe(world, script=script, decision_period=5)) as (hub, _):
        seen = play(hub, 4)
    assert brief(seen[2]) == [(kind, [1, 7, 6], 2), ("first", [2, 3, 10], 0)]
    assert (seen[2][0].length, seen[2][0].episode_return) == (2, 7)
    assert brief(seen[3]) == [("next", [2, 8, 15], 8)]


def test_termination_wins_over_truncation_in_the_same_tick():
    script = at(0, lambda probe: (probe.end_episode(0), probe.truncate_episode(0)))
    with running(lambda world: Probe(world, script=script, max_steps=1)) as (hub, _):
        assert play(hub, 2)[1][0].kind == "terminated"


def test_max_steps_counts_decisions_and_gives_the_last_action_all_its_ticks():
    with running(lambda world: Probe(world, decision_period=4, max_steps=3)) as (hub, _):
        ended, first = play(hub, 4)[3]
    assert (ended.kind, ended.length, ended.episode_return) == ("truncated", 3, 12)
    assert first.obs == [0, 2, 0, 12]


def test_an_end_just_before_an_exchange_costs_one_decision_whose_action_is_dropped():
    def build(world):
        probe = Probe(world)
        world.add_command("end", lambda: probe.end_episode(0))
        return probe

    with running(build) as (hub, probe):
        play(hub, 2)
        batches = hub.receive(PATIENCE)
        hub.call("end")
        hub.send(zeros(hub, batches))
        assert brief(play(hub, 1)[0]) == [("terminated", [1, 3, 2], 1), ("first", [2, 0, 3], 0)]
        hub.receive(PATIENCE)
        assert [tick for tick, _, _ in probe.acted] == [0, 1, 3]


def test_an_episode_with_no_decision_keeps_its_own_reward():
    def script(probe, tick):
        if tick in (1, 3):
            probe.end_episode(0)

    with running(lambda world: Probe(world, script=script, decision_period=6)) as (hub, _):
        rows = play(hub, 2)[1]
    assert [(row.kind, row.reward, row.length) for row in rows] == [
        ("terminated", 2, 1),
        ("terminated", 2, 0),
        ("first", 0, 0),
    ]


def test_turn_based_agents_decide_only_on_request():
    def script(probe, tick):
        if tick % 7 == 0:
            probe.request_decision(tick // 7 % 2)

    with running(lambda w: Probe(w, 2, script, decision_period=0, max_steps=2)) as (hub, _):
        seen = play(hub, 5)
    assert [(rows[-1].obs[0], rows[-1].obs[3]) for rows in seen] == [
        (0, 1), (1, 8), (0, 15), (1, 22), (0, 29),
    ]  # fmt: skip
    assert [(row.kind, row.episode_return) for row in seen[4]] == [("truncated", 29), ("first", 0)]


def test_the_end_of_an_agent_that_is_never_asked_again_still_arrives():
    def build(world):
        probe = Probe(world, script=at(2, lambda probe: probe.end_episode(0)), decision_period=0)
        probe.request_decision(0)

    with running(build) as (hub, _):
        assert brief(play(hub, 2)[1]) == [("terminated", [1, 3, 2], 3)]


def test_the_last_agent_to_go_is_gone_and_repeats_its_previous_observation():
    script = at(7, lambda probe: probe.remove(0))
    with running(lambda world: Probe(world, script=script, decision_period=5)) as (hub, _):
        _, (previous,), (gone,) = play(hub, 3)
    assert (gone.kind, gone.gone, gone.obs, gone.reward) == ("terminated", True, previous.obs, 3)


@pytest.mark.parametrize("of_group", [False, True])
def test_an_agent_that_is_truncated_and_removed_stays_truncated(of_group):
    def leave(probe):
        probe.truncate_group_episode(1) if of_group else probe.truncate_episode(0)
        probe.remove(0)

    with running(lambda world: Probe(world, script=at(1, leave), group=1)) as (hub, _):
        (row,) = play(hub, 3)[2]
    assert (row.kind, row.gone) == ("truncated", True)


def test_an_agent_that_is_removed_while_another_behavior_observes_repeats_what_it_just_sent():
    def build(world):
        prey = Probe(world, 2, name="prey")

        class Hunter(Probe):
            def observe(self, agents):
                if world.ticks == 2:
                    prey.remove(1)
                return super().observe(agents)

        Hunter(world, name="hunter")

    with running(build) as (hub, _):
        gone = [row for rows in play(hub, 4) for row in rows if row.gone]
    assert [row.obs for row in gone] == [[1, 1, 2, 2]]


@pytest.mark.parametrize("after_the_boundary", [False, True])
def test_an_agent_that_ends_and_is_removed_counts_once_as_terminated(after_the_boundary):
    class Leaver(Probe):
        def begin_episode(self, agents):
            super().begin_episode(agents)
            if self.episode[0] == 2:
                self.remove(0)

    def leave(probe):
        probe.end_episode(0)
        if not after_the_boundary:
            probe.remove(0)

    with running(lambda world: Leaver(world, script=at(1, leave))) as (hub, _):
        (row,) = play(hub, 3)[2]
    assert (row.kind, row.gone, row.episode_return) == ("terminated", True, 2)


def test_a_slot_that_is_used_again_has_a_new_id():
    def script(probe, tick):
        probe.remove(probe.alive)
        probe.spawn()

    with running(lambda world: Probe(world, script=script), max_engines=1) as (hub, _):
        ids = [rows[-1].id for rows in play(hub, 20)]
    assert len(set(ids)) == 20
    assert {id_ & 0xFFFFFF for id_ in ids} == {0, 1}


def test_a_behavior_can_first_appear_at_tick_100():
    def build(world):
        world.on_tick.append(lambda: world.ticks == 100 and Probe(world, name="late"))

    with running(build) as (hub, _):
        assert not hub.behaviors
        assert brief(play(hub, 1)[0]) == [("first", [1, 0, 101], 0)]
        assert list(hub.behaviors) == ["late"]


def test_tables_grow_and_an_old_batch_stays_readable():
    def double(probe, tick):
        if tick < 10:
            probe.spawn(len(probe.alive))

    with running(lambda world: Probe(world, script=double)) as (hub, _):
        batches = hub.receive(PATIENCE)
        old = batches["probe"].obs["vector"]
        hub.send(zeros(hub, batches))
        seen = play(hub, 10)
    assert [row.obs[0] for row in seen[-1]] == list(range(1024))
    assert old.tolist() == [[0, 1, 0, 0]]


def test_a_pause_stops_decisions_and_keeps_the_period():
    def script(probe, tick):
        if tick in (4, 104):
            probe.set_paused(0, tick == 4)

    with running(lambda world: Probe(world, script=script, decision_period=3)) as (hub, _):
        assert [rows[0].obs[3] for rows in play(hub, 4)] == [0, 3, 106, 109]


@pytest.mark.parametrize("in_place_of_send", [False, True])
def test_a_seeded_reset_abandons_episodes_and_repeats(in_place_of_send):
    class Dice(Probe):
        def begin_episode(self, agents):
            self.episode[agents] = self.world.rng.integers(1 << 20, size=len(agents))
            self.age[agents] = 0

    def run(hub, seed):
        if in_place_of_send:
            hub.receive(PATIENCE)
        hub.reset(seed)
        return [[(row.kind, row.obs[:3], row.reward) for row in rows] for rows in play(hub, 7)]

    with running(lambda world: Dice(world, 2, decision_period=3, max_steps=4)) as (hub, _):
        first, other, again = run(hub, 5), run(hub, 6), run(hub, 5)
    assert first == again != other
    assert [kind for kind, _, _ in first[0]] == ["first", "first"]


def test_a_game_that_quits_hands_over_its_last_rewards():
    script = at(2, lambda probe: probe.world.quit())
    with running(lambda world: Probe(world, 3, script, decision_period=5)) as (hub, _):
        last = play(hub, 2)[1]
        with pytest.raises(EngineLostError, match="quit") as lost:
            hub.receive(PATIENCE)
    assert lost.value.quit
    assert [(row.gone, row.episode_return) for row in last] == [(True, 3)] * 3


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.floats(0.02, 0.5))
def test_no_reward_is_lost_or_counted_in_another_episode(seed, turmoil):
    """The game keeps its own ledger by episode, and each observation names its episode."""
    rng = np.random.default_rng(seed)
    ledger = []

    class Restless(Probe):
        def begin_episode(self, agents):
            self.episode[agents] = len(ledger) + np.arange(len(agents))
            ledger.extend([0] * len(agents))

        def tick(self):
            for agent in self.alive:
                reward = int(rng.integers(1, 9))
                self.add_reward(agent, reward)
                ledger[int(self.episode[agent])] += reward
            for event in (self.end_episode, self.truncate_episode, self.request_decision):
                event(self.alive[rng.random(len(self.alive)) < turmoil / 2])
            self.remove(self.alive[rng.random(len(self.alive)) < turmoil / 4])
            if rng.random() < turmoil:
                period, offset, limit = rng.integers(5, size=3).tolist()
                self.spawn(2, decision_period=period, decision_offset=offset, max_steps=limit)
            if self.world.ticks == 80:
                self.world.quit()

    open_episodes, returns, gone = {}, [], set()
    decisions = defaultdict(int)
    with running(lambda world: Restless(world, 3)) as (hub, _), pytest.raises(EngineLostError):
        while True:
            batches = hub.receive(PATIENCE)
            for row in rows_of(batches["probe"]):
                assert row.id not in gone
                if row.kind == "first":
                    assert row.id not in open_episodes
                    open_episodes[row.id] = [int(row.obs[1]), 0]
                if row.kind in ("first", "next"):
                    assert open_episodes[row.id][0] == row.obs[1]
                    open_episodes[row.id][1] += row.reward
                    decisions[row.id] += 1
                    continue
                assert row.length == decisions.pop(row.id, 0)
                if row.length:
                    episode, earned = open_episodes.pop(row.id)
                    assert earned + row.reward == ledger[episode]
                    assert row.episode_return == ledger[episode]
                returns.append(row.episode_return)
                if row.gone:
                    gone.add(row.id)
            hub.send(zeros(hub, batches))
    assert not open_episodes
    assert sorted(filter(None, returns)) == sorted(filter(None, ledger))
