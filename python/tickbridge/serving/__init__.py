"""The serve loop as a library: policies answer a hub's batches, and episodes are counted."""

from tickbridge.serving.server import Server
from tickbridge.serving.table import PolicyTable
from tickbridge.serving.tally import Episode, Tally

__all__ = ["Episode", "PolicyTable", "Server", "Tally"]
