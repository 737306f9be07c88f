"""The headless simulator: write an engine in Python, many agents a call.

A world is a file with a `build(world)` function, and runs as the game `sim:FILE.py`.
"""

from tickbridge.sim.agents import Agents
from tickbridge.sim.world import World
from tickbridge.sim.writer import RAY_MISS, RAY_OTHER, Writer, ray_angles

__all__ = ["RAY_MISS", "RAY_OTHER", "Agents", "World", "Writer", "ray_angles"]
