"""Our PPO beside Stable-Baselines3's, with the same network and settings, through this bridge."""

from collections.abc import Callable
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
from tickbridge.envs import make_sb3_env
from tickbridge.train.folder import RunFolder
from tickbridge.train.run import Run
from tickbridge.train.settings import Settings

AGENTS = 64
GAME = f"sim:balance?agents={AGENTS}"
BATCH = 2048  # both the rollout and the minibatch
EPOCHS = 4
SEEDS = (1, 2, 3)


class Result(NamedTuple):
    steps_per_second: float
    mean_return: float  # of the last 100 episodes


def ours(scratch: Path, steps: int, seed: int) -> Result:
    # With no target KL, as in the other, every update makes all of its epochs.
    chosen = {"rollout": BATCH, "minibatch": BATCH, "epochs": EPOCHS, "target_kl": 1e9}
    folder = RunFolder(scratch / f"training {seed}")
    with folder.claimed(), tickbridge.launch(GAME, seed=seed) as hub:
        training = Run(folder, chosen | {"steps": steps, "seed": seed}, resume=False)
        training.train(hub)
    return Result(steps / training.seconds, training.collector.trainees["balance"].mean_return or 0)


def theirs(steps: int, seed: int, *, threads: int, normalise: bool) -> Result:
    torch.set_num_threads(threads)
    defaults = Settings()
    with make_sb3_env(GAME, seed=seed) as env:
        model = PPO(
            "MlpPolicy",
            VecNormalize(env) if normalise else env,
            learning_rate=lambda left: defaults.learning_rate * (0.1 + 0.9 * left),
            n_steps=BATCH // AGENTS,
            batch_size=BATCH,
            n_epochs=EPOCHS,
            ent_coef=defaults.entropy,
            policy_kwargs={"activation_fn": torch.nn.ReLU, "log_std_init": -0.5},
            seed=seed,
            device="cpu",
        )
        started = perf_counter()
        model.learn(steps)
        seconds = perf_counter() - started
    return Result(steps / seconds, fmean(episode["r"] for episode in model.ep_info_buffer or ()))


def run(bench: Bench) -> list[Table]:
    steps = BATCH * (200 if bench.full else 100)
    speeds = {n: theirs(10 * BATCH, 0, threads=n, normalise=False).steps_per_second for n in (1, 2)}
    sb3 = partial(theirs, threads=max(speeds, key=speeds.__getitem__))
    trainers: dict[str, Callable[[int, int], Result]] = {
        "tickbridge": partial(ours, bench.scratch),
        "SB3": partial(sb3, normalise=False),
        "SB3 with VecNormalize": partial(sb3, normalise=True),
    }
    results: dict[str, list[Result]] = {name: [] for name in trainers}
    for seed in SEEDS:  # in turns, so that a drifting machine slows all alike
        for name, train in trainers.items():
            results[name].append(train(steps, seed))
    rates = {name: median(r.steps_per_second for r in found) for name, found in results.items()}
    table = Table(f"PPO on {GAME}: {steps:,} steps, batches of {BATCH:,}, {EPOCHS} epochs")
    for name, found in results.items():
        returns = {f"return, seed {s}": r.mean_return for s, r in zip(SEEDS, found, strict=True)}
        speed = {"steps/s": rates[name], "relative to SB3": rates[name] / rates["SB3"]}
        table.rows.append({"trainer": name, **speed, **returns})
    return [table]
