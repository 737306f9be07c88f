"""A game that does not wait for its hub. Nothing here depends on how long a step takes."""

import numpy as np

from processes import eventually
from threaded import PATIENCE, Probe, play, running
from tickbridge import Actions


def in_real_time(build, **world_options):
    return running(build, mode="realtime", world_options=world_options)


def wait_for_ticks(probe, count):
    until = probe.world.ticks + count
    eventually(lambda: probe.world.ticks > until)


def test_a_late_answer_is_applied_when_it_comes_and_counted():
    with in_real_time(Probe, fallback=600) as (hub, probe):
        hub.receive(PATIENCE)
        wait_for_ticks(probe, 5)
        assert not probe.acted
        hub.send({"probe": Actions([[3]])})
        batch = hub.receive(PATIENCE)["probe"]
        ((tick, _, action),) = probe.acted
        assert (action, tick > 5, batch.reward[0]) == (3, True, tick)
        assert hub.engines[0].late_answers == 1


def test_agents_fall_back_to_their_heuristic_and_come_back():
    with in_real_time(Probe, fallback=0.02) as (hub, probe):
        hub.receive(PATIENCE)
        eventually(lambda: len(probe.acted) > 3)
        assert {action for *_, action in probe.acted} == {-7}
        hub.send({"probe": Actions([[3]])})
        hub.receive(PATIENCE)
        assert 3 in [action for *_, action in probe.acted]
        assert hub.engines[0].fallback_decisions > 3


def test_a_late_action_for_an_episode_that_is_over_is_dropped():
    with in_real_time(lambda world: Probe(world, 2), fallback=600) as (hub, probe):
        hub.receive(PATIENCE)
        probe.script = lambda probe, _: (probe.end_episode(0), setattr(probe, "script", None))
        wait_for_ticks(probe, 2)
        hub.send({"probe": Actions([[1], [2]])})
        batch = hub.receive(PATIENCE)["probe"]
        assert [(agent, action) for _, agent, action in probe.acted] == [(1, 2)]
        assert (len(batch.ended), batch.first.tolist()) == (1, [True, False])


def test_a_non_finite_observation_is_logged_and_that_agent_uses_its_heuristic(caplog):
    class Broken(Probe):
        def observe(self, agents):
            return {"vector": np.where(agents[:, None] == 0, np.nan, np.ones(4))}

    with in_real_time(lambda world: Broken(world, 2), fallback=600) as (hub, probe):
        assert [len(rows) for rows in play(hub, 4)] == [1] * 4
        assert {(agent, action) for _, agent, action in probe.acted} == {(0, -7), (1, 0)}
    assert "sensor 'vector' wrote NaN at index 0" in caplog.messages[0]


def test_a_reset_in_real_time_drops_what_came_before_it():
    with in_real_time(Probe, fallback=600) as (hub, probe):
        play(hub, 3)
        wait_for_ticks(probe, 2)
        hub.reset()
        (row,) = play(hub, 1)[0]
    assert (row.kind, row.obs[1]) == ("first", 2)
