"""The loop that answers a hub's batches."""

import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import EngineLostError, InputError, NoBatchError
from tickbridge.policy.base import Policy
from tickbridge.running.launcher import WatchedHub
from tickbridge.running.serving.fallback import Fallback
from tickbridge.running.serving.tally import Episode, Tally

if TYPE_CHECKING:
    from tickbridge.bridge.hub import EngineInfo, Hub

_REVIEW_SECONDS = 0.25
_DIAGNOSIS_SECONDS = 1.0
_MENU_SECONDS = 3.0
_READING_SECONDS = 20.0  # after which a long run warns of unread parameters, and not at its end
LATE_BEHAVIOR_SECONDS = 5.0

_log = logging.getLogger("tickbridge")


class Server:
    """Plays a hub's games with policies. Its figures stay valid if `run` is interrupted.

    Args:
        policy_for: Makes a behavior's policy when the behavior appears; a `PolicyTable` does.
        episodes: Stop when each behavior's first so many episodes to start have ended.
        steps: Stop after the exchange that reaches so many agent steps.
        expected: Behaviors that must appear. When the others have played their episodes, these
            get `LATE_BEHAVIOR_SECONDS` more.
        timeout: Seconds without a batch before `NoBatchError`. A behavior that has had no agents
            for as long no longer holds up the end of a run.
        all_engines: Wait for every engine in each exchange, so that a run repeats.
        outlive_engines: Wait for more games when the last one has gone.
        outlive_losses: Go on with the other engines when one is lost. Otherwise that is raised.
        live: For real time. A policy's failure is logged and counted instead of ending the run,
            and those agents use their heuristic.
        episode_stats: Give each `Episode` its stats. The hub must have been opened for that.
        on_loss: Sees each engine that is lost or quits, in place of the log and `lost`. It may
            start the engine again, or raise.
        on_game_error: Sees an error that a game reports, such as a NaN, which is otherwise raised.
        on_exchange: Sees each exchange's batches and actions, just before these are sent.
        on_episode: Sees each episode that counts.
        on_progress: Called a few times a second while batches come, with the engines at work.

    Attributes:
        tallies: By behavior.
        seconds: From the first exchange to the end of the run.
        finished: The limit was reached, or `stop` was called.
        lost: An error for each engine that went without saying goodbye.
        engines: The last figures seen of every engine, by index.
    """

    def __init__(
        self,
        hub: "Hub",
        policy_for: Callable[[BehaviorSpec], Policy],
        *,
        episodes: int | None = None,
        steps: int | None = None,
        expected: Collection[str] = (),
        timeout: float | None = None,
        all_engines: bool = False,
        outlive_engines: bool = False,
        outlive_losses: bool = True,
        live: bool = False,
        episode_stats: bool = False,
        on_loss: Callable[[EngineLostError], None] | None = None,
        on_game_error: Callable[[InputError], None] | None = None,
        on_exchange: Callable[[dict[str, Batch], dict[str, Actions]], None] | None = None,
        on_episode: Callable[[Episode], None] | None = None,
        on_progress: Callable[["Server"], None] | None = None,
    ) -> None:
        self.hub = hub
        self.tallies: dict[str, Tally] = {}
        self.seconds = 0.0
        self.finished = False
        self.lost: list[EngineLostError] = []
        self.engines: dict[int, EngineInfo] = {}
        self._policy_for = policy_for
        self._episodes = episodes
        self._steps = inf if steps is None else steps
        self._expected = expected
        self.timeout = timeout
        self._all_engines = all_engines
        self._outlive_engines = outlive_engines
        self._outlive_losses = outlive_losses
        self._fallback = Fallback(hub.send) if live else None
        self._episode_stats = episode_stats
        self._on_loss = on_loss
        self._on_game_error = on_game_error
        self._on_exchange = on_exchange
        self._on_episode = on_episode
        self._on_progress = on_progress
        self._players: dict[str, tuple[Callable[[Batch], Actions], Tally]] = {}
        self._policies: dict[BehaviorSpec, Policy] = {}
        self._gone: set[int] = set()
        self._started: float | None = None
        self._others_done_at: float | None = None
        self._last_active: dict[str, tuple[int, float]] = {}  # Agent steps, and since when.

    @property
    def agent_steps(self) -> int:
        """The deciding rows answered so far."""
        return sum(tally.agent_steps for tally in self.tallies.values())

    @property
    def policy_failures(self) -> int:
        """How many times a live run fell back on heuristics because a policy failed."""
        return self._fallback.failures if self._fallback else 0

    def stop(self) -> None:
        """Makes `run` return once this exchange is answered. A policy or a hook may call it."""
        self.finished = True

    def run(self) -> None:
        """Serves until the limit is reached or the last engine has gone.

        A lost engine is logged at once and kept in `lost`, and the others go on.
        """
        try:
            while not self.finished:
                try:
                    self._serve()
                except EngineLostError as error:
                    if not (error.quit or self._outlive_losses):
                        raise
                    self._lose(error)
                    if not (self._outlive_engines or self.hub.engines):
                        self._collect_losses()
                        break
        finally:
            self._take_figures(perf_counter())
        if self.finished and (missing := self._missing()):
            raise InputError(
                f"The behavior '{missing[0]}' never appeared. The game has "
                f"{', '.join(map(repr, self.tallies))}. Check the name."
            )

    def _serve(self) -> None:
        # This is the hot loop: attributes are read once, and nothing calls numpy needlessly.
        receive, send, players = self.hub.receive, (self._fallback or self.hub).send, self._players
        all_engines, on_exchange = self._all_engines, self._on_exchange
        stats_of = self.hub.stats_of if self._episode_stats else None
        steps_left = self._steps - self.agent_steps
        review_at = 0.0
        while not self.finished:
            try:
                batches = receive(self.timeout, all_engines) if players else self._receive_first()
            except NoBatchError as silence:
                batches = self._receive_or_raise(silence)
            except InputError as error:
                if self._on_game_error is None:
                    raise
                self._on_game_error(error)
                continue
            answers = {}
            for name, batch in batches.items():
                act, tally = players.get(name) or self._add_players(name)
                if len(batch.ended.agent_id):
                    tally.finish(batch.ended, stats_of(batch.ended) if stats_of else ())
                    if tally.complete:
                        review_at = 0.0
                if tally.enrolling and 1 in batch.first.tobytes():
                    tally.enrol(batch)
                actions = act(batch)
                if rows := len(batch.agent_id):
                    answers[name] = actions
                    tally.agent_steps += rows
                    steps_left -= rows
            if on_exchange is not None:
                on_exchange(batches, answers)
            send(answers)
            if steps_left <= 0:
                self.finished = True
            elif (now := perf_counter()) >= review_at:
                review_at = now + _REVIEW_SECONDS
                self._review(now)

    def _receive_first(self) -> dict[str, Batch]:
        """A game that stands at its menu is not left to the time-out without a word."""
        timeout = self.timeout
        if isinstance(self.hub, WatchedHub) and (timeout or inf) > 2 * _MENU_SECONDS:
            with suppress(NoBatchError):
                return self.hub.receive(_MENU_SECONDS, self._all_engines)
            if hint := self.hub.describe_missing_agents():
                self.hub.watch.warn_once(f"The game has no agents yet. {hint}")
        return self.hub.receive(timeout, self._all_engines)

    def _receive_or_raise(self, silence: NoBatchError) -> dict[str, Batch]:
        """Gives the hub, whose clock started moments after ours, time to report a hang instead."""
        try:
            return self.hub.receive(_DIAGNOSIS_SECONDS, self._all_engines)
        except NoBatchError:
            raise silence from None

    def _add_players(self, name: str) -> tuple[Callable[[Batch], Actions], Tally]:
        # Every model that is known at the start loads before the clock does.
        for each in self.hub.behaviors if self._started is None else [name]:
            spec = self.hub.behaviors[each]
            if spec not in self._policies:
                self._policies[spec] = self._policy_for(spec)
            tally = self.tallies.setdefault(each, Tally(each, self._episodes, self._on_episode))
            act = self._policies[spec].act
            self._players[each] = (
                partial(self._fallback.act, act) if self._fallback else act,
                tally,
            )
        if self._started is None:
            self._started = perf_counter()
        return self._players[name]

    def _review(self, now: float) -> None:
        if self._episodes is not None and self._episodes_are_played(now):
            self.finished = True
        if now - (self._started or now) - self.seconds >= _REVIEW_SECONDS:
            self._take_figures(now)
            if self.seconds > _READING_SECONDS and isinstance(self.hub, WatchedHub):
                self.hub.warn_of_unread_parameters()
            if self._on_progress:
                self._on_progress(self)

    def _episodes_are_played(self, now: float) -> bool:
        waiting = [tally for tally in self.tallies.values() if not tally.complete]
        idle = [tally for tally in waiting if self._is_idle(tally, now)]
        if len(idle) < len(waiting):
            return False
        self._others_done_at = self._others_done_at or now
        if self._missing() and now - self._others_done_at < LATE_BEHAVIOR_SECONDS:
            return False
        for tally in idle:
            _log.warning(
                "'%s' played %d of %d episodes, and then made no decision for %g s.",
                *(tally.behavior, tally.episodes, self._episodes, self.timeout),
            )
        return True

    def _is_idle(self, tally: Tally, now: float) -> bool:
        steps, since = self._last_active.get(tally.behavior, (-1, now))
        if steps != tally.agent_steps:
            self._last_active[tally.behavior] = (tally.agent_steps, now)
            return False
        return self.timeout is not None and now - since >= self.timeout

    def _missing(self) -> list[str]:
        return [name for name in self._expected if name not in self.tallies]

    def _take_figures(self, now: float) -> None:
        if self._started is not None:
            self.seconds = now - self._started
        self.engines.update({engine.index: engine for engine in self.hub.engines})

    def _collect_losses(self) -> None:
        """Reports the engines that went at the same moment as the last one."""
        while True:
            try:
                self.hub.receive(0)
            except NoBatchError:
                return
            except EngineLostError as error:
                if error.engine in self._gone:
                    return
                self._lose(error)

    def _lose(self, error: EngineLostError) -> None:
        self._gone.add(error.engine)
        for tally in self.tallies.values():
            tally.forget_engine(error.engine)
        self._players.clear()  # The game may come back edited, with other sensors or actions.
        if self._on_loss:
            self._on_loss(error)
        elif error.quit:
            _log.info("Engine %d quit.", error.engine)
        else:
            _log.error("%s", error)
            self.lost.append(error)
