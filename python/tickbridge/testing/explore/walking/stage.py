"""The stage that walks, in each level in which a player has been seen."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tickbridge.errors import InputError
from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.explore.candidates import TARGET
from tickbridge.testing.explore.corpus import Entry
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.input_effect import InputEffect
from tickbridge.testing.explore.plugins import Stage
from tickbridge.testing.explore.results import Contribution, Level
from tickbridge.testing.explore.walking.game import WalkedGame
from tickbridge.testing.explore.walking.hazard_findings import HazardFindings
from tickbridge.testing.explore.walking.reaching import QUIET_SECONDS
from tickbridge.testing.explore.walking.targets import Targets
from tickbridge.testing.maps import Heat
from tickbridge.testing.walking.search import MAX_CELLS, Landmark
from tickbridge.testing.walking.steering import PREFIX
from tickbridge.testing.walking.terrain import Walk
from tickbridge.testing.walking.trail import Trail

# Progress, where a block of code counts 1:
_NEW_GROUND, _NEW_TARGET, _LEARNING = 0.15, 10, 10
_WHILE_TARGETS_ARE_MISSING = 3  # for each turn, whatever it finds
_URGENCY, _HALF_LIFE = 60, 30  # and the seconds of futile walking in which it halves
_LEAST_URGENCY = 0.2
_LEAST_PLACES = 8
# With fewer, futile walking gets a share of the ticks, and a smaller one past so many.
_PROBING_SHARE, _PROBING, _LATER_SHARE = 0.05, 1500, 0.01
_LOOK_FOR_PLAYER = 30  # seconds of play; a menu may come first
_LEVEL_SETTLES = 5  # decisions
_MOST_RIVALS = 4  # More are the pieces of a puzzle.
_MOST_NAMED = 20  # candidates

_log = logging.getLogger("tickbridge")


class _Shared(NamedTuple):
    """All that another worker has for the results."""

    player: str
    places: int
    ticks: int
    targets: list[Landmark]
    matched: set[str]
    heat: dict[str, Heat]
    entrances: dict[str, tuple[list[RouteStep], int]]


class Walking(Stage):
    """It leaves menus and dialogues to the other stages, and goes on from their entries."""

    def __init__(
        self,
        fuzzer: Fuzzer,
        game: WalkedGame,
        targets: Targets,
        hazards: HazardFindings,
        effect: InputEffect,
    ) -> None:
        self._fuzzer, self._game, self._targets, self._hazards = fuzzer, game, targets, hazards
        self._effect = effect
        self._walk: Walk | None = None
        self._is_playing = False
        self._futile = 0  # ticks
        self._player = ""
        self._players: dict[str, list[str]] = defaultdict(list)
        self._heat: dict[str, Heat] = defaultdict(Heat)
        self._entrances: dict[str, tuple[list[RouteStep], int]] = {}  # the first of each level
        self._others: list[_Shared] = []
        self._news, self._news_at = 0.0, 0

    @property
    def is_ready(self) -> bool:
        """A player that keys take nowhere gets few more tries. It may only have been held."""
        search, ticks = self._game.search, self._fuzzer.executor.ticks
        is_due = self._futile < min(_PROBING_SHARE * ticks, _PROBING + _LATER_SHARE * ticks)
        has_ground = search.places >= _LEAST_PLACES or (bool(search.terrains) and self._has_work)
        return search.is_ready and (has_ground or search.is_learning or is_due)

    @property
    def is_sated(self) -> bool:
        fuzzer = self._fuzzer
        self._check_player()
        self._targets.catch_up()
        news = fuzzer.novelty + self._game.search.places + len(fuzzer.candidates)
        if news != self._news:
            self._news, self._news_at = news, fuzzer.executor.ticks
        is_quiet = fuzzer.executor.ticks - self._news_at > QUIET_SECONDS * fuzzer.executor.tick_rate
        may_stop = fuzzer.settings.stop_at_targets or (is_quiet and not fuzzer.is_repeat)
        return may_stop and self._targets.are_all_reached

    @property
    def urgency(self) -> float:
        """It fades while walking finds nothing, since the way on may be a lever or a menu."""
        fading: float = 0.5 ** (self._futile / self._fuzzer.executor.tick_rate / _HALF_LIFE)
        is_urgent = self._has_work or self._game.search.is_learning
        return 1 + _URGENCY * fading if is_urgent else max(fading, _LEAST_URGENCY)

    @property
    def _has_work(self) -> bool:
        """Some target is missing in a level where the player can walk, or may turn out to."""
        search = self._game.search
        scenes = self._entrances if search.is_learning else search.terrains
        return any(not t.is_reached and t.scene in scenes for t in search.targets.values())

    def run(self, ticks: int) -> float:
        executor, search = self._fuzzer.executor, self._game.search
        end, before, probes = executor.ticks + ticks, self.tally(), search.probes
        self._is_playing, is_sampled = True, self._effect.is_shown
        try:
            for _ in range(ticks):  # A try may take no ticks.
                self._advance()
                if not is_sampled and self._walk and _has_moved(self._walk.trail):
                    is_sampled = True
                    self._effect.sample()
                if executor.ticks >= end or self.is_sated:
                    break
        finally:
            self._is_playing = False
            self._hazards.collect()
            self._fuzzer.has_long_playthrough |= search.has_long_walk
        played = executor.ticks - end + ticks
        gained = {name: count - before[name] for name, count in self.tally().items()}
        self._futile = 0 if gained["places"] > 0 or gained["reached"] else self._futile + played
        progress = _NEW_GROUND * max(gained["places"], 0) + _NEW_TARGET * gained["reached"]
        return (
            progress
            + _WHILE_TARGETS_ARE_MISSING * self._has_work
            + _LEARNING * (search.is_learning and search.probes > probes)
        )

    def tally(self) -> Mapping[str, int]:
        search = self._game.search
        reached = sum(target.is_reached for target in search.targets.values())
        return {"places": search.places, "reached": reached, "targets": len(search.targets)}

    def notice(self, entry: Entry) -> None:
        if self._is_playing or self._fuzzer.settings.player == "none":
            return
        trail = self._game.describe()
        self._game.search.offer(trail)
        self._note(trail)
        is_sought = self._fuzzer.settings.player or self._fuzzer.settings.reach
        if is_sought and not self._player:
            players = self._fuzzer.executor.call(f"{PREFIX}list_players") or {}
            self._players |= {kind: names for kind, names in players.items() if names}

    def share(self) -> Any:
        if not self._fuzzer.is_ending:
            return None
        search, ticks = self._game.search, self._fuzzer.executor.ticks
        targets, matched = list(search.targets.values()), self._targets.matched
        heat = dict(self._heat)
        return _Shared(self._player, search.places, ticks, targets, matched, heat, self._entrances)

    def absorb(self, shared: _Shared) -> None:
        self._others.append(shared)
        self._player = self._player or shared.player
        self._targets.matched |= shared.matched
        self._entrances = shared.entrances | self._entrances
        for target in shared.targets:
            self._game.search.announce(target.name, target.scene, target.place)
        for scene, heat in shared.heat.items():
            self._heat[scene].absorb(heat)

    def contribute(self) -> Contribution:
        fuzzer, search = self._fuzzer, self._game.search
        ticks = fuzzer.executor.ticks + sum(other.ticks for other in self._others)
        for candidate in fuzzer.candidates:
            if candidate.kind == TARGET and candidate.confirmed and candidate.trail:
                self._heat[candidate.scene].add(candidate.trail)
        return Contribution(
            places=max([search.places, *(other.places for other in self._others)]),
            player=self._player or None,
            targets=list(self._targets.list_results(ticks)),
            unmatched=[name for name in fuzzer.settings.reach if name not in self._targets.matched],
            levels=[
                Level(scene, self._heat[scene], route, tick + _LEVEL_SETTLES * self._game.period)
                for scene, (route, tick) in self._entrances.items()
            ],
            notes=[*self._targets.describe_gaps(), *self._describe_limits()],
        )

    def _advance(self) -> None:
        executor, game = self._fuzzer.executor, self._game
        walk, self._walk = self._walk, None
        if walk and (executor.is_over or walk.trail.route is not executor.playthrough):
            walk = None
        play, known = game.search.advance(walk), game.search.places
        try:
            request = next(play)
            while True:
                trail = game.play(request)
                self._note(trail)
                request = play.send(trail)
        except StopIteration as end:
            self._walk = end.value
        if game.search.places > known and self._walk and self._walk.cell:
            game.keep_if_far()

    def _note(self, trail: Trail) -> None:
        samples = trail.samples[:-1] if trail.scene != trail.first_scene else trail.samples
        if places := [sample.place for sample in samples if sample.place and not sample.outside]:
            self._heat[trail.first_scene].add([at for at in places if len(at) == len(places[0])])
        if trail.place and trail.scene not in self._entrances:
            self._entrances[trail.scene] = trail.route.route(), trail.tick
            if trail.player and not self._player:
                self._player = trail.player
                _log.info("The player is %s.", trail.player)

    def _check_player(self) -> None:
        """Without the one that it needs, a run that is asked to reach something is of no use."""
        executor, wanted = self._fuzzer.executor, self._fuzzer.settings.player
        rivals = self._players["rivals"]
        if self._entrances or executor.ticks < _LOOK_FOR_PLAYER * executor.tick_rate:
            return
        if rivals and (wanted or len(rivals) <= _MOST_RIVALS):
            raise InputError(
                f"Several nodes could be the player: {', '.join(rivals)}. Choose one with "
                "--player NAME, or explore without one: --player none."
            )
        if wanted and self._players["guessed"]:
            raise InputError(self._describe_missing_player())

    def _describe_missing_player(self) -> str:
        wanted, candidates = self._fuzzer.settings.player, self._players["candidates"]
        more = len(candidates) - _MOST_NAMED
        names = ", ".join(candidates[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
        if wanted:
            return f"No node matched --player {wanted}. The candidates are: {names or 'none'}."
        return "No player was seen." + (f" Candidates for --player: {names}." if names else "")

    def _describe_limits(self) -> Iterator[str]:
        settings, search = self._fuzzer.settings, self._game.search
        if (
            not self._entrances
            and settings.player != "none"
            and (settings.player or settings.reach)
        ):
            yield self._describe_missing_player()
        elif self._entrances and settings.reach and not search.terrains and not self.is_sated:
            yield "No key moved the player. Check that it is the right node, and the actions."
        if search.has_forgotten:
            yield f"There were more than {MAX_CELLS:,} places, so the best known were forgotten."


def _has_moved(trail: Trail) -> bool:
    first, last = trail.samples[0].place, trail.place
    return bool(first and last and first[::2] != last[::2])
