"""Describing the stage's nodes, and writing down what the hub sees of them."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tickbridge import Actions


def plan(nodes, cues=None):
    """The stage's command-line argument."""
    cues = {str(k): [v] if isinstance(v, str) else v for k, v in (cues or {}).items()}
    return json.dumps({"nodes": nodes, "cues": cues})


def wait_for(process, text):
    assert any(text in line for line in process.stdout), f"The game ended without {text!r}."


def node(script, name, **properties):
    return {"script": script, "name": name, **properties}


def probe(name, **properties):
    """A probe whose number is its name's place in the alphabet."""
    return node("probe", name, number=ord(name) - ord("A"), **properties)


def zeros(hub, batches):
    return {
        name: Actions(
            continuous=np.zeros((len(batch), hub.behaviors[name].continuous_actions), np.float32),
            discrete=np.zeros((len(batch), len(hub.behaviors[name].discrete_branches)), np.int32),
        )
        for name, batch in batches.items()
        if len(batch)
    }


def observations(hub, behavior, exchanges):
    """Each exchange's observations, by sensor."""
    seen = []
    for _ in range(exchanges):
        batches = hub.receive(timeout=30)
        seen.append({name: values.copy() for name, values in batches[behavior].obs.items()})
        hub.send(zeros(hub, batches))
    return seen


class Decision(NamedTuple):
    tick: int
    episode: int
    actions: int
    reward: float
    first: bool
    agent_id: int


class Ending(NamedTuple):
    tick: int
    episode: int
    actions: int
    reward: float
    truncated: bool
    gone: bool


@dataclass
class Life:
    decisions: list = field(default_factory=list)
    endings: list = field(default_factory=list)

    @property
    def ticks(self):
        return [decision.tick for decision in self.decisions]

    @property
    def first_ticks(self):
        return [decision.tick for decision in self.decisions if decision.first]


def watch(hub, until, timeout=30):
    """Each probe's life, by name, up to the first decision on tick `until` or later."""
    lives = {}

    def life_of(number):
        return lives.setdefault(chr(ord("A") + number), Life())

    while True:
        batches = hub.receive(timeout=timeout)
        latest = -1
        for batch in batches.values():
            ended = batch.ended
            for row in range(len(ended)):
                number, *seen = map(int, ended.obs["vector"][row, :4])
                flags = bool(ended.truncated[row]), bool(ended.gone[row])
                life_of(number).endings.append(Ending(*seen, float(ended.reward[row]), *flags))
            for row in range(len(batch)):
                number, *seen = map(int, batch.obs["vector"][row, :4])
                rest = float(batch.reward[row]), bool(batch.first[row]), int(batch.agent_id[row])
                life_of(number).decisions.append(Decision(*seen, *rest))
                latest = max(latest, seen[0])
        hub.send(zeros(hub, batches))
        if latest >= until:
            return lives
