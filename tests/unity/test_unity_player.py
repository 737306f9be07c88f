"""The bridge's life in a player and in the editor: pace, seeds, stopping and starting again."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tickbridge
from tickbridge import EngineLostError
from unity.programs import ROOT, program
from unity.stepping import TIMEOUT, answer, step, step_until

GAMES_OWN_PACE = [0, 1, 60]


def read_until(process, text):
    for line in process.stdout:
        assert "Uncaught" not in line
        if text in line:
            return line
    raise AssertionError(f"the game ended before it said {text!r}")


def stop(hub):
    """Ends Play, and returns the ids that are then reported as gone."""
    hub.call("get", "static Application Quit")
    return step_until(hub, lambda batch: batch.ended.gone.any()).ended.agent_id.tolist()


@pytest.mark.parametrize("scale", [1, 4])
def test_a_launched_player_runs_headless_with_one_tick_a_frame(launch, scale):
    hub = launch("A Probe", f"static Time timeScale={scale}")
    step(hub)
    counts = []
    for _ in range(2):
        for _ in range(20):
            step(hub)
        answered = hub.receive(TIMEOUT)
        counts.append([hub.call("get", f"static {n}") for n in ("Clock Ticks", "Time frameCount")])
        answer(hub, answered)
    assert np.diff(counts, axis=0).tolist() == [[21, 21]]
    assert hub.call("get", "static Stage Pace") == [np.float32(0.02) / scale, 0, -1, True]
    assert hub.call("get", "static SystemInfo graphicsDeviceType") == "Null"


def test_a_shown_player_in_real_time_keeps_its_own_pace(launch):
    hub = launch("A Probe", show=True, mode="realtime")
    assert hub.call("get", "static Stage Pace") == [*GAMES_OWN_PACE, True]


def test_a_shown_player_in_lockstep_runs_one_tick_a_frame_at_normal_speed_unless_hurried(launch):
    hub = launch("A Probe", show=True, parameters={"tickbridge.hurry": 1})
    assert hub.call("get", "static Stage Pace")[1:] == [0, -1, True]
    hub.set_parameters({"tickbridge.hurry": 0})
    step(hub)
    assert hub.call("get", "static Stage Pace") == [np.float32(0.02), 0, 50, True]


def test_a_player_with_a_camera_is_started_again_with_graphics(launch):
    hub = launch("A Probe", "A Camera", "A TickCameraSensor")
    assert hub.call("get", "static SystemInfo graphicsDeviceType") == "OpenGLCore"


def test_a_paused_game_takes_commands_and_decides_nothing(launch):
    hub = launch("A Probe")
    batches = hub.receive(TIMEOUT)
    hub.call("put", "static Time timeScale=0")
    answer(hub, batches)
    with pytest.raises(tickbridge.NoBatchError):
        hub.receive(0.2)
    hub.call("put", "static Time timeScale=1")
    assert step(hub).obs["vector"][0, 1] == 1


def test_the_hubs_seed_decides_unitys_random(launch):
    hub, other = launch("A Probe", seed=5), launch("A Probe", seed=6)
    first = hub.call("random")
    assert other.call("random") != first
    other.reset(seed=5)
    assert step(other).first.all()
    assert other.call("random") == first
    other.close()
    assert "reset with 5" in other.output()


def test_a_launched_player_quits_by_itself_when_its_hub_closes(launch):
    hub = launch("A Probe")
    step(hub)
    hub.close()
    assert "stopped: 0 1 60 False" in hub.output()


def test_quitting_reports_the_agents_as_gone(launch):
    hub = launch("A Probe", "B Probe")
    agents = step(hub).agent_id.tolist()
    assert stop(hub) == agents
    with pytest.raises(EngineLostError, match="quit"):
        hub.receive(TIMEOUT)


def test_a_game_in_real_time_plays_on_without_its_hub_and_finds_the_next(press_play):
    game = press_play("A Probe logs=true")
    read_until(game, "Heuristic")
    for _ in range(2):
        with tickbridge.listen() as hub:
            assert step(hub).first.all()
            assert hub.call("get", "static TickBridge Mode") == "Realtime"
            assert hub.call("get", "static Stage Pace") == [*GAMES_OWN_PACE, True]
            read_until(game, "hub connected")
        read_until(game, "hub disconnected")
        read_until(game, "Heuristic")


def test_a_game_that_has_lost_the_focus_to_the_terminal_finds_a_later_hub(press_play):
    game = press_play("A Probe logs=true", "static Application isFocused=false")
    read_until(game, "Heuristic")
    with tickbridge.listen(mode="lockstep") as hub:
        assert step(hub).first.all()


def test_a_second_play_without_domain_reload_starts_clean(press_play):
    with tickbridge.listen(mode="lockstep") as hub:
        game = press_play("A Probe number=1", "store Store", "again:", "B Probe number=2")
        stop_ids = step(hub).agent_id.tolist()
        assert stop(hub) == stop_ids
        with pytest.raises(EngineLostError):
            hub.receive(TIMEOUT)
        batch = step(hub)
        assert (batch.obs["vector"][:, 0].tolist(), batch.first.tolist()) == ([2], [True])
        assert "add" not in hub.commands()
        stop(hub)
    output, _ = game.communicate(timeout=TIMEOUT)
    assert output.splitlines() == ["hub connected", "stopped: 0 1 60 False"] * 2


def test_a_domain_reload_in_play_says_goodbye_and_connects_anew(press_play):
    with tickbridge.listen(mode="lockstep") as hub:
        press_play("A Probe")
        step(hub)
        hub.call("put", "static Player ReloadsDomain=true")
        step_until(hub, lambda batch: batch.ended.gone.any())
        with pytest.raises(EngineLostError):
            hub.receive(TIMEOUT)
        assert [step(hub).first.tolist() for _ in range(2)] == [[True], [False]]


def test_the_settings_choose_a_channel_and_unthrottle(press_play):
    settings = "channel=other unthrottleWhenAttached=true connectInRelease=true"
    with tickbridge.listen("other", mode="lockstep") as hub:
        game = press_play(
            "static Debug isDebugBuild=false",
            f"TickBridgeSettings TickBridgeSettings {settings}",
            "first:",
            "A Probe",
        )
        step(hub)
        assert hub.call("get", "static Stage Pace")[1:] == [0, -1, True]
        stop(hub)
    assert "stopped: 0 1 60 False" in read_until(game, "stopped")


def test_a_release_build_seeks_no_hub_and_keeps_its_own_background_setting(play_alone):
    with tickbridge.listen(mode="lockstep"):
        output = play_alone("static Debug isDebugBuild=false", "first:", "A Probe logs=true")
    assert "quitting: 0 1 60 False" in output
    assert "Heuristic" in output
    assert "hub connected" not in output


def test_with_no_library_agents_play_their_heuristic_as_with_it(runtime, tmp_path):
    executable = Path(program("stage", runtime))
    copy = tmp_path / "game"
    shutil.copytree(executable.parent, copy, ignore=shutil.ignore_patterns("libtickbridge.*"))
    script = executable.read_text().replace(str(executable.parent), str(copy))
    scene = [
        "A Probe logs=true DecisionPeriod=3 DecisionOffset=1 MaxSteps=2",
        "B Probe logs=true DecisionPeriod=2 endsEvery=3",
        "C Probe logs=true needsHub=true",
        "clock Clock quitAfter=14",
    ]
    pilot = f"D Pilot policy={ROOT / 'samples/godot/balance/balance.tbpolicy'}"

    def play(*command):
        return subprocess.check_output(command, text=True, timeout=TIMEOUT).splitlines()

    expected, output = play(executable, *scene), play("sh", "-c", script, "sh", *scene, pilot)
    (error,) = (line for line in output if line.startswith(("Error", "Uncaught")))
    assert "Agents play only their heuristic" in error
    assert "Run `tickbridge install`" in error
    assert "D by its heuristic" in output
    calls = [[line for line in lines if line[:1].isdigit()] for lines in (expected, output)]
    assert calls[0] == calls[1]
    assert sum("OnEpisodeBegin" in line for line in expected) > 4
