"""Playtests: scenario files that play a game headless, and hold its figures against bounds.

pytest imports `plugin` at every start, so nothing is imported here.
"""
