"""The Python end that engines connect to."""

from tickbridge.bridge.hub.hub import Hub
from tickbridge.bridge.hub.info import EngineInfo, Event, Stat
from tickbridge.bridge.hub.observer import Observer

__all__ = ["EngineInfo", "Event", "Hub", "Observer", "Stat"]
