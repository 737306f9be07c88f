"""A sweep's jobs as tasks on a cluster. A run trains on one node, and its files come back whole."""

import dataclasses
import logging
import tempfile
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tickbridge.common.files import read_folder
from tickbridge.running.cluster import Cluster, Shipment, connect
from tickbridge.train import run_file
from tickbridge.train.cluster.shipping import ship_settings
from tickbridge.train.folder import RunFolder
from tickbridge.train.settings import resolve
from tickbridge.train.sweep.job import Job, run_job
from tickbridge.train.sweep.plan import Plan
from tickbridge.train.sweep.results import Outcome
from tickbridge.train.sweep.workers import Workers


class _ClusterWorkers:
    def __init__(self, cluster: Cluster, game: str, cpus: int, jobs: int | None) -> None:
        self._cluster, self._game, self._cpus, self._jobs = cluster, game, cpus, jobs
        self._sent: dict[Future[Any], tuple[Job, Path]] = {}

    @property
    def count(self) -> int:
        return self._jobs or max(sum(node.cpus // self._cpus for node in self._cluster.nodes), 1)

    def submit(self, job: Job, out: Path) -> Future[Any]:
        sent = dataclasses.replace(
            job, game=self._game, settings=ship_settings(job.settings, Shipment())
        )
        future = self._cluster.submit(_work, sent, cpus=resolve(job.settings).instances)
        self._sent[future] = job, out
        return future

    def wait(self, pending: Collection[Future[Any]]) -> Collection[Future[Any]]:
        return self._cluster.wait(pending)

    def result(self, future: Future[Any]) -> Outcome:
        job, out = self._sent.pop(future)
        returned: tuple[Outcome, dict[str, bytes]] = self._cluster.result(future)
        outcome, files = returned
        folder = RunFolder(out)
        with folder.claimed():
            if described := files.get(name := folder.settings_file.name):
                files[name] = run_file.as_if_here(described, job.game, job.settings)
            folder.write({out / name: content for name, content in files.items()})
        return outcome


@contextmanager
def cluster_workers(address: str, game: str, plan: Plan, jobs: int | None) -> Iterator[Workers]:
    shipment, shared = Shipment(), resolve(plan.shared)
    sent = shipment.run(dataclasses.replace(shared, game=game))
    for settings in plan.examples():
        ship_settings(settings, shipment)
    with connect(address, shipment) as cluster:
        yield _ClusterWorkers(cluster, str(sent.game), shared.instances, jobs)


def _work(job: Job) -> tuple[Outcome, dict[str, bytes]]:
    # As on one machine, the sweep speaks for its runs.
    logging.getLogger("tickbridge").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory(prefix="tickbridge-sweep-") as folder:
        outcome, files = run_job(job, Path(folder)), read_folder(Path(folder))
    return outcome, {name: each for name, each in files.items() if not name.startswith(".")}
