"""`--cluster`, on two real Ray nodes that have no route out. The last test kills the second."""

import json
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from benchmarks.closed_cluster import HEAD, Machine, closed_cluster, is_possible
from processes import eventually, is_over
from tickbridge.cli.main import main
from tickbridge.recording import Recording
from tickbridge.running.install import install
from tickbridge.train.folder import RunFolder

pytestmark = [
    pytest.mark.skipif(not is_possible(), reason="needs Linux's namespaces"),
    pytest.mark.timeout(600),
]
TESTS = Path(__file__).parents[1]
SMALL = ("--rollout=256", "--horizon=2", "--minibatch=128")


class Nodes(NamedTuple):
    """The second cannot see `folder`, and its GODOT is `godot`."""

    head: Machine
    second: Machine
    folder: Path
    godot: Path

    def start(self, *words):
        command = (sys.executable, "-m", "tickbridge", *words, f"--cluster={HEAD}")
        return self.head.start(*command, cwd=self.folder)

    def run(self, *words, status=0):
        with self.start(*words) as command:
            said = command.communicate()[0]
        assert command.returncode == status, said
        return said

    def games(self):
        return [each for machine in self[:2] for each in games_of(machine)]


def games_of(machine):
    found = []
    for process in psutil.Process(machine.pid).children(recursive=True):
        if not is_over(process) and {"tickbridge.sim", "--headless"} & {*process.cmdline()}:
            found.append(process)
    return found


def read_until(command, text):
    said = ""
    while text not in said:
        said += (line := command.stdout.readline())
        assert line, said
    return said


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    folder, godot = tmp_path_factory.mktemp("here"), tmp_path_factory.mktemp("bin") / "godot"
    for name in ("worlds.py", "ability_worlds.py"):
        shutil.copy(TESTS / "train" / name, folder)
    with closed_cluster([folder], {"GODOT": str(godot)}) as machines:
        yield Nodes(*machines, folder, godot)


def test_a_playtest_has_the_results_and_recordings_that_it_has_here(nodes, monkeypatch, capsys):
    (nodes.folder / "first.py").write_text(
        "from tickbridge import Actions\n"
        "def act(batch): return Actions(discrete=[[0]] * len(batch))"
    )
    for name, policy, least in (("fails", "first.py:act", 0.9), ("passes", "random", 0.3)):
        (nodes.folder / f"{name}.toml").write_text(
            f'game = "sim:worlds.py?task=quiz"\npolicy = "{policy}"\nepisodes = 200\n'
            f"[expect.quiz]\nmean_return = {{ min = {least} }}\n"
        )
    words = ["playtest", "fails.toml", "passes.toml"]
    there = nodes.run(*words, "--report=there.html", status=1)
    monkeypatch.chdir(nodes.folder)
    assert main([*words, "--report=here.html"]) == 1
    checks = [re.findall(r".*mean_return.*", said) for said in (there, capsys.readouterr().out)]
    assert checks[0] == checks[1] != []
    here, there = (Recording(f"{at}-recordings/2-passes.tbrec") for at in ("here", "there"))
    assert (here.arrays("quiz")["reward"] == there.arrays("quiz")["reward"]).all()


def test_a_sweep_brings_each_runs_files_back(nodes):
    (nodes.folder / "sweep.toml").write_text(
        "steps = 4000\nrollout = 256\nminibatch = 64\nhorizon = 2\nsweep.seeds = 2"
    )
    said = nodes.run("sweep", "sim:worlds.py?task=quiz", "--config=sweep.toml", "--out=sweep")
    assert "Training is done" not in said
    (trial,) = json.loads((nodes.folder / "sweep/sweep.json").read_text())["trials"]
    assert [run["score"] > 0.9 for run in trial["runs"].values()] == [True, True]
    run = nodes.folder / "sweep/trial-1/seed-1"
    assert tomllib.loads((run / "run.toml").read_text())["seed"] == 1
    assert RunFolder(run).load_checkpoint()["behaviors"][0]["steps"] >= 4000


