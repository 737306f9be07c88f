"""Plays one scenario, and judges it."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter

from tickbridge.bridge.batch import Batch
from tickbridge.bridge.hub import Event, Hub
from tickbridge.common.text import counted
from tickbridge.errors import BridgeError, EngineLostError, InputError, NoBatchError
from tickbridge.policy.options import PolicyOptions
from tickbridge.recording import Recording, record
from tickbridge.recording.comparison import likely_cause
from tickbridge.recording.replayer import Replayer, with_recorded_saves
from tickbridge.running.isolation.stops import stops_text
from tickbridge.running.launcher import Watch, open_hub
from tickbridge.running.launcher.game import find_game
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.serving import Episode, PolicyTable, Server
from tickbridge.testing.coverage.collector import Collector
from tickbridge.testing.playtest.alarm import Alarm, TimeIsUp
from tickbridge.testing.playtest.exploring import judge_exploration
from tickbridge.testing.playtest.failures import FailureLog, describe_script_errors
from tickbridge.testing.playtest.outcome import (
    RUN,
    Check,
    Episodes,
    Outcome,
    RecordingPlace,
    Verdict,
)
from tickbridge.testing.playtest.recorded_play import RecordedPlay
from tickbridge.testing.playtest.samples import Samples
from tickbridge.testing.playtest.scenario import Scenario, read_scenario
from tickbridge.testing.playtest.selection import JudgedEpisodes

_SCRIPT_ERRORS, _REPEATABLE = "script errors", "repeatable"
_GAMES_CHECKS, _END = "the game's own checks", "ends_within"
_STOPPED, _RECORDING = "stopped", "recording"
# A broken script often means that no episode will ever end, so the run is not waited out.
_AFTER_FAILURE_SECONDS = 2.0


def scenes_of(path: Path) -> list[str | None]:
    """The `scene` of each run that the file asks for. A bad file gets one, which reports it."""
    with suppress(BridgeError):
        return [*read_scenario(path).scenes] or [None]
    return [None]


def run_scenario(
    path: Path,
    recording: RecordingPlace | None = None,
    on_progress: Callable[[Server, int | None], None] | None = None,
    scene: str | None = None,
    adjust: Callable[[Scenario], Scenario] = lambda scenario: scenario,
    collector: Collector | None = None,
    read: Callable[[Path], Scenario] = read_scenario,
) -> Outcome:
    """Whatever goes wrong with the file or the game is a check of the outcome, and not raised.

    Args:
        recording: Where to record the run. An exploration makes a folder named after its path.
        on_progress: Gets the server and the episodes to play, a few times a second.
        scene: One of `scenes_of`.
        adjust: Changes what the file says, as flags do.
        collector: Gets the coverage of the run.
        read: Gives the file's scenario.
    """
    started = perf_counter()
    outcome = Outcome(path, scene=scene)
    try:
        scenario = adjust(read(path))
        scenario = collector.counting(scenario) if collector else scenario
        scenario = outcome.scenario = replace(scenario, scene=scene or scenario.scene)
        with tempfile.TemporaryDirectory(prefix="tickbridge-playtest-") as scratch:
            if scenario.explore is None:
                needed = Path(scratch, "run.tbrec") if scenario.repeatable else None
                draft = recording.draft if recording else needed
                _Run(scenario, outcome, draft, on_progress).judge(recording)
            else:
                out = recording.path.with_suffix("") if recording else Path(scratch)
                judge_exploration(scenario, outcome, out, is_kept=recording is not None)
    except BridgeError as error:
        outcome.checks.append(Check(RUN, "error", str(error)))
    finally:
        if recording and not outcome.recording:
            recording.draft.unlink(missing_ok=True)
    if collector and outcome.coverage:
        collector.add(outcome.coverage)
    if outcome.stopped:
        outcome.checks.append(Check(_STOPPED, "passed", stops_text(outcome.stopped)))
    outcome.seconds = perf_counter() - started
    return outcome


class _Run:
    def __init__(
        self,
        scenario: Scenario,
        outcome: Outcome,
        recording: Path | None,
        on_progress: Callable[[Server, int | None], None] | None,
    ) -> None:
        self._own_parameters = list(scenario.parameters)  # and not those of its recording
        options = PolicyOptions(deterministic=scenario.deterministic, seed=scenario.seed or 0)
        self._policies = PolicyTable(scenario.policy, options)
        self._played = None
        if scenario.recording:
            self._played = RecordedPlay(scenario, self._policies.playbacks[scenario.recording])
            scenario = outcome.scenario = self._played.scenario
        self._scenario = scenario
        self._failures = FailureLog()
        self._passed_over = 0  # episodes that were under way at the end, and are not judged
        self._selection: JudgedEpisodes | None = None
        self._whole_run_stats: dict[str, Samples] = {}
        self._recording_failure: BridgeError | None = None
        self._outcome = outcome
        self._recording = recording
        self._on_progress = on_progress
        self._exchanges = 0
        find_game(scenario)  # A project's import is not the run's time.
        self._alarm = Alarm(scenario.time_limit)
        self._watch = Watch(
            scenario, strict=False, quiet=True, on_error=self._hear_error, on_event=self._hear_event
        )

    def judge(self, kept: RecordingPlace | None) -> None:
        """`kept` is the place of the recording, if that outlasts the run."""
        scenario, outcome = self._scenario, self._outcome
        stop: BridgeError | TimeIsUp | None = None
        try:
            self._play()
        except (BridgeError, TimeIsUp) as error:
            stop = error
        outcome.stopped = self._watch.stopped
        errors = describe_script_errors(self._watch)
        failed_checks = self._failures.describe_failed_checks()
        outcome.checks += [
            self._judge_run(stop, bool(errors or failed_checks)),
            Check(_SCRIPT_ERRORS, "failed" if errors else "passed", errors or "none"),
        ]
        if failed_checks:
            outcome.checks.append(Check(_GAMES_CHECKS, "failed", failed_checks))
        # Part of a run says little: its short episodes end first.
        skip = partial(Check, verdict="skipped", text="the run did not finish")
        checks = [(e, skip(e.title) if stop else e.check(outcome)) for e in scenario.expectations]
        outcome.checks += [check for _, check in checks]
        self._failures.hand_over(outcome, [e for e, check in checks if check.verdict == "failed"])
        if self._played and (within := scenario.ends_within) is not None:
            outcome.checks.append(skip(_END) if stop else self._played.check_end(_END, within))
        if self._recording_failure:
            verdict: Verdict = "error" if scenario.repeatable else "skipped"
            outcome.checks.append(Check(_RECORDING, verdict, str(self._recording_failure)))
            return
        if scenario.repeatable:
            outcome.checks.append(skip(_REPEATABLE) if stop else self._judge_replay())
        if kept and self._exchanges:
            outcome.lacks_saves = bool(scenario.saves) and Recording(kept.draft).saves is None
            outcome.recording = kept

    def _play(self) -> None:
        # The alarm is off before the stack unwinds, so that nothing interrupts the tidying.
        with ExitStack() as stack, self._alarm:
            run = self._scenario
            if self._played:
                run = stack.enter_context(with_recorded_saves(run, self._played.recording))
            hub = stack.enter_context(open_hub(run, self._watch, episode_stats=run.judges_stats))
            self._outcome.coverage = hub.coverage
            if self._recording:
                stack.enter_context(record(hub, self._recording, on_failure=self._lose_recording))
            if self._played:
                self._played.begin(hub)
            selection = self._selection = JudgedEpisodes(
                run, hub, lambda episode: self._add_episode(episode, self._exchanges)
            )
            server = self._server(hub, selection)
            stack.callback(self._take_figures, server, selection)
            server.run()
            self._outcome.cut_off = selection.count_cut_off() if run.judges_stats else 0
        self._require_whole_run(server)
        if self._played:
            self._add_unfinished(self._played)
        if unread := hub.describe_unread_parameters(self._own_parameters):
            raise InputError(unread)

    def _lose_recording(self, error: BridgeError) -> None:
        self._recording_failure = error

    def _add_unfinished(self, played: RecordedPlay) -> None:
        outcome = self._outcome
        unfinished, overdue = list(played.unfinished(outcome.episodes)), played.overdue()
        for episode in unfinished:
            self._add_episode(episode, self._exchanges - 1)
        self._passed_over = max(0, self._passed_over - len(unfinished))
        outcome.cut_off += sum(episode in overdue for episode in unfinished)
        # The recording, and no chance, has set where this run ends.
        if unfinished or not self._scenario.episodes:
            outcome.stats = self._whole_run_stats

    def _server(self, hub: Hub, selection: JudgedEpisodes) -> Server:
        scenario = self._scenario

        def on_progress(server: Server) -> None:
            self._alarm.check()
            if self._on_progress:
                self._on_progress(server, scenario.episodes)

        def on_exchange(batches: Mapping[str, Batch], actions: object) -> None:
            selection.follow(batches)
            self._exchanges += 1
            if self._played:
                self._played.follow(batches)
            if selection.is_past_steps and not selection.under_way:
                server.stop()

        server = Server(
            hub,
            self._policies,
            episodes=scenario.episodes,
            steps=scenario.steps if self._played else None,
            expected=[*self._policies.named_behaviors, *scenario.judged_behaviors],
            timeout=scenario.silence_limit,
            all_engines=True,
            outlive_losses=False,
            on_loss=selection.forget_engine,
            on_exchange=on_exchange,
            on_progress=on_progress,
        )
        return server

    def _hear_event(self, event: Event) -> None:
        if event.kind == "failed":
            self._alarm.shorten(_AFTER_FAILURE_SECONDS)
            self._failures.add_failed_check(event, max(self._exchanges - 1, 0))

    def _hear_error(self, engine: int, error: ScriptError) -> None:
        self._alarm.shorten(_AFTER_FAILURE_SECONDS)
        self._failures.add_script_error(error, engine, max(self._exchanges - 1, 0))

    def _add_episode(self, episode: Episode, exchange: int) -> None:
        episodes = self._outcome.episodes
        if episode.behavior not in episodes:
            episodes[episode.behavior] = Episodes()
        episodes[episode.behavior].add(episode, exchange)
        for expectation in self._scenario.expectations:
            self._failures.add_if_to_blame(episode, expectation, exchange)

    def _take_figures(self, server: Server, selection: JudgedEpisodes) -> None:
        outcome = self._outcome
        outcome.episodes = {name: outcome.episodes.get(name, Episodes()) for name in server.tallies}
        self._whole_run_stats = {name: Samples(stat) for name, stat in server.hub.stats.items()}
        outcome.stat_names = list(self._whole_run_stats)
        outcome.stats = (
            selection.samples() if self._scenario.judges_stats else self._whole_run_stats
        )
        self._passed_over = selection.under_way if self._played else selection.passed_over
        outcome.engines = list(server.engines.values())
        outcome.agent_steps = server.agent_steps
        outcome.output = server.hub.output()

    def _require_whole_run(self, server: Server) -> None:
        wanted = self._scenario.episodes
        if not server.finished:
            raise EngineLostError(f"The game quit before the run was complete{self._so_far()}.")
        if (
            wanted
            and not self._played
            and any(len(played) < wanted for played in self._outcome.episodes.values())
        ):
            raise BridgeError(f"A behavior stopped making decisions{self._so_far()}.")

    def _so_far(self) -> str:
        goal = f" of {self._scenario.episodes:,}" if self._scenario.episodes else ""
        counts = [
            f"'{name}' ended {len(played):,}{goal} episodes"
            for name, played in self._outcome.episodes.items()
        ]
        return f" ({', '.join(counts) or 'no agent asked for a decision'})"

    def _judge_run(self, stop: BridgeError | TimeIsUp | None, has_failed: bool) -> Check:
        if stop is None:
            outcome = self._outcome
            text = (
                f"{counted(outcome.episode_count, 'episode')}, {outcome.agent_steps:,} agent steps"
            )
            if self._passed_over:
                text += f"; not judged: {counted(self._passed_over, 'episode')} still under way"
            if self._played and not self._played.recording.complete:
                text += f"\n{self._played.recording.path} was cut off, and is played up to there."
            return Check(RUN, "passed", text)
        if isinstance(stop, TimeIsUp) and has_failed:
            why = "a script error" if self._watch.script_errors else "a failed check"
            return Check(RUN, "skipped", f"It was stopped after {why}{self._so_far()}.")
        if isinstance(stop, TimeIsUp):
            text = (
                f"The time limit of {self._scenario.time_limit:g} s ran out{self._so_far()}. If "
                "the game is only slow, raise time_limit."
            )
            if self._selection and self._selection.is_past_steps:
                text += (
                    f" The steps were played, but {counted(self._selection.under_way, 'episode')} "
                    "that began within them never ended. Give such agents a max_steps."
                )
            output = self._outcome.output
            return Check(RUN, "failed", f"{text}\nIts last output:\n{output}" if output else text)
        is_bad_input = stop.exit_status == InputError.exit_status
        is_games_fault = has_failed or isinstance(stop, NoBatchError)
        return Check(RUN, "error" if is_bad_input and not is_games_fault else "failed", str(stop))

    def _judge_replay(self) -> Check:
        scenario = self._scenario
        assert self._recording is not None
        watch = Watch(scenario, strict=False, quiet=True)
        try:
            with Alarm(scenario.time_limit):
                recording = Recording(self._recording)
                run = scenario if recording.saves is None else replace(scenario, saves=None)
                difference = Replayer(recording, run, scenario.tolerance, watch).run()
        except TimeIsUp:
            return Check(_REPEATABLE, "failed", "The time limit ran out during the replay.")
        except BridgeError as error:
            return Check(_REPEATABLE, "failed", str(error))
        if difference:
            text = f"With the same seed and actions, the game differs at {difference}"
            return Check(_REPEATABLE, "failed", f"{text}\n{likely_cause(difference, shown=False)}")
        if errors := describe_script_errors(watch):
            return Check(_REPEATABLE, "failed", f"The replay had script errors:\n{errors}")
        return Check(_REPEATABLE, "passed", f"all {self._exchanges:,} exchanges match in a replay")
