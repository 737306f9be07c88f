"""A notice board, on which work on several nodes leaves news for the rest."""

import threading
from typing import Any

_WAIT_SECONDS = 1.0


class Notices:
    """The Ray actor. It keeps a notice for each reader until that has taken it."""

    def __init__(self, readers: int) -> None:
        self._unread: dict[int, list[Any]] = {reader: [] for reader in range(readers)}
        self._arrival = threading.Condition()

    def post(self, notice: Any, readers: list[int]) -> None:
        with self._arrival:
            for reader in self._unread.keys() & readers:
                self._unread[reader].append(notice)
            self._arrival.notify_all()

    def take(self, reader: int) -> list[Any]:
        with self._arrival:
            self._arrival.wait_for(lambda: self._unread.get(reader), _WAIT_SECONDS)
            taken = self._unread.get(reader, [])[:]
            self._unread.get(reader, []).clear()
        return taken

    def dismiss(self, reader: int) -> None:
        with self._arrival:
            self._unread.pop(reader, None)


class Board:
    """Readers are numbered from 0. It can be sent to a node, and any thread may use it."""

    def __init__(self, notices: Any) -> None:
        self._notices = notices

    def post(self, notice: Any, readers: list[int]) -> None:
        """Each reader gets one poster's notices in their order."""
        self._notices.post.remote(notice, readers).future().result()

    def take(self, reader: int) -> list[Any]:
        """Waits for notices, but for a second at most."""
        taken: list[Any] = self._notices.take.remote(reader).future().result()
        return taken

    def dismiss(self, reader: int) -> None:
        """Nothing more is kept for it."""
        self._notices.dismiss.remote(reader).future().result()
