"""Answering the stage's agents."""

import copy

import numpy as np

from tickbridge import Actions

TIMEOUT = 60


def answer(hub, batches, value=0.0):
    actions = {}
    for name, batch in batches.items():
        spec = hub.behaviors[name]
        actions[name] = Actions(
            continuous=np.full((len(batch), spec.continuous_actions), value, np.float32),
            discrete=np.zeros((len(batch), len(spec.discrete_branches)), np.int32),
        )
    hub.send(actions)


def step(hub, value=0.0):
    """A copy of the next batch of the behavior "agent", which is answered."""
    batches = hub.receive(TIMEOUT)
    batch = batches["agent"]
    kept = copy.deepcopy(batch, {id(each.obs): _copied(each.obs) for each in (batch, batch.ended)})
    answer(hub, batches, value)
    return kept


def step_until(hub, condition, most=200):
    for _ in range(most):
        if condition(batch := step(hub)):
            return batch
    raise AssertionError(f"not within {most} exchanges")


def _copied(observations):
    return {name: values.copy() for name, values in observations.items()}
