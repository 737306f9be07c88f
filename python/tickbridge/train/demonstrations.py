"""`--demos`: behavioural cloning, first alone and then beside reinforcement learning."""

import logging
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Decider
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError
from tickbridge.policy.base import branch_columns
from tickbridge.policy.metadata import layout_changes
from tickbridge.recording import Recording
from tickbridge.train.algorithms.base import Algorithm, Metrics, Objective
from tickbridge.train.ml_agents_demo import MlAgentsDemo
from tickbridge.train.network.actor_critic import ACTION_LIMIT, FIRST_LOG_DEVIATION
from tickbridge.train.network.backend import Array, assign, to_numpy
from tickbridge.train.network.memory import sequence_starts
from tickbridge.train.steps import Steps

# `obs/SENSOR`, `action_mask`, `continuous`, `discrete` and `first`, in whole episodes.
Table = dict[str, NDArray[Any]]

_MINIBATCH = 256
_MAX_SEQUENCE = 512
_LEARNING_RATE = 2e-3
# Cloning goes in stages of so many steps, and ends when one has gained too little.
_STAGE, _MIN_STAGES, _MAX_STAGES, _MIN_GAIN = 100, 5, 30, 0.02
_PERFECT = 1e-3  # a loss
_MIN_DEVIATION = 0.15  # A clone of a script would otherwise never explore.
# Beside RL, the loss fades in each update, so that rewards can improve on the demonstrator. It
# stays strong enough to keep what rewards are indifferent to.
_FADE, _MIN_WEIGHT = 0.93, 0.02

_log = logging.getLogger("tickbridge")


class DemoFile:
    """A recording or an ML-Agents .demo file, which is read as far as it can be without a game."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.is_used = False
        is_ml_agents = Path(path).suffix.lower() == ".demo"
        self._file = MlAgentsDemo(Path(path)) if is_ml_agents else Recording(path)
        self.behaviors = list(self._file.behaviors)

    def read(self, spec: BehaviorSpec, in_game: Collection[str]) -> Table | None:
        """The behavior's steps, if it has any. A file of one behavior may call it otherwise."""
        is_named = spec.name in self.behaviors
        if not is_named and (len(self.behaviors) != 1 or self.behaviors[0] in in_game):
            return None
        try:
            if isinstance(self._file, MlAgentsDemo):
                table = self._file.table(spec)
            else:
                table = _recorded(self._file, spec.name if is_named else self.behaviors[0], spec)
        except InputError as error:
            if is_named or len(in_game) == 1:
                raise InputError(f"{self.path} cannot teach '{spec.name}': {error}") from error
            return None
        self.is_used = True
        return table


def _recorded(recording: Recording, name: str, spec: BehaviorSpec) -> Table:
    if changes := layout_changes(recording.behaviors[name], spec):
        raise InputError(f"since it was recorded, {'; '.join(changes)}. Record it again.")
    arrays = recording.arrays(name)
    known = np.flatnonzero(arrays["answered"] & (arrays["decider"] != Decider.NOBODY.value))
    if not len(known):
        raise InputError("it has none of its actions. Record it again with `tickbridge record`.")
    rows = known[np.argsort(arrays["agent_id"][known], kind="stable")]
    names = "action_mask", "continuous", "discrete", "first"
    table = {key: arrays[key][rows] for key in (*names, *(f"obs/{s.name}" for s in spec.sensors))}
    table["first"] |= np.diff(arrays["agent_id"][rows], prepend=-1) != 0
    return table


