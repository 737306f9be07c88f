"""Who decides for a Unity agent: the hub, its own policy, its heuristic or nobody."""

import numpy as np
import pytest

import tickbridge
from policy.support import graph
from tickbridge import Actions, BridgeError, CommandFailedError
from tickbridge.bridge.batch import Decider
from tickbridge.export import export_policy
from unity.programs import ROOT
from unity.stepping import TIMEOUT, step

POLICY = ROOT / "samples/godot/balance/balance.tbpolicy"
SCENE = ("TickbridgeBalance Shader", "scene BalanceScene boardsPerSide=1")
AGENT = "scene/Cube BalanceAgent"


def test_an_imported_policy_gives_the_bits_that_python_gets_and_can_be_taken_away(launch):
    hub = launch(SCENE[0], f"{SCENE[1]} policy={POLICY}")
    batch = hub.receive(TIMEOUT)["balance"]
    policy = tickbridge.load_policy(POLICY, hub.behaviors["balance"], deterministic=True)
    for _ in range(20):
        expected = policy.act(batch).continuous
        hub.send({"balance": Actions(game=True)})
        batch = hub.receive(TIMEOUT)["balance"]
        (decided,) = hub.decisions
        assert decided.decider.tolist() == [Decider.POLICY]
        np.testing.assert_array_equal(decided.continuous, expected)

    hub.call("put", f"{AGENT} policy=")
    hub.send({"balance": Actions(game=True)})
    hub.receive(TIMEOUT)
    assert hub.decisions[0].decider.tolist() == [Decider.HEURISTIC]


def test_skill_weakens_the_policy_until_it_is_set_back(launch):
    hub = launch(SCENE[0], f"{SCENE[1]} policy={POLICY}")
    batch = hub.receive(TIMEOUT)["balance"]
    policy = tickbridge.load_policy(POLICY, hub.behaviors["balance"], deterministic=True)
    for skill in (0.5, 1):
        hub.call("put", f"{AGENT} skill={skill}")
        whole = policy.act(batch).continuous
        hub.send({"balance": Actions(game=True)})
        batch = hub.receive(TIMEOUT)["balance"]
        assert np.array_equal(hub.decisions[0].continuous, whole) == (skill == 1)


def test_the_hub_learns_what_a_heuristic_chose(launch):
    hub = launch("A Probe")
    hub.receive(TIMEOUT)
    hub.send({"agent": Actions(heuristic=True)})
    hub.receive(TIMEOUT)
    (decided,) = hub.decisions
    assert (decided.decider.tolist(), decided.continuous.tolist()) == ([Decider.HEURISTIC], [[100]])


def test_with_no_hub_the_policy_comes_before_the_heuristic(play_alone):
    output = play_alone(f"A Pilot policy={POLICY}", "B Pilot")
    assert {line for line in output.splitlines() if " by " in line} == {
        "A by its policy",
        "B by its heuristic",
    }


def test_an_agent_that_needs_a_hub_does_nothing_without_one(play_alone):
    output = play_alone("A Probe logs=true needsHub=true")
    assert "FixedUpdate" in output
    assert not any(call in output for call in ("OnEpisodeBegin", "Heuristic", "OnActionReceived"))


def test_a_policy_that_no_longer_fits_says_what_changed(play_alone):
    output = play_alone(f"A Probe policy={POLICY}")
    errors = [line for line in output.splitlines() if line.startswith("Error: tickbridge:")]
    assert len(errors) == 1
    assert "'vector'" in errors[0]


def test_a_policy_remembers_its_settings_and_names_those_that_changed(launch, play_alone, tmp_path):
    rays = "A/eye TickRaySensor3D sensorName=eye rayCount=1 distancesOnly=true"
    hub = launch("A Pilot DecisionPeriod=2", f"{rays} rayLength=7.5")
    (name,) = hub.receive(TIMEOUT)
    spec = hub.behaviors[name]
    assert {("eye.rayLength", "7.5"), ("decision_period", "2")} <= set(spec.settings)
    model = graph("(float[B,1] eye) => (float[B,2] y) { y = Concat<axis=1>(eye, eye) }")
    (tmp_path / "eye.tbpolicy").write_bytes(export_policy(model, spec))
    pilot = f"A Pilot DecisionPeriod=2 policy={tmp_path}/eye.tbpolicy"
    assert "has changed" not in play_alone(pilot, f"{rays} rayLength=7.5")
    changed = play_alone(pilot, f"{rays} rayLength=3")
    assert "trained: eye.rayLength was 7.5 and is now 3. " in changed


def test_a_damaged_policy_is_refused_by_name(launch, tmp_path):
    damaged = POLICY.read_bytes()[:-9]
    (tmp_path / "cut.tbpolicy").write_bytes(damaged)
    hub = launch("A Probe")
    assert hub.call("policy", POLICY.read_bytes()) is True
    with pytest.raises(CommandFailedError, match="damaged"):
        hub.call("policy", damaged)
    with pytest.raises(BridgeError, match=r"A: policy 'cut': .*damaged"):
        hub.call("put", f"A Probe policy={tmp_path}/cut.tbpolicy")
        for _ in range(3):
            step(hub)
