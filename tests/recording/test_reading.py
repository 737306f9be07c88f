"""What is recorded is what is read."""

import dataclasses
import json
import os
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from processes import eventually, started
from recording.runs import VERSION_1, WORLD, play
from tickbridge import Actions, EngineLostError, Handle, InputError, launch, listen
from tickbridge.bridge.batch import Decider
from tickbridge.recording import Recording, record


def assert_same(found, expected):
    if dataclasses.is_dataclass(expected):
        found, expected = dataclasses.asdict(found), dataclasses.asdict(expected)
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for key in expected:
            assert_same(found[key], expected[key])
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("instances", [1, 2])
def test_steps_are_what_passed_through_the_hub(tmp_path, instances):
    path = tmp_path / "new folder" / "run.tbrec"
    with launch(WORLD, instances, seed=3, parameters={"speed": 2}) as hub, record(hub, path):
        seen = play(hub, 60, all_engines=True)
    recording = Recording(path)
    assert (recording.seed, recording.parameters, recording.complete) == (3, {"speed": 2}, True)
    assert recording.behaviors == hub.behaviors
    for step, (batches, actions) in zip(recording, seen, strict=True):
        assert_same(step.batches, batches)
        for name, kind in (("walker", "continuous"), ("chooser", "discrete")):
            if name in batches and len(batches[name]):
                assert_same(getattr(step.actions[name], kind), getattr(actions[name], kind))

    arrays = recording.arrays("walker")
    walkers = [batches["walker"] for batches, _ in seen]
    assert_same(arrays["obs/eye"], np.concatenate([batch.obs["eye"] for batch in walkers]))
    assert_same(arrays["continuous"], np.concatenate([a["walker"].continuous for _, a in seen]))
    assert_same(arrays["ended/length"], np.concatenate([batch.ended.length for batch in walkers]))
    assert arrays["exchange"].tolist() == np.repeat(range(60), 3 * instances).tolist()
    assert recording.arrays("chooser")["ended/gone"].any()
    with pytest.raises(InputError, match="no behavior 'wakler'"):
        recording.arrays("wakler")


def test_rows_left_to_the_heuristic_are_marked(tmp_path):
    with launch(WORLD) as hub, record(hub, tmp_path / "run"):
        for heuristic in (None, [False, True, False], True):
            hub.receive(60)
            hub.send({"walker": Actions(np.ones((3, 1)), heuristic=heuristic)})
    arrays = Recording(tmp_path / "run").arrays("walker")
    assert arrays["heuristic"].tolist() == [0, 0, 0, 0, 1, 0, 1, 1, 1]
    assert arrays["continuous"][:, 0].tolist() == [1, 1, 1, 1, 0.5, 1, 0, 0, 0]
    # The game tells what it chose in its next exchange, which the last step lacks.
    assert arrays["decider"].tolist() == [0, 0, 0, 0, Decider.HEURISTIC, 0, *[Decider.NOBODY] * 3]


def test_a_file_of_version_1_still_opens():
    recording = Recording(VERSION_1)
    assert (len(recording), recording.seed, recording.parameters) == (15, 5, {"speed": 2})
    assert recording.behaviors["chooser"].discrete_branches == (2, 3)
    parameters, store, push, seeded, unseeded = recording.events()
    assert parameters == {"type": "parameters", "exchange": 4, "parameters": {"speed": 3}}
    assert store["arguments"][0].tolist() == [[1, 2]]
    assert (push["command"], type(push["arguments"][0])) == ("push", Handle)
    assert (seeded["seed"], seeded["exchange"], unseeded["seed"]) == (9, 7, None)
    arrays = recording.arrays("walker")
    assert arrays["obs/vector"][:18:3, 1].tolist() == [0, 2, 4, 6, 8, 11]
    assert arrays["obs/eye"][:9:3, 1, 1, 0].tolist() == [0, 1, 2]
    assert arrays["exchange"][~arrays["answered"]].tolist() == [6, 6, 6]
    assert arrays["reward"][3:6].tolist() == arrays["continuous"][:3, 0].tolist()
    assert arrays["ended/length"][:3].tolist() == [3, 4, 5]
    assert arrays["ended/episode_return"][0] == pytest.approx(arrays["continuous"][:9:3].sum())


