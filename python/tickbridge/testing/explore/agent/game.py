"""A game that is played through an agent of its own, one decision at a time."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import accumulate
from math import isfinite
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.errors import BridgeError, InputError
from tickbridge.recording import record
from tickbridge.running.launcher import Watch, open_hub
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.walking.trail import Place, Sample

LEAST_PERIOD = 6  # ticks for which each input is kept, in a game whose agent decides more often

_SITUATION = "situation"  # the sensor: in play, on the floor, outside, scene, progress
_CONTINUOUS_VALUES = np.array([0.0, -1.0, 1.0], np.float32)
_LEFT_TO_GAME = Actions(game=True)


class Observation(NamedTuple):
    """`is_over` says that the agent's episode has ended."""

    sample: Sample
    scene: str = ""
    is_over: bool = False


class AgentGame:
    """One process. The first agent of the player's behavior is driven, and the rest play as ever.

    Attributes:
        sizes: The number of choices of each of the agent's actions. A continuous one has three.
        exchanges: Since the launch.

    Raises:
        InputError: It is not clear which behavior is the player's.
    """

    def __init__(
        self,
        run: RunSpec,
        watch: Watch,
        player: str | None,
        recording: Path | None,
        on_recording_failure: Callable[[BridgeError], None],
    ) -> None:
        self.exchanges = 0
        self._run = run
        self._batches: dict[str, Batch] = {}
        with ExitStack() as stack:
            self.hub = stack.enter_context(open_hub(run, watch))
            if recording:
                stack.enter_context(record(self.hub, recording, on_failure=on_recording_failure))
            self._receive()
            self._behavior = _find_behavior(self._batches, player)
            self._stack = stack.pop_all()
        spec = self.hub.behaviors[self._behavior]
        self._branches = spec.discrete_branches
        self.sizes = (*self._branches, *[len(_CONTINUOUS_VALUES)] * spec.continuous_actions)

    @property
    def ticks(self) -> int:
        return self.hub.engines[0].ticks

    def close(self) -> None:
        self._stack.close()

    def reset(self) -> Observation:
        self.hub.reset(self._run.seed)
        self._receive()
        while (observation := self._read()) is None:
            self._answer(None)
        return observation

    def decide(self, choices: Sequence[int]) -> Observation:
        start = self.ticks
        while True:
            self._answer(choices)
            batch = self._batches.get(self._behavior)
            if batch is not None and len(batch.ended) and (not len(batch) or batch.first[0]):
                return Observation(Sample(_as_place(batch.ended.place[0])), is_over=True)
            if self.ticks - start >= LEAST_PERIOD and (observation := self._read()):
                return observation

    def take_fingerprint(self) -> dict[str, int]:
        batch = self._batches[self._behavior]
        seen = {f"sensor {name}": values for name, values in batch.obs.items()}
        return {key: hash(rows.tobytes()) for key, rows in (seen | {"place": batch.place}).items()}

    def _receive(self) -> None:
        limit = self._run.silence_limit  # after which the hub itself stops a game that hangs
        self._batches = self.hub.receive(limit and 2 * limit)
        self.exchanges += 1

    def _read(self) -> Observation | None:
        batch = self._batches.get(self._behavior)
        if not batch:
            return None
        place, situation = _as_place(batch.place[0]), batch.obs.get(_SITUATION)
        if situation is None or situation.shape[1:] != (5,):
            return Observation(Sample(place))
        plays, on_floor, outside, scene, progress = map(int, situation[0].tolist())
        sample = Sample(place if plays else None, 0, bool(on_floor), outside, progress)
        return Observation(sample, f"scene {scene}" if scene else "")

    def _answer(self, choices: Sequence[int] | None) -> None:
        answers = dict.fromkeys(self._batches, _LEFT_TO_GAME)
        batch = self._batches.get(self._behavior)
        if choices is not None and batch:
            answers[self._behavior] = self._actions(batch, choices)
        self.hub.send(answers)
        self._receive()

    def _actions(self, batch: Batch, choices: Sequence[int]) -> Actions:
        branches, rows = self._branches, len(batch)
        discrete = list(choices[: len(branches)])
        if not batch.action_mask[0].all():
            for branch, end in enumerate(accumulate(branches)):
                allowed = batch.action_mask[0, end - branches[branch] : end]
                if not allowed[discrete[branch]]:
                    discrete[branch] = int(allowed.argmax())
        return Actions(
            continuous=np.tile(_CONTINUOUS_VALUES[list(choices[len(branches) :])], (rows, 1)),
            discrete=np.array([discrete] * rows, np.int32),
            game=np.arange(rows) > 0,
        )


def _find_behavior(batches: dict[str, Batch], wanted: str | None) -> str:
    placed = [name for name, batch in batches.items() if np.isfinite(batch.place[:, 0]).any()]
    if wanted in placed or (wanted is None and len(placed) == 1):
        return wanted or placed[0]
    if not placed:
        raise InputError(
            "The game has no agent that reports its place, and only Godot games can be explored "
            "without one. Add one to the game, or update its plugin: tickbridge install."
        )
    raise InputError(f"Choose the player's behavior with --player: {', '.join(placed)}.")


def _as_place(numbers: NDArray[np.floating]) -> Place | None:
    x, y, z = numbers.tolist()
    if not (isfinite(x) and isfinite(y)):
        return None
    return (x, y, z) if isfinite(z) else (x, y)
