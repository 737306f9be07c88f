"""The baseline for `explore`: a tester that presses, clicks, drags and types at random."""

from collections.abc import Sequence
from random import Random

from tickbridge.bridge.hub import Event
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.coverage.lcov import Tracefile
from tickbridge.testing.coverage.summary import Coverage
from tickbridge.testing.driver import route
from tickbridge.testing.driver.driver import Driver

LIFE = 3600  # ticks, after which the game is started again


class RandomInput:
    """It is given the game's keys, and half of its clicks and drags aim at what the driver lists.

    Attributes:
        errors: The messages of the game's script errors.
    """

    def __init__(self, keys: Sequence[str], seed: int) -> None:
        self.errors: set[str] = set()
        self.tracefile = Tracefile()
        self._keys = keys
        self._random = Random(seed)

    def play(self, run: RunSpec, ticks: int) -> None:
        with Relauncher() as relauncher:
            while ticks > 0:
                with Driver(run, relauncher=relauncher, listener=self, quiet=True) as driver:
                    while driver.tick < min(ticks, LIFE):
                        pause = route.Advance(ticks=self._random.randint(1, 10))
                        driver.perform(self._choose(driver), pause)
                self.tracefile.merge(Coverage.of(driver.hub.coverage).tracefile())
                ticks -= driver.tick

    def hear_error(self, engine: int, error: ScriptError) -> None:
        self.errors.add(error.message)

    def hear_event(self, event: Event) -> None:
        pass

    def _choose(self, driver: Driver) -> route.RouteStep:
        random = self._random
        if self._keys and random.random() < 0.9:
            return route.Hold(device="key", name=random.choice(self._keys))
        screen = driver.list_screen()
        listed = [node.point for node in screen.nodes if node.point]

        def point() -> tuple[float, float]:
            if listed and random.random() < 0.5:
                return random.choice(listed)
            return random.random() * (screen.size[0] - 1), random.random() * (screen.size[1] - 1)

        steps = (
            route.Click(position=point()),
            route.Click(position=point(), button="right"),
            route.Drag(position=point(), to=route.Place(position=point())),
            route.Type(text=random.choice("abc123")),
        )
        return random.choices(steps, (5, 1, 3, 1))[0]
