"""Swaps a model in again when its file changes."""

import logging
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Protocol, Self

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.errors import BridgeError
from tickbridge.policy.base import Policy
from tickbridge.policy.files import FileStamp, file_stamp

POLL_SECONDS = 0.2

_log = logging.getLogger("tickbridge")


class Reloadable(Policy, Protocol):
    def inherit(self, old: Self, /) -> None:
        """Takes over what the policy that it replaces knew of each agent."""


class WatchedPolicy:
    """A thread reads and checks each new file, so that `act` only has to switch over."""

    def __init__(
        self,
        policy: Reloadable,
        path: Path,
        stamp: FileStamp | None,
        reload: Callable[[], Reloadable],
        behavior: str,
    ) -> None:
        """`stamp` is that of the file from which `policy` was made."""
        self._policy, self._path, self._reload, self._behavior = policy, path, reload, behavior
        self._tried = self._seen = stamp
        self._ready: SimpleQueue[Reloadable] = SimpleQueue()
        threading.Thread(
            target=_watch, args=(weakref.ref(self),), name="tickbridge-watch", daemon=True
        ).start()

    def act(self, batch: Batch) -> Actions:
        while not self._ready.empty():
            successor = self._ready.get()
            successor.inherit(self._policy)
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
            successor = self._reload()
        except BridgeError as error:
            _log.warning("The changed model is refused, and the old one plays on. %s", error)
            return
        if file_stamp(self._path) == stamp:
            self._ready.put(successor)
            _log.info("Reloaded %s for '%s'.", self._path, self._behavior)


def _watch(reference: "weakref.ref[WatchedPolicy]") -> None:
    """Runs until the policy is no longer in use."""
    while (policy := reference()) is not None:
        policy._poll()
        del policy
        time.sleep(POLL_SECONDS)
