"""Describes nodes for the lab project, and observes them through the hub."""

import itertools
import json

import numpy as np

from tickbridge import Actions

GROUPS = ["food", "wall"]
_behaviors = (f"behavior{number}" for number in itertools.count())


class Code(str):
    """An expression for Godot to evaluate."""


def to_code(value):
    """A tuple is a vector, and a list is an array."""
    if isinstance(value, Code):
        return value
    if isinstance(value, tuple):
        return f"Vector{len(value)}({', '.join(map(to_code, value))})"
    if isinstance(value, list):
        return f"[{', '.join(map(to_code, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": {to_code(each)}' for key, each in value.items()) + "}"
    return json.dumps(value)


def node(kind, *children, name="", groups=(), **properties):
    """`kind` is a class, or the name of one of the lab's scripts."""
    properties = {key: to_code(value) for key, value in properties.items()}
    return {
        "type": kind,
        "name": name,
        "groups": groups,
        "children": children,
        "properties": properties,
    }


def ref(name):
    return Code(f'node("{name}")')


def resource(kind, **properties):
    return Code(f'make("{kind}", {to_code(properties)})')


def agent(*sensors, **properties):
    return node("counter", *sensors, name="agent", behavior=next(_behaviors), **properties)


class Space:
    """Writes a scene once for both 2D and 3D. Places are (right, ahead), as seen from above."""

    def __init__(self, dimensions):
        self.suffix = f"{dimensions}D"
        self.is_3d = dimensions == 3

    def point(self, right, ahead):
        return (right, 0, -ahead) if self.is_3d else (right, -ahead)

    def node(self, kind, *children, at=(0, 0), left_turn=0.0, **properties):
        turn = (0, left_turn, 0) if self.is_3d else -left_turn
        properties = {"position": self.point(*at), "rotation": turn} | properties
        return node(kind + self.suffix, *children, **properties)

    def solid(self, shape, group, at, *children, kind="StaticBody", **properties):
        collider = self.node("CollisionShape", shape=shape)
        return self.node(kind, collider, *children, at=at, groups=[group], **properties)

    def ball(self, group, at, radius, *children, **properties):
        shape = resource("SphereShape3D" if self.is_3d else "CircleShape2D", radius=radius)
        return self.solid(shape, group, at, *children, **properties)

    def box(self, group, at, width, depth, **properties):
        flat = resource("RectangleShape2D", size=(width, depth))
        shape = resource("BoxShape3D", size=(width, 50, depth)) if self.is_3d else flat
        return self.solid(shape, group, at, **properties)


class Lab:
    """A launched lab. Between calls the game waits for an answer."""

    def __init__(self, hub):
        self.hub = hub
        self._batches = {}

    def build(self, *nodes):
        self.hub.call("build", list(nodes))

    def evaluate(self, text):
        return self.hub.call("evaluate", text)

    def step(self):
        """The next batch with a decision in it."""
        while True:
            rows = {name: len(batch) for name, batch in self._batches.items() if len(batch)}
            if self._batches:
                self.hub.send(
                    {name: Actions(continuous=np.zeros((rows[name], 1))) for name in rows}
                )
            self._batches = self.hub.receive(timeout=60)
            for batch in self._batches.values():
                if len(batch):
                    return batch

    def observe(self):
        """What the sensor that is named so writes next."""
        return self.step().obs["sensor"][0].copy()

    def see(self, *nodes):
        self.build(*nodes)
        return self.observe()
