"""Where a sweep's jobs run: in processes of this machine, unless there is a cluster."""

import _thread
import multiprocessing
import os
import signal
import threading
from collections.abc import Collection, Iterator
from concurrent import futures
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol

from tickbridge.errors import BridgeError
from tickbridge.train.sweep.job import Job, run_job
from tickbridge.train.sweep.results import Outcome

# In a worker: the sweep has ended; and it is held while a job runs.
_is_over, _busy = threading.Event(), threading.Lock()


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many jobs they take at once."""

    def submit(self, job: Job, out: Path) -> Future[Any]:
        """Starts a run, whose folder is to be `out`."""

    def wait(self, pending: Collection[Future[Any]]) -> Collection[Future[Any]]:
        """Returns those that are done, once there is one."""

    def result(self, future: Future[Any]) -> Outcome: ...


class _LocalWorkers:
    def __init__(self, pool: ProcessPoolExecutor, count: int) -> None:
        self._pool, self.count = pool, count

    def submit(self, job: Job, out: Path) -> Future[Outcome]:
        return self._pool.submit(_work, job, out)

    def wait(self, pending: Collection[Future[Outcome]]) -> Collection[Future[Outcome]]:
        # Without a time-out, Windows would not notice Ctrl-C.
        while not (done := futures.wait(pending, 1, futures.FIRST_COMPLETED).done):
            pass
        return done

    def result(self, future: Future[Outcome]) -> Outcome:
        try:
            return future.result()
        except futures.BrokenExecutor as error:
            raise BridgeError(
                "A training process has died, perhaps for lack of memory. The same command goes "
                "on from here; try fewer --jobs."
            ) from error


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    """However this process ends, kill -9 included, each run is saved and its worker exits."""
    context = multiprocessing.get_context("spawn")
    watched, held = context.Pipe(duplex=False)
    with watched, ProcessPoolExecutor(count, context, _begin_worker, (watched,)) as pool, held:
        yield _LocalWorkers(pool, count)


def _begin_worker(watched: Connection) -> None:
    def interrupt(*_: object) -> None:
        if _is_over.is_set() and _busy.locked():
            raise KeyboardInterrupt

    def watch() -> None:
        with suppress(EOFError, OSError):
            watched.recv()
        _is_over.set()
        _thread.interrupt_main()
        with _busy:
            os._exit(0)

    # A terminal signals every process of the command, and it is for the first to end the others.
    signal.signal(signal.SIGINT, interrupt)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, interrupt)
    threading.Thread(target=watch, daemon=True).start()


def _work(job: Job, out: Path) -> Outcome:
    with _busy:
        return run_job(job, out)
