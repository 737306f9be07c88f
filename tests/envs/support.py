"""Names for what `world.py` plays."""

from pathlib import Path

import psutil

# The columns of a counter's vector.
AGENT, STEPS, CONTINUOUS, DISCRETE, DRAW, LEVEL = range(6)
ACTION_KINDS = ["continuous", "discrete", "branches", "mixed", "none"]


def game(**options):
    query = "&".join(f"{name}={value}" for name, value in options.items())
    return f"sim:{Path(__file__).with_name('world.py')}?{query}"


def engines_of(env):
    return [psutil.Process(engine.pid) for hub in env.hubs for engine in hub.engines]


def children():
    return set(psutil.Process().children(recursive=True))
