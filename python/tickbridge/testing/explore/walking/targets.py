"""The targets of `--reach`. One counts as reached only when a fresh game reaches it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tickbridge.common.text import counted
from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.explore.candidates import TARGET, Candidate
from tickbridge.testing.explore.executor import Execution
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.incidents import Incident
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.plugins import Objective
from tickbridge.testing.explore.results import Target
from tickbridge.testing.explore.walking import reaching
from tickbridge.testing.explore.walking.game import WalkedGame, cut_short
from tickbridge.testing.walking.steering import PREFIX
from tickbridge.testing.walking.trail import Place

_UNTIL_TOLD = 2  # ticks from a touch to the end of a route that shows it


class Targets(Objective):
    """It hears of targets from the game's events.

    Attributes:
        matched: The names to reach that something has had.
        unjudged: The targets in scenes that have several players.
    """

    kinds = (TARGET,)

    def __init__(self, fuzzer: Fuzzer, game: WalkedGame) -> None:
        self.matched: set[str] = set()
        self.unjudged: set[str] = set()
        self._fuzzer, self._game = fuzzer, game
        self._proofs: Counter[str] = Counter()
        self._shown: dict[str, Playthrough] = {}  # by the last fresh game
        self._shown_trail: list[Place] = []
        self._shown_until = 0

    @property
    def are_all_reached(self) -> bool:
        reach, targets = self._fuzzer.settings.reach, self._game.search.targets.values()
        return bool(reach) and self.matched >= set(reach) and all(t.is_reached for t in targets)

    def catch_up(self) -> None:
        """Other workers and earlier runs have routes too, and a route may have failed its proof."""
        for name in self._game.search.targets:
            candidate = self._fuzzer.candidates.get(TARGET, name)
            self._game.search.set_reached(name, bool(candidate and candidate.route is not None))

    def check(self, execution: Execution) -> None:
        for name, playthrough in self._hear(execution):
            known, target = (
                self._fuzzer.candidates.get(TARGET, name),
                self._game.search.targets[name],
            )
            if known is None or known.wants(playthrough):
                candidate = Candidate(TARGET, name, name, target.scene, target.place)
                self._fuzzer.report(candidate, playthrough)
                self._game.search.set_reached(name)

    def shows(self, candidate: Candidate, route: Sequence[RouteStep]) -> bool:
        execution = self._fuzzer.executor.perform(*route)
        self._shown = dict(reversed(list(self._hear(execution))))
        self._shown_trail, self._shown_until = self._game.last_places(), execution.playthrough.tick
        if candidate.cause in self._shown:
            self._take_shown(candidate)
        return candidate.cause in self._shown

    def cost(self, candidate: Candidate) -> int:
        return 0

    def may_shorten(self, candidate: Candidate) -> bool:
        return False  # Without any stretch of a walk, the rest leads elsewhere.

    def settle(self, candidate: Candidate) -> None:
        """Its recording proves each target on its way. One that fails goes back to the search."""
        fuzzer = self._fuzzer
        self._proofs[candidate.cause] += 1
        candidate.found_at = min(candidate.found_at, fuzzer.executor.ticks)  # an earlier run's
        may_retry = self._proofs[candidate.cause] < reaching.MOST_PROOFS
        has_ticks = fuzzer.executor.ticks + candidate.tick < fuzzer.executor.limit
        if may_retry and has_ticks and not candidate.confirmed:
            candidate.route, candidate.is_settled = None, False
        for name in self._shown if candidate.confirmed else ():
            other = fuzzer.candidates.add(
                Candidate(TARGET, name, name, found_at=fuzzer.executor.ticks)
            )
            if other and not other.confirmed:
                other.confirmed = other.is_settled = True
                other.recording, other.doubt = candidate.recording, ""
                self._take_shown(other)
        self.catch_up()

    def describe_break(self, candidate: Candidate) -> str:
        if candidate.cause not in self._game.search.targets:  # It is gone, or no longer asked for.
            return ""
        seconds = candidate.tick / self._fuzzer.executor.tick_rate
        return reaching.describe_break(candidate.cause, candidate.trail, self._shown_trail, seconds)

    def list_results(self, ticks: int) -> Iterator[Target]:
        for target in self._game.search.targets.values():
            found = self._fuzzer.candidates.get(TARGET, target.name)
            yield reaching.result_of(target, found, self._game.search, ticks)

    def describe_gaps(self) -> Iterator[str]:
        if self.unjudged:
            scenes = ", ".join(sorted({name.partition(":")[0] for name in self.unjudged}))
            yield (
                f"{counted(len(self.unjudged), 'target')} in {scenes} did not count, since several "
                "nodes there could be the player. Explore that with --scene and --player."
            )

    def _take_shown(self, candidate: Candidate) -> None:
        target, playthrough = (
            self._game.search.targets[candidate.cause],
            self._shown[candidate.cause],
        )
        candidate.take_route(playthrough)
        later = (self._shown_until - playthrough.tick) // self._game.period
        candidate.trail = self._shown_trail[: max(len(self._shown_trail) - later, 0)]
        candidate.scene, candidate.position = target.scene, target.place

    def _hear(self, execution: Execution) -> Iterator[tuple[str, Playthrough]]:
        """Notes the new targets, and gives each that was reached with the way there."""
        ways = {"": execution.playthrough}  # by the tick that the addon has told
        for incident in execution.incidents:
            if incident.kind == "target":
                self._announce(incident)
            elif incident.kind == f"{PREFIX}unjudged":
                self.unjudged.add(incident.text)
            elif incident.kind == "reached" and incident.text in self._game.search.targets:
                tick = incident.source if incident.source.isdecimal() else ""
                if tick not in ways:
                    ways[tick] = cut_short(execution.playthrough, int(tick) + _UNTIL_TOLD)
                yield incident.text, ways[tick]

    def _announce(self, incident: Incident) -> None:
        """Unlike a game's own script, the addon also tells the level."""
        source, _, scene = incident.source.partition("\n")
        if wanted := reaching.match(self._fuzzer.settings.reach, incident.text, source):
            self.matched |= wanted
            self._game.search.announce(
                incident.text, scene or self._fuzzer.scene, incident.position
            )
