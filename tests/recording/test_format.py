"""What recordings hold of the game's own choices, and how they last from version to version."""

from pathlib import Path

import numpy as np
import pytest

from recording.runs import VERSION_1, VERSION_2, WORLD, rewritten
from tickbridge import Actions, InputError, launch
from tickbridge.bridge.batch import Decider
from tickbridge.recording import Recording, record, replay
from tickbridge.recording.episodes import find_episode

HERE = Path(__file__).parent
FICKLE = f"sim:{HERE / 'fickle.py'}"


def record_steps(hub, path, count):
    with record(hub, path):
        for _ in range(count):
            hub.receive(60)
            hub.send({"fickle": Actions(heuristic=True)})


@pytest.mark.parametrize("instances", [1, 2])
def test_a_persons_choices_lie_beside_what_they_saw_and_replay(tmp_path, instances):
    with launch(f"{FICKLE}?person=True", instances) as hub:
        record_steps(hub, tmp_path / "run", 60)
    arrays = Recording(tmp_path / "run").arrays("fickle")
    for agent in np.unique(arrays["agent_id"]):
        own = arrays["agent_id"] == agent
        assert (arrays["decider"][own][:-1] == Decider.HEURISTIC).all()
        assert arrays["discrete"][own][:-1, 0].tolist() == arrays["obs/seen"][own][1:, 0].tolist()
    assert replay(tmp_path / "run", f"{FICKLE}?person=True") is None


def test_a_heuristics_run_of_version_1_still_replays():
    recording = Recording(HERE / "heuristic_version_1.tbrec")
    arrays = recording.arrays("fickle")
    assert (set(arrays["decider"]), set(arrays["team"])) == ({Decider.NOBODY}, {0})
    assert np.isnan(arrays["ended/place"]).all()
    assert recording.launched_with == {}
    assert replay(recording, FICKLE) is None


def test_a_file_of_version_2_still_opens_and_replays():
    recording = Recording(VERSION_2)
    assert (len(recording), recording.complete, recording.saves) == (17, True, {})
    assert len(list(recording.events())) == 5
    arrays, old = recording.arrays("walker"), Recording(VERSION_1).arrays("walker")
    assert arrays["obs/vector"][:45].tolist() == old["obs/vector"].tolist()
    assert arrays["decider"][45:48].tolist() == [Decider.HEURISTIC] * 3
    assert replay(recording, WORLD) is None


@pytest.fixture(scope="module")
def short_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("format") / "run"
    with launch(FICKLE, args=["--level=2"]) as hub:
        record_steps(hub, path, 6)
    return path


def with_column_changed(path, copy, name, change):
    def edit(event):
        if event["type"] == "behavior":
            listed = event["columns"]["deciding"]
            listed[[column[0] for column in listed].index(name)] = change

    return rewritten(path, copy, edit)


def test_an_unknown_column_is_passed_over_and_a_missing_one_has_its_default(short_run, tmp_path):
    later = with_column_changed(short_run, tmp_path / "later", "place", ["mood", "<i2", [2, 3]])
    np.testing.assert_equal(*(Recording(path).arrays("fickle") for path in (later, short_run)))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("reward", ["prize", "<f4", []]),
        ("team", ["team", "<f4", []]),
        ("team", ["mood", "|O", []]),
        ("team", ["mood", "<i4", [-1]]),
    ],
)
def test_a_column_that_cannot_be_right_is_damage(short_run, tmp_path, name, change):
    with pytest.raises(InputError, match="damaged"):
        Recording(with_column_changed(short_run, tmp_path / "bad", name, change)).arrays("fickle")


def test_a_recording_remembers_how_its_game_was_started(short_run):
    assert list(Recording(short_run).launched_with["args"]) == ["--level=2"]


def test_an_episode_that_is_still_open_ends_with_the_recording(short_run):
    recording = Recording(short_run)
    agent = int(recording.arrays("fickle")["agent_id"][0])
    assert find_episode(recording, agent, 0)[3:] == (0, 4, 0, 4)
    assert find_episode(recording, agent, 5)[3:] == (4, 5, 0, 2)


def test_an_earlier_recording_stays_until_a_step_has_been_played(tmp_path, caplog):
    (path := tmp_path / "run").write_bytes(VERSION_1.read_bytes())
    with launch(FICKLE) as hub:
        with record(hub, path):
            hub.set_parameters({"tickbridge.unused": 1})
        assert path.read_bytes() == VERSION_1.read_bytes()
        assert "still holds the earlier recording" in caplog.text
        record_steps(hub, path, 1)
    assert (len(Recording(path)), Recording(path).complete) == (1, True)
