"""The Python end that engines connect to."""

from tickbridge.hub.hub import Hub, Observer, listen
from tickbridge.hub.info import EngineInfo, Stat

__all__ = ["EngineInfo", "Hub", "Observer", "Stat", "listen"]
