"""Plays the world of docs/conformance.md, and writes down every table that the engine fills."""

import dataclasses
import random
from collections.abc import Mapping

import numpy as np

import tickbridge
from tickbridge import Actions, CommandError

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


def play(game, args=()):
    """The transcript: each thing that was seen, under a label that says when and where."""
    with tickbridge.launch(game, seed=7, parameters={"level": 0.5}, args=args) as hub:
        return _Script(hub).run()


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
        self.seen = {}
        self.agents = []  # The handles of those that a command spawned.
        self.watchers = []
        self.dice = random.Random(1)  # Its random() is the same in every version of Python.

    def run(self):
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
        self.hub.receive(TIMEOUT)
        self.seen["a removed agent"] = self.outcome("request", on=self.agents[0])
        self.seen["stats"] = repr(self.hub.stats)
        self.seen["behaviors"] = repr(sorted(self.hub.behaviors.items()))
        return self.seen

    def note(self, label, value):
        if dataclasses.is_dataclass(value):
            for field in dataclasses.fields(value):
                self.note(f"{label}.{field.name}", getattr(value, field.name))
        elif isinstance(value, Mapping):
            for name, part in value.items():
                self.note(f"{label}.{name}", part)
        else:
            self.seen[label] = value.copy()

    def outcome(self, command, *arguments, on=None):
        try:
            return repr(self.hub.call(command, *arguments, on=on))
        except CommandError as error:
            return type(error).__name__

    def try_commands(self):
        self.seen["version"] = self.outcome("version")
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
