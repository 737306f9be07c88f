"""Plays the world of README.md, and writes down every table that the engine fills."""

import copy
import dataclasses
import random
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import onnx.parser

from tickbridge import Actions, CommandError
from tickbridge.bridge.batch import Decider
from tickbridge.export import export_policy
from tickbridge.running.launcher import open_hub
from tickbridge.running.run_spec import RunSpec

EXCHANGES = 60
TIMEOUT = 60
GO_ON, END, TRUNCATE, LEAVE, SPAWN = range(5)

# By exchange: (behavior, decision period, decision offset, max steps).
SPAWNS = {
    0: [("walker", 1, 0, 0), ("walker", 3, 1, 4), ("walker", 0, 0, 0)],
    4: [("watcher", 1, 0, 5), ("watcher", 2, 0, 0)],
    20: [("walker", 2, 1, 3)] * 70,  # The tables must grow.
}
# By exchange and behavior, what its first row does. All other rows go on.
DEEDS = {
    (3, "walker"): END,
    (6, "walker"): TRUNCATE,
    (8, "walker"): SPAWN,
    (12, "watcher"): END,
    (14, "walker"): LEAVE,
    (17, "walker"): SPAWN,
    (25, "watcher"): LEAVE,
    (50, "walker"): END,
}
REQUESTS, PARAMETER, RESET = (5, 9, 45), 10, 40
VALUES = [None, True, -(2**40), 0.1, "grüß 二人", b"\0\xff", [1, ["a", 2.5]], {"k": {"n": []}}]


# The second part. By exchange: (agent, command, arguments...).
ORDERS = {
    0: [(0, "join", 1, 5), (1, "join", 1, 5), (2, "join", 1, 5), (3, "join", -2, 0)],
    1: [(0, "pay_group", 0.5), (0, "move", 1.5, -2, 3), (1, "note", 4), (3, "note", 8)],
    3: [(1, "pause", True)],
    4: [(2, "pay_group", 2)],
    6: [(2, "pay_group", 4), (2, "end_group")],
    8: [(1, "pause", False), (3, "join", 0, 5), (3, "pay_group", 8)],
}
# By exchange, the agent whose deed is to end its episode.
ENDS = {2: 1, 13: 3, 14: 0}
POLICIES = {9: (0, True), 10: (3, False), 16: (0, None)}  # (agent, deterministic); None removes it
LATER_EXCHANGES, OVERRULED = 20, 18
# It remembers the sum of what it has carried, always goes on, and samples its choice.
POLICY = """<ir_version: 8, opset_import: ["" : 17]>
walker (float[B, 24] vector, float[B, 2] sum_in)
    => (float[B, 2] continuous, float[B, 8] discrete, float[B, 2] sum_out)
<int64[1] at = {19}, int64[1] to = {21}, int64[1] axis = {1}, float[1] tenth = {0.1},
 float[2, 8] weights = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.1, 0, -0.1},
 float[8] bias = {99, 0, 0, 0, 0, 0.1, 0.2, 0.3}>
{
    newest = Slice(vector, at, to, axis)
    sum_out = Add(sum_in, newest)
    continuous = Mul(sum_out, tenth)
    weighted = MatMul(continuous, weights)
    discrete = Add(weighted, bias)
}"""


def play(game, args=()):
    """The transcript: each thing that was seen, under a label that says when and where."""
    run = RunSpec(game=str(game), args=tuple(args), seed=7, parameters={"level": 0.5})
    with open_hub(run, episode_stats=True) as hub:
        script = _Script(hub)
        script.play_first_part()
        script.play_second_part()
        return script.seen


def find_difference(expected, actual):
    """The first one, in words; or None."""
    for label in [*expected, *actual]:
        if label not in actual or label not in expected:
            return f"{label} is {'missing' if label in expected else 'not expected'}"
        want, got = expected[label], actual[label]
        if not isinstance(want, np.ndarray):
            if want != got:
                return f"{label} is {got}, not {want}"
        elif (want.dtype, want.shape) != (got.dtype, got.shape):
            return f"{label} is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
        elif want.tobytes() != got.tobytes():
            bits = f"u{want.itemsize}"
            at = tuple(np.argwhere(want.view(bits) != got.view(bits))[0].tolist())
            return f"{label} at {list(at)} is {got[at]!s}, not {want[at]!s}"
    return None


