"""Plays one scenario, and judges it."""

import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter

from tickbridge.bridge.batch import Batch
from tickbridge.bridge.hub import Event, Hub
from tickbridge.bridge.hub.info import Stat, add_stats
from tickbridge.common.text import counted
from tickbridge.errors import BridgeError, EngineLostError, InputError, NoBatchError
from tickbridge.policy.options import PolicyOptions
from tickbridge.recording import Recording, record
from tickbridge.recording.comparison import likely_cause
from tickbridge.recording.replayer import Replayer
from tickbridge.running.launcher import Watch, open_hub
from tickbridge.running.launcher.game import find_game
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.serving import Episode, PolicyTable, Server
from tickbridge.testing.playtest.alarm import Alarm, TimeIsUp
from tickbridge.testing.playtest.expectations import Expectation
from tickbridge.testing.playtest.exploring import judge_exploration
from tickbridge.testing.playtest.outcome import (
    FAILURES_KEPT,
    RUN,
    Check,
    Episodes,
    Failure,
    Outcome,
)
from tickbridge.testing.playtest.recorded_play import RecordedPlay
from tickbridge.testing.playtest.scenario import Scenario, read_scenario

_SCRIPT_ERRORS, _REPEATABLE = "script errors", "repeatable"
_GAMES_CHECKS, _END = "the game's own checks", "ends_within"
_ERRORS_SHOWN = 5
# A broken script often means that no episode will ever end, so the run is not waited out.
_AFTER_FAILURE_SECONDS = 2.0


def scenes_of(path: Path) -> list[str | None]:
    """The `scene` of each run that the file asks for. A bad file gets one, which reports it."""
    with suppress(BridgeError):
        return [*read_scenario(path).scenes] or [None]
    return [None]


