"""Small games whose outcomes are known."""

import numpy as np

from tickbridge import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents


class Walkers(Agents):
    """Half of the agents win after 2 decisions. The rest lose after `lose_after`."""

    def __init__(self, world, tied, lose_after):
        super().__init__(world, BehaviorSpec("walker", (SensorSpec("age", (1,)),), 1))
        self.age, self.tied, self.lose_after = np.zeros(4), tied, lose_after
        self.spawn(4)

    def begin_episode(self, agents):
        self.age[agents] = 0

    def observe(self, agents):
        return {"age": self.age[agents]}

    def act(self, agents, continuous, discrete):
        self.age[agents] += 1
        ended = agents[self.age[agents] == np.where(agents % 2, 2, self.lose_after)]
        self.finish(ended, ended % 2)

    def finish(self, ended, wins):
        self.add_reward(ended, wins)
        self.end_episode(ended)
        if self.tied:
            self.report_stat(ended, "won", wins)
        for won in () if self.tied else wins:
            self.world.report_stat("won", won)

    def tick(self):
        if self.world.ticks == self.world.parameter("quit_at", -1):
            self.world.quit()


class Gamblers(Walkers):
    """Each episode is won or lost by the toss of a coin."""

    def begin_episode(self, agents):
        self.age[agents] = np.where(self.world.rng.uniform(size=len(agents)) < 0.5, 1000, 0)

    def act(self, agents, continuous, discrete):
        self.age[agents] += 1
        ended = agents[np.isin(self.age[agents], (1002, self.lose_after))]
        self.finish(ended, (self.age[ended] > 1000).astype(float))


class Duellists(Walkers):
    """All end together, quickly and slowly in turn. A manager reports which it was."""

    rounds = 0

    def act(self, agents, continuous, discrete):
        self.age[agents] += 1
        if self.age[0] == (self.lose_after if self.rounds % 2 else 2):
            self.end_episode(agents)
            self.rounds += 1
            self.world.report_stat("won", self.rounds % 2)


class Runner(Agents):
    """Moves by its action, and wins at the exit. A parameter moves the exit."""

    def __init__(self, world):
        super().__init__(world, BehaviorSpec("runner", (SensorSpec("x", (1,)),), 1))
        self.x = 0.0
        self.spawn(1)

    def begin_episode(self, agents):
        self.x = 0.0

    def observe(self, agents):
        return {"x": [[self.x]]}

    def place_of(self, agents):
        return [[self.x, 0]]

    def act(self, agents, continuous, discrete):
        self.x += continuous[0, 0]
        if self.x > self.world.parameter("pit", np.inf):
            self.world.fail("fell into the pit", (self.x, 0))
        for number in range(int(self.world.parameter("broken_doors", 0))):
            self.world.fail(f"door {number}")
        if self.x >= self.world.parameter("exit", 99):
            self.add_reward(agents, 1)
            self.end_episode(agents)


def build(world, runner=False, kind="Walkers", tied=True, lose_after=40):
    Runner(world) if runner else globals()[kind](world, tied, lose_after)
