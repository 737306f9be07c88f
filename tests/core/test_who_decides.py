"""The hub, then an agent's own policy, then its heuristic, then nobody."""

import numpy as np
import pytest

from core import policies
from processes import eventually
from threaded import PATIENCE, Probe, play, running
from tickbridge import Actions, BehaviorSpec, InputError, SensorSpec
from tickbridge.bridge.batch import Decider
from tickbridge.sim import Agents, World

HEURISTIC = -7


@pytest.fixture
def file(tmp_path):
    def write(data):
        path = tmp_path / f"{hash(data)}.tbpolicy"
        path.write_bytes(data)
        return path

    return write


@pytest.fixture
def alone():
    with World("nobody-listens") as world:
        yield world


def actions_of(probe, agent):
    """Whole numbers: the policy's count times its scale, or the hub's or the heuristic's action."""
    return [round(float(action)) for _, who, action in probe.acted if who == agent]


def steps(world, count):
    for _ in range(count):
        world.step()


def test_with_no_hub_a_policy_observes_and_remembers_until_the_episode_ends(alone, file):
    probe = Probe(alone, 2, max_steps=3)
    probe.set_policy(0, file(policies.counting(10)))
    steps(alone, 5)
    seen = [action for _, agent, action in probe.acted if agent == 0]
    assert seen == pytest.approx([10, 20.001, 30.002, 10.003, 20.004], abs=1e-5)
    assert actions_of(probe, 1) == [HEURISTIC] * 5


def test_policies_are_swapped_in_play_and_agents_act_in_their_own_order(alone, file):
    easy, hard = file(policies.counting(1)), file(policies.counting(10))
    probe = Probe(alone, 3, policy=easy)
    steps(alone, 2)
    probe.set_policy(0, easy)
    probe.set_policy(1, hard)
    steps(alone, 2)
    assert [agent for _, agent, _ in probe.acted] == [0, 1, 2] * 4
    probe.set_policy(2, None)
    steps(alone, 1)
    assert [actions_of(probe, agent) for agent in range(3)] == [
        [1, 2, 3, 4, 5],
        [1, 2, 10, 20, 30],
        [1, 2, 3, 4, HEURISTIC],
    ]


def test_a_policy_sees_the_stack(alone, file):
    class Stacked(Agents):
        def observe(self, agents):
            return {"vector": [[1000 * (self.world.ticks + 1)]]}

        def act(self, agents, continuous, discrete):
            seen.append(round(continuous[0, 0]))

    seen, sensors = [], (SensorSpec("vector", (2,), stack=2),)
    Stacked(alone, BehaviorSpec("b", sensors, 1)).spawn(policy=file(policies.counting(0, sensors)))
    steps(alone, 3)
    assert seen == [1, 2, 3]


class Chooser(Probe):
    def __init__(self, world, **options):
        super().__init__(world, 2, branches=(3,), **options)
        self.chosen = []

    def mask(self, agents):
        return [[True, True, agent == 0] for agent in agents]

    def act(self, agents, continuous, discrete):
        self.chosen.append(discrete[:, 0].tolist())


def test_a_deterministic_policy_takes_the_best_choice_that_is_allowed(alone, file):
    chooser = Chooser(alone, policy=file(policies.choosing()), deterministic=True)
    steps(alone, 20)
    assert chooser.chosen == [[2, 1]] * 20


def test_sampling_follows_the_hubs_seed_and_keeps_to_the_mask(file):
    path = file(policies.choosing())
    runs = []
    with running(lambda world: Chooser(world, policy=path), seed=1) as (hub, chooser):
        for seed in (1, 2, None):
            for _ in range(40):
                hub.receive(PATIENCE)
                hub.send({"probe": Actions(game=True)})
            hub.receive(PATIENCE)
            runs.append(np.array(chooser.chosen))
            chooser.chosen = []
            hub.reset(seed)
    assert runs[0].tolist() == runs[1].tolist() != runs[2].tolist()
    assert (set(runs[0][:, 0]), set(runs[0][:, 1])) == ({0, 1, 2}, {0, 1})


