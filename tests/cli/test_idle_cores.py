"""`--instances auto`, and the note of a run that leaves cores idle."""

import os
import subprocess
import sys

import pytest

from tickbridge.cli import idle_cores
from tickbridge.running.run_spec import RunSpec


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a process to some cores")
@pytest.mark.parametrize("count", [1, 2])
def test_auto_launches_a_game_for_each_core_that_it_may_use(count):
    cores = sorted(os.sched_getaffinity(0))[:count]
    if len(cores) < count:
        pytest.skip("there is only one core")
    command = ["taskset", "-c", ",".join(map(str, cores)), sys.executable, "-m", "tickbridge"]
    command += [
        "serve",
        "--launch=sim:balance",
        "--policy=random",
        "--steps=200",
        "--instances=auto",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr.count(" connected.") == count


@pytest.mark.parametrize(
    ("run", "busy", "waiting", "notes"),
    [
        (RunSpec("game"), 9, 1, 1),
        (RunSpec("game"), 1, 0, 0),
        (RunSpec("game"), 4, 6, 0),
        (RunSpec("game", instances=4), 9, 1, 0),
        (RunSpec("game", show=True), 9, 1, 0),
        (RunSpec(), 9, 1, 0),
    ],
)
def test_only_a_long_run_that_waits_for_its_game_is_told_once(
    monkeypatch, capsys, run, busy, waiting, notes
):
    monkeypatch.setattr(idle_cores, "automatic_instances", lambda: 4)
    cores = idle_cores.IdleCores(run)
    cores.check(busy, waiting)
    cores.check(busy, waiting)
    assert capsys.readouterr().err.count("3 of 4 cores") == notes
