"""The headless simulator: write an engine in Python, many agents a call.

A world is a file with a `build(world)` function, and runs as the game `sim:FILE.py`.
"""

from tickbridge.sim.agents import Agents
from tickbridge.sim.world import World

__all__ = ["Agents", "World"]
