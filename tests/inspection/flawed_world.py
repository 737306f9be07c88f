"""A world with one of each flaw that `inspect` looks for; its options turn them on."""

import os
import time

import numpy as np

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents

SENSORS = (
    SensorSpec("vector", (12,), stack=2),
    SensorSpec("map", (3, 5, 2), kind="grid"),
    SensorSpec("eye", (8, 16, 3), "uint8", kind="image"),
)


class Flawed(Agents):
    def __init__(self, world, flaw):
        super().__init__(world, BehaviorSpec("flawed", SENSORS, 1, (3,)))
        self.flaw = flaw
        self.everyone = self.spawn(2, max_steps=50)

    def observe(self, agents):
        rng, count = self.world.rng, len(agents)
        vector = rng.uniform(-1, 1, (count, 6))
        if self.flaw == "values":
            vector[:, [0, 1, 4]] = 0.5
            vector[:, 5] = -900 - vector[:, 5]
        if self.flaw == "always_nan" or (self.flaw == "nan" and self.world.ticks % 7 == 3):
            vector[agents == 1 if self.flaw == "nan" else slice(None), 2] = np.nan
        grid = np.zeros((count, 3, 5, 2))
        grid[:, 0, 4, 0] = 1
        grid[:, 2, 0, 0] = rng.random(count)
        grid[:, 1, 1, 1] = 0 if self.flaw == "values" else rng.random(count)
        eye = np.zeros((count, 8, 16, 3), np.uint8)
        if self.flaw != "values":
            eye[:, :4, :4, 0] = 255
            eye[:, 7, 15, 2] = self.world.ticks % 200

        def write_slowly(agent, writer):
            time.sleep(0.004)
            writer.add(grid[0].ravel())

        def write_too_much(agent, writer):
            writer.add([*vector[0], 1])

        return {
            "vector": write_too_much if self.flaw == "surplus" else vector,
            "map": write_slowly if self.flaw == "slow" else grid,
            "eye": eye,
        }

    def tick(self):
        if self.flaw == "slow":
            time.sleep(0.004)
        if self.flaw == "crash" and self.world.ticks == 20:
            os._exit(3)
        if self.flaw == "quit" and self.world.ticks == 20:
            self.world.quit()
        if self.flaw == "rewards":
            self.add_reward(self.everyone, np.inf if self.world.ticks == 5 else 5000)
        elif self.flaw != "values":
            self.add_reward(self.everyone, 0.25)


def build(world, flaw="none"):
    if flaw != "empty":
        Flawed(world, flaw)
