"""Small tasks for the trainer: `sim:worlds.py?task=NAME`. The best mean return is 1 unless said."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import numpy as np

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.sim import Agents

MOST = 256


class Quiz(Agents):
    """Each episode is one question, whose answer is 0 or 1."""

    def __init__(self, world, sensor, name="quiz", **actions):
        super().__init__(world, BehaviorSpec(name, (sensor,), **actions))
        self.answer = np.zeros(MOST, int)
        self.frames = np.zeros((MOST, *sensor.shape), sensor.dtype)

    def begin_episode(self, agents):
        self.answer[agents] = self.world.rng.integers(2, size=len(agents))
        self.frames[agents] = 0
        self.pose(agents)

    def pose(self, agents):
        self.frames[agents, 0] = 1000 + 10 * self.answer[agents]  # unlearnable unless normalised

    def observe(self, agents):
        return {self.spec.sensors[0].name: self.frames[agents]}

    def score(self, agents, continuous, discrete):
        return discrete[:, 0] == self.answer[agents]

    def act(self, agents, continuous, discrete):
        self.add_reward(agents, self.score(agents, continuous, discrete))
        self.end_episode(agents)


class Mixed(Quiz):
    """Needs a continuous action and two branches. The masked choice would pay most."""

    def mask(self, agents):
        return np.tile([1, 1, 0, 1, 1], (len(agents), 1))

    def score(self, agents, continuous, discrete):
        answer = self.answer[agents]
        assert (discrete[:, 0] != 2).all()
        assert (np.abs(continuous) <= 1).all()
        self.world.report_stat("level", self.world.parameter("level", 0))
        right = [
            (continuous[:, 0] > 0) == answer,
            discrete[:, 0] == answer,
            discrete[:, 1] != answer,
        ]
        return np.mean(right, axis=0)


class Spot(Quiz):
    """Is the bright spot in the left half of the picture, or in the right?"""

    def pose(self, agents):
        height, width, _ = self.frames.shape[1:]
        rng, bright = self.world.rng, 255 if self.frames.dtype == np.uint8 else 1
        row = rng.integers(height - 1, size=len(agents))
        column = rng.integers(width // 2 - 1, size=len(agents)) + self.answer[agents] * width // 2
        for down, across in np.ndindex(2, 2):
            self.frames[agents, row + down, column + across, 0] = bright


class Marked(Quiz):
    """Among up to six entities, does the marked one lie on the left or on the right?"""

    def pose(self, agents):
        rng = self.world.rng
        for agent in agents:
            count = rng.integers(1, 7)
            self.frames[agent, :count, 0] = rng.choice([-1, 1], count)
            self.frames[agent, rng.integers(count)] = (2 * self.answer[agent] - 1, 1)


class Garden(Agents):
    """At the gate, take 1 and terminate, or pay 1 to enter. Inside, each step earns 0.5.

    The episode is truncated after two steps inside, so entering returns 0. With a discount of 0.9
    it is worth 3.5, but only to a learner that bootstraps at truncation alone, and from inside.
    """

    def __init__(self, world):
        super().__init__(world, BehaviorSpec("garden", (SensorSpec("inside", (1,)),), 0, (2,)))
        self.inside = np.zeros(MOST, bool)

    def begin_episode(self, agents):
        self.inside[agents] = False

    def observe(self, agents):
        return {"inside": self.inside[agents, None].astype(np.float32)}

    def act(self, agents, continuous, discrete):
        inside = self.inside[agents]
        leaves = ~inside & (discrete[:, 0] == 0)
        self.add_reward(agents, np.where(inside, 0.5, np.where(leaves, 1.0, -1.0)))
        self.inside[agents] = True
        self.end_episode(agents[leaves])


class Doomed(Agents):
    """Episodes have 4 decisions that earn 1 each. The third looks different and pays 1,000 a step,
    but the process is killed at its third decision.
    """

    def __init__(self, world):
        super().__init__(world, BehaviorSpec("doomed", (SensorSpec("vector", (1,)),), 1))
        self.decisions = 0

    def observe(self, agents):
        return {"vector": np.full((len(agents), 1), float(self.decisions > 8))}

    def act(self, agents, continuous, discrete):
        self.decisions += 1
        self.add_reward(agents, 1000 if self.decisions > 8 else 1)
        self.world.report_stat("level", self.world.parameter("level", 0))
        if self.decisions == 11:
            _kill_this_process()


class Wild(Quiz):
    """One value of one step is wild."""

    def observe(self, agents):
        frames = self.frames[agents]
        frames[0] *= 1000 if self.world.ticks == 2 else 1
        return {"vector": frames}


class Fleeting(Quiz):
    """Agents are paid, and then cut short and removed, as if their scene were reloaded."""

    def act(self, agents, continuous, discrete):
        self.add_reward(agents, 1)
        self.truncate_episode(agents)
        self.remove(agents)
        self.spawn(len(agents))


class Walk(Agents):
    """Walk along a line to a goal, for about 0.93. One step may earn `wild` besides."""

    def __init__(self, world, wild, at):
        super().__init__(world, BehaviorSpec("walk", (SensorSpec("vector", (2,)),), 0, (3,)))
        self.places, self.wild, self.at = np.zeros((MOST, 2)), wild, at

    def begin_episode(self, agents):
        self.places[agents] = self.world.rng.uniform(-1, 1, (len(agents), 2))

    def observe(self, agents):
        return {"vector": self.places[agents]}

    def act(self, agents, continuous, discrete):
        x, goal = self.places[agents].T
        x = self.places[agents, 0] = np.clip(x + 0.1 * (discrete[:, 0] - 1), -1, 1)
        self.add_reward(agents, (abs(x - goal) < 0.06) - 0.01)
        self.add_reward(agents[:1], self.wild * (self.world.ticks == self.at))
        self.end_episode(agents[abs(x - goal) < 0.06])


class Lottery(Quiz):
    """Choice 0 earns 1. Choice 1 earns 10,000 once in 100 times."""

    def score(self, agents, continuous, discrete):
        return np.where(discrete[:, 0], 1e4 * (self.world.rng.random(len(agents)) < 0.01), 1)


class Blind(Quiz):
    def pose(self, agents):
        pass


class Noisy(Quiz):
    def score(self, agents, continuous, discrete):
        return self.world.rng.random(len(agents))


class Weather(Quiz):
    """All agents share their luck, which is 0.5 on average."""

    def score(self, agents, continuous, discrete):
        return self.world.rng.random()


class Unpaid(Quiz):
    def score(self, agents, continuous, discrete):
        return 0


class Trap(Quiz):
    """Each step pays 0.1, for 20 steps. The answer pays 0.3 more, but frees the agent."""

    def act(self, agents, continuous, discrete):
        dies = discrete[:, 0] == self.answer[agents]
        self.add_reward(agents, 0.1 + 0.3 * dies)
        self.begin_episode(agents)
        self.remove(agents[dies])
        self.spawn(int(dies.sum()), max_steps=20)


class Grown(Quiz):
    """The quiz, with another sensor, another value and more actions. Choice 2 earns 2 when the new
    sensor is lit.
    """

    def __init__(self, world):
        sensors = SensorSpec("lamp", (1,)), SensorSpec("vector", (2,))
        Agents.__init__(self, world, BehaviorSpec("quiz", sensors, 1, (3, 2)))
        self.answer, self.frames = np.zeros(MOST, int), np.zeros((MOST, 2), np.float32)

    def pose(self, agents):
        super().pose(agents)
        self.frames[agents, 1] = 500 + self.world.rng.integers(2, size=len(agents))

    def observe(self, agents):
        return {"vector": self.frames[agents], "lamp": self.frames[agents, 1:]}

    def score(self, agents, continuous, discrete):
        bonus = 2 * (discrete[:, 0] == 2) * (self.frames[agents, 1] > 500)
        return super().score(agents, continuous, discrete) + bonus


class Scenery(Agents):
    def observe(self, agents):
        return {"vector": np.zeros((len(agents), 1))}


def _crowd(world):
    """Agents come, go and decide at their own rates, and only the scenery is there at first."""
    vector, groups = SensorSpec("vector", (1,)), []
    Scenery(world, BehaviorSpec("scenery", (vector,))).spawn(1, decision_period=7)

    def churn():
        if name := {3: "early", 20: "late/ü?"}.get(world.ticks):
            groups.append(Quiz(world, vector, name, discrete_branches=(2,)))
        for group in groups:
            if len(group.alive) > 40:
                group.remove(world.rng.choice(group.alive, 2, replace=False))
            period = int(world.rng.integers(1, 4))
            group.spawn(2, decision_period=period, decision_offset=int(world.rng.integers(period)))

    world.on_tick.append(churn)


def _kill_this_process():
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


def _leave_mark(world, path, tick, then_die):
    """Makes the file at that tick. Of several engines, only the first to get there dies."""

    def check():
        if world.ticks == tick:
            with suppress(FileExistsError):
                Path(path).touch(exist_ok=False)
                if then_die:
                    _kill_this_process()

    world.on_tick.append(check)


def build(world, task, size=1, name="quiz", mark=None, at=0, then_die=0, wild=0.0):
    two = {"discrete_branches": (2,)}
    quizzes = Quiz, Wild, Fleeting, Lottery, Blind, Noisy, Weather, Unpaid, Trap
    if task == "mixed":
        actions = {"continuous_actions": 1, "discrete_branches": (3, 2)}
        Mixed(world, SensorSpec("vector", (size,)), name, **actions).spawn(64)
    elif kind := {each.__name__.lower(): each for each in quizzes}.get(task):
        kind(world, SensorSpec("vector", (1,)), **two).spawn(64, max_steps=20)
    elif task == "walk":
        Walk(world, wild, at).spawn(64, max_steps=40)
    elif task == "grown":
        Grown(world).spawn(64)
    elif task == "image":
        Spot(world, SensorSpec("camera", (16, 20, 3), "uint8", kind="image"), **two).spawn(64)
    elif task == "grid":
        Spot(world, SensorSpec("grid", (5, 8, 2), kind="grid"), **two).spawn(64)
    elif task == "buffer":
        Marked(world, SensorSpec("entities", (6, 2), kind="buffer"), **two).spawn(64)
    elif task == "garden":
        Garden(world).spawn(64, max_steps=3)
    elif task == "doomed":
        Doomed(world).spawn(8, max_steps=4)
    elif task == "scenery":
        Scenery(world, BehaviorSpec("scenery", (SensorSpec("vector", (1,)),))).spawn(1)
    else:
        _crowd(world)
    if mark:
        _leave_mark(world, mark, at, then_die)
