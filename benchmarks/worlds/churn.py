"""The simulator's twin of godot/churn. benchmarks/churn.py gives the rules."""

import time

import numpy as np
from numpy.typing import NDArray

from tickbridge import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents, World
from tickbridge.sim.agents import Indices

SPEC = BehaviorSpec("churn", (SensorSpec("vector", (3,)),), 1, (4,))
GO_ON, END, LEAVE, SPAWN = range(4)
WRAP = 1 << 20
MOST_AGENTS = 1024


class Churners(Agents):
    def __init__(self, world: World) -> None:
        super().__init__(world, SPEC)
        self.vector = np.zeros((MOST_AGENTS, 3), np.float32)
        self.ticks = 0
        self.spawn()

    def observe(self, agents: Indices) -> dict[str, NDArray[np.float32]]:
        self.vector[agents, 0] = self.ticks % WRAP
        return {"vector": self.vector[agents]}

    def act(
        self, agents: Indices, continuous: NDArray[np.float32], discrete: NDArray[np.int32]
    ) -> None:
        self.vector[agents, 1] += 1
        self.vector[agents, 2] = continuous[:, 0]
        self.add_reward(agents, continuous[:, 0])
        fates = discrete[:, 0]
        if fates.any():
            self.end_episode(agents[fates == END])
            self.remove(agents[fates == LEAVE])
            self.vector[self.spawn(int((fates == SPAWN).sum()))] = 0

    def tick(self) -> None:
        self.ticks += 1
        if self.ticks == self.world.parameter("hang_at", -1):
            time.sleep(600)


def build(world: World) -> None:
    Churners(world)
