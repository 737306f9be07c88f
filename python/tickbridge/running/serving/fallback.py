"""Keeps a live game playing when its policy fails."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from math import inf
from time import monotonic

import numpy as np

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.errors import InputError

_REPORT_SECONDS = 5.0  # A policy that fails in every frame must not flood the terminal.

_log = logging.getLogger("tickbridge")


class Fallback:
    """Reports what a policy gets wrong, and hands those decisions to the agents' heuristic.

    Attributes:
        failures: How many times that has happened.
    """

    def __init__(self, send: Callable[[Mapping[str, Actions]], None]) -> None:
        self.failures = 0
        self._send = send
        self._reported_at = -inf

    def act(self, decide: Callable[[Batch], Actions], batch: Batch) -> Actions:
        """Returns the policy's actions, or the heuristic's if it raises."""
        try:
            return decide(batch)
        except InputError as error:
            self._report(error)
            return Actions(heuristic=True)

    def send(self, answers: Mapping[str, Actions]) -> None:
        """Sends the answers; if they are refused, only the finite rows; failing that, none."""
        try:
            self._send(answers)
        except InputError as error:
            self._report(error)
            try:
                self._send({name: _finite_rows(actions) for name, actions in answers.items()})
            except (InputError, TypeError, ValueError):  # numpy's, for what is not even a table
                self._send(dict.fromkeys(answers, Actions(heuristic=True)))

    def _report(self, error: InputError) -> None:
        self.failures += 1
        if (now := monotonic()) - self._reported_at >= _REPORT_SECONDS:
            self._reported_at = now
            _log.error("%s\nThe game plays on: those agents use their heuristic.", error)


def _finite_rows(actions: Actions) -> Actions:
    heuristic = np.asarray(False if actions.heuristic is None else actions.heuristic)
    for values in (actions.continuous, actions.discrete):
        if values is not None:
            heuristic = heuristic | ~np.isfinite(values).all(axis=1)
    return replace(actions, heuristic=heuristic) if heuristic.ndim else actions
