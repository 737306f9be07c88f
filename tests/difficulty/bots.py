"""The best policies for the games of world.py."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from difficulty.world import PLACES, spec
from policy.support import graph
from tickbridge.export import export_policy

_CHOOSING = "(float[B, 3] vector) => (float[B, 3] discrete) { discrete = Mul(vector, sureness) }"
_RECALLING = (
    "(float[B, 3] vector, float[B, 3] seen_in) => (float[B, 3] discrete, float[B, 3] seen_out) {"
    " seen_out = Add(seen_in, vector) discrete = Mul(seen_out, sureness) }"
)
_AIMING = "(float[B, 3] vector) => (float[B, 1] continuous) { continuous = MatMul(vector, places) }"


def game(task, **options):
    query = "".join(f"&{key}={value}" for key, value in options.items())
    return f"sim:{Path(__file__).parent / 'world.py'}?task={task}{query}"


def model(task, sureness=20.0):
    """`sureness` is the lead of the right choice's logit."""
    if task == "aim":
        return graph(_AIMING, places=PLACES[:, None].astype(np.float32))
    return graph(_RECALLING if task == "recall" else _CHOOSING, sureness=[sureness])


def write_policy(folder, task, sureness=20.0, settings=()):
    """It is not calibrated."""
    path = folder / f"{task} {sureness:g}.tbpolicy"
    path.write_bytes(export_policy(model(task, sureness), replace(spec(task), settings=settings)))
    return path
