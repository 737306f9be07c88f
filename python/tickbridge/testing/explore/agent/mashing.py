"""Random input for an agent, which gets it past a title screen or a death to where it can walk."""

from collections.abc import Mapping

from tickbridge.testing.driver.route import Advance, RouteStep
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.input_effect import InputEffect
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.plugins import Stage
from tickbridge.testing.walking.steering import PREFIX, controls_of, period_of, switches

_PRESSES, _LONGEST_PRESS = 3, 4  # of one execution; decisions
_PATIENCE = 100  # executions without a player
_MOST_HELD = 2


class Mashing(Stage):
    """Its entries are the moments at which a player comes into play in a new scene."""

    def __init__(self, fuzzer: Fuzzer, effect: InputEffect) -> None:
        self._fuzzer, self._effect = fuzzer, effect
        self._scenes: set[str] = set()
        fuzzer.stages.append(self)

    def adopt(self, novelties: Mapping[Playthrough, float]) -> None:
        """It goes on from the fuzzer's corpus, and keeps nothing of its own."""

    def run(self, ticks: int) -> float:
        fuzzer, executor = self._fuzzer, self._fuzzer.executor
        has_no_player = not executor.is_over and not executor.call(f"{PREFIX}describe").place
        if not has_no_player:  # Otherwise the walk has just come to a menu.
            fuzzer.return_to(fuzzer.random.choice(fuzzer.corpus).playthrough)
        for _ in range(_PATIENCE):
            if fuzzer.execute(*self._make_up_steps()).is_over:
                break
            self._effect.sample()
            trail = executor.call(f"{PREFIX}describe")
            if trail.place and trail.scene not in self._scenes:
                self._scenes.add(trail.scene)
                fuzzer.add_entry(1)
                return 1
            if trail.place:
                break
        return 0

    def _make_up_steps(self) -> list[RouteStep]:
        random, executor = self._fuzzer.random, self._fuzzer.executor
        names, tick = executor.setup.pressed, executor.tick
        controls = controls_of(random.sample(names, min(len(names), _PRESSES * _MOST_HELD)))
        changes = []
        for _ in range(_PRESSES):
            held = random.sample(range(len(controls)), min(len(controls), _MOST_HELD))
            changes.append((tick, sum(1 << index for index in held[: random.randint(1, 2)])))
            tick += random.randint(1, _LONGEST_PRESS) * period_of(executor.tick_rate)
        return [*switches(controls, [*changes, (tick, 0)]), Advance(tick=tick, ticks=0)]
