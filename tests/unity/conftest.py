"""Plays the stage, whose Stage.cs explains its lines, on Mono and on .NET."""

import contextlib
import subprocess

import pytest

import tickbridge
from unity.programs import RUNTIMES, program


@pytest.fixture(params=RUNTIMES)
def runtime(request):
    return request.param


@pytest.fixture
def launch(runtime, monkeypatch):
    """`launch(*lines)` is the hub of a launched player. An uncaught exception fails the test."""
    monkeypatch.setenv("DISPLAY", ":stand-in")  # It draws without one, so no Xvfb need start.
    with contextlib.ExitStack() as stack:
        hubs = []

        def start(*lines, **options):
            arguments = lines if "first:" in lines else ["clock Clock", *lines]
            hub = tickbridge.launch(program("stage", runtime), args=arguments, **options)
            hubs.append(stack.enter_context(hub))
            return hub

        yield start
        for hub in hubs:
            assert "Uncaught" not in hub.output()


@pytest.fixture
def press_play(runtime):
    """`press_play(*lines)` starts the stage as the editor would, and returns its process."""
    with contextlib.ExitStack() as stack:

        def start(*lines):
            command = [program("stage", runtime), *lines]
            process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def play_alone(press_play):
    """`play_alone(*lines)` is the output of about three ticks with no hub."""

    def play(*lines):
        process = press_play(*lines, "clock Clock quitAfter=3")
        output, _ = process.communicate(timeout=60)
        assert process.returncode == 0, output
        assert "Uncaught" not in output, output
        return output

    return play
