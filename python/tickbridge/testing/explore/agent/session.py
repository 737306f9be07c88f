"""Keeps the engines busy with the search's work, within the budget."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic
from typing import TypeAlias

from tickbridge.errors import InputError
from tickbridge.testing.explore.agent import proof
from tickbridge.testing.explore.agent.game import ExploredGame
from tickbridge.testing.explore.agent.leads import Lead, Leads
from tickbridge.testing.explore.agent.routes import SavedRoute
from tickbridge.testing.explore.agent.search import Search
from tickbridge.testing.explore.agent.walk import (
    DECISIONS_PER_SECOND,
    Finish,
    Look,
    Place,
    Play,
    Request,
    Situation,
    Walk,
    start,
)
from tickbridge.testing.explore.progress import FindingSoFar, Progress
from tickbridge.testing.explore.settings import DEFAULT_TICKS, ExploreSettings
from tickbridge.testing.maps.marks import place_text

_QUIET = 300 * DECISIONS_PER_SECOND  # with every target reached and nothing new, the search ends
_SEARCH_SHARE = 0.85  # of the minutes
_SHORTENING_SHARE = 0.08  # of the ticks, which the search leaves once there is a finding
_LOOK_FOR_PLAYER = 30 * DECISIONS_PER_SECOND  # decisions; a menu may come first
_MOST_RIVALS = 4  # More are the pieces of a puzzle.
_MOST_NAMED = 20  # candidates
_MOST_CRASHES, _MOST_HANGS = 20, 3
_MOST_SHORT_LIVES, _SHORT_LIFE = 60, 2 * DECISIONS_PER_SECOND  # in a row; decisions
_IDLE_SHARE = 0.2  # of the ticks, for one game without input
_PROGRESS_SECONDS = 0.25
_LEVEL_SETTLES = 5  # decisions

_Busy: TypeAlias = deque[tuple[ExploredGame, Play[None], bool]]  # and whether it got an input

_log = logging.getLogger("tickbridge")


class Session:
    """One exploration.

    Attributes:
        broken_routes: A sentence on each earlier route that no longer leads to its target.
        untried_routes: How many earlier routes the budget did not allow.
        player: The path of the node that is steered, once it has been seen.
    """

    def __init__(
        self,
        games: Sequence[ExploredGame],
        settings: ExploreSettings,
        recordings: Path,
        on_place: Callable[[int, Place], None],
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        first = games[0]
        self.leads = Leads(tuple(settings.reach))
        self.search = Search(
            first.controls,
            self.leads,
            first.run.seed or 0,
            has_bounds=first.has_added_agent,
            clock=lambda: self.ticks,
            on_place=on_place,
        )
        self.broken_routes: list[str] = []
        self.untried_routes = 0
        self.player: str | None = None
        self.candidates: list[str] = []
        self.started = monotonic()
        self._games = games
        self._settings = settings
        self._prover = proof.Prover(self.search, recordings, self._can_spend)
        self._on_progress = on_progress
        self._most_ticks = settings.ticks or (inf if settings.minutes else DEFAULT_TICKS)
        self._most_seconds = 60 * settings.minutes if settings.minutes else inf
        self._decisions = 0
        self._decisions_ticks = 0
        self._reserve = 0  # decisions
        self._doing = ""
        self._shown_at = 0.0
        self._hurries = False
        self._is_repeat = False
        self._short_lives = 0

    @property
    def ticks(self) -> int:
        return sum(game.ticks for game in self._games)

    @property
    def keeps_crashing(self) -> bool:
        """Launches and time-outs take no ticks, so the budget would never end such a search."""
        crashes = [lead for lead in self.leads.findings if lead.kind == "crash"]
        hangs = sum(lead.count for lead in crashes if lead.cause == "hung")
        return hangs >= _MOST_HANGS or sum(lead.count for lead in crashes) >= _MOST_CRASHES

    @property
    def keeps_quitting(self) -> bool:
        """Such a search would spend hours on launches, and play nothing."""
        return self._short_lives >= _MOST_SHORT_LIVES

    def try_earlier(self, routes: list[SavedRoute]) -> None:
        """Their targets are reached at once, so the search after them does not end for quiet."""
        self._is_repeat = True
        to_targets = [route for route in routes if route.kind == "target"]
        to_findings = [route for route in routes if route.kind != "target"]
        pending = deque(sorted(to_targets, key=lambda route: -len(route.inputs)))
        self._run("trying earlier routes", partial(self._try_earlier, pending))
        self.search.seeds += [route.inputs for route in to_findings]

    def explore(self) -> None:
        """Searches and proves by turns, since a route that fails its proof needs another."""
        while True:
            before = self.ticks
            self._run("exploring", self._explore)
            searched = self.ticks > before
            self._run("confirming", self._prove)
            if not (searched and self._goes_on()):
                return

    def prove_in_haste(self) -> None:
        """After an interruption, which may have come in the midst of anything."""
        self._hurries = True
        for game in self._games:
            game.close()
        for lead in self.leads:
            lead.is_settled = lead.confirmed
        self._run("confirming", self._prove)

    def record_level(self, path: Path) -> None:
        """A recording that ends with the level on the screen, if the budget allows."""

        def play(_game: ExploredGame) -> Play[None]:
            walk = yield from start(path)
            rest = [self.search.pilot.controls.rest] * _LEVEL_SETTLES
            yield from walk.follow([*(self.search.first_sight or ()), *rest])
            yield Finish()

        self._run("confirming", play, self._games[:1])

    def _run(
        self,
        doing: str,
        work: Callable[[ExploredGame], Play[None]],
        games: Sequence[ExploredGame] = (),
    ) -> None:
        self._doing = doing
        busy: _Busy = deque()
        for game in games or self._games:
            play = work(game)
            self._send(game, play, None, busy)
        while busy:
            game, play, is_input = busy.popleft()
            before = game.ticks
            moment = game.receive()
            if is_input:
                self._decisions += 1
                self._decisions_ticks += game.ticks - before
            self._send(game, play, moment, busy)
            self._show_progress()

    def _send(
        self, game: ExploredGame, play: Play[None], moment: Situation | None, busy: _Busy
    ) -> None:
        """Sends the play's next request. One that the ticks do not allow is cut instead."""
        try:
            request = next(play) if moment is None else play.send(moment)
            while not self._affords(request):
                moment = (moment or Situation(None))._replace(over=True, is_cut=True, sightings=())
                request = play.send(moment)
        except StopIteration:
            return
        game.send(request)
        busy.append((game, play, type(request) is tuple))

    def _affords(self, request: Request) -> bool:
        return isinstance(request, Finish | Look) or not self._is_spent

    @property
    def _is_spent(self) -> bool:
        return self.ticks + sum(game.longest_wait for game in self._games) > self._most_ticks

    def _try_earlier(self, pending: deque[SavedRoute], _game: ExploredGame) -> Play[None]:
        while pending:
            route = pending.popleft()
            known = self.leads.targets.get(route.cause)
            if known and known.is_settled:
                continue
            if not self._can_spend(len(route.inputs)):
                self.untried_routes += 1
                continue
            lead = known or Lead("target", route.cause, route.cause, None, 0)
            lead.inputs, lead.is_settled = route.inputs, True
            walk = yield from self._prover.confirm(lead)
            announced = self.leads.targets.get(route.cause)
            if announced is None:  # It is gone from the game, or no longer asked for.
                continue
            lead.position, lead.stage = announced.position, announced.stage
            self.leads.targets[route.cause] = lead
            lead.tick = self.ticks if lead.confirmed else None
            if not lead.confirmed:
                self.search.seeds.append(route.inputs)
                self.broken_routes.append(self._describe_break(route, walk))
                lead.inputs, lead.is_settled, lead.recording, lead.doubt = None, False, None, ""

    def _describe_break(self, route: SavedRoute, walk: Walk) -> str:
        text = f"The earlier route to {route.cause} broke"
        decisions = proof.find_parting(route.trail, walk, self.search.archive.size)
        if decisions is None:
            return f"{text}: the player went the same way, but did not reach it."
        seconds = decisions / DECISIONS_PER_SECOND
        return f"{text} at {place_text(route.trail[decisions] or ())}, {seconds:g} s in."

    def _explore(self, game: ExploredGame) -> Play[None]:
        while self._goes_on():
            walk = yield from self.search.explore_once(self._goes_on)
            is_short = game.has_added_agent and walk.now.over and walk.route.length < _SHORT_LIFE
            self._short_lives = self._short_lives + 1 if is_short else 0
            if self.player is None:
                self._look_for_player(game)
            yield from walk.finish()
            self.search.note_sightings(walk)
            self._reserve = sum(proof.cost(lead) for lead in self._unproven())
            yield from self.search.effect.judge(self._can_idle)

    def _can_idle(self, decisions: int) -> bool:
        ticks = self._ticks_for(decisions)
        left = self._most_ticks - self.ticks
        return ticks < min(left / 2, _IDLE_SHARE * self._most_ticks) and self._can_spend(0)

    def _prove(self, _game: ExploredGame) -> Play[None]:
        while unproven := self._unproven():
            # A long route to a target may pass others on its way.
            lead = max(unproven, key=lambda each: (each.kind != "target", len(each.inputs or ())))
            self._reserve = sum(map(proof.cost, unproven))
            yield from self._prover.prove(lead)
        self._reserve = 0

    def _unproven(self) -> list[Lead]:
        return [lead for lead in self.leads if lead.inputs is not None and not lead.is_settled]

    def _ticks_for(self, decisions: float) -> float:
        if not self._decisions:
            return decisions * self._games[0].longest_wait
        return decisions * self._decisions_ticks / self._decisions

    def _goes_on(self, walk: Walk | None = None) -> bool:
        """Leaves the ticks that it takes to prove all that has been found, and this walk too."""
        search = self.search
        is_quiet = search.quiet > _QUIET and not self._is_repeat
        is_sated = (self._settings.stop_at_targets or is_quiet) and not search.seeds
        if is_sated and search.effect.is_shown and self.leads.has_all_targets:
            return False
        if self.keeps_crashing or self.keeps_quitting or self._is_spent:
            return False
        if monotonic() - self.started > _SEARCH_SHARE * self._most_seconds:
            return False
        walks = len(self._games) * (2 * (walk.route.length if walk else 0) + proof.MARGIN)
        reserve = min(self._ticks_for(self._reserve + walks), 0.6 * self._most_ticks)
        share = 1 - _SHORTENING_SHARE * any(not lead.is_settled for lead in self.leads.findings)
        return self.ticks + reserve < share * self._most_ticks

    def _can_spend(self, decisions: int) -> bool:
        if self._hurries or monotonic() - self.started > self._most_seconds:
            return False
        if not decisions:
            return True
        decisions = self._reserve + len(self._games) * (decisions + proof.MARGIN)
        return self.ticks + self._ticks_for(decisions) < self._most_ticks

    def _look_for_player(self, game: ExploredGame) -> None:
        survey = game.survey()
        self.candidates = survey.get("candidates") or self.candidates
        self.player = survey.get("player") or None
        rivals, wanted = survey.get("rivals", []), self._settings.player
        if self.player:
            _log.info("The player is %s.", self.player)
        elif self.search.first_sight is not None:
            return  # This attempt has ended elsewhere, and a later one tells.
        elif rivals and (wanted or len(rivals) <= _MOST_RIVALS):
            raise InputError(
                f"Several nodes could be the player: {', '.join(rivals)}. Choose one with "
                "--player NAME, or explore without one: --player none."
            )
        elif wanted not in (None, "none") and survey:
            patience = _LOOK_FOR_PLAYER * (1 if self.candidates else 10)
            if self._decisions > patience:
                raise InputError(self.describe_missing_player())

    def describe_missing_player(self) -> str:
        return (
            f"No node in the game matched --player {self._settings.player}. The candidates are: "
            f"{self.list_candidates() or 'none'}."
        )

    def list_candidates(self) -> str:
        more = len(self.candidates) - _MOST_NAMED
        return ", ".join(self.candidates[:_MOST_NAMED]) + (
            f" and {more:,} more" if more > 0 else ""
        )

    def _show_progress(self) -> None:
        now = monotonic()
        if self._on_progress and now - self._shown_at > _PROGRESS_SECONDS:
            self._shown_at = now
            targets = self.leads.targets.values()
            self._on_progress(
                Progress(
                    self._doing,
                    self.ticks,
                    now - self.started,
                    len(self.search.archive.visits),
                    sum(target.tick is not None for target in targets),
                    len(targets),
                    tuple(FindingSoFar(each.kind, each.text, "") for each in self.leads.findings),
                    max(self.ticks / self._most_ticks, (now - self.started) / self._most_seconds),
                )
            )