def test_a_file_cut_anywhere_reads_up_to_its_last_whole_step(tmp_path):
    data, whole, path = VERSION_1.read_bytes(), list(Recording(VERSION_1)), tmp_path / "cut"
    counts = []
    for size in [*range(30), *range(30, len(data), 23)]:
        path.write_bytes(data[:size])
        recording = Recording(path)
        steps = list(recording)
        assert (len(steps), recording.complete) == (len(recording), False)
        if steps:
            assert_same(steps[-1], whole[len(steps) - 1])
        counts.append(len(steps))
    assert counts == sorted(counts)
    assert set(counts) >= set(range(len(whole)))


@settings(max_examples=300)
@given(place=st.integers(0, VERSION_1.stat().st_size - 1), byte=st.integers(0, 255))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, place, byte):
    data, path = bytearray(VERSION_1.read_bytes()), tmp_path_factory.getbasetemp() / "damaged"
    data[place] = byte
    path.write_bytes(data)
    try:
        recording = Recording(path)
        assert len(list(recording)) == len(recording)
        list(recording.events())
        for name in recording.behaviors:
            recording.arrays(name)
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:8] + b"\4" + data[9:], "version 4.*Upgrade"),
        (lambda data: data.replace(b"\r\n", b"\n"), "not a tickbridge recording"),
        (lambda data: data[:12] + b"\7" + data[13:], "damaged at byte 12"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, change, message):
    (tmp_path / "run").write_bytes(change(VERSION_1.read_bytes()))
    with pytest.raises(InputError, match=message):
        Recording(tmp_path / "run")


def test_what_a_killed_hub_has_recorded_replays(tmp_path, cli):
    path = tmp_path / "run.tbrec"
    flags = ("--launch", WORLD, "--policy", "random", "--record", path)
    with started(sys.executable, "-m", "tickbridge", "serve", *flags):
        eventually(lambda: path.exists() and len(Recording(path)) > 20, seconds=60)
    result = cli("replay", path, "--launch", WORLD)
    assert result.status == 0
    assert "was cut off" in result.err


def test_games_that_attach_one_after_another_are_recorded_in_real_time(tmp_path):
    with listen("recorded") as hub, record(hub, tmp_path / "run"):
        for world in ("balance", WORLD.removeprefix("sim:")):
            environment = {**os.environ, "TICKBRIDGE_CHANNEL": "recorded"}
            with started(sys.executable, "-m", "tickbridge.sim", world, env=environment):
                play(hub, 3)
            with pytest.raises(EngineLostError):
                play(hub, 1000)
    recording = Recording(tmp_path / "run")
    assert recording.mode == "realtime"
    for name in ("balance", "walker"):
        assert len(set(recording.arrays(name)["exchange"])) >= 2


def test_memory_stays_flat_while_writing_and_reading(tmp_path):
    path, rest = tmp_path / "run", {"balance": Actions(np.zeros((512, 2), np.float32))}
    with launch("sim:balance?agents=512") as hub, record(hub, path):
        tracemalloc.start()
        try:
            for _ in range(800):
                hub.receive(60)
                hub.send(rest)
            assert sum(1 for _ in Recording(path)) > 700
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peak < path.stat().st_size / 5


def test_serve_records_every_step_and_overwrites_only_recordings(tmp_path, cli):
    path = tmp_path / "run.tbrec"
    serve = ("serve", "--launch", "sim:balance", "--policy", "random", "--json", "--record", path)
    path.write_text("my notes")
    refused = cli(*serve, "--steps", 1)
    assert (refused.status, path.read_text()) == (2, "my notes")
    path.write_bytes(VERSION_1.read_bytes())
    summary = json.loads(cli(*serve, "--steps", 2000).out)
    arrays = Recording(path).arrays("balance")
    assert len(arrays["reward"]) == summary["agent_steps"]
    mean_return = summary["behaviors"]["balance"]["mean_return"]
    assert arrays["ended/episode_return"].mean() == pytest.approx(mean_return)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_a_clear_error(cli):
    result = cli("serve", "--launch", WORLD, "--policy", "random", "--record", "/dev/full")
    assert result.status == 2
    assert "No space left" in result.err
