"""A world that misbehaves in the way that its options ask for."""

import os
import signal
import subprocess
import sys
import time

import numpy as np

from tickbridge import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents


class Counter(Agents):
    """Observes (its engine's first random number, the tick, its last action)."""

    def __init__(self, world, size, mishap):
        super().__init__(world, BehaviorSpec("counter", (SensorSpec("vector", (size,)),), 1))
        self.mishap = mishap
        self.draw = world.rng.integers(1 << 20)
        self.action = np.zeros(4096)

    def observe(self, agents):
        self.mishap("observe")
        vector = np.zeros((len(agents), self.spec.sensors[0].size))
        vector[:, 0], vector[:, 1], vector[:, 2] = self.draw, self.world.ticks, self.action[agents]
        return {"vector": vector}

    def act(self, agents, continuous, discrete):
        self.mishap("act")
        self.action[agents] = continuous[:, 0]

    def tick(self):
        self.mishap("tick")


def build(world, agents=2, size=3, do="", during="tick", at=3, child=False):
    def mishap(place):
        if do and (place, world.ticks) == (during, at):
            print("last words", flush=True)
            if do == "kill":
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
            if do == "raise":
                raise ValueError("a bug in the game")
            time.sleep(600)

    if child:
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    if agents:
        Counter(world, size, mishap).spawn(agents)
    world.add_command("die", lambda: os._exit(3))
