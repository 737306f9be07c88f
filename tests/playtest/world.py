"""Agent i's episodes last `lengths[i]` decisions, each of which earns the parameter `wage`.

The episodes of 2 decisions terminate, and the others are truncated. The arguments switch faults on.
"""

import os
import sys
import time
import traceback

import numpy as np

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents

FAULTS = sys.argv[2:]
HOSTILE = "<script>alert(1)</script>&amp;]]>\"'\x1b[2J\x01é{{ 7 * 7 }}$(x)"


class Earners(Agents):
    def __init__(self, world, name, lengths):
        super().__init__(world, BehaviorSpec(name, (SensorSpec("vector", (1,)),), 1))
        self.lengths, self.steps = np.array(lengths), np.zeros(len(lengths))
        for length in lengths:
            self.spawn(max_steps=0 if length == 2 else length)

    def begin_episode(self, agents):
        self.steps[agents] = 0

    def observe(self, agents):
        is_unseeded = "unseeded" in FAULTS and self.world.ticks >= 5
        rng = np.random.default_rng() if is_unseeded else self.world.rng
        return {"vector": rng.uniform(size=(len(agents), 1))}

    def act(self, agents, continuous, discrete):
        self.steps[agents] += 1
        self.add_reward(agents, self.world.parameter("wage", 1))
        self.report_stat(agents, HOSTILE if "hostile" in FAULTS else "coins", 2)
        self.end_episode((self.lengths == 2) & (self.steps == 2))

    def tick(self):
        if self.world.ticks == 3:
            misbehave(self.world)


def misbehave(world):
    if "hostile" in FAULTS:
        print(HOSTILE)
    if "script_error" in FAULTS:
        raise KeyError("oops")
    if "caught_error" in FAULTS:
        try:
            raise KeyError("caught")
        except KeyError:
            print("an unfinished line", end="")
            traceback.print_exc()
    if "slow" in FAULTS:
        time.sleep(0.2)
    if "hang" in FAULTS:
        time.sleep(600)
    if "die" in FAULTS:
        os._exit(3)
    if "quit" in FAULTS:
        world.quit()


def build(world, lengths=(10,), second=None):
    Earners(world, HOSTILE if "hostile" in FAULTS else "earner", lengths)
    if second:
        Earners(world, second, [3])