class _Script:
    def __init__(self, hub):
        self.hub = hub
        self.seen = {"version": hub.call("version")}
        self.agents = []  # The handles of those that a command spawned.
        self.watchers = []
        self.batches = {}
        self.dice = random.Random(1)  # Its random() is the same in every version of Python.

    def play_first_part(self):
        self.try_commands()
        for exchange in range(EXCHANGES):
            batches = self.hub.receive(TIMEOUT) if exchange else {}
            for name, batch in sorted(batches.items()):
                self.note(f"exchange {exchange}: {name}", batch)
            self.direct(exchange)
            if exchange == RESET:
                self.hub.reset(seed=9)
            elif exchange:
                self.hub.send({n: self.choose(exchange, n, b) for n, b in sorted(batches.items())})
        self.batches = self.hub.receive(TIMEOUT)
        self.seen["a removed agent"] = self.outcome("request", on=self.agents[0])
        self.seen["stats"] = repr(self.hub.stats)
        # Each engine has its own names for the settings of its sensors.
        specs = {name: replace(spec, settings=()) for name, spec in self.hub.behaviors.items()}
        self.seen["behaviors"] = repr(sorted(specs.items()))

    def play_second_part(self):
        hub, events = self.hub, []
        hub.on_event = events.append
        policy = export_policy(onnx.parser.parse_model(POLICY), hub.behaviors["walker"])
        agents = [hub.call("spawn", "walker", 1, 0, 0) for _ in range(4)]
        hub.call("complain", "grüß", 0.5, -3)
        hub.send({name: Actions(heuristic=True) for name in self.batches})
        ids = []
        for exchange in range(LATER_EXCHANGES):
            batches = hub.receive(TIMEOUT)
            walkers, label = batches["walker"], f"later exchange {exchange}"
            ids = ids or walkers.agent_id[-len(agents) :].tolist()
            self.note(f"{label}: walker", walkers)
            self.note(f"{label}: decisions", {each.behavior: each for each in hub.decisions})
            self.seen[f"{label}: groups"] = repr(hub.groups)
            self.seen[f"{label}: stats"] = repr(hub.stats_of(walkers.ended))
            for agent, command, *arguments in ORDERS.get(exchange, []):
                hub.call(command, *arguments, on=agents[agent])
            if exchange in POLICIES:
                agent, deterministic = POLICIES[exchange]
                data = b"" if deterministic is None else policy
                hub.call("play", data, bool(deterministic), on=agents[agent])
            ends = walkers.agent_id == (ids[ENDS[exchange]] if exchange in ENDS else -1)
            actions = Actions(
                self.draw(-2, 2, len(walkers), 2), np.outer(ends, [END, 0]), game=~ends
            )
            if exchange == OVERRULED:
                actions.decider = np.full(len(walkers), Decider.HEURISTIC)
            hub.send({name: Actions(game=True) for name in batches} | {"walker": actions})
        self.seen["events"] = repr([(e.kind, e.text, e.position) for e in events])

    def note(self, label, value):
        if dataclasses.is_dataclass(value):
            for field in dataclasses.fields(value):
                self.note(f"{label}.{field.name}", getattr(value, field.name))
        elif isinstance(value, Mapping):
            for name, part in value.items():
                self.note(f"{label}.{name}", part)
        else:
            self.seen[label] = copy.copy(value)

    def outcome(self, command, *arguments, on=None):
        try:
            return repr(self.hub.call(command, *arguments, on=on))
        except CommandError as error:
            return type(error).__name__

    def try_commands(self):
        self.seen["commands"] = repr(list(self.hub.commands()))
        for value in [*VALUES, np.arange(6, dtype=np.int16).reshape(2, 3)]:
            self.seen[f"echo({value!r})"] = self.outcome("echo", value)
        self.seen["an unknown command"] = self.outcome("nothing")
        self.seen["too few arguments"] = self.outcome("echo")
        self.seen["a wrong type"] = self.outcome("spawn", "walker", "often", 0, 0)
        self.seen["a command that fails"] = self.outcome("fail")

    def direct(self, exchange):
        for behavior, *schedule in SPAWNS.get(exchange, []):
            self.agents.append(self.hub.call("spawn", behavior, *schedule))
            if behavior == "watcher":
                self.watchers.append(self.agents[-1])
        if exchange in REQUESTS:
            self.hub.call("request", on=self.agents[2])
        if exchange == PARAMETER:
            self.hub.set_parameters({"level": -2.25})
        for index, watcher in enumerate(self.watchers):
            shown = self.outcome("show", *self.make_scene(), on=watcher)
            self.seen[f"exchange {exchange}: show to watcher {index}"] = shown

    def draw(self, low, high, *shape):
        values = [low + self.dice.random() * (high - low) for _ in range(int(np.prod(shape)))]
        return np.array(values, np.float32).reshape(shape)

    def make_scene(self):
        count = int(self.draw(0, 5))
        footprints = np.hstack(
            [
                self.draw(-3, 3, count, 2),
                np.float32([[0, 0], [0.6, 0.8], [0, 1], [-0.8, 0.6]])[:count],
                np.maximum(self.draw(-0.5, 1, count, 3), 0),
                np.floor(self.draw(-1, 2, count, 1)),
            ]
        )
        return (
            np.floor(self.draw(-2, 2, 5)).astype(np.int32),
            self.draw(-0.1, 1.1, 5),
            footprints.ravel(),
            self.draw(-1, 1, int(self.draw(0, 5)) * 2),
            self.draw(0, 256, 2 * 3 * 4).astype(np.uint8).tobytes(),
        )

    def choose(self, exchange, name, batch):
        discrete = np.zeros((len(batch), 2), np.int32)
        discrete[:1, 0] = DEEDS.get((exchange, name), GO_ON)
        discrete[:, 1] = self.draw(0, 3, len(batch))
        heuristic = (np.arange(len(batch)) + exchange) % 7 == 0
        heuristic[:1] &= (exchange, name) not in DEEDS
        return Actions(self.draw(-2, 2, len(batch), 2), discrete, heuristic)
