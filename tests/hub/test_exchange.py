"""receive and send."""

import shutil
import sys

import numpy as np
import pytest

import tickbridge
from processes import unruly
from threaded import PATIENCE, Probe, play, running, zeros
from tickbridge import Actions, BridgeError, InputError


@pytest.mark.parametrize("wait", ["auto", "zmq"])
@pytest.mark.parametrize("instances", [1, 3])
def test_each_agent_gets_its_own_action_and_no_tick_is_skipped(instances, wait):
    ticks, sent = {}, {}
    rng = np.random.default_rng(0)
    with tickbridge.launch(unruly(), instances, wait=wait) as hub:
        while len(ticks) < 2 * instances or min(ticks.values()) < 200:
            batch = hub.receive(PATIENCE)["counter"]
            actions = rng.random((len(batch), 1), np.float32)
            for row, agent in enumerate(batch.agent_id.tolist()):
                _, tick, echo = batch.obs["vector"][row]
                assert (tick, echo) == (ticks.get(agent, -1) + 1, sent.get(agent, 0))
                ticks[agent], sent[agent] = tick, actions[row, 0]
            hub.send({"counter": Actions(actions)})
    assert sorted(agent & 0xFFFFFF for agent in ticks) == list(range(2 * instances))


def test_all_engines_come_in_order_and_engine_i_has_seed_plus_i():
    with tickbridge.launch(unruly(), 3, seed=10) as hub:
        for tick in range(5):
            batches = hub.receive(PATIENCE, all_engines=True)
            batch = batches["counter"]
            assert batch.engine.tolist() == [0, 0, 1, 1, 2, 2]
            assert (batch.obs["vector"][:, 1] == tick).all()
            draws = batch.obs["vector"][::2, 0].tolist()
            hub.send(zeros(hub, batches))
    assert draws == [np.random.default_rng(seed).integers(1 << 20) for seed in (10, 11, 12)]


def test_ended_rows_of_several_engines_are_joined():
    with tickbridge.launch("sim:balance?agents=64", 2) as hub:
        engines = set()
        while len(engines) < 2:
            batches = hub.receive(PATIENCE, all_engines=True)
            batch = batches["balance"]
            assert batch.ended.agent_id.tolist() == batch.agent_id[batch.first].tolist() or (
                batch.first.all()
            )
            engines = set(batch.ended.engine.tolist())
            hub.send(zeros(hub, batches))


def test_a_batch_is_a_read_only_view_that_is_the_same_each_time():
    with running(Probe) as (hub, _):
        batches = hub.receive(PATIENCE)
        obs = batches["probe"].obs
        hub.send(zeros(hub, batches))
        assert hub.receive(PATIENCE)["probe"].obs is obs
        assert obs["vector"][0, 3] == 1
        with pytest.raises(ValueError, match="read-only"):
            obs["vector"][0, 0] = 1


@pytest.mark.parametrize(
    ("actions", "told"),
    [
        ({}, r"'probe' has agents that wait"),
        ({"probe": np.zeros((2, 1))}, "got a ndarray"),
        ({"probe": Actions([[0], [0]])}, r"discrete must be .* \(2, 1\).* got none"),
        ({"probe": Actions([0, 0], [[0], [0]])}, r"shape \(2, 1\).* shape \(2,\)"),
        ({"probe": Actions([[0], [0, 1]], [[0], [0]])}, "different lengths"),
        (
            {"probe": Actions([[0], [np.nan]], [[0], [0]])},
            r"'probe', agent \(id \d+\).* NaN at index 0",
        ),
        ({"probe": Actions([[0], [1e300]], [[0], [0]])}, "infinity at index 0"),
        ({"probe": Actions([[0], [0]], [[0], [3]])}, "3 in branch 0, which has 3 choices"),
        ({"probe": Actions([[0], [0]], [[-1], [0]])}, "-1 in branch 0"),
        ({"probe": Actions([[0], [0]], [[2**32], [0]])}, "4294967296 in branch 0"),
        ({"probe": Actions([[0], [0]], [[0.5], [0]])}, "0.5 in branch 0"),
        ({"probe": Actions([[0], [0]], [[0], [9]], [True, False])}, "9 in branch 0"),
    ],
)
def test_bad_actions_are_refused_and_never_reach_the_game(actions, told):
    with running(lambda world: Probe(world, 2, branches=(3,))) as (hub, probe):
        hub.receive(PATIENCE)
        with pytest.raises(InputError, match=told):
            hub.send(actions)
        hub.send({"probe": Actions([[1], [2]], [[2], [1]])})
        hub.receive(PATIENCE)
        assert probe.acted == [(0, 0, 1), (0, 1, 2)]
        assert probe.discrete.tolist() == [[2], [1]]


