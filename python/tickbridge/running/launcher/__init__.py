"""Starts games, each connected to a hub of its own, and keeps watch on them."""

from tickbridge.running.launcher.launch import launch, listen, open_hub
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.launcher.watch import Watch
from tickbridge.running.launcher.watched_hub import WatchedHub

__all__ = ["Relauncher", "Watch", "WatchedHub", "launch", "listen", "open_hub"]
