"""Finds one episode in a recording."""

from typing import NamedTuple

import numpy as np

from tickbridge.errors import InputError
from tickbridge.recording.recording import Recording


class RecordedEpisode(NamedTuple):
    """`start` and `end` are the exchanges of its first row and of its ended row."""

    behavior: str
    agent_id: int
    engine: int
    start: int
    end: int
    episode_return: float
    length: int


def find_episode(recording: Recording, agent_id: int, exchange: int) -> RecordedEpisode:
    """The first of the agent's episodes that ends at that exchange or later."""
    start = 0
    for step in recording:
        for name, batch in step.batches.items():
            ended = batch.ended
            rows = np.flatnonzero(ended.agent_id == agent_id) if step.exchange >= exchange else ()
            for row in rows:
                length = int(ended.length[row])
                return RecordedEpisode(
                    *(name, agent_id, int(ended.engine[row])),
                    *(start if length else step.exchange, step.exchange),
                    *(float(ended.episode_return[row]), length),
                )
            if batch.first.any() and agent_id in batch.agent_id[batch.first]:
                start = step.exchange
    raise InputError(
        f"In {recording.path}, agent {agent_id} ends no episode at exchange {exchange} or later. "
        "Check that this is the recording that the report was written with."
    )
