"""`tickbridge sweep`, with real training processes."""

import json
import math
import re
import signal
import statistics
import subprocess
import sys
import tomllib
from pathlib import Path

import psutil
import pytest

from processes import eventually, is_over, posix_only, started
from tickbridge import InputError
from tickbridge.cli.main import main
from tickbridge.train.sweep.plan import read_plan
from tickbridge.train.sweep.results import Outcome, Trial
from tickbridge.train.sweep.tuner import Bar, choose_values

SMALL = "rollout = 256\nhorizon = 4\nminibatch = 128\n"


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "sweep.toml").write_text(text, "utf-8")
        return tmp_path / "sweep.toml"

    return write


def trials_in(out):
    return json.loads((out / "sweep.json").read_text("utf-8"))["trials"]


def test_a_sweep_ranks_its_trials_stops_a_hopeless_one_and_goes_on(world, config, out, capsys):
    def sweep(seeds, steps=5000):
        vary = "[sweep.vary]\nlearning_rate = [1e-3, 1e-9]\nparameters.'<i>' = [1]\n"
        file = config(f"steps = {steps}\n{SMALL}[sweep]\nseeds = {seeds}\njobs = 1\n{vary}")
        return main(["sweep", world("quiz"), f"--config={file}", f"--out={out}"])

    assert sweep(2) == 0
    good, bad = trials_in(out)
    assert [run["state"] for run in good["runs"].values()] == ["finished"] * 2
    assert min(run["score"] for run in good["runs"].values()) > 0.9
    assert good["runs"]["0"]["curve"] != good["runs"]["1"]["curve"]
    (stopped,) = bad["runs"].values()
    assert (stopped["state"], stopped["steps"] < 4500) == ("stopped", True)
    assert re.search(r"\n1 .* best .*\n2 .* stopped early", capsys.readouterr().out)
    assert tomllib.loads((out / "best.toml").read_text("utf-8"))["learning_rate"] == 1e-3
    page = (out / "report.html").read_text("utf-8")
    assert ("parameters.&lt;i&gt;" in page, "<i>" in page) == (True, False)

    written = (out / "trial-1/seed-0/quiz.onnx").stat().st_mtime_ns
    assert sweep(3) == 0
    assert [list(trial["runs"]) for trial in trials_in(out)] == [["0", "1", "2"], ["0"]]
    assert (out / "trial-1/seed-0/quiz.onnx").stat().st_mtime_ns == written
    assert sweep(3, steps=9000) == 2
    assert "could not be compared" in capsys.readouterr().err


def test_a_score_is_of_fresh_play_even_where_the_curve_lags(config, out):
    file = config("steps = 40_000\nlearning_rate = 0.003\nsweep.seeds = 1")
    assert main(["sweep", "sim:balance?agents=64", f"--config={file}", f"--out={out}"]) == 0
    run = trials_in(out)[0]["runs"]["0"]
    assert run["score"] > 50 > 10 > run["curve"][-1][1]


@posix_only
def test_a_sweep_that_is_killed_saves_its_run_and_takes_it_up(world, config, out, tmp_path):
    file = config(f"steps = 60_000\n{SMALL}[sweep]\nseeds = 1\n")
    game = world("quiz", mark=tmp_path / "playing", at=20)
    words = ["sweep", game, f"--config={file}", f"--out={out}"]
    with started(sys.executable, "-m", "tickbridge", *words, stderr=subprocess.DEVNULL) as command:
        eventually((tmp_path / "playing").exists, 120)
        family = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(signal.SIGKILL)
    eventually(lambda: all(map(is_over, family)), 60)
    assert main(words) == 0
    record = tomllib.loads((out / "trial-1/seed-0/run.toml").read_text("utf-8"))["run"]
    assert 0 < record["from_step"] < trials_in(out)[0]["runs"]["0"]["steps"]


def test_the_tuner_closes_in_on_good_values_and_repeats_none(config):
    vary = "learning_rate = { min = 1e-6, max = 1, log = true }\nhidden = { min = 8, max = 99 }"
    plan = read_plan(config(f"[sweep]\ntrials = 30\n[sweep.vary]\n{vary}"), {})
    trials = []
    while values := choose_values(plan, trials):
        assert plan.settings(values) == values
        score = -abs(math.log10(values["learning_rate"]) + 4)
        trials.append(Trial(len(trials) + 1, values, {0: Outcome("finished", score=score)}))
    assert len({str(trial.values) for trial in trials}) == 30
    assert statistics.median(t.score.mean for t in trials[-15:]) > -1  # By chance, -1.5.


def test_a_trial_that_is_only_a_little_worse_is_not_hopeless():
    best = Outcome("finished", score=10, curve=[(0, 2.0), (100, 10.0)])
    bar = Bar.of([Trial(1, {}, {0: best})])
    assert bar.is_missed(100, 3.0, noise=0.1)
    assert not bar.is_missed(100, 3.0, noise=0.5)
    assert not bar.is_missed(100, 6.0, noise=0.1)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[sweep.vary]\nlr = [0.1]", "Did you mean 'learning_rate'"),
        ("[sweep.vary]\ngamma = [0.9, 9]", "gamma must be a number from 0 to 1"),
        ("[sweep.vary]\ngamma = 0.9", "must be a list"),
        ("[sweep.vary]\nclip = { min = 0, max = 1, log = true }", "min must be above 0"),
        ("[sweep.vary]\nseed = [1, 2]", "Set `seeds`"),
        ("clip = 0.1\n[sweep.vary]\nalgo = ['ppo', 'a2c']", "'clip' is for ppo"),
        ("gamma = [0.9, 0.99]", r"put it in \[sweep.vary\]"),
        ("[sweep]\ngamma = [0.9, 0.99]", r"put it in \[sweep.vary\]"),
        ("[sweep]\nseeds = 0", "number of seeds"),
        ("", "is empty"),
        ("until_return = 1", "Leave until_return out"),
        (f"[sweep.vary]\nepochs = {[*range(1, 99)]}\nhidden = {[*range(1, 99)]}", "Set `trials`"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_anything_runs(config, text, problem):
    with pytest.raises(InputError, match=problem):
        read_plan(config(text), {})


def test_the_manuals_example_is_a_sweep(config):
    manual = (Path(__file__).parents[2] / "docs/experiments.md").read_text("utf-8")
    plan = read_plan(config(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]), {})
    assert (plan.trials, plan.seeds, plan.is_grid) == (12, [0, 1, 2], False)
