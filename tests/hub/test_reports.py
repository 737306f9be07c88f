"""What a game tells besides its observations: events, episodes' stats, places and labels."""

import ctypes
import dataclasses
import os

import numpy as np
import pytest

import tickbridge
from threaded import PATIENCE, Probe, play, running, zeros
from tickbridge import BehaviorSpec, InputError, SensorSpec
from tickbridge.bridge.hub import Event, Hub
from tickbridge.bridge.hub.settings import Settings, engine_seed
from tickbridge.bridge.specs import read_spec, spec_fields
from tickbridge.sim import Agents
from tickbridge.sim.catalog import split_world
from tickbridge.sim.core import core


def listen(channel, mode, seed, episode_stats=False):
    """A bare hub, with no watch on its games."""
    return Hub(channel, Settings(mode, "auto", 1, seed, episode_stats=episode_stats), None)


def test_events_come_with_their_place_and_repeats_are_counted():
    class Failing(Probe):
        def act(self, agents, continuous, discrete):
            for _ in agents:
                self.world.report_event("script_error", "null", "a.gd:3")

    def script(probe, tick):
        probe.world.fail("fell", (1.5, 2))

    events = []
    with running(lambda world: Failing(world, 50, script)) as (hub, _):
        hub.on_event = events.append
        play(hub, 1)
        hub.receive(PATIENCE)
        first = Event("script_error", "null", "a.gd:3", (), in_callback=True)
        repeats = dataclasses.replace(first, count=49, tick=1)
        assert events == [first, Event("failed", "fell", position=(1.5, 2)), repeats]


def test_a_flood_of_warnings_is_counted_and_hides_no_error(capfd):
    def script(probe, tick):
        if tick == 0:
            for _ in range(100):
                core.tb_warn(ctypes.c_void_p(probe.world._bridge), ("é" * 5000).encode())
            core.tb_error(ctypes.c_void_p(probe.world._bridge), b"the cause")

    with running(lambda world: Probe(world, 1, script)) as (hub, _):
        with pytest.raises(InputError, match="the cause"):
            play(hub, 3)
        play(hub, 1)
    shown = capfd.readouterr().err
    assert f"{100 - shown.count('é [cut]')} more warnings and errors" in shown


def test_a_parameter_that_is_set_counts_as_read_however_many_others_are():
    def script(probe, tick):
        for number in range(300):
            probe.world.parameter(f"p{number}", 0)

    with running(lambda world: Probe(world, 1, script)) as (hub, _):
        hub.set_parameters({"p299": 1, "misspelt": 1})
        play(hub, 3)
        assert hub._roster.parameters_read & {"p299", "misspelt"} == {"p299"}


def test_no_event_of_an_exchange_is_dropped():
    def script(probe, tick):
        for number in [*range(1000), 0, 999]:
            probe.world.report_event("target", f"coin {number}")

    events = []
    with running(lambda world: Probe(world, 1, script)) as (hub, _):
        hub.on_event = events.append
        play(hub, 1)
        hub.receive(PATIENCE)
        assert len({event.text for event in events}) == 1000
        assert sum(event.count for event in events) == 1002


def test_an_event_is_logged_once_unless_a_function_takes_it(caplog):
    def refuse(event):
        raise InputError(event.text)

    def build(world):
        Probe(world, 1, lambda *_: world.fail("fell"))

    with running(build, listen=listen) as (hub, _):
        play(hub, 5)
        assert caplog.messages == ["Engine 0, failed: fell"]
        hub.on_event = refuse
        with pytest.raises(InputError, match="fell"):
            play(hub, 2)
        assert len(hub.engines) == 1


class Racers(Probe):
    """Agent `n` ends its episodes after `n + 2` ticks, and `report` is to say so."""

    def __init__(self, world, count, report, when):
        self.report, self.when = report, when
        super().__init__(world, count)

    def begin_episode(self, agents):
        if self.when == "begin" and self.world.ticks:
            self.report(self, agents)
        super().begin_episode(agents)

    def tick(self):
        super().tick()
        ended = self.alive[self.age[self.alive] == self.alive + 2][::-1]
        self.end_episode(ended)
        if self.when == "end":
            self.report(self, ended)


def with_agents(racers, agents):
    racers.report_stat(agents, "length", agents + 2)


def without_agents(racers, agents):
    for agent in agents:
        racers.world.report_stat("length", agent + 2)


def race(count, report, when):
    """Each ended row's length with its stats, and the samples that have no episode."""
    found = []
    options = {"listen": listen, "episode_stats": True}
    with running(lambda world: Racers(world, count, report, when), **options) as (hub, _):
        for _ in range(25):
            batches = hub.receive(PATIENCE)
            ended = batches["probe"].ended
            found += zip(ended.length.tolist(), hub.stats_of(ended), strict=True)
            hub.send(zeros(hub, batches))
        return found, hub.untied_stats.get(0, {})


