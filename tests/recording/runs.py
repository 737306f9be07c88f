"""Plays world.py."""

import copy
from pathlib import Path

import msgpack
import numpy as np

from tickbridge import load_policy
from tickbridge.recording.framing import split_records
from tickbridge.recording.layout import RECORD, Kind
from tickbridge.recording.sink import Sink

WORLD = f"sim:{Path(__file__).with_name('world.py')}"
# `play_everything` with seed 5 and speed 2, as format version 1. It is never to be written again.
VERSION_1 = Path(__file__).with_name("version_1.tbrec")
# The same as version 2, and then two steps of the heuristics.
VERSION_2 = Path(__file__).with_name("version_2.tbrec")


def play(hub, exchanges, **options):
    """Returns copies of each exchange's batches and actions."""
    seen, policies = [], {}
    for _ in range(exchanges):
        batches = hub.receive(60, **options)
        for name in batches.keys() - policies.keys():
            policies[name] = load_policy("random", hub.behaviors[name], seed=1)
        actions = {name: policies[name].act(batch) for name, batch in batches.items()}
        seen.append(copy.deepcopy((batches, actions)))
        hub.send(actions)
    return seen


def rewritten(path, copy, edit):
    """A copy with right checksums, whose events `edit` has changed in place."""
    sink = Sink(copy)
    sink.open()
    for _, kind, _, data in list(split_records(path))[:-1]:
        body = data
        if kind == Kind.EVENT:
            edit(event := msgpack.unpackb(data, strict_map_key=False))
            body = msgpack.packb(event)
        sink.add([RECORD.pack(kind, len(body)), body])
    sink.close()
    return copy


def play_everything(hub):
    """Parameters, commands and resets, both between exchanges and within them."""
    play(hub, 4)
    hub.set_parameters({"speed": 3})
    play(hub, 2)
    stored = hub.call("store", np.array([[1.0, 2.0]]))
    hub.receive(60)
    hub.call("push", stored)
    hub.reset(seed=9)
    play(hub, 4)
    hub.reset()
    play(hub, 4)
