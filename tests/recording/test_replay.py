"""A replay matches the same game, and finds the first difference in another."""

import re
from time import monotonic

import numpy as np
import pytest

from recording.runs import VERSION_1, WORLD, play, play_everything, rewritten
from tickbridge import Actions, EngineLostError, Hub, InputError, UnknownCommandError, launch
from tickbridge.cli.main import main
from tickbridge.recording import Recording, record, replay
from tickbridge.recording.replayer import Replayer
from tickbridge.running.launcher.display import VirtualDisplay, has_display
from tickbridge.running.run_spec import RunSpec

BALANCE = "samples/godot/balance"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "plain.tbrec"
    with launch(WORLD, seed=2) as hub, record(hub, path):
        play(hub, 30)
    return Recording(path)


def walker(recording, index):
    return next(iter(recording)).batches["walker"].agent_id[index]


def test_a_file_of_version_1_still_replays():
    assert replay(VERSION_1, WORLD) is None


@pytest.mark.parametrize(
    ("instances", "options"), [(1, ""), (3, ""), (1, "period=100&choosers=0"), (2, "period=100")]
)
def test_parameters_commands_and_resets_land_on_the_same_ticks(tmp_path, instances, options):
    game = f"{WORLD}?{options}"
    with launch(game, instances, seed=4) as hub, record(hub, tmp_path / "run"):
        with pytest.raises(UnknownCommandError):
            hub.call("misspelt")
        play_everything(hub)
    assert replay(tmp_path / "run", game) is None


def test_an_event_in_the_middle_of_a_long_silence_lands_on_the_same_tick(tmp_path):
    game = f"{WORLD}?period=200&choosers=0"
    with launch(game) as hub, record(hub, tmp_path / "run"):
        play(hub, 1)
        for speed in (2, 3, 4):
            hub.set_parameters({"speed": speed})
            with pytest.raises(InputError, match="no agent asked"):
                hub.receive(0)
        clock = play(hub, 1)[0][0]["walker"].obs["vector"][0, 1]
    assert 400 < clock < 700
    assert replay(tmp_path / "run", game) is None


def test_a_crash_after_the_last_actions_is_no_pass(tmp_path, capfd):
    game = f"{WORLD}?flaw=crash"
    with launch(game) as hub, record(hub, tmp_path / "run"), pytest.raises(EngineLostError):
        play(hub, 20)
    assert main(["replay", str(tmp_path / "run"), "--launch", game, "--ignore-error=flawed"]) == 1
    assert "and then crashed" in capfd.readouterr().out


def test_a_replay_runs_on_as_far_as_a_game_with_nothing_to_decide_did(tmp_path):
    game = f"{WORLD}?period=1000&choosers=0"
    with launch(game) as hub, record(hub, tmp_path / "run"):
        play(hub, 1)
        while hub.engines[0].ticks < 200:
            with pytest.raises(InputError, match="no agent asked"):
                hub.receive(0)
        hub.commands()  # returns once the game stands still
        ticks = hub.engines[0].ticks
    replayer = Replayer(Recording(tmp_path / "run"), RunSpec(game))
    assert (replayer.run(), replayer.ticks) == (None, ticks)


def test_a_recording_of_calls_alone_replays(tmp_path, cli):
    with launch(WORLD) as hub, record(hub, tmp_path / "run"):
        hub.call("store", 1)
    assert len(Recording(tmp_path / "run")) == 0
    result = cli("replay", tmp_path / "run", "--launch", "sim:balance")
    assert "A call failed" in result.err  # so it was made


def test_an_engine_that_was_restarted_is_followed(tmp_path):
    game = f"{WORLD}?flaw=crash"
    with launch(game) as hub, record(hub, tmp_path / "run"):
        with pytest.raises(EngineLostError):
            play(hub, 20)
        hub.restart(0)
        play(hub, 5)
    assert len(Recording(tmp_path / "run")) == 13
    assert replay(tmp_path / "run", game) is None


@pytest.mark.parametrize(
    ("flaw", "exchange", "agent", "sensor", "index", "what"),
    [
        ("vector", 7, 1, "vector", (2,), "recorded 1.0, got 1.25"),
        ("eye", 7, 2, "eye", (1, 0, 0), "recorded 7, got 9"),
        ("reward", 8, 1, None, None, "recorded reward .* end of its episode"),
        ("end", 8, 2, None, None, "ended its episode now"),
        ("crash", 8, None, None, None, "(?s)but not the game.*RuntimeError: flawed"),
    ],
)
def test_the_first_difference_is_placed(plain, flaw, exchange, agent, sensor, index, what):
    found = replay(plain, f"{WORLD}?flaw={flaw}")
    assert (found.exchange, found.sensor, found.index) == (exchange, sensor, index)
    assert found.agent_id == (None if agent is None else walker(plain, agent))
    assert re.search(what, found.what)


def test_the_command_reports_a_difference_unless_it_is_within_the_tolerance(cli, plain):
    flags = ("replay", plain.path, "--launch", f"{WORLD}?flaw=vector", "--tolerance")
    strict, lenient = cli(*flags, 0.2), cli(*flags, 0.25)
    assert strict.status == 1
    place = f"exchange 7, engine 0, behavior 'walker', agent {walker(plain, 1)}, sensor 'vector'"
    assert f"{place}, index 2: recorded 1.0, got 1.25" in strict.out
    assert (lenient.status, lenient.out) == (0, "All 30 exchanges match, within 0.25.\n")


