"""Explores a game with no reward and no training, and reports where it breaks.

`runner.explore` does it. The command line reads `settings` at every start, so nothing is imported.
"""
