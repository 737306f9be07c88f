"""A world whose observations tell exactly what happened, and a small task to learn."""

import numpy as np

from tickbridge import Actions, BehaviorSpec, SensorSpec
from tickbridge.sim import Agents

HEURISTIC = 0.5
ACTIONS = {
    "continuous": (2, ()),
    "discrete": (0, (3,)),
    "branches": (0, (3, 2)),
    "mixed": (2, (3, 2)),
    "none": (0, ()),
}


class Counters(Agents):
    """Observes its number, its steps, its last action and a number drawn for the episode.

    Step `n` earns `n`. Agent `i` lasts `length + i * stagger` steps; then even agents terminate,
    and odd ones are truncated. In the first branch, choice `steps % 3` is masked.
    """

    def __init__(self, world, name, actions, eye, length, stagger, fate):
        sensors = [SensorSpec("vector", (6,))]
        if eye:
            sensors.append(SensorSpec("eye", (36, 36, 3), "uint8", kind="image"))
        super().__init__(world, BehaviorSpec(name, tuple(sensors), *ACTIONS[actions]))
        self.state = np.zeros((64, 6))
        self.eye, self.length, self.stagger, self.fate = eye, length, stagger, fate

    def begin_episode(self, agents):
        self.state[agents] = 0
        self.state[agents, 0] = agents
        self.state[agents, 4] = self.world.rng.random(len(agents))
        self.state[agents, 5] = self.world.parameter("level", 0)

    def observe(self, agents):
        seen = {"vector": self.state[agents]}
        if self.eye:
            seen["eye"] = np.tile(self.state[agents, 1, None], 36 * 36 * 3).astype(np.uint8)
        return seen

    def mask(self, agents):
        choices = np.arange(sum(self.spec.discrete_branches))
        return choices != self.state[agents, 1, None] % 3

    def last_actions(self):
        return self.state[self.alive, 2].tolist()

    def heuristic(self, agents):
        return Actions(continuous=HEURISTIC)

    def act(self, agents, continuous, discrete):
        self.state[agents, 1] += 1
        self.state[agents, 2] = continuous[:, 0] if continuous.size else 0
        self.state[agents, 3] = discrete[:, 0] if discrete.size else 0
        self.add_reward(agents, self.state[agents, 1])
        over = agents[self.state[agents, 1] >= self.length + agents * self.stagger]
        self.end_episode(over[over % 2 == 0])
        self.truncate_episode(over[over % 2 == 1])
        if self.fate != "stay":
            self.remove(over)
        if self.fate == "replace":
            self.spawn(len(over))


class Guessers(Agents):
    """Earns 1 for each of 4 steps in which it names the sign that it sees. Chance earns 2."""

    def __init__(self, world, count):
        super().__init__(world, BehaviorSpec("guess", (SensorSpec("sign", (1,)),), 0, (2,)))
        self.sign = np.zeros(count)
        self.spawn(count, max_steps=4)

    def begin_episode(self, agents):
        self.sign[agents] = self.world.rng.choice([-1, 1], len(agents))

    def observe(self, agents):
        return {"sign": self.sign[agents]}

    def act(self, agents, continuous, discrete):
        self.add_reward(agents, discrete[:, 0] == (self.sign[agents] > 0))
        self.begin_episode(agents)


def build(
    world,
    guessers: int = 0,
    agents: int = 2,
    actions: str = "continuous",
    eye: int = 0,
    length: int = 3,
    stagger: int = 1,
    fate: str = "stay",
    period: int = 1,
    slow: int = 0,
    others: int = 0,
    joins_at: int = 0,
    respawn: int = 0,
    stillborn: int = 0,
):
    """
    Args:
        fate: At the end of its episode an agent is to `stay`, `leave` or be `replace`d.
        slow: How many more agents decide only on every second tick.
        others: How many agents a second behavior has.
        joins_at: One more agent joins this many ticks after a reset.
        respawn: A reset replaces every agent, as when a scene is reloaded.
        stillborn: At each reset, one more agent earns 7 and is removed before it can decide.
    """
    if guessers:
        Guessers(world, guessers)
        return
    counters = Counters(world, "count", actions, eye, length, stagger, fate)
    if others:
        Counters(world, "other", "discrete", 0, length, stagger, "stay").spawn(others)
    began = None

    def populate():
        counters.spawn(agents, decision_period=period)
        counters.spawn(slow, decision_period=2)

    def on_reset():
        nonlocal began
        began = world.ticks
        if respawn or joins_at or fate == "leave":
            counters.remove(counters.alive)
            populate()

    def on_tick():
        age = None if began is None else world.ticks - began
        if joins_at and age == joins_at:
            counters.spawn()
        if stillborn and age == 1:
            counters.spawn(decision_period=0)
        if stillborn and age == 2:
            counters.add_reward(agents, 7)
            counters.remove(agents)

    populate()
    world.on_reset.append(on_reset)
    world.on_tick.append(on_tick)
    world.add_command("last_actions", counters.last_actions)
