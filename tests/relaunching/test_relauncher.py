"""Each launch by a relauncher is exactly a fresh game, whether it is forked or not."""

import sys
from dataclasses import replace

import psutil
import pytest

from tickbridge.cli.terminal import logging_to_stderr
from tickbridge.errors import EngineHungError, EngineLostError
from tickbridge.running.launcher import Relauncher, Watch, open_hub
from tickbridge.running.run_spec import RunSpec


@pytest.fixture(scope="module")
def run(godot_project):
    return RunSpec(str(godot_project("tests/relaunching/game")), seed=3, allow=["programs"])


def play(run, relauncher=None):
    """All that a hub can see of 60 ticks and one command."""
    events, lines = [], []
    watch = Watch(run, on_event=events.append, on_output=lambda _, line: lines.append(line))
    with open_hub(run, watch, relauncher=relauncher) as hub:
        for _ in range(2):
            hub.receive(60, hold_empty=True)
            hub.send({})
        seen = hub.call("play")
    return seen | {"events": events, "greetings": lines.count("ready to play")}


@pytest.mark.parametrize(("args", "forks"), [((), True), (("keeps_log",), False)])
def test_nothing_is_left_of_an_earlier_launch(run, args, forks):
    run = replace(run, args=args)
    fresh = play(run)
    assert fresh["counts"] == [1, 3, 1]
    assert fresh["files"] == ["start played", False, "extends Node2D"]
    assert fresh["threads"] == [[1], 7]
    assert (len(fresh["events"]), fresh["greetings"]) == (1, 1)
    assert fresh["fallen"] > 100
    with Relauncher() as relauncher:
        for _ in range(20 if forks else 2):
            assert play(run, relauncher) == fresh
            assert relauncher.forks == (forks and sys.platform == "linux")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_launch_may_quit_crash_or_hang_and_no_process_stays(run):
    run = replace(run, timeout=2, startup_timeout=60)
    endings = [
        ("quit", EngineLostError, "quit"),
        ("crash", EngineLostError, "(?s)died.*SIGKILL.*ready to play"),
        ("hang", EngineHungError, "hung"),
    ]
    with Relauncher() as relauncher:
        for command, error, told in endings:
            with open_hub(run, relauncher=relauncher) as hub:
                game = psutil.Process(hub.call("pid"))
                server = game.parent()
                with pytest.raises(error, match=told):
                    hub.call(command)
                    hub.receive(60)
            assert not game.is_running()
        server.kill()
        psutil.wait_procs([server], 60)
        assert play(run, relauncher)["counts"] == [1, 3, 1]
    assert not [child for child in psutil.Process().children(True) if run.game in child.cmdline()]


def test_a_command_prints_a_games_warning_once(run, capsys):
    with logging_to_stderr(), Relauncher() as relauncher:
        for _ in range(3):
            open_hub(run, relauncher=relauncher).close()
    assert capsys.readouterr().err.count("mind the gap") == 1
