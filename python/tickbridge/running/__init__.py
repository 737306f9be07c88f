"""Installs the plugin in a game, starts the game, and plays it with policies."""
