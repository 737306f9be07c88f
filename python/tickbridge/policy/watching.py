"""Swaps a model in again when its file changes."""

import logging
import threading
import time
import weakref
from queue import SimpleQueue

from tickbridge.batch import Actions, Batch
from tickbridge.errors import BridgeError
from tickbridge.policy.model import Model, file_stamp
from tickbridge.policy.model_policy import ModelPolicy
from tickbridge.policy.options import PolicyOptions
from tickbridge.specs import BehaviorSpec

POLL_SECONDS = 0.2

_log = logging.getLogger("tickbridge")


class WatchedPolicy:
    """A thread reads and checks each new file, so that `act` only has to switch over."""

    def __init__(self, model: Model, spec: BehaviorSpec, options: PolicyOptions) -> None:
        self._path, self._spec, self._options = model.path, spec, options
        self._policy = ModelPolicy(model, spec, options)
        self._tried = self._seen = model.stamp
        self._ready: SimpleQueue[ModelPolicy] = SimpleQueue()
        threading.Thread(
            target=_watch, args=(weakref.ref(self),), name="tickbridge-watch", daemon=True
        ).start()

    def act(self, batch: Batch) -> Actions:
        while not self._ready.empty():
            successor = self._ready.get()
            successor.memory.inherit(self._policy.memory)
            self._policy = successor
        return self._policy.act(batch)

    def _poll(self) -> None:
        before, stamp = self._seen, file_stamp(self._path)
        self._seen = stamp
        # A file that changed since the last look may still be being written.
        if stamp is None or stamp != before or stamp == self._tried:
            return
        self._tried = stamp
        try:
            successor = ModelPolicy(Model(self._path), self._spec, self._options)
        except BridgeError as error:
            _log.warning("The changed model is refused, and the old one plays on. %s", error)
            return
        if file_stamp(self._path) == stamp:
            self._ready.put(successor)
            _log.info("Reloaded %s for '%s'.", self._path, self._spec.name)


def _watch(reference: "weakref.ref[WatchedPolicy]") -> None:
    """Runs until the policy is no longer in use."""
    while (policy := reference()) is not None:
        policy._poll()
        del policy
        time.sleep(POLL_SECONDS)
