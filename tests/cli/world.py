"""A simulated game whose figures can be worked out by hand, and which can be told to misbehave.

Agent i's episodes last `lengths[i]` decisions, each of which earns its action plus `bonus`.
"""

import os
import time
from pathlib import Path

import numpy as np

from tickbridge.bridge.batch import Actions
from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents


class Earners(Agents):
    def __init__(self, world, name, lengths, size=1):
        super().__init__(world, BehaviorSpec(name, (SensorSpec("vector", (size,)),), 1))
        for length in lengths:
            self.spawn(max_steps=length)

    def observe(self, agents):
        return {"vector": np.ones((len(agents), self.spec.sensors[0].size))}

    def act(self, agents, continuous, discrete):
        self.add_reward(agents, continuous[:, 0] + self.world.parameter("bonus", 0))
        for action in continuous[:, 0].tolist():
            self.world.report_stat("[b]action", action)

    def heuristic(self, agents):
        return Actions(np.full((len(agents), 1), -1))


def build(world, lengths=(2, 10), size=1, late_at=None, fate=None, at=5, once=None):
    """`fate` strikes at tick `at`; with `once`, only the instance that first makes that folder."""
    earners = Earners(world, "earner", lengths, size)

    def on_tick():
        if world.ticks == late_at:
            Earners(world, "late", [3])
        if world.ticks != at or fate is None:
            return
        if once:
            try:
                Path(os.environ["TICKBRIDGE_DIR"], once).mkdir()
            except FileExistsError:
                return
        print("last words", flush=True)
        if fate == "die":
            os._exit(3)
        elif fate == "hang":
            time.sleep(600)
        elif fate == "leave":
            earners.remove(earners.alive)
        elif fate == "quit":
            world.quit()

    world.on_tick.append(on_tick)
