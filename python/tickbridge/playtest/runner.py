"""Plays one scenario, and judges it."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import perf_counter

from tickbridge.errors import BridgeError, EngineLostError, InputError, NoBatchError
from tickbridge.hub import Hub
from tickbridge.launcher import launch
from tickbridge.launcher.game import find_game
from tickbridge.playtest.alarm import Alarm, TimeIsUp
from tickbridge.playtest.outcome import Check, Episodes, Outcome
from tickbridge.playtest.scenario import Scenario, read_scenario
from tickbridge.playtest.script_errors import ScriptErrors
from tickbridge.playtest.text import counted
from tickbridge.policy.options import PolicyOptions
from tickbridge.recording import record, replay
from tickbridge.serving import Episode, PolicyTable, Server

_RUN, _SCRIPT_ERRORS, _REPEATABLE = "run", "script errors", "repeatable"
_SILENCE_SECONDS = 60.0  # for a game to start, to finish a tick, or to ask for a decision
# A broken script often means that no episode will ever end, so the run is not waited out.
_AFTER_SCRIPT_ERROR_SECONDS = 2.0


def run_scenario(
    path: Path,
    recording: Path | None = None,
    on_progress: Callable[[Server, int | None], None] | None = None,
) -> Outcome:
    """Whatever goes wrong with the file or the game is a check of the outcome, and not raised.

    Args:
        recording: Where to record the run.
        on_progress: Gets the server and the episodes to play, a few times a second.
    """
    started = perf_counter()
    outcome = Outcome(path)
    try:
        scenario = outcome.scenario = read_scenario(path)
        with tempfile.TemporaryDirectory(prefix="tickbridge-playtest-") as scratch:
            needed = Path(scratch, "run.tbrec") if scenario.repeatable else None
            run = _Run(scenario, outcome, recording or needed, on_progress)
            run.judge()
        outcome.recording = recording if run.was_recorded else None
    except BridgeError as error:
        outcome.checks.append(Check(_RUN, "error", str(error)))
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
        self._scenario = scenario
        self._outcome = outcome
        self._recording = recording
        self._on_progress = on_progress
        self._exchanges = 0
        options = PolicyOptions(deterministic=scenario.deterministic, seed=scenario.seed)
        self._policies = PolicyTable(scenario.policy, options)
        find_game(scenario.game, scenario.args)  # A project's import is not the run's time.

    def judge(self) -> None:
        scenario, outcome = self._scenario, self._outcome
        alarm = Alarm(scenario.time_limit)
        errors = ScriptErrors(
            scenario.ignore_errors, partial(alarm.shorten, _AFTER_SCRIPT_ERROR_SECONDS)
        )
        stop: BridgeError | TimeIsUp | None = None
        try:
            self._play(alarm, errors)
        except (BridgeError, TimeIsUp) as error:
            stop = error
        printed = errors.describe()
        outcome.checks += [
            self._judge_run(stop, bool(printed)),
            Check(_SCRIPT_ERRORS, "failed" if printed else "passed", printed or "none"),
        ]
        # Part of a run says little: its short episodes end first.
        skip = partial(Check, verdict="skipped", text="the run did not finish")
        for expectation in scenario.expectations:
            outcome.checks.append(skip(expectation.title) if stop else expectation.check(outcome))
        if scenario.repeatable:
            outcome.checks.append(skip(_REPEATABLE) if stop else self._judge_replay())

    def _play(self, alarm: Alarm, errors: ScriptErrors) -> None:
        scenario = self._scenario
        # The alarm is off before the stack unwinds, so that nothing interrupts the tidying.
        with ExitStack() as stack, alarm:
            hub = stack.enter_context(
                launch(
                    scenario.game,
                    scenario.instances,
                    scenario.seed,
                    parameters=scenario.parameters,
                    args=scenario.args,
                    startup_timeout=_SILENCE_SECONDS,
                    hang_timeout=_SILENCE_SECONDS,
                    on_output=errors.hear,
                )
            )
            if self._recording:
                stack.enter_context(record(hub, self._recording))
                self.was_recorded = True
            server = self._server(hub, alarm)
            stack.callback(self._take_figures, server)
            server.run()
        self._require_whole_run(server)
        hub._check_parameters_were_read()

    def _server(self, hub: Hub, alarm: Alarm) -> Server:
        scenario = self._scenario

        def on_progress(server: Server) -> None:
            alarm.check()
            if self._on_progress:
                self._on_progress(server, scenario.episodes)

        judged = [each.name for each in scenario.expectations if each.subject == "behavior"]
        return Server(
            hub,
            self._policies,
            episodes=scenario.episodes,
            steps=scenario.steps,
            expected=[*self._policies.named_behaviors, *judged],
            timeout=_SILENCE_SECONDS,
            all_engines=True,
            outlive_losses=False,
            on_exchange=self._count_exchange,
            on_episode=self._add_episode,
            on_progress=on_progress,
        )

    def _count_exchange(self, *ignored: object) -> None:
        self._exchanges += 1

    def _add_episode(self, episode: Episode) -> None:
        episodes = self._outcome.episodes
        if episode.behavior not in episodes:
            episodes[episode.behavior] = Episodes()
        episodes[episode.behavior].add(episode, self._exchanges)

    def _take_figures(self, server: Server) -> None:
        outcome = self._outcome
        outcome.episodes = {name: outcome.episodes.get(name, Episodes()) for name in server.tallies}
        outcome.stats = server.hub.stats
        outcome.engines = list(server.engines.values())
        outcome.agent_steps = server.agent_steps
        outcome.output = server.hub.output()

    def _require_whole_run(self, server: Server) -> None:
        wanted = self._scenario.episodes
        if not server.finished:
            raise EngineLostError(f"The game quit before the run was complete{self._so_far()}.")
        if wanted and any(len(played) < wanted for played in self._outcome.episodes.values()):
            raise BridgeError(f"A behavior stopped making decisions{self._so_far()}.")

    def _so_far(self) -> str:
        goal = f" of {self._scenario.episodes:,}" if self._scenario.episodes else ""
        counts = [
            f"'{name}' ended {len(played):,}{goal} episodes"
            for name, played in self._outcome.episodes.items()
        ]
        return f" ({', '.join(counts) or 'no agent asked for a decision'})"

    def _judge_run(self, stop: BridgeError | TimeIsUp | None, has_script_errors: bool) -> Check:
        if stop is None:
            episodes = sum(map(len, self._outcome.episodes.values()))
            text = f"{counted(episodes, 'episode')}, {self._outcome.agent_steps:,} agent steps"
            return Check(_RUN, "passed", text)
        if isinstance(stop, TimeIsUp) and has_script_errors:
            return Check(_RUN, "skipped", f"It was stopped after a script error{self._so_far()}.")
        if isinstance(stop, TimeIsUp):
            text = (
                f"The time limit of {self._scenario.time_limit:g} s ran out{self._so_far()}. If "
                "the game is only slow, raise time_limit."
            )
            output = self._outcome.output
            return Check(_RUN, "failed", f"{text}\nIts last output:\n{output}" if output else text)
        is_bad_input = stop.exit_status == InputError.exit_status
        is_games_fault = has_script_errors or isinstance(stop, NoBatchError)
        return Check(_RUN, "error" if is_bad_input and not is_games_fault else "failed", str(stop))

    def _judge_replay(self) -> Check:
        scenario = self._scenario
        assert self._recording is not None
        try:
            with Alarm(scenario.time_limit):
                difference = replay(
                    self._recording, scenario.game, tolerance=scenario.tolerance, args=scenario.args
                )
        except TimeIsUp:
            return Check(_REPEATABLE, "failed", "The time limit ran out during the replay.")
        except BridgeError as error:
            return Check(_REPEATABLE, "failed", str(error))
        if difference:
            text = f"With the same seed and actions, the game differs at {difference}"
            return Check(_REPEATABLE, "failed", text)
        return Check(_REPEATABLE, "passed", f"all {self._exchanges:,} exchanges match in a replay")
