"""Keeps the engines busy with the search's work, within the budget."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import dist, inf
from pathlib import Path
from time import monotonic

from tickbridge.common.text import counted
from tickbridge.errors import InputError
from tickbridge.testing.explore import proof
from tickbridge.testing.explore.game import Game
from tickbridge.testing.explore.leads import Lead, Leads
from tickbridge.testing.explore.routes import SavedRoute
from tickbridge.testing.explore.search import Search
from tickbridge.testing.explore.settings import DEFAULT_TICKS, ExploreSettings
from tickbridge.testing.explore.summary import place_text
from tickbridge.testing.explore.walk import DECISIONS_PER_SECOND, Finish, Place, Play, Walk, start

_QUIET = 300 * DECISIONS_PER_SECOND  # with every target reached and nothing new, the search ends
_SEARCH_SHARE = 0.85  # of the minutes
_SHORTENING_SHARE = 0.08  # of the ticks, which the search leaves once there is a finding
_LOOK_FOR_PLAYER = 30 * DECISIONS_PER_SECOND  # decisions; a menu may come first
_MOST_RIVALS = 4  # More are the pieces of a puzzle.
_MOST_CRASHES, _MOST_HANGS = 20, 3
_PROGRESS_SECONDS = 0.25
_LEVEL_SETTLES = 5  # decisions

_log = logging.getLogger("tickbridge")


@dataclass(frozen=True)
class Progress:
    """How far an exploration is. `doing` is a few words, such as "exploring"."""

    doing: str
    ticks: int
    seconds: float
    places: int
    reached: int
    targets: int
    findings: int

    def __str__(self) -> str:
        targets = f", {self.reached:,} of {counted(self.targets, 'target')}" if self.targets else ""
        return (
            f"{self.doing}: {self.ticks:,} ticks in {self.seconds:,.0f} s, "
            f"{counted(self.places, 'place')}{targets}, {counted(self.findings, 'finding')}"
        )


class Session:
    """One exploration.

    Attributes:
        broken_routes: A sentence on each earlier route that no longer leads to its target.
        player: The path of the node that is steered, once it has been seen.
    """

    def __init__(
        self,
        games: Sequence[Game],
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

    @property
    def ticks(self) -> int:
        return sum(game.ticks for game in self._games)

    @property
    def keeps_crashing(self) -> bool:
        """Launches and time-outs take no ticks, so the budget would never end such a search."""
        crashes = [lead for lead in self.leads.findings if lead.kind == "crash"]
        hangs = sum(lead.count for lead in crashes if lead.cause == "hung")
        return hangs >= _MOST_HANGS or sum(lead.count for lead in crashes) >= _MOST_CRASHES

    def try_earlier(self, routes: list[SavedRoute]) -> bool:
        """Returns whether they reach every target, so that nothing is left to search for."""
        to_targets = [route for route in routes if route.kind == "target"]
        to_findings = [route for route in routes if route.kind != "target"]
        pending = deque(sorted(to_targets, key=lambda route: -len(route.inputs)))
        self._run("trying earlier routes", partial(self._try_earlier, pending))
        self.search.seeds += [route.inputs for route in to_findings]
        is_whole = not self.broken_routes and not to_findings
        return bool(to_targets) and is_whole and self.leads.has_all_targets

    def explore(self) -> None:
        """Searches and proves by turns, since a route that fails its proof needs another."""
        while True:
            before = self.ticks
            self._run("exploring", self._explore)
            searched = self.ticks > before
            self._run("confirming", self._prove)
            if not (searched and self.leads.missing and self._goes_on()):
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
        """A recording that ends with the level on the screen."""

        def play(_game: Game) -> Play[None]:
            walk = yield from start(path)
            rest = [self.search.pilot.controls.rest] * _LEVEL_SETTLES
            yield from walk.follow([*(self.search.first_sight or ()), *rest])
            yield Finish()

        self._run("confirming", play, self._games[:1])

    def _run(
        self, doing: str, work: Callable[[Game], Play[None]], games: Sequence[Game] = ()
    ) -> None:
        self._doing = doing
        busy: deque[tuple[Game, Play[None], bool]] = deque()
        for game in games or self._games:
            play = work(game)
            if (request := next(play, None)) is not None:
                game.send(request)
                busy.append((game, play, False))
        while busy:
            game, play, is_input = busy.popleft()
            before = game.ticks
            moment = game.receive()
            if is_input:
                self._decisions += 1
                self._decisions_ticks += game.ticks - before
            try:
                request = play.send(moment)
            except StopIteration:
                continue
            game.send(request)
            busy.append((game, play, type(request) is tuple))
            self._show_progress()

    def _try_earlier(self, pending: deque[SavedRoute], _game: Game) -> Play[None]:
        while pending:
            route = pending.popleft()
            known = self.leads.targets.get(route.cause)
            if (known and known.is_settled) or not self._can_spend(len(route.inputs)):
                continue
            lead = known or Lead("target", route.cause, route.cause, None, 0)
            lead.inputs, lead.is_settled = route.inputs, True
            walk = yield from self._prover.confirm(lead)
            announced = self.leads.targets.get(route.cause)
            if announced is None:  # It is gone from the game, or no longer asked for.
                if lead.recording:
                    lead.recording.unlink()
                continue
            lead.position, lead.stage = announced.position, announced.stage
            self.leads.targets[route.cause] = lead
            lead.tick = self.ticks if lead.confirmed else None
            has_trouble = any(
                s.kind not in ("target", "reached") for m in walk.moments for s in m.sightings
            )
            if has_trouble or not lead.confirmed:
                self.search.seeds.append(route.inputs)
            if not lead.confirmed:
                self.broken_routes.append(self._describe_break(route, walk))
                if lead.recording:
                    lead.recording.unlink()
                lead.inputs, lead.is_settled, lead.recording = None, False, None

    def _describe_break(self, route: SavedRoute, walk: Walk) -> str:
        text = f"The earlier route to {route.cause} broke"
        for decisions, (was, moment) in enumerate(zip(route.trail, walk.moments, strict=False)):
            now = moment.place
            if was and (
                not now or len(now) != len(was) or dist(was, now) > self.search.archive.size
            ):
                seconds = decisions / DECISIONS_PER_SECOND
                return f"{text} at {place_text(was)}, {seconds:g} s in."
        return f"{text}: the player went the same way, but did not reach it."

    def _explore(self, game: Game) -> Play[None]:
        while self._goes_on():
            yield from self.search.explore_once(self._goes_on)
            self._reserve = sum(proof.cost(lead) for lead in self._unproven())
            if self.player is None:
                self._look_for_player(game)

    def _prove(self, _game: Game) -> Play[None]:
        while unproven := self._unproven():
            # A long route to a target may pass others on its way.
            lead = max(unproven, key=lambda each: (each.kind != "target", len(each.inputs or ())))
            self._reserve = sum(map(proof.cost, unproven))
            yield from self._prover.prove(lead)
        self._reserve = 0

    def _unproven(self) -> list[Lead]:
        return [lead for lead in self.leads if lead.inputs is not None and not lead.is_settled]

    def _ticks_for(self, decisions: float) -> float:
        each = self._decisions_ticks / self._decisions if self._decisions else 0
        return decisions * each

    def _goes_on(self, walk: Walk | None = None) -> bool:
        """Leaves the ticks that it takes to prove all that has been found, and this walk too."""
        is_sated = self._settings.stop_at_targets or self.search.quiet > _QUIET
        if is_sated and not self.search.seeds and self.leads.has_all_targets:
            return False
        if self.keeps_crashing or monotonic() - self.started > _SEARCH_SHARE * self._most_seconds:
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

    def _look_for_player(self, game: Game) -> None:
        survey = game.survey()
        self.candidates = survey.get("candidates") or self.candidates
        self.player = survey.get("player") or None
        rivals, wanted = survey.get("rivals", []), self._settings.player
        if self.player:
            _log.info("The player is %s.", self.player)
        elif rivals and (wanted or len(rivals) <= _MOST_RIVALS):
            raise InputError(
                f"Several nodes could be the player: {', '.join(rivals)}. Choose one with "
                "--player NAME, or explore without one: --player none."
            )
        elif wanted not in (None, "none") and survey and self.search.first_sight is None:
            patience = _LOOK_FOR_PLAYER * (1 if self.candidates else 10)
            if self._decisions > patience:
                raise InputError(self.describe_missing_player())

    def describe_missing_player(self) -> str:
        return (
            f"No node in the game matched --player {self._settings.player}. The candidates are: "
            f"{', '.join(self.candidates[:20]) or 'none'}."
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
                    len(self.leads.findings),
                )
            )