class Imitation:
    """One behavior's demonstrations, as a loss.

    Attributes:
        weight: Of that loss beside the algorithm's.
    """

    def __init__(self, algorithm: Algorithm, tables: Sequence[Table]) -> None:
        self._algorithm, self._actor = algorithm, algorithm.actor
        self.weight = 1.0
        spec = self._actor.spec
        table = {key: np.concatenate([each[key] for each in tables]) for key in tables[0]}
        if not all(np.isfinite(column).all() for column in table.values()):
            raise InputError(
                f"The demonstrations of '{spec.name}' have values that are not finite."
            )
        if (np.abs(table["continuous"]) > ACTION_LIMIT).any():
            _log.warning("Demonstrated actions of '%s' are clipped to -1 to 1.", spec.name)
        discrete, mask = table["discrete"].astype(np.int64), table["action_mask"]
        for branch, columns in enumerate(branch_columns(spec)):
            # A heuristic may pass over a mask, and the loss of such a choice would be infinite.
            mask[np.arange(len(mask)), columns.start + discrete[:, branch]] = True
        named = {
            "action_mask": mask,
            "continuous": table["continuous"].clip(-ACTION_LIMIT, ACTION_LIMIT),
            "discrete": discrete,
        }
        if self._actor.state_size:
            named["starts"] = sequence_starts(~np.roll(table["first"], -1), _MAX_SEQUENCE)
            named["memory"] = np.zeros((len(mask), self._actor.state_size), np.float32)
        obs = {sensor.name: table[f"obs/{sensor.name}"] for sensor in spec.sensors}
        self._steps = Steps.load(obs, named, algorithm.backend)
        self._episodes = int(table["first"].sum())
        self._minibatches = self._endless_minibatches()

    def clone(self) -> None:
        """Fits the actor to the demonstrations, for as long as that gains anything."""
        actor, optimiser = self._actor, self._algorithm.actor_optimiser
        _log.info(
            "Cloning %s steps of '%s', from %s episodes.",
            *(f"{len(self._steps):,}", actor.spec.name, f"{self._episodes:,}"),
        )
        self._algorithm.backend.use_threads(self._algorithm.threads)
        if actor.normalisers.are_new:
            actor.normalisers.update(self._steps.obs)

        def stage(learning_rate: float) -> float:
            return fmean(optimiser.step([self._loss()], learning_rate) for _ in range(_STAGE))

        before = np.inf
        for number in range(_MAX_STAGES):
            loss = stage(_LEARNING_RATE)
            if loss < _PERFECT or (number >= _MIN_STAGES and loss > (1 - _MIN_GAIN) * before):
                break
            before = loss
        stage(_LEARNING_RATE / 10)
        optimiser.reset()
        self._fit_deviation()

    def guide(self, objective: Objective, *, has_declined: bool) -> Metrics:
        """The weight grows back while the policy does worse than it once did."""
        self.weight = min(max(self.weight * _FADE ** (-2 if has_declined else 1), _MIN_WEIGHT), 1)
        objective.extra_loss = lambda: self.weight * self._loss()
        return {"imitation_weight": self.weight}

    def _fit_deviation(self) -> None:
        """The clone explores about as far as it errs."""
        errors = [
            to_numpy(mean - steps["continuous"])
            for steps in islice(self._minibatches, 8)
            if (mean := self._actor.forward(steps).mean) is not None
        ]
        if errors:
            deviation = np.sqrt(np.square(np.concatenate(errors)).mean(0)).clip(min=_MIN_DEVIATION)
            assign(self._actor.log_deviation, np.log(deviation).clip(max=FIRST_LOG_DEVIATION))

    def _loss(self) -> Array:
        """The negative log-likelihood, but with a fixed deviation, which is for RL to choose."""
        steps = next(self._minibatches)
        mean, branches = self._actor.forward(steps)
        losses = [
            -steps.backend.pick(log_p, steps["discrete"][:, branch]).mean()
            for branch, log_p in enumerate(branches)
        ]
        if mean is not None:
            squares = (mean - steps["continuous"]).square().sum(1).mean()
            losses.append(0.5 * squares / np.exp(2 * FIRST_LOG_DEVIATION))
        return sum(losses[1:], losses[0])

    def _endless_minibatches(self) -> Iterator[Steps]:
        while True:
            yield from self._steps.minibatches(_MINIBATCH, self._algorithm.random)