def test_another_game_differs_at_once(plain):
    assert "recorded rows of ['walker']" in replay(plain, "sim:balance").what


def test_an_episode_is_replayed_up_to_its_end(cli, plain):
    flags = ("replay", plain.path, "--launch", f"{WORLD}?flaw=vector", "--episode")
    early = cli(*flags, f"{walker(plain, 0)}@4")
    assert early.status == 0
    assert re.search(r"from exchange 3 to 6: 3 decisions.*\nAll 7 exchanges match", early.out)
    assert cli(*flags, f"{walker(plain, 0)}@7").status == 1
    missing = cli(*flags, "5@0")
    assert missing.status == 2
    assert "agent 5 ends no episode" in missing.err


@pytest.mark.parametrize(
    ("options", "lead_in", "exchanges", "reason"),
    [
        ({"mode": "realtime"}, 0, 2, "real time"),
        ({"seed": None}, 0, 2, "not seeded"),
        ({}, 1, 2, "already under way"),
        ({}, 0, 0, "no whole step"),
    ],
)
def test_a_recording_that_cannot_match_is_refused(tmp_path, options, lead_in, exchanges, reason):
    with launch(WORLD, **options) as hub:
        play(hub, lead_in)
        with record(hub, tmp_path / "run"):
            play(hub, exchanges)
    assert len(list(Recording(tmp_path / "run"))) == exchanges
    with pytest.raises(InputError, match=reason):
        replay(tmp_path / "run", WORLD)


@pytest.mark.parametrize(
    "flags", [["--tolerance=-1"], ["--tolerance=nan"], ["--episode=7"], ["--launch=nowhere"]]
)
def test_bad_flags_are_bad_input(cli, flags):
    assert cli("replay", VERSION_1, "--launch", WORLD, *flags).status == 2


def test_godot_replays_exactly_and_an_edit_is_found(cli, godot_project, tmp_path):
    game, path = godot_project(BALANCE), tmp_path / "run.tbrec"
    flags = ("--policy", "random", "--instances", 2, "--episodes", 64, "--parameter", "gravity=7")
    assert cli("serve", "--launch", game, *flags, "--record", path).status == 0
    assert cli("replay", path, "--launch", game).status == 0

    edited = rewritten(path, tmp_path / "edited", lambda event: event.get("parameters", {}).clear())
    found = replay(edited, game)
    assert (found.sensor, found.index) == ("vector", (3,))  # the ball's height


def test_godot_replays_commands_parameters_and_resets(godot_project, tmp_path):
    game, path = godot_project("tests/playtest/game"), tmp_path / "run.tbrec"
    with launch(game, seed=3) as hub, record(hub, path):
        play(hub, 3)
        hub.call("push", 10.0)
        hub.set_parameters({"wage": 4})
        play(hub, 3)
        hub.reset(seed=8)
        [(batches, _)] = play(hub, 12)[-1:]
    assert (batches["earner"].obs["vector"][0, 0] >= 10, batches["earner"].reward[0]) == (True, 4)
    assert replay(path, game) is None


@pytest.fixture
def display(monkeypatch):
    if has_display():
        yield
        return
    try:
        virtual = VirtualDisplay()
    except InputError as error:
        pytest.skip(str(error))
    for name, value in virtual.environment.items():
        monkeypatch.setenv(name, value)
    yield
    virtual.stop()


@pytest.mark.parametrize("engine", ["simulator", "godot"])
def test_show_skips_ahead_to_an_episode_and_plays_it_at_normal_speed(
    cli, request, tmp_path, monkeypatch, engine
):
    game = "sim:balance?agents=1"
    if engine == "godot":
        game = request.getfixturevalue("godot_project")("tests/playtest/game")
        request.getfixturevalue("display")
    with launch(game) as hub, record(hub, tmp_path / "run"):
        for _ in range(400):
            [(name, batch)] = hub.receive(60).items()
            shape = (len(batch), hub.behaviors[name].continuous_actions)
            hub.send({name: Actions(np.ones(shape))})
    ended = Recording(tmp_path / "run").arrays(name)
    end, length, agent = (ended[f"ended/{key}"][-1] for key in ("exchange", "length", "agent_id"))
    times, hurries = watch_sends(monkeypatch)
    result = cli("replay", tmp_path / "run", "--launch", game, "--show", f"--episode={agent}@{end}")
    assert result.status == 0, result.out
    decision_seconds = 0.1 if engine == "simulator" else 10 / 60
    assert times[-1] - times[-length] > 0.5 * length * decision_seconds
    assert hurries[0] == 1
    assert hurries.index(0) > end - length - 40
    assert not any(hurries[-length:])


def watch_sends(monkeypatch):
    """When each answer was sent, and whether the game had been told to hurry then."""
    times, hurries, send = [], [], Hub.send

    def watched(hub, actions):
        times.append(monotonic())
        hurries.append(hub._settings.parameters["tickbridge.hurry"])
        send(hub, actions)

    monkeypatch.setattr(Hub, "send", watched)
    return times, hurries
