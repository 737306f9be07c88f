"""Our PPO beside Stable-Baselines3's, with the same network and settings, through this bridge."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import fmean, median
from time import perf_counter
from typing import NamedTuple

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import tickbridge
from benchmarks.harness import Bench, Table
from tickbridge.adapters import make_sb3_env
from tickbridge.train.folder import RunFolder
from tickbridge.train.games import LocalGames
from tickbridge.train.learner import ENTROPY
from tickbridge.train.run import Run
from tickbridge.train.settings import TrainingSettings

AGENTS = 64
GAME = f"sim:balance?agents={AGENTS}"
ROLLOUT = 2048
EPOCHS = 4
SEEDS = (1, 2, 3)
GAMMA = 0.99


class Result(NamedTuple):
    steps_per_second: float
    mean_return: float  # of the last 100 episodes


Trainer = Callable[..., Result]  # given the steps, the seed and the minibatch


def ours(scratch: Path, steps: int, seed: int, minibatch: int) -> Result:
    # With no target KL, as in the other, every update makes all of its epochs.
    chosen = {"rollout": ROLLOUT, "minibatch": minibatch, "epochs": EPOCHS, "target_kl": 1e9}
    folder = RunFolder(scratch / f"training {minibatch} {seed}")
    with folder.claimed(), tickbridge.launch(GAME, seed=seed) as hub:
        training = Run(folder, chosen | {"steps": steps, "seed": seed, "gamma": GAMMA})
        training.train(LocalGames(hub, training))
    return Result(steps / training.budget.seconds, training.trained["balance"].mean_return or 0)


def theirs(
    steps: int, seed: int, minibatch: int, *, threads: int, normalise: bool = False
) -> Result:
    torch.set_num_threads(threads)
    defaults = TrainingSettings()
    with make_sb3_env(GAME, seed=seed) as env:
        model = PPO(
            "MlpPolicy",
            VecNormalize(env) if normalise else env,
            learning_rate=lambda left: defaults.learning_rate * (0.1 + 0.9 * left),
            n_steps=ROLLOUT // AGENTS,
            batch_size=minibatch,
            n_epochs=EPOCHS,
            gamma=GAMMA,
            ent_coef=ENTROPY,
            policy_kwargs={"activation_fn": torch.nn.ReLU, "log_std_init": -0.5},
            seed=seed,
            device="cpu",
        )
        started = perf_counter()
        model.learn(steps)
        seconds = perf_counter() - started
    return Result(steps / seconds, fmean(episode["r"] for episode in model.ep_info_buffer or ()))


def compare(trainers: Mapping[str, Trainer], steps: int, minibatch: int) -> Table:
    results: dict[str, list[Result]] = {name: [] for name in trainers}
    for seed in SEEDS:  # in turns, so that a drifting machine slows all alike
        for name, train in trainers.items():
            results[name].append(train(steps, seed, minibatch))
    rates = {name: median(r.steps_per_second for r in found) for name, found in results.items()}
    table = Table(
        f"PPO on {GAME}: {steps:,} steps, rollouts of {ROLLOUT:,}, "
        f"minibatches of {minibatch:,}, {EPOCHS} epochs"
    )
    for name, found in results.items():
        returns = {f"return, seed {s}": r.mean_return for s, r in zip(SEEDS, found, strict=True)}
        speed = {"steps/s": rates[name], "relative to SB3": rates[name] / rates["SB3"]}
        table.rows.append({"trainer": name, **speed, **returns})
    return table


def run(bench: Bench) -> list[Table]:
    steps = ROLLOUT * (200 if bench.full else 100)

    def fastest_sb3(minibatch: int) -> Trainer:
        trial = partial(theirs, 10 * ROLLOUT, 0, minibatch)
        threads = max((1, 2), key=lambda count: trial(threads=count).steps_per_second)
        return partial(theirs, threads=threads)

    tickbridge_ppo, sb3 = partial(ours, bench.scratch), fastest_sb3(ROLLOUT)
    normalised = partial(sb3, normalise=True)
    whole: dict[str, Trainer] = {
        "tickbridge": tickbridge_ppo,
        "SB3": sb3,
        "SB3 with VecNormalize": normalised,
    }
    default = TrainingSettings().minibatch
    return [
        compare(whole, steps, ROLLOUT),
        compare({"tickbridge": tickbridge_ppo, "SB3": fastest_sb3(default)}, steps, default),
    ]