@pytest.mark.parametrize("when", ["end", "begin"])
def test_a_sample_comes_with_the_ended_row_of_its_episode(when):
    found, untied = race(3, with_agents, when)
    assert (len(found), untied) == (12 + 8 + 6, {})
    for length, stats in found:
        assert (stats["length"].count, stats["length"].last) == (1, length)


@pytest.mark.parametrize("when", ["end", "begin"])
def test_as_many_samples_as_episodes_are_not_taken_for_theirs(when):
    found, untied = race(3, without_agents, when)
    assert (untied["length"].count, any(stats for _, stats in found)) == (len(found), False)


def test_samples_whose_episode_is_unknown_are_kept_apart():
    def every_tick(racers, _):
        for _ in range(4):
            racers.world.report_stat("length", 1)

    found, untied = race(3, every_tick, "end")
    assert (untied["length"].count, any(stats for _, stats in found)) == (4 * 24, False)
    found, untied = race(1, every_tick, "end")
    assert (untied, {stats["length"].count for _, stats in found}) == ({}, {8})


def test_a_sample_of_an_agent_that_is_removed_between_ticks_comes_with_its_gone_row():
    def build(world):
        probe, step = Probe(world, 2), world.step

        def step_and_remove():
            step()
            if world.ticks == 1:
                probe.report_stat(0, "own", 1)
                world.report_stat("loose", 2)
                probe.remove(0)

        world.step = step_and_remove

    with running(build, listen=listen, episode_stats=True) as (hub, _):
        play(hub, 1)
        (stats,) = hub.stats_of(hub.receive(PATIENCE)["probe"].ended)
    assert {name: stat.last for name, stat in stats.items()} == {"own": 1}


def test_an_agent_that_ends_and_is_paused_still_sends_its_ended_row():
    def script(probe, tick):
        if tick == 1:
            probe.end_episode(0)
            probe.set_paused(0, True)

    with running(lambda world: Probe(world, 2, script)) as (hub, _):
        rows = play(hub, 3)[2]
    assert [(row.kind, row.length) for row in rows] == [("terminated", 2), ("next", 0)]


def test_rows_have_the_places_that_the_game_gives():
    class Placed(Probe):
        def place_of(self, agents):
            return np.stack([agents, self.age[agents]], axis=1)

    def build(world):
        Placed(world, 2, max_steps=1)
        Probe(world, name="nowhere")

    with running(build) as (hub, _):
        play(hub, 1)
        placed, nowhere = hub.receive(PATIENCE).values()
        np.testing.assert_equal(placed.ended.place, [[0, 1, np.nan], [1, 1, np.nan]])
        np.testing.assert_equal(placed.place, [[0, 0, np.nan], [1, 0, np.nan]])
        assert np.isnan(nowhere.place).all()


def test_labels_and_a_model_reach_the_hub_and_files_and_do_not_count_as_differences():
    plain = BehaviorSpec("rival", (SensorSpec("eye", (2,)),))
    marked = BehaviorSpec("rival", (SensorSpec("eye", (2,), labels=("wall", "ü")),), model="r.onnx")
    with running(lambda world: Agents(world, marked)) as (hub, _):
        told = read_spec(spec_fields(hub.behaviors["rival"]))
    assert (told.sensors[0].labels, told.model, told.trainable) == (("wall", "ü"), "r.onnx", False)
    assert told == plain
    with pytest.raises(ValueError, match="dtype"):
        read_spec({"name": "b", "sensors": [{"name": "eye", "shape": [1], "dtype": "object"}]})


@pytest.mark.parametrize("instances", [1, 2])
def test_a_batch_whose_obs_was_changed_stays_the_programs(instances):
    kept = []
    with tickbridge.launch("sim:balance?agents=2", instances) as hub:
        for _ in range(4):
            batches = hub.receive(PATIENCE, all_engines=True)
            (batch,) = batches.values()
            assert not batch.obs["vector"].flags.writeable
            batch.obs["vector"] = batch.obs["vector"].copy()
            batch.ended.obs.pop("vector")
            kept.append(batch)
            hub.send(zeros(hub, batches))
    assert len({batch.obs["vector"].tobytes() for batch in kept}) == 4


def test_a_restart_repeats_no_seed_of_its_own_or_of_a_neighbour():
    seeds = [engine_seed(5, engine, restarts) for restarts in range(20) for engine in range(64)]
    assert (seeds[:2], len(set(seeds))) == ([5, 6], len(seeds))
    assert engine_seed(5, 1, 3) == engine_seed(6, 0, 3)


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no question mark in a name")
def test_a_worlds_path_and_its_options_may_hold_question_marks(tmp_path):
    (world := tmp_path / "why.py?" / "what?.py").parent.mkdir()
    world.touch()
    assert split_world(f"{world}?a=b?.py&c=1") == (str(world), {"a": "b?.py", "c": "1"})
    assert split_world(str(world)) == (str(world), {})
    assert split_world("balance?from=x.py") == ("balance", {"from": "x.py"})
