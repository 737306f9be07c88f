import json
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tickbridge.cli.main import main
from tickbridge.train.folder import RunFolder


def tasks_of(file):
    path = Path(__file__).parent / file
    return lambda task, **options: "&".join(
        [f"sim:{path}?task={task}", *(f"{key}={value}" for key, value in options.items())]
    )


@pytest.fixture
def world():
    """`world("mixed", size=2)` is that task as a GAME."""
    return tasks_of("worlds.py")


@pytest.fixture
def hard_world():
    """The same, for the tasks that need an ability."""
    return tasks_of("ability_worlds.py")


@pytest.fixture
def saved(out):
    """`saved()` is the first behavior in the run's checkpoint."""
    return lambda: RunFolder(out).load_checkpoint()["behaviors"][0]


@pytest.fixture
def logged(out):
    """`logged(tag)` is that scalar's values."""
    return lambda tag: [
        point.value for point in EventAccumulator(str(out / "tensorboard")).Reload().Scalars(tag)
    ]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my rün"


@pytest.fixture
def train(out):
    """`train(game, steps, *flags)` runs the command with small rollouts, and returns its status."""

    def run(game, steps, *flags):
        small = ["--rollout=256", "--horizon=4", "--minibatch=128", "--threads=1"]
        return main(["train", game, f"--out={out}", f"--steps={steps}", *small, *map(str, flags)])

    return run


@pytest.fixture
def serve(capsys):
    """`serve(game, *policies)` returns the mean returns, by behavior."""

    def run(game, *policies, episodes=200, deterministic=True):
        capsys.readouterr()
        flags = [f"--policy={policy}" for policy in policies] + ["--deterministic"] * deterministic
        command = ["serve", f"--launch={game}", f"--episodes={episodes}", "--seed=7", "--json"]
        assert main([*command, *flags]) == 0
        found = json.loads(capsys.readouterr().out)["behaviors"]
        return {name: figures["mean_return"] for name, figures in found.items()}

    return run


@pytest.fixture
def record(tmp_path):
    def run(game, episodes):
        path = tmp_path / "demo.tbrec"
        flags = [f"--episodes={episodes}", f"--record={path}"]
        assert main(["serve", f"--launch={game}", "--policy=heuristic", *flags]) == 0
        return path

    return run
