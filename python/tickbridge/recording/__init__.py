"""Recordings: all that passes between a hub and its games, to read as arrays or to replay."""

from tickbridge.recording.comparison import Difference
from tickbridge.recording.recorder import record
from tickbridge.recording.recording import Recording, Step
from tickbridge.recording.replayer import replay

__all__ = ["Difference", "Recording", "Step", "record", "replay"]
