"""Plays a playtest's scenarios on a cluster, as many at once as it has cores."""

import dataclasses
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tickbridge.errors import BridgeError
from tickbridge.running.cluster import Cluster, Shipment, connect
from tickbridge.testing.coverage.collector import Collector
from tickbridge.testing.coverage.lcov import Tracefile
from tickbridge.testing.playtest.outcome import RUN, Check, Outcome, RecordingPlace
from tickbridge.testing.playtest.runner import run_scenario
from tickbridge.testing.playtest.scenario import Scenario, read_scenario

_PLACES = ("game", "saves", "policy", "recording")  # the fields of a scenario that name files


class _Played(NamedTuple):
    outcome: Outcome
    recording: bytes | None
    coverage: Tracefile  # by paths from the working folder
    coverage_notes: set[str]


class _Sent(NamedTuple):
    scenario: Scenario  # as it is on this machine
    future: Future[Any]


class ClusterPlay:
    """The runs that are under way on the cluster, by their index."""

    def __init__(self, cluster: Cluster, sent: dict[int, _Sent]) -> None:
        self._cluster, self._sent = cluster, sent

    def __contains__(self, index: int) -> bool:
        return index in self._sent

    def outcome(
        self,
        index: int,
        run: tuple[Path, str | None],
        recording: RecordingPlace | None,
        collector: Collector | None,
    ) -> Outcome:
        """Waits for a run, and leaves what `run_scenario` would have."""
        scenario, future = self._sent[index]
        try:
            played: _Played = self._cluster.result(future)
        except BridgeError as error:
            return Outcome(run[0], scenario, run[1], [Check(RUN, "error", str(error))])
        outcome = played.outcome
        if outcome.scenario:
            places = {name: getattr(scenario, name) for name in _PLACES}
            outcome.scenario = dataclasses.replace(outcome.scenario, **places)
        if recording and played.recording:
            try:
                recording.draft.write_bytes(played.recording)
                outcome.recording = recording
            except OSError as error:
                recording.draft.unlink(missing_ok=True)
                text = f"Cannot write {recording.path}: {error.strerror}."
                outcome.checks.append(Check("recording", "skipped", text))
        if collector:
            files = {path.resolve(): each for path, each in played.coverage.files.items()}
            collector.tracefile.merge(Tracefile(files))
            collector.notes |= played.coverage_notes
        return outcome


@contextmanager
def play_on_cluster(
    address: str,
    runs: Sequence[tuple[Path, str | None]],
    adjust: Callable[[Scenario], Scenario],
    *,
    records: bool,
    counts_coverage: bool,
) -> Iterator[ClusterPlay]:
    """A scenario that explores, or that cannot be read, is left for the caller to run."""
    shipment, scenarios = Shipment(), {}
    for index, (path, scene) in enumerate(runs):
        with suppress(BridgeError):
            scenario = adjust(read_scenario(path))
            scenario = dataclasses.replace(scenario, scene=scene or scenario.scene)
            if scenario.explore is None:
                scenarios[index] = scenario, _ship(scenario, shipment)
    with connect(address, shipment) as cluster:
        most = max(node.cpus for node in cluster.nodes)
        sent = {}
        for index, (here, there) in scenarios.items():
            work = (_play, *runs[index], there, records, counts_coverage)
            sent[index] = _Sent(here, cluster.submit(*work, cpus=min(here.instances, most)))
        yield ClusterPlay(cluster, sent)


def _ship(scenario: Scenario, shipment: Shipment) -> Scenario:
    return dataclasses.replace(
        shipment.run(scenario),
        policy={name: shipment.policy(source) for name, source in scenario.policy.items()},
        recording=scenario.recording and shipment.policy(scenario.recording),
    )


def _play(
    path: Path, scene: str | None, scenario: Scenario, records: bool, counts_coverage: bool
) -> _Played:
    """Runs on a node."""
    with tempfile.TemporaryDirectory(prefix="tickbridge-playtest-") as scratch:
        file = Path(scratch, "run.tbrec")
        collector = Collector(Path(scratch, "coverage.lcov"))
        outcome = run_scenario(
            path,
            RecordingPlace(file, file) if records else None,
            scene=scene,
            collector=collector if counts_coverage else None,
            read=lambda path: scenario,
        )
        recording = file.read_bytes() if outcome.recording else None
    outcome.recording = outcome.coverage = None
    files = {Path(os.path.relpath(p)): each for p, each in collector.tracefile.files.items()}
    return _Played(outcome, recording, Tracefile(files), collector.notes)
