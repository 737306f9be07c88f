"""The serve loop as a library: policies answer a hub's batches, and episodes are counted."""

from tickbridge.running.serving.server import Server
from tickbridge.running.serving.table import PolicyTable
from tickbridge.running.serving.tally import Episode, Tally

__all__ = ["Episode", "PolicyTable", "Server", "Tally"]
