"""The command as a process of its own: start-up, waiting for games, a terminal, and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from processes import posix_only

WORLD = Path(__file__).with_name("world.py")


@pytest.fixture
def start():
    """`start(*arguments)` is a running `tickbridge`, which is killed if the test leaves it so."""
    started = []

    def run(*arguments, stderr=subprocess.PIPE):
        command = [sys.executable, "-m", "tickbridge", *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def read_until(stream, text):
    seen = ""
    while text not in seen:
        character = stream.read(1)
        assert character, f"{text!r} never came: {seen}"
        seen += character
    return seen


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "tickbridge", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "tickbridge.cli.terminal" in imported
    assert imported.isdisjoint({"onnx", "onnxruntime", "torch", "zmq"})


@posix_only
def test_it_outlives_a_game_that_quits_and_serves_the_edited_one(start, tmp_path):
    policy = tmp_path / "sizes.py"
    policy.write_text(
        "class policy:\n"
        "    def __init__(self, spec): self.size = spec.sensors[0].size\n"
        "    def act(self, batch): return [[self.size]] * len(batch)\n"
    )
    hub = start("serve", "--policy", policy, "--channel", "edit", "--mode", "lockstep", "--json")
    read_until(hub.stderr, "Waiting for games")
    for size in (1, 3):
        game = f"{WORLD}?size={size}&lengths=[4]&fate=quit&at=6"
        environment = {**os.environ, "TICKBRIDGE_CHANNEL": "edit"}
        subprocess.run([sys.executable, "-m", "tickbridge.sim", game], env=environment, check=True)
        read_until(hub.stderr, "quit.")
    hub.send_signal(signal.SIGINT)
    # Each game plays one episode of 4 decisions, and one of 3 that quitting cuts short.
    mean = (4 + 3) * (1 + 3) / 4
    assert json.load(hub.stdout)["behaviors"] == {"earner": {"episodes": 4, "mean_return": mean}}
    assert hub.wait() == 0


@posix_only
def test_a_launched_game_that_is_interrupted_has_not_passed_even_with_no_limit(start):
    ours, theirs = os.openpty()
    with os.fdopen(ours) as terminal:
        hub = start("serve", "--launch", f"sim:{WORLD}", "--policy", "heuristic", stderr=theirs)
        os.close(theirs)
        read_until(terminal, "episodes")
        hub.send_signal(signal.SIGTERM)
        assert hub.wait() == 130


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_terminal_shows_progress_and_an_interrupted_run_its_summary(start, stop):
    ours, theirs = os.openpty()
    flags = ("--launch", f"sim:{WORLD}", "--policy", "heuristic", "--episodes", "1e9")
    with os.fdopen(ours) as terminal:
        hub = start("serve", *flags, stderr=theirs)
        os.close(theirs)
        assert "earner: " in read_until(terminal, "/1000000000 episodes")
        hub.send_signal(stop)
        assert "mean return" in hub.stdout.read()
        assert hub.wait() == 130


def test_waiting_in_vain_ends_at_the_timeout(cli):
    result = cli("serve", "--policy", "random", "--channel", "nobody", "--timeout", 0.1)
    assert result.status == 2
    assert "No engine connected to channel 'nobody'" in result.err


@posix_only
def test_a_closed_terminal_ends_a_run_like_ctrl_c(start):
    ours, theirs = os.openpty()
    flags = ("--launch", f"sim:{WORLD}", "--policy", "heuristic", "--episodes", "1e9", "--json")
    hub = start("serve", *flags, stderr=theirs)
    os.close(theirs)
    with os.fdopen(ours) as terminal:
        read_until(terminal, "episodes")
    hub.send_signal(signal.SIGHUP)
    hub.send_signal(signal.SIGHUP)
    assert json.load(hub.stdout)["agent_steps"] > 0
    assert hub.wait() == 130


@posix_only
@pytest.mark.parametrize("module", ["argparse", "msgspec", "numpy"])
@pytest.mark.parametrize("caught", ["raise", "raise ImportError from None"])
def test_ctrl_c_during_an_import_prints_no_traceback(module, caught):
    code = f"""
import signal, sys
class Finder:
    def find_spec(self, name, *rest):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {caught}
sys.meta_path.insert(0, Finder())
from tickbridge.cli.main import main
sys.exit(main(["inspect", "sim:balance"]))
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)  # noqa: PLW1510
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")


@posix_only
def test_a_closed_stdout_prints_no_traceback():
    command = [sys.executable, "-m", "tickbridge", "--help"]
    closed = subprocess.run(
        ["sh", "-c", '"$@" >&-', "sh", *command], capture_output=True, check=True
    )
    assert closed.stderr == b""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert (
            subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False).stderr == b""
        )


def test_serving_a_model_stores_nothing_in_the_home_folder(tmp_path):
    homes = ("HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_CACHE_HOME", "XDG_DATA_HOME")
    environment = {**os.environ, **dict.fromkeys(homes, str(tmp_path))}
    del environment["ORT_DISABLE_TELEMETRY"]
    model = Path(__file__).parents[2] / "samples/godot/balance/balance.onnx"
    # The import is refused unless telemetry is off by then, so that a failing test sends nothing.
    code = f"""
import os, sys
class Guard:
    def find_spec(self, name, *rest):
        assert name != "onnxruntime" or os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.meta_path.insert(0, Guard())
from tickbridge.cli.main import main
sys.exit(main(["serve", "--launch=sim:balance", "--steps=99", "--policy", {str(model)!r}]))
"""
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert list(tmp_path.rglob("*")) == []


def test_the_users_own_choice_of_telemetry_stands():
    code = "import os, tickbridge; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"0"
