"""Starts games, each connected to a hub of its own."""

from tickbridge.launcher.launch import launch

__all__ = ["launch"]