def test_single_rows_can_be_left_to_the_heuristic():
    with running(lambda world: Probe(world, 3)) as (hub, probe):
        for actions in (
            Actions([[1], [np.nan], [3]], heuristic=[False, True, False]),
            Actions(heuristic=True),
            Actions(np.float32([[4], [5], [6]])),
        ):
            hub.receive(PATIENCE)
            hub.send({"probe": actions})
        hub.receive(PATIENCE)
        assert [action for *_, action in sorted(probe.acted)] == [1, -7, 3, -7, -7, -7, 4, 5, 6]


def test_calls_out_of_turn_say_what_is_due():
    with running(Probe) as (hub, _):
        with pytest.raises(BridgeError, match=r"call receive\(\)"):
            hub.send({})
        hub.receive(PATIENCE)
        with pytest.raises(BridgeError, match=r"call send\(\)"):
            hub.receive(PATIENCE)
    with pytest.raises(BridgeError, match="closed"):
        hub.receive()


def test_parameters_reach_the_game_and_stats_come_back():
    def report(probe, _):
        probe.world.report_stat(
            "höhe", probe.world.parameter("g", 1) + probe.world.parameter("h", 0)
        )

    with running(lambda world: Probe(world, script=report), parameters={"h": 10}) as (hub, _):
        play(hub, 2)
        hub.set_parameters({"g": 4})
        play(hub, 1)
        hub.receive(PATIENCE)
        stat = hub.stats["höhe"]
        assert (stat.count, stat.mean, stat.least, stat.greatest, stat.last) == (3, 12, 11, 14, 14)
        with pytest.raises(InputError, match="'g' must be a finite number"):
            hub.set_parameters({"g": np.nan})
    assert hub.stats["höhe"] == stat
    assert hub.engines[0].ticks == 3


def test_paths_may_have_spaces_and_letters_beyond_ascii(tmp_path, monkeypatch):
    folder = tmp_path / "Mes jeux ż 游戏"
    folder.mkdir(mode=0o700)
    world = shutil.copy(unruly().removeprefix("sim:").rstrip("?"), folder / "świat 1.py")
    monkeypatch.setenv("TICKBRIDGE_DIR", str(folder))
    monkeypatch.setenv("TICKBRIDGE_SHM_DIR", str(folder))
    with tickbridge.launch(f"sim:{world}") as hub:
        assert play(hub, 2)[1][0].obs[1] == 1


@pytest.mark.parametrize(
    ("game", "options", "told"),
    [
        ("sim:nothing", {}, "sim:balance"),
        ("sim:nothing.py", {}, "does not exist"),
        ("no/such/folder", {}, "does not exist"),
        (sys.prefix, {}, "has no project.godot"),
        ("sim:balance", {"instances": 65}, "1 to 64 engines"),
        ("sim:balance", {"seed": -1}, "A seed is"),
        ("sim:balance", {"mode": "fast"}, "'lockstep' or 'realtime'"),
    ],
)
def test_launch_refuses_what_it_cannot_start(game, options, told):
    with pytest.raises(InputError, match=told):
        tickbridge.launch(game, **options)


def test_a_misspelt_option_of_a_world_lists_the_right_ones():
    with pytest.raises(BridgeError, match=r"Its options are \['agents'\]"):
        tickbridge.launch("sim:balance?agent=3")


def test_an_exchange_without_rows_can_be_held():
    with running(lambda world: world) as (hub, _):
        ticks = []
        for _ in range(3):
            assert hub.receive(PATIENCE, hold_empty=True) == {}
            ticks.append(hub.engines[0].ticks)
            hub.commands()
            assert hub.engines[0].ticks == ticks[-1]
            hub.send({})
        assert ticks == [0, 30, 60]
