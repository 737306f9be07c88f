"""Plays a game for a moment, to learn which behavior a model is for and what its agents see."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Hub
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError, NoBatchError
from tickbridge.export.trials import Trial
from tickbridge.policy.base import Policy
from tickbridge.policy.builtin import RandomPolicy
from tickbridge.policy.metadata import read_metadata
from tickbridge.policy.model import Model
from tickbridge.policy.model_policy import ModelPolicy
from tickbridge.policy.options import PolicyOptions
from tickbridge.running.serving import Server

_EXCHANGES = 100
_EXCHANGES_FOR_LATE_BEHAVIOR = 3000
_KEPT_EVERY = 10  # exchanges
_KEPT_ROWS = 8


def observe(
    hub: Hub, model: Model, behavior: str | None, mapping: Mapping[str, str], timeout: float | None
) -> tuple[BehaviorSpec, list[Trial]]:
    """Returns the named behavior, or the one that the model fits, and some of its batches."""
    observer = _Observer(model, behavior, mapping)

    def on_exchange(batches: dict[str, Batch], actions: dict[str, Actions]) -> None:
        if observer.keep(batches):
            server.stop()

    server = Server(
        hub, observer.policy_for, timeout=timeout, outlive_losses=False, on_exchange=on_exchange
    )
    # A game that asks for no decision has still said what its agents are like.
    with suppress(NoBatchError):
        server.run()
    for spec in hub.behaviors.values():
        if spec.name not in server.tallies:
            observer.policy_for(spec)
    spec = observer.chosen()
    return spec, observer.trials(spec)


class _Observer:
    """The model plays each behavior that it fits, and the others play at random."""

    def __init__(self, model: Model, behavior: str | None, mapping: Mapping[str, str]) -> None:
        self._model, self._named = model, behavior
        self._options = PolicyOptions(seed=0, mapping=mapping)
        self._names: list[str] = []
        self._fitting: dict[str, BehaviorSpec] = {}
        self._misfits: list[InputError] = []
        self._kept: dict[str, list[Trial]] = {}
        self._exchanges = self._waited = 0

    def policy_for(self, spec: BehaviorSpec) -> Policy:
        self._names.append(spec.name)
        if self._named in (None, spec.name):
            try:
                policy = ModelPolicy(self._model, spec, self._options)
            except InputError as error:
                self._misfits.append(error)
            else:
                self._fitting[spec.name] = spec
                return policy
        return RandomPolicy(spec, 0)

    def keep(self, batches: Mapping[str, Batch]) -> bool:
        """Returns whether enough has been seen."""
        if not (self._fitting or self._misfits):
            self._waited += 1
            return self._waited >= _EXCHANGES_FOR_LATE_BEHAVIOR
        for name, batch in batches.items():
            kept = self._kept.setdefault(name, [])
            if name in self._fitting and len(batch) and len(kept) * _KEPT_EVERY <= self._exchanges:
                obs = {sensor: values[:_KEPT_ROWS].copy() for sensor, values in batch.obs.items()}
                kept.append(Trial(obs, batch.action_mask[:_KEPT_ROWS].copy()))
        self._exchanges += 1
        return self._exchanges >= _EXCHANGES

    def chosen(self) -> BehaviorSpec:
        trained_on = read_metadata(self._model.metadata)
        if trained_on and trained_on.name in self._fitting:
            return self._fitting[trained_on.name]
        if len(self._fitting) == 1:
            return next(iter(self._fitting.values()))
        if self._fitting:
            raise InputError(
                f"{self._model.path} fits each of the behaviors {', '.join(self._fitting)}. "
                "Choose one with --behavior."
            )
        if self._misfits:
            raise InputError("\n".join(map(str, self._misfits)))
        if self._names:
            raise InputError(
                f"The behavior '{self._named}' never appeared. The game has "
                f"{', '.join(map(repr, self._names))}. Check the name."
            )
        raise InputError("The game has no agents. Choose a scene that has some with --scene.")

    def trials(self, spec: BehaviorSpec) -> list[Trial]:
        """Returns all that was kept as one batch, so that it has several rows in any game."""
        if not (kept := self._kept.get(spec.name)):
            return []
        obs = {name: np.concatenate([trial.obs[name] for trial in kept]) for name in kept[0].obs}
        return [Trial(obs, np.concatenate([trial.mask for trial in kept]))]
