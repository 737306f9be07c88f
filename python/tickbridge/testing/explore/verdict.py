"""Says what a finished exploration has shown, and what it has not."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from time import monotonic

from tickbridge.common.text import command_line, counted
from tickbridge.recording import Recording
from tickbridge.running.isolation.stops import merge_stops
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.coverage.summary import Coverage
from tickbridge.testing.driver.route import Advance, RouteStep
from tickbridge.testing.driver.telling import tell_route
from tickbridge.testing.explore.agent.executor import AgentExecutor
from tickbridge.testing.explore.agent.results import as_played_by_agent
from tickbridge.testing.explore.candidates import TARGET, Candidate, most_findings
from tickbridge.testing.explore.fuzzer import MOST_MINUTES
from tickbridge.testing.explore.results import Exploration, ExploreFinding, Target
from tickbridge.testing.explore.shortening import as_patient, ending_at
from tickbridge.testing.explore.worker import CRASHING, QUITTING, TOO_LONG, Worker

_NO_EFFECT = (
    "Input changed nothing: with it and without it, the game did the same. Start past that screen "
    "with --scene or --saves, or play past it yourself and give the recording with --from."
)
_NOT_COMPARED = "The run was too short to show that input changes anything. Raise its budget."
_QUITS = "The game kept quitting as soon as it had started, so the search ended early."
_NOT_TRIED = "The run was interrupted before a fresh game could confirm it."
_SOURCE = re.compile(r"(res://.+):(\d+)")


class Verdict:
    """Make it once the first worker has done its work.

    Attributes:
        findings: Those that count, whether they are confirmed or not.
        recordings: The names of those that are worth keeping.
    """

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._run = worker.executor.run
        self._seconds = round(monotonic() - worker.started, 1)
        self._standings = [worker.standing, *worker.standings.values()]
        self._limits = set().union(*(each.limits for each in self._standings))
        self._unwritten = {k: v for each in self._standings for k, v in each.unwritten.items()}
        self._parts = [stage.contribute() for stage in worker.fuzzer.stages]
        ignored = set().union(*(each.ignored_sources for each in self._standings))
        candidates = worker.fuzzer.candidates
        findings = (each for each in candidates.findings if each.cause not in ignored)
        self.findings = sorted(findings, key=lambda each: not each.confirmed)
        worthy = [*self.findings, *(each for each in candidates if each.confirmed)]
        self.recordings = sorted({each.recording for each in worthy} - {"", *self._unwritten})
        counts = sum((each.counts for each in worker.standings.values()), worker.executor.counts)
        self.coverage = Coverage(worker.executor.code_map, counts)

    def result(self, recordings: Mapping[str, Path], tests: Mapping[int, Path]) -> Exploration:
        """The maps say where each recording is kept, and the test of each of `findings`."""
        worker, parts = self._worker, self._parts
        findings = [
            self._finding(each, recordings.get(each.recording), tests.get(index))
            for index, each in enumerate(self.findings)
        ]
        incomplete = [ExploreFinding("incomplete", text) for text in self._describe_gaps()]
        result = Exploration(
            game=self._run.game or "",
            ticks=sum(each.ticks for each in self._standings),
            seconds=self._seconds,
            places=sum(part.places for part in parts),
            player=next((part.player for part in parts if part.player), None),
            pressed=worker.executor.setup.pressed,
            left_out=worker.executor.setup.left_out,
            targets=[self._target(each, recordings) for part in parts for each in part.targets],
            findings=[finding for finding in findings if finding.confirmed] + incomplete,
            unconfirmed=[finding for finding in findings if not finding.confirmed],
            broken_routes=worker.broken_routes,
            unmatched=[name for part in parts for name in part.unmatched],
            notes=[*(note for part in parts for note in part.notes), *self._describe_limits()],
            stopped=merge_stops(stop for each in self._standings for stop in each.stopped),
            interrupted=worker.is_interrupted,
            run=self._run,
            tick_rate=worker.executor.tick_rate,
            coverage=self.coverage,
            history=worker.history.samples,
            screens=[screen for part in parts for screen in part.screens],
            transitions=[transition for part in parts for transition in part.transitions],
            levels=[level for part in parts for level in part.levels],
        )
        executor = worker.executor
        return (
            as_played_by_agent(result, executor) if isinstance(executor, AgentExecutor) else result
        )

    def _describe_gaps(self) -> Iterator[str]:
        """The reasons for which the run is no evidence."""
        for kind in sorted(set().union(*(each.overflows for each in self._standings))):
            yield f"Only the first {most_findings(kind):,} findings of the kind '{kind}' were kept."
        yield from (gap for part in self._parts for gap in part.gaps)
        if self._worker.is_interrupted:
            return
        yield from self._describe_low_coverage()
        # Trouble that took input to come by may be the only effect that input has.
        routes = (each.route or () for each in self.findings)
        took_input = any(not isinstance(step, Advance) for route in routes for step in route)
        has_effect = took_input or any(each.has_shown_effect for each in self._standings)
        if QUITTING in self._limits:
            yield _QUITS
        elif not (has_effect or CRASHING in self._limits):
            yield _NO_EFFECT if self._worker.effect.was_compared else _NOT_COMPARED

    def _describe_low_coverage(self) -> Iterator[str]:
        least = self._worker.fuzzer.settings.min_coverage
        if not least:
            return
        if why := self.coverage.map.why_no_code:
            yield f"--min-coverage cannot be met. {why}"
            return
        ran, functions = self.coverage.totals["functions"]
        if 100 * ran < least * functions:
            yield (
                f"Only {ran:,} of {counted(functions, 'function')} ran, which is "
                f"{100 * ran // functions}%, and --min-coverage asks for {least:g}%."
            )

    def _describe_limits(self) -> Iterator[str]:
        worker, standings = self._worker, self._standings
        for name in worker.fuzzer.settings.skip:
            if not any(name in each.skipped for each in standings):
                yield f"--skip '{name}' matched nothing that the search saw. Check the name."
        if all(each.unread_parameters for each in standings):
            yield standings[0].unread_parameters
        for path, why in self.coverage.map.unprobed.items():
            yield f"{path} is not counted in the coverage: {why}."
        if CRASHING in self._limits:
            yield "The search ended early, since the game kept crashing or hanging."
        if worker.untried_routes:
            yield f"The budget did not allow {counted(worker.untried_routes, 'earlier route')}."
        if TOO_LONG in self._limits:
            yield f"Nothing was explored that comes after {MOST_MINUTES} minutes of play."
        if self._unwritten:
            reason = next(iter(self._unwritten.values()))
            yield f"The run lost {counted(len(self._unwritten), 'recording')}. {reason}"

    def _target(self, target: Target, recordings: Mapping[str, Path]) -> Target:
        candidate = self._worker.fuzzer.candidates.get(TARGET, target.name)
        if candidate is None or not candidate.confirmed:
            return target
        recording = recordings.get(candidate.recording)
        return replace(target, recording=recording, command=replay_command(self._run, recording))

    def _finding(
        self, found: Candidate, recording: Path | None, test: Path | None
    ) -> ExploreFinding:
        route = route_of(found)
        source = _SOURCE.fullmatch(found.cause) if found.kind == "script_error" else None
        return ExploreFinding(
            found.kind,
            found.message,
            found.position,
            max(found.count, 1),
            found.confirmed,
            recording,
            replay_command(self._run, recording),
            found.scene or None,
            "" if found.confirmed else found.doubt or _NOT_TRIED,
            trail=tuple(found.trail),
            steps=tell_route(route, self._worker.executor.tick_rate),
            test=test,
            route=route,
            tick=found.tick,
            file=source and source[1],
            line=source and int(source[2]),
        )


def route_of(candidate: Candidate) -> list[RouteStep]:
    return as_patient(ending_at(candidate.route or (), candidate.tick), candidate.tick)


def replay_command(run: RunSpec, recording: Path | None) -> str:
    """Shows the recording in a window."""
    if recording is None:
        return ""
    words = ["tickbridge", "replay", str(recording), "--launch", run.game or "", "--show"]
    if run.saves and Recording(recording).saves is None:  # They were too large to keep.
        words.append(f"--saves={run.saves}")
    words += [f"--allow={permission}" for permission in run.allow]
    words += [f"--ignore-error={text}" for text in run.ignore_errors]
    return command_line(words)