def run_scenario(
    path: Path,
    recording: Path | None = None,
    on_progress: Callable[[Server, int | None], None] | None = None,
    scene: str | None = None,
    adjust: Callable[[Scenario], Scenario] = lambda scenario: scenario,
) -> Outcome:
    """Whatever goes wrong with the file or the game is a check of the outcome, and not raised.

    Args:
        recording: Where to record the run. An exploration makes a folder of that name.
        on_progress: Gets the server and the episodes to play, a few times a second.
        scene: One of `scenes_of`.
        adjust: Changes what the file says, as flags do.
    """
    started = perf_counter()
    outcome = Outcome(path, scene=scene)
    try:
        scenario = adjust(read_scenario(path))
        scenario = outcome.scenario = replace(scenario, scene=scene or scenario.scene)
        with tempfile.TemporaryDirectory(prefix="tickbridge-playtest-") as scratch:
            if scenario.explore is None:
                needed = Path(scratch, "run.tbrec") if scenario.repeatable else None
                run = _Run(scenario, outcome, recording or needed, on_progress)
                run.judge()
                outcome.recording = recording if run.was_recorded else None
            else:
                out = recording.with_suffix("") if recording else Path(scratch)
                judge_exploration(scenario, outcome, out, is_kept=recording is not None)
    except BridgeError as error:
        outcome.checks.append(Check(RUN, "error", str(error)))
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
        self.was_recorded = False
        self._own_parameters = list(scenario.parameters)  # and not those of its recording
        options = PolicyOptions(deterministic=scenario.deterministic, seed=scenario.seed or 0)
        self._policies = PolicyTable(scenario.policy, options)
        self._played = None
        if scenario.recording:
            self._played = RecordedPlay(scenario, self._policies.playbacks[scenario.recording])
            scenario = outcome.scenario = self._played.scenario
        self._scenario = scenario
        self._failed_checks: Counter[str] = Counter()
        # Only a limit on episodes leaves some of them out.
        self._ties_stats = scenario.steps is None and any(
            each.subject == "stat" for each in scenario.expectations
        )
        self._outcome = outcome
        self._recording = recording
        self._on_progress = on_progress
        self._exchanges = 0
        self._blamed: dict[Expectation, list[Failure]] = {e: [] for e in scenario.expectations}
        find_game(scenario)  # A project's import is not the run's time.
        self._alarm = Alarm(scenario.time_limit)
        self._watch = Watch(
            scenario, strict=False, quiet=True, on_error=self._hear_error, on_event=self._hear_event
        )

    def judge(self) -> None:
        scenario, outcome = self._scenario, self._outcome
        stop: BridgeError | TimeIsUp | None = None
        try:
            self._play()
        except (BridgeError, TimeIsUp) as error:
            stop = error
        errors = _describe_errors(self._watch)
        outcome.checks += [
            self._judge_run(stop, bool(errors or self._failed_checks)),
            Check(_SCRIPT_ERRORS, "failed" if errors else "passed", errors or "none"),
        ]
        if self._failed_checks:
            lines = (_with_count(*each, " ") for each in self._failed_checks.items())
            outcome.checks.append(Check(_GAMES_CHECKS, "failed", "\n".join(lines)))
        # Part of a run says little: its short episodes end first.
        skip = partial(Check, verdict="skipped", text="the run did not finish")
        for expectation in scenario.expectations:
            outcome.checks.append(skip(expectation.title) if stop else expectation.check(outcome))
            if outcome.checks[-1].verdict == "failed":
                outcome.failures += self._blamed[expectation]
        if self._played and (within := scenario.ends_within) is not None:
            outcome.checks.append(skip(_END) if stop else self._played.check_end(_END, within))
        if scenario.repeatable:
            outcome.checks.append(skip(_REPEATABLE) if stop else self._judge_replay())

    def _play(self) -> None:
        # The alarm is off before the stack unwinds, so that nothing interrupts the tidying.
        with ExitStack() as stack, self._alarm:
            hub = stack.enter_context(
                open_hub(self._scenario, self._watch, episode_stats=self._ties_stats)
            )
            if self._recording:
                stack.enter_context(record(hub, self._recording))
            server = self._server(hub)
            stack.callback(self._take_figures, server)
            server.run()
        self._require_whole_run(server)
        for episode in self._played.unfinished(self._outcome.episodes) if self._played else ():
            self._add_episode(episode, self._exchanges - 1)
        if unread := hub.describe_unread_parameters(self._own_parameters):
            raise InputError(unread)

    def _server(self, hub: Hub) -> Server:
        scenario = self._scenario

        def on_progress(server: Server) -> None:
            self._alarm.check()
            if self._on_progress:
                self._on_progress(server, scenario.episodes)

        judged = [each.name for each in scenario.expectations if each.subject == "behavior"]
        return Server(
            hub,
            self._policies,
            episodes=scenario.episodes,
            steps=scenario.steps,
            expected=[*self._policies.named_behaviors, *judged],
            timeout=scenario.silence_limit,
            all_engines=True,
            outlive_losses=False,
            on_exchange=self._count_exchange,
            episode_stats=self._ties_stats,
            on_episode=lambda episode: self._add_episode(episode, self._exchanges),
            on_progress=on_progress,
        )

    def _hear_event(self, event: Event) -> None:
        if event.kind != "failed":
            return
        self._alarm.shorten(_AFTER_FAILURE_SECONDS)
        text, exchange = str(event), max(self._exchanges - 1, 0)
        if text not in self._failed_checks:
            if len(self._failed_checks) >= FAILURES_KEPT:
                return
            failure = Failure(text, event.engine, exchange, position=event.position or None)
            self._outcome.failures.append(failure)
        self._failed_checks[text] += event.count

    def _hear_error(self, engine: int, error: ScriptError) -> None:
        self._alarm.shorten(_AFTER_FAILURE_SECONDS)
        failures, text = self._outcome.failures, f"Script error: {error}"
        if len(failures) < FAILURES_KEPT and all(text != each.text for each in failures):
            failures.append(Failure(text, engine, max(self._exchanges - 1, 0)))

    def _count_exchange(self, batches: Mapping[str, Batch], actions: object) -> None:
        self._exchanges += 1
        if self._played:
            self._played.follow(batches)

    def _add_episode(self, episode: Episode, exchange: int) -> None:
        episodes = self._outcome.episodes
        if episode.behavior not in episodes:
            episodes[episode.behavior] = Episodes()
        episodes[episode.behavior].add(episode, exchange)
        add_stats(self._outcome.stats, episode.stats)
        for expectation, blamed in self._blamed.items():
            if len(blamed) < FAILURES_KEPT and (text := expectation.blames(episode)):
                blamed.append(Failure(text, episode.engine, exchange, episode.agent_id))

    def _take_figures(self, server: Server) -> None:
        outcome = self._outcome
        self.was_recorded = self._exchanges > 0
        outcome.episodes = {name: outcome.episodes.get(name, Episodes()) for name in server.tallies}
        outcome.all_stats = server.hub.stats
        if self._ties_stats:
            untied: dict[str, Stat] = {}
            for stats in server.hub.untied_stats.values():
                add_stats(untied, stats)
            outcome.untied_stats = {
                name: untied[name] for name in untied.keys() & outcome.all_stats
            }
            # Such a stat is not one of episodes, and its other samples may be tied by chance.
            outcome.stats |= {name: outcome.all_stats[name] for name in outcome.untied_stats}
        else:
            outcome.stats = outcome.all_stats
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
            episodes = sum(map(len, self._outcome.episodes.values()))
            text = f"{counted(episodes, 'episode')}, {self._outcome.agent_steps:,} agent steps"
            return Check(RUN, "passed", text)
        if isinstance(stop, TimeIsUp) and has_failed:
            why = "a script error" if self._watch.script_errors else "a failed check"
            return Check(RUN, "skipped", f"It was stopped after {why}{self._so_far()}.")
        if isinstance(stop, TimeIsUp):
            text = (
                f"The time limit of {self._scenario.time_limit:g} s ran out{self._so_far()}. If "
                "the game is only slow, raise time_limit."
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
                difference = Replayer(recording, scenario, scenario.tolerance, watch).run()
        except TimeIsUp:
            return Check(_REPEATABLE, "failed", "The time limit ran out during the replay.")
        except BridgeError as error:
            return Check(_REPEATABLE, "failed", str(error))
        if difference:
            text = f"With the same seed and actions, the game differs at {difference}"
            return Check(_REPEATABLE, "failed", f"{text}\n{likely_cause(difference, shown=False)}")
        if errors := _describe_errors(watch):
            return Check(_REPEATABLE, "failed", f"The replay had script errors:\n{errors}")
        return Check(_REPEATABLE, "passed", f"all {self._exchanges:,} exchanges match in a replay")


def _describe_errors(watch: Watch) -> str:
    return "\n".join(
        _with_count(each.error.printed or str(each.error), each.count, "\n   ")
        for each in watch.script_errors[:_ERRORS_SHOWN]
    )


def _with_count(text: str, count: int, gap: str) -> str:
    return f"{text}{gap}({count:,} times)" if count > 1 else text