def test_self_play_is_saved_by_ctrl_c_which_leaves_nothing_running(nodes):
    game = "sim:ability_worlds.py?task=hands"
    with nodes.start("train", game, "--out=duel", "--self-play", "--minutes=9", *SMALL) as command:
        read_until(command, "score against the heuristic 0.")
        games = nodes.games()
        workers = [game.parent() for game in games]
        assert [len(games_of(machine)) for machine in nodes[:2]] == [1, 1]
        psutil.Process(command.pid).children()[0].send_signal(signal.SIGINT)
        assert "Interrupted, and saved" in command.communicate()[0]
    eventually(lambda: all(map(is_over, games + workers)))
    eventually(lambda: "tickbridge" not in nodes.second.run("ls", "-R", "/dev/shm"))
    assert len(RunFolder(nodes.folder / "duel").load_checkpoint()["self_play"]["pool"]) > 1


def test_ctrl_c_ends_a_sweeps_runs_on_every_node(nodes):
    (nodes.folder / "long.toml").write_text("steps = 100_000_000\nsweep.seeds = 2")
    words = ("sweep", "sim:worlds.py?task=quiz", "--config=long.toml", "--out=long")
    with nodes.start(*words) as command:
        eventually(lambda: all(map(games_of, nodes[:2])), 300)
        games = nodes.games()
        psutil.Process(command.pid).children()[0].send_signal(signal.SIGINT)
        assert "Interrupted" in command.communicate()[0]
    assert command.returncode == 130
    eventually(lambda: all(map(is_over, games)))


def test_a_node_with_another_godot_is_named_and_left_out(nodes, godot):
    shutil.copytree(TESTS / "train/doomed", nodes.folder / "game")
    install(nodes.folder / "game")
    nodes.godot.write_text("#!/bin/sh\necho 4.0.1.stable.official.cacf49999")
    nodes.godot.chmod(0o755)
    said = nodes.run("train", "game", "--out=none", "--instances=2", status=2)
    assert "node-2 (10.77.0.2) is left out. It has Godot 4.0.1.stable, and not 4." in said
    assert "That takes 2 cores, and the nodes have 1 free" in said


def test_what_another_node_finds_comes_back_with_its_recording(nodes):
    only_there = """
def build(world):
    import socket
    Walker(world, "check" if socket.gethostname() == "node-2" else "", "")
"""
    (nodes.folder / "hall.py").write_text((TESTS / "explore/world.py").read_text() + only_there)
    nodes.run("explore", "sim:hall.py", "--ticks=24000", "--out=found", "--no-report", status=1)
    (finding,) = json.loads((nodes.folder / "found/results.json").read_text())["findings"]
    assert finding["kind"] == "failed"
    assert len(Recording(nodes.folder / finding["recording"])) > 1


def test_training_passes_its_lessons_and_outlives_a_node(nodes):
    (nodes.folder / "lessons.toml").write_text(
        "[[lessons]]\nparameters.level = 1\nuntil.stats.level = 1\n"
        "[[lessons]]\nparameters.level = 2"
    )
    flags = ("--out=run", "--config=lessons.toml", "--until-return=0.95", *SMALL)
    with nodes.start("train", "sim:worlds.py?task=mixed", *flags) as command:
        said = read_until(command, "lesson 2 of 2 begins")
        nodes.second.kill()
        said += command.communicate()[0]
    assert command.returncode == 0, said
    assert "is lost, and the other 1 go on" in said
    assert "has reached a return of 0.95" in said
    assert (nodes.folder / "run/quiz.tbpolicy").exists()


@pytest.mark.parametrize("address", ["local", "ray://127.0.0.1:10001", ""])
def test_what_is_no_address_starts_no_cluster(address, tmp_path, capsys):
    assert main(["train", "sim:balance", f"--out={tmp_path}", f"--cluster={address}"]) == 2
    assert "HOST:PORT of a running Ray cluster" in capsys.readouterr().err


def test_ray_is_not_imported_without_the_flag():
    modules = "cli.parser train.sweep.cluster testing.playtest.cluster testing.explore.cluster_team"
    imports = "".join(f"import tickbridge.{name}\n" for name in modules.split())
    subprocess.run(
        [sys.executable, "-c", f"{imports}import sys\nassert 'ray' not in sys.modules"], check=True
    )
