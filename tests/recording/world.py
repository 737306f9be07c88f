"""A simulated game with a bit of all that a recording holds. It all shows in the observations."""

import numpy as np

from tickbridge.bridge.batch import Actions
from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents

WALKER = BehaviorSpec(
    "walker", (SensorSpec("vector", (3,)), SensorSpec("eye", (2, 2, 1), "uint8", kind="image")), 1
)
CHOOSER = BehaviorSpec("chooser", (SensorSpec("vector", (1,)),), discrete_branches=(2, 3))


class Walkers(Agents):
    def __init__(self, world, period, flaw):
        super().__init__(world, WALKER)
        self.flaw = flaw
        self.place = np.zeros(3)
        self.clock = 0.0  # It counts ticks at the speed that the parameter and `push` give it.
        self.pushed = 0.0
        for length in (3, 4, 5):
            self.spawn(max_steps=length, decision_period=period)

    def begin_episode(self, agents):
        self.place[agents] = self.world.rng.uniform(size=len(agents))

    def observe(self, agents):
        vector = np.stack([self.place, np.full(3, self.clock), np.arange(3)], axis=1)
        eye = np.full((3, 2, 2, 1), self.world.ticks % 256, np.uint8)
        if self.has_flaw("vector"):
            vector[1, 2] += 0.25
        if self.has_flaw("eye"):
            eye[2, 1, 0] += 2
        return {"vector": vector[agents], "eye": eye[agents]}

    def act(self, agents, continuous, discrete):
        self.place[agents] += continuous[:, 0]
        self.add_reward(agents, continuous[:, 0] + self.has_flaw("reward"))

    def heuristic(self, agents):
        return Actions(np.full((len(agents), 1), 0.5))

    def tick(self):
        self.clock += self.world.parameter("speed", 1) + self.pushed
        if self.has_flaw("end"):
            self.end_episode([2])
        if self.has_flaw("crash"):
            raise RuntimeError("flawed")

    def has_flaw(self, kind):
        return self.flaw == kind and self.world.ticks == 7


class Choosers(Agents):
    """They appear late, and come and go."""

    def __init__(self, world):
        super().__init__(world, CHOOSER)
        self.total = 0

    def observe(self, agents):
        return {"vector": np.full((len(agents), 1), self.total)}

    def mask(self, agents):
        return np.tile([1, 1, 1, self.total % 2, 1], (len(agents), 1))

    def act(self, agents, continuous, discrete):
        self.total += int(discrete.sum())

    def tick(self):
        if self.world.rng.uniform() < 0.3:
            self.remove(self.alive[:1])
        if self.world.rng.uniform() < 0.4:
            self.spawn()


def build(world, period=1, flaw=None, choosers=True):
    walkers = Walkers(world, period, flaw)

    def push(handle):
        walkers.pushed += float(world.get_object(handle).sum())

    world.add_command("store", world.add_object)
    world.add_command("push", push)
    world.on_tick.append(lambda: choosers and world.ticks == 2 and Choosers(world).spawn(2))
