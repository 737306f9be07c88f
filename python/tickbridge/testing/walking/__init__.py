"""Finds ways for a player through a level. `explore` and `walk_to` share it.

`search` decides and knows no engine. `steering` plays its bursts through the driver, and `pilot`
plays them through an agent.
"""
