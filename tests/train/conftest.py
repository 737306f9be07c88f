import json
from pathlib import Path

import pytest

from tickbridge.cli.main import main

WORLDS = Path(__file__).parent / "worlds.py"


@pytest.fixture
def world():
    """`world("mixed", size=2)` is that task as a GAME."""
    return lambda task, **options: "&".join(
        [f"sim:{WORLDS}?task={task}", *(f"{key}={value}" for key, value in options.items())]
    )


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
