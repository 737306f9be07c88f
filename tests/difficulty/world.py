"""Games whose best policy can be written down: `sim:world.py?task=NAME`."""

import numpy as np

from tickbridge import Actions, BehaviorSpec, SensorSpec
from tickbridge.sim import Agents

SENSORS = (SensorSpec("vector", (3,)),)
PLACES = np.array([-0.8, 0, 0.8])
DECISIONS = 24  # of an episode


def spec(task, name="player"):
    return BehaviorSpec(name, SENSORS, *((1,) if task == "aim" else (0, (3,))))


class Followers(Agents):
    """A target jumps between three places, and each decision on it earns its share of 1.

    In `recall` it stays, and is shown only once. `luck` is the deviation of a reward that all
    agents get alike. In `duel`, neighbours are in two teams, and the one that has earned more wins.
    """

    def __init__(self, world, task, count, luck=0.0, endless=False, name="player"):
        super().__init__(world, spec(task, name))
        self.task, self.luck, self.endless = task, luck, endless
        self.target, self.age = np.zeros((2, count), int)
        self.earned = np.zeros(count)
        self.spawn(count, team=np.arange(count) % 2 * (task == "duel"))

    def begin_episode(self, agents):
        self.target[agents] = self.world.rng.integers(3, size=len(agents))
        self.age[agents] = self.earned[agents] = 0

    def observe(self, agents):
        shown = (self.age[agents] == 0) | (self.task != "recall")
        return {"vector": np.eye(3)[self.target[agents]] * shown[:, None]}

    def heuristic(self, agents):
        if self.task == "aim":
            return Actions(continuous=PLACES[self.target[agents], None])
        return Actions(discrete=self.target[agents, None])

    def act(self, agents, continuous, discrete):
        target, random = self.target[agents], self.world.rng
        if self.task == "aim":
            hits = np.abs(continuous[:, 0] - PLACES[target]) < 0.2
        else:
            hits = discrete[:, 0] == target
        self.earned[agents] += hits
        self.age[agents] += 1
        if self.task != "recall":
            jumps = random.random(len(agents)) < 0.15
            self.target[agents] = np.where(jumps, random.integers(3, size=len(agents)), target)
        if self.task != "duel":
            self.add_reward(agents, hits / DECISIONS)

    def tick(self):
        agents, random = self.alive, self.world.rng
        if self.age[0] == DECISIONS and not self.endless:
            self.add_reward(agents, self.luck * random.normal())
            if self.task == "duel":
                form = self.earned + 12 * random.normal(size=len(agents))
                self.add_reward(agents, np.sign(form - form[agents ^ 1]))
            self.end_episode(agents)


def build(world, task, agents=32, luck=0.0, endless=0, bystander=0):
    Followers(world, task, agents, luck, endless)
    if bystander:
        Followers(world, task, 2, name="bystander")
