"""Default settings on Gymnasium's tasks, beside the PPO that RL Zoo has tuned for each of them.

RL Zoo's figures are from benchmark.md in DLR-RM/rl-baselines3-zoo: one run each, played
deterministically. Its LunarLander is v2, which Gymnasium has since replaced by v3. The returns do
not depend on the machine. Without --full, only the two tasks of 100,000 steps are run.
"""

from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import tickbridge
from benchmarks.harness import Bench, Table
from tickbridge.policy.options import PolicyOptions
from tickbridge.running.serving import Episode, PolicyTable, Server
from tickbridge.train.api import train

WORLD = Path(__file__).parents[1] / "worlds" / "gymnasium_task.py"
EPISODES = 200
SEED, EVALUATION_SEED = 1, 1000


class Task(NamedTuple):
    name: str
    steps: int
    zoo_return: float
    zoo_steps: int
    curiosity: bool = False


TASKS = (
    Task("CartPole-v1", 100_000, 500.0, 100_000),
    Task("Pendulum-v1", 100_000, -172.2, 100_000),
    Task("Acrobot-v1", 300_000, -73.5, 1_000_000),
    Task("MountainCar-v0", 300_000, -110.4, 1_000_000, curiosity=True),
    Task("MountainCarContinuous-v0", 150_000, 88.3, 20_000, curiosity=True),
    Task("LunarLander-v3", 1_000_000, 242.1, 1_000_000),
)


def measure(task: Task, out: Path, seed: int = SEED) -> float:
    """Trains, and returns the mean return of the model's most likely actions in new episodes."""
    game = f"sim:{WORLD}?task={task.name}"
    results = train(game, out, steps=task.steps, seed=seed, curiosity=task.curiosity)
    policies = PolicyTable({None: results["agent"].model}, PolicyOptions(deterministic=True))
    episodes: list[Episode] = []
    with tickbridge.launch(game, seed=EVALUATION_SEED) as hub:
        Server(hub, policies, episodes=EPISODES, on_episode=episodes.append).run()
    return fmean(episode.episode_return for episode in episodes)


def run(bench: Bench) -> list[Table]:
    table = Table(f"Default settings with 16 agents: the mean return of {EPISODES} episodes")
    for task in TASKS if bench.full else TASKS[:2]:
        table.rows.append(
            {
                "task": task.name + " with --curiosity" * task.curiosity,
                "steps": task.steps,
                "tickbridge": measure(task, bench.scratch / task.name),
                "RL Zoo's steps": task.zoo_steps,
                "RL Zoo's PPO": task.zoo_return,
            }
        )
    return [table]
