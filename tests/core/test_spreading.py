"""Agents that play their own policy share out the ticks of their period."""

from collections import Counter

import pytest

from core import policies
from threaded import Probe, play, running
from tickbridge.sim import World


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "bot.tbpolicy").write_bytes(policies.counting(1))
    return tmp_path / "bot.tbpolicy"


@pytest.fixture
def alone():
    with World("nobody-listens") as world:
        yield world


def offsets(probe, period):
    """Each agent's tick within the next period."""
    probe.acted.clear()
    for _ in range(period):
        probe.world.step()
    found = {agent: tick % period for tick, agent, _ in probe.acted}
    assert len(found) == len(probe.acted)
    return found


def loads(probe, period):
    return sorted(Counter(offsets(probe, period).values()).values())


def test_a_crowd_is_spread_evenly_and_stays_on_its_ticks(alone, policy):
    probe = Probe(alone, 10, decision_period=4, policy=policy)
    first = offsets(probe, 4)
    assert first == {agent: agent % 4 for agent in range(10)}
    probe.spawn(6, decision_period=4, policy=policy)
    assert first.items() < offsets(probe, 4).items()
    assert loads(probe, 4) == [4] * 4


def test_offsets_that_were_set_by_hand_are_kept_and_the_rest_fill_in(alone, policy):
    probe = Probe(alone, 3, decision_period=3, decision_offset=0, policy=policy)
    probe.spawn(2, decision_period=3, decision_offset=4, policy=policy)
    probe.spawn(4, decision_period=3, policy=policy)
    assert [offsets(probe, 3)[agent] for agent in range(5)] == [0, 0, 0, 1, 1]
    assert loads(probe, 3) == [3, 3, 3]


def test_those_that_are_left_spread_out_again(alone, policy):
    probe = Probe(alone, 64, decision_period=4, policy=policy)
    before = offsets(probe, 4)
    probe.remove([agent for agent, offset in before.items() if offset == 1])
    probe.set_paused([agent for agent, offset in before.items() if offset == 2], True)
    assert loads(probe, 4) == [8] * 4


def test_heuristics_decide_together(alone):
    assert loads(Probe(alone, 8, decision_period=4), 4) == [8]


def test_a_hub_gets_its_agents_together(policy):
    with running(lambda world: Probe(world, 8, decision_period=4, policy=policy)) as (hub, _):
        assert [len(batch) for batch in play(hub, 3)] == [8, 8, 8]
