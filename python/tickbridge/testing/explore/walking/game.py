"""The fuzzer's game, as the walking search sees it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from tickbridge.testing.driver.route import Steer
from tickbridge.testing.explore.executor import Execution
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.incidents import Incident
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.plugins import Objective
from tickbridge.testing.walking import steering
from tickbridge.testing.walking.moves import Burst, Control, Return
from tickbridge.testing.walking.search import WalkingSearch
from tickbridge.testing.walking.trail import Place, Trail

_SECONDS_BETWEEN_SNAPSHOTS = 4  # of play on new ground


class WalkedGame(Objective):
    """It plays that search's requests. In the playthrough, plain steps take each burst's place."""

    def __init__(self, fuzzer: Fuzzer, has_driver: bool) -> None:
        self._has_driver = has_driver
        self._fuzzer = fuzzer
        self._executor = fuzzer.executor
        self._controls: Sequence[Control] = ()
        settings = fuzzer.settings
        begin = (f"{steering.PREFIX}begin", settings.player or "", list(settings.reach))
        fuzzer.executor.first_calls.append(begin)

    @cached_property
    def search(self) -> WalkingSearch:
        """Ask only once a game has told of its actions."""
        controls = steering.controls_of(self._executor.setup.pressed)
        is_free = self._has_driver and not self._fuzzer.settings.actions
        spare = steering.usual_keys() if is_free else []
        return WalkingSearch(controls, spare, self._fuzzer.random, has_bounds=self._has_driver)

    @property
    def period(self) -> int:
        return steering.period_of(self._executor.tick_rate)

    def describe(self) -> Trail:
        """The running game as it stands."""
        trail = self._read(self._executor.call(f"{steering.PREFIX}describe"))
        self.search.note_areas(trail)
        return trail

    def last_places(self) -> list[Place]:
        """The player's, one for each decision of the last minute in this level."""
        places = self._executor.call(f"{steering.PREFIX}get_trail") or ()
        return [tuple(round(number, 2) for number in place) for place in places]

    def play(self, request: Burst | Return) -> Trail:
        executor = self._executor
        if isinstance(request, Return):
            before = executor.ticks
            self._fuzzer.return_to(cut_short(request.route, request.tick))
            trail = self.describe()
            trail.replayed = executor.ticks - before
            return trail
        self._controls = request.controls
        step = steering.step_of(request, self.period, executor.limit - executor.ticks - 2)
        execution = self._fuzzer.execute(step)
        trail = self._read(execution.value)
        trail.has_crashed = any(each.kind == "crash" for each in execution.incidents)
        return trail

    def keep_if_far(self) -> None:
        """After new ground, to which the search is likely to return."""
        executor = self._executor
        if executor.unkept_ticks >= _SECONDS_BETWEEN_SNAPSHOTS * executor.tick_rate:
            executor.keep()

    def check(self, execution: Execution) -> None:
        played = execution.playthrough
        if not (played.before and played.steps and isinstance(played.steps[0], Steer)):
            return
        start, executor = played.before.tick, self._executor
        told = (each.text for each in execution.incidents if each.kind == steering.HELD)
        end = None if execution.value is None else played.tick
        steps, end = steering.as_played(self._controls, told, start, end, self.period)
        executor.ticks += end - played.tick
        played.steps, played.tick = tuple(steps), end
        executor.troubles = [
            self._pin_down(each, execution) if way is played else (each, way)
            for each, way in executor.troubles
        ]

    def _pin_down(self, trouble: Incident, execution: Execution) -> tuple[Incident, Playthrough]:
        """A burst goes on after trouble, which belongs to the decision that was told before it."""
        played, earlier = execution.playthrough, takewhile(trouble.__ne__, execution.incidents)
        decisions = [each for each in earlier if each.kind == steering.HELD]
        if not (decisions and played.before):
            return trouble, played
        tick = played.before.tick + int(decisions[-1].text.split()[0]) + self.period
        placed = trouble._replace(position=trouble.position or decisions[-1].position)
        return placed, cut_short(played, tick)

    def _read(self, reply: Trail | Sequence[object] | None) -> Trail:
        if isinstance(reply, Trail):  # An agent's executor steers by itself.
            return reply
        playthrough = self._executor.playthrough
        return steering.read_trail(reply, playthrough, playthrough.tick, self.period)


def cut_short(playthrough: Playthrough, tick: int) -> Playthrough:
    """As far as that tick, or the end of a step that is then under way."""
    while playthrough.before and playthrough.before.tick >= tick:
        playthrough = playthrough.before
    if tick >= playthrough.tick:
        return playthrough
    steps = steering.cut_short(playthrough.steps, tick, playthrough.tick)
    return Playthrough(playthrough.before, tuple(steps), steps[-1].tick)
