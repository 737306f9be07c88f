"""Pictures of a headless game, from a second one that draws and that repeats its steps."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

from tickbridge.errors import BridgeError, EngineLostError
from tickbridge.testing.driver.driver import Driver
from tickbridge.testing.driver.route import Advance, CallMethod, Write

if TYPE_CHECKING:
    from PIL import Image

_FIRST_DRAWN_TICK = 2  # Godot has laid out and drawn nothing before it.
_STARTUP_SECONDS = 300.0  # A first start compiles shaders, slowly without a GPU.


def is_drawn_up_to_date(driver: Driver) -> bool:
    """What a write or a call changes is drawn only once the game has run on."""
    for step in reversed(driver.route):
        if step.tick < driver.tick:
            break
        if isinstance(step, Write | CallMethod):
            return False
    return driver.tick >= _FIRST_DRAWN_TICK


class DrawnCopy:
    """It follows the original as far as it is asked to, and never goes back.

    Attributes:
        is_spent: It has run ahead of the original for a picture, and can follow it no further.

    Raises:
        InputError: There is no display, and none can be started.
    """

    def __init__(self, original: Driver) -> None:
        run = replace(original.run, show=False, game_output=False)
        if run.startup_timeout is not None:
            run = replace(run, startup_timeout=max(run.startup_timeout, _STARTUP_SECONDS))
        self.driver = Driver(run, drawn=True, quiet=True)
        self.is_spent = False
        self._original = original

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.driver.close()

    def follow(self, turns: int) -> None:
        """Repeats the original's turns, until it has taken that many."""
        for turn in self._original.turns[len(self.driver.turns) : turns]:
            self.driver.repeat(turn)

    def catch_up(self) -> None:
        """Follows to the end, and checks that both games show the same.

        Raises:
            BridgeError: They do not.
        """
        self.follow(len(self._original.turns))
        if _what_shows(self.driver) != _what_shows(self._original):
            self.is_spent = True
            raise BridgeError(
                "A second game, which draws, was given the same input and has come out otherwise, "
                "so its picture would be wrong. Give the game a seed, and heed any warning about "
                "threads or the clock; or open it with drawn=True."
            )

    def take_picture(self) -> "Image.Image":
        if not is_drawn_up_to_date(self.driver):
            self.is_spent = True
            self.driver.perform(Advance(ticks=max(_FIRST_DRAWN_TICK - self.driver.tick, 1)))
        return self.driver.screenshot()


class Photographer:
    """Takes pictures of a game, whether it draws or not. Close it with that game."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._copy: DrawnCopy | None = None

    def take_picture(self) -> "Image.Image":
        if self._driver.draws and is_drawn_up_to_date(self._driver):
            return self._driver.screenshot()
        if self._copy is None or self._copy.is_spent:
            self.close()
            self._copy = DrawnCopy(self._driver)
        try:
            self._copy.catch_up()
            return self._copy.take_picture()
        except EngineLostError as error:  # It is not the original that is lost.
            self.close()
            raise BridgeError(f"The game that draws the screenshot was lost. {error}") from None

    def close(self) -> None:
        if self._copy:
            self._copy.driver.close()
        self._copy = None


def _what_shows(driver: Driver) -> object:
    screen = driver.list_screen()
    return driver.tick, screen.scene, [node.text for node in screen.nodes]
