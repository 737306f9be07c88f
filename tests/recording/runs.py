"""Plays world.py."""

import copy
from pathlib import Path

import numpy as np

from tickbridge import load_policy

WORLD = f"sim:{Path(__file__).with_name('world.py')}"
# `play_everything` with seed 5 and speed 2, as format version 1. It is never to be written again.
VERSION_1 = Path(__file__).with_name("version_1.tbrec")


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