def test_the_hub_goes_first_and_learns_who_else_decided_what(file):
    def build(world):
        probe = Probe(world, 3, policy=file(policies.counting(10)))
        probe.spawn(1)
        probe.spawn(1, needs_hub=True)
        return probe

    with running(build) as (hub, probe):
        ids = hub.receive(PATIENCE)["probe"].agent_id.tolist()
        left = np.arange(5)
        hub.send({"probe": Actions(np.full((5, 1), 3), heuristic=left == 2, game=left > 0)})
        hub.receive(PATIENCE)
        assert [actions_of(probe, agent) for agent in range(5)] == [[3], [10], [-7], [-7], []]
        (told,) = hub.decisions
        assert (told.behavior, told.engine, told.agent_id.tolist()) == ("probe", 0, ids[1:])
        by = [Decider.POLICY, Decider.HEURISTIC, Decider.HEURISTIC, Decider.NOBODY]
        assert told.decider.tolist() == by
        assert told.continuous[:, 0].tolist() == [10, HEURISTIC, HEURISTIC, 0]
        hub.send({"probe": Actions(np.zeros((5, 1), np.float32))})
        hub.receive(PATIENCE)
        assert hub.decisions == []


@pytest.mark.parametrize("period", [1, 0])
def test_in_real_time_a_policy_covers_a_late_hub_whose_answer_is_then_dropped(file, period):
    def ask_again(probe, _):
        if probe.acted:
            probe.request_decision(0)

    def build(world):
        policy = file(policies.counting(10))
        probe = Probe(world, script=ask_again, decision_period=period, policy=policy)
        probe.request_decision(0)
        return probe

    with running(build, mode="realtime", world_options={"fallback": 0.02}) as (hub, probe):
        asked_at = hub.receive(PATIENCE)["probe"].obs["vector"][0, 3]
        # The policy may have played before that, while the hub was making the shared memory.
        eventually(lambda: probe.acted and probe.acted[-1][0] > asked_at)
        hub.send({"probe": Actions([[-3]])})
        hub.receive(PATIENCE)
        assert hub.engines[0].fallback_decisions > 0
        assert actions_of(probe, 0)[0] == 10
        assert min(actions_of(probe, 0)) > 0


def test_a_policy_takes_over_from_a_lost_hub_and_a_test_agent_stops(file):
    def build(world):
        probe = Probe(world, policy=file(policies.counting(10)))
        probe.spawn(needs_hub=True, max_steps=3)
        return probe

    with running(build) as (hub, probe):
        play(hub, 2)
        hub.receive(PATIENCE)
        hub.close()
        eventually(lambda: len(actions_of(probe, 0)) > 5)
    assert actions_of(probe, 0)[:5] == [0, 0, 10, 20, 30]
    assert [tick for tick, agent, _ in probe.acted if agent == 0][:5] == [0, 1, 2, 3, 4]
    assert (actions_of(probe, 1), probe.episode[1]) == ([0, 0], 1)


def test_an_agent_that_needs_a_hub_does_nothing_without_one(alone):
    probe = Probe(alone, needs_hub=True, script=lambda probe, _: probe.end_episode(0))
    steps(alone, 3)
    assert (probe.acted, probe.episode[0]) == ([], 0)


def test_a_policy_that_no_longer_fits_says_what_changed_once_it_is_needed(file):
    stale = file(policies.counting(1, (SensorSpec("vector", (3,)),)))
    with running(lambda world: Probe(world, policy=stale)) as (hub, probe):
        play(hub, 3)
        hub.receive(PATIENCE)
        hub.send({"probe": Actions(game=True)})
        changed = r"Probe\[0\].*sensor 'vector' had shape \[3\] and now has \[4\]"
        with pytest.raises(InputError, match=changed):
            hub.receive(PATIENCE)
        hub.receive(PATIENCE)
        assert actions_of(probe, 0) == [0, 0, 0, HEURISTIC]


def test_an_agent_whose_policy_overflows_uses_its_heuristic_and_the_others_go_on(
    alone, file, capsys
):
    probe = Probe(alone, 3, policy=file(policies.counting(1)))
    probe.set_policy(0, file(policies.counting(1e37)))
    steps(alone, 40)
    assert actions_of(probe, 0)[-1] == HEURISTIC
    assert actions_of(probe, 1) == actions_of(probe, 2) == list(range(1, 41))
    assert capsys.readouterr().err.count("its policy gave an action that is not finite") == 1


def test_a_heuristics_bad_action_is_warned_of_and_not_passed_on(caplog):
    class Wild(Probe):
        def heuristic(self, agents):
            return Actions(discrete=[[5]])

    with running(lambda world: Wild(world, branches=(2,))) as (hub, _):
        hub.receive(PATIENCE)
        hub.send({"probe": Actions(heuristic=True)})
        hub.receive(PATIENCE)
        assert hub.decisions[0].decider.tolist() == [Decider.NOBODY]
    assert "its action is 5 in branch 0" in caplog.text
