"""`explore --cluster`: the first worker runs here, and the others on a cluster's nodes."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tickbridge.errors import BridgeError
from tickbridge.running.cluster import Board, Cluster, NodeLostError, Shipment, connect
from tickbridge.running.run_spec import MAX_INSTANCES
from tickbridge.testing.explore.team import Letter, Mailbox
from tickbridge.testing.explore.worker import Job, Worker

_INTERRUPT = "interrupt"  # A notice is this, a letter, or recordings by name.

_log = logging.getLogger("tickbridge")


@contextmanager
def open_cluster_team(address: str, job: Job) -> Iterator[Mailbox]:
    """It has a worker for each free core, unless the run asks for several instances."""
    shipment = Shipment()
    sent = replace(job, run=shipment.run(job.run))
    with connect(address, shipment) as cluster:
        wanted = job.run.instances if job.run.instances > 1 else None
        size = cluster.count_workers(wanted, MAX_INSTANCES)
        board = cluster.open_board(size)
        helpers = {
            index: cluster.submit(_help, sent, board, index, size, repeats=False)
            for index in range(1, size)
        }
        with _FirstMailbox(cluster, board, helpers, job.folder).listening() as mailbox:
            yield mailbox


def _help(job: Job, board: Board, index: int, size: int) -> None:
    """Runs on a node."""
    _log.setLevel(logging.WARNING)  # The first worker says the rest.
    with (
        TemporaryDirectory(prefix="tickbridge-explore-") as folder,
        _BoardMailbox(board, index, size, Path(folder)).listening() as mailbox,
    ):
        try:
            Worker(replace(job, folder=Path(folder)), mailbox).work()
        except BridgeError as error:
            mailbox.send(inf, error)


class _BoardMailbox(Mailbox):
    """A worker whose node has died has a last letter with no news."""

    def __init__(self, board: Board, index: int, size: int, folder: Path) -> None:
        super().__init__(index, size)
        self._board, self._folder = board, folder
        self._others = [other for other in range(size) if other != index]
        self._sent: set[tuple[str, int]] = set()  # recordings, each with its time of writing
        self._is_closed = False

    @contextmanager
    def listening(self) -> Iterator[Mailbox]:
        listener = threading.Thread(target=self._listen, daemon=True)
        listener.start()
        try:
            yield self
        finally:
            self._is_closed = True
            listener.join()

    def send(self, round: float, content: Any) -> None:
        if self.index:
            self._send_recordings()
        self._board.post(Letter(self.index, round, content), self._others)

    def receive(self, round: float, on_wait: Callable[[], None]) -> list[Any]:
        return [news for news in super().receive(round, on_wait) if news is not None]

    def _send_recordings(self) -> None:
        written = {(path.name, path.stat().st_mtime_ns) for path in self._folder.iterdir()}
        if new := written - self._sent:
            self._board.post({name: (self._folder / name).read_bytes() for name, _ in new}, [0])
        self._sent = written

    def _listen(self) -> None:
        try:
            while not self._is_closed:
                self._read_notices()
        except Exception as error:  # Whatever it was, nobody must wait for news for ever.
            for other in self._others:
                self._deliver(Letter(other, inf, BridgeError(f"The workers lost touch: {error}")))

    def _read_notices(self) -> None:
        for notice in self._board.take(self.index):
            if isinstance(notice, Letter):
                self._deliver(notice)
            elif notice == _INTERRUPT:
                self.is_interrupted = True
            else:
                for name, content in notice.items():
                    (self._folder / name).write_bytes(content)


class _FirstMailbox(_BoardMailbox):
    def __init__(
        self, cluster: Cluster, board: Board, helpers: dict[int, Future[Any]], folder: Path
    ) -> None:
        super().__init__(board, 0, len(helpers) + 1, folder)
        self._cluster, self._helpers = cluster, helpers

    def interrupt(self) -> None:
        self._board.post(_INTERRUPT, self._others)

    def _read_notices(self) -> None:
        super()._read_notices()
        for index in [index for index, future in self._helpers.items() if future.done()]:
            self._board.dismiss(index)
            last = None
            try:
                self._cluster.result(self._helpers.pop(index))
            except NodeLostError as error:
                _log.warning("Worker %d is lost, and the others go on. %s", index + 1, error)
            except BridgeError as error:
                last = error
            self._board.post(Letter(index, inf, last), [*range(self.size)])
