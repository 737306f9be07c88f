"""A game under test."""

import io
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.common.files import write_if_different
from tickbridge.common.text import counted
from tickbridge.common.validation import Fraction, Text, checked
from tickbridge.errors import InputError
from tickbridge.testing.driver import route
from tickbridge.testing.driver.driver import Screen
from tickbridge.testing.scripted.devices import Gamepad, Mouse, Touchscreen
from tickbridge.testing.scripted.locator import Scope
from tickbridge.testing.scripted.session import GameSession, spell_call

if TYPE_CHECKING:
    from PIL import Image

    from tickbridge.policy import Policy
    from tickbridge.policy.loading import Source

__tracebackhide__ = True

_Result = TypeVar("_Result")


class Game(Scope):
    """Time passes only in `step`, in actions and in waits. `open_game` makes one.

    Attributes:
        stored_screenshots: The folder from which `to_have_screenshot` counts its paths.
    """

    def __init__(self, session: GameSession) -> None:
        super().__init__(session)
        self.mouse = Mouse(session)
        self.touchscreen = Touchscreen(session)
        self.gamepad = Gamepad(session)
        self.stored_screenshots = Path()

    def __repr__(self) -> str:
        return "game"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._session.close(error)

    def close(self) -> None:
        """Ends the game, and raises for a script error that no step has yet raised for."""
        self._session.close()

    def conclude(self, error: BaseException | None) -> None:
        """For a test runner: the test has ended, with this error or none. `close` follows."""
        self._session.conclude(error)

    @property
    def tick(self) -> int:
        """How many ticks the game has run, paused or not."""
        return self._session.driver.tick

    @property
    def scene(self) -> str:
        """The current scene's file. It is empty between two scenes."""
        return self.screen().scene

    def output(self) -> str:
        """The last lines that the game printed."""
        return self._session.driver.hub.output()

    def screen(self) -> Screen:
        """What shows and says something, or can be operated."""
        with self._session.doing("screen()"):
            return self._session.driver.list_screen()

    def step(self, ticks: int = 1) -> None:
        self._session.perform(spell_call("step", ticks), route.Advance(ticks=ticks))

    def step_to(self, tick: int) -> None:
        """Runs until `game.tick` is that, unless it is past it already."""
        self._session.perform(spell_call("step_to", tick), route.Advance(tick=tick, ticks=0))

    def key(self, key: str, *, ticks: int = 1) -> None:
        """Holds a key, such as "Enter", "A" or "Ctrl+S", for that many ticks."""
        step = route.Hold(device="key", name=key, ticks=ticks)
        self._session.perform(spell_call("key", key, ticks=None if ticks == 1 else ticks), step)

    def key_down(self, key: str, *, physical: str = "", text: str = "") -> None:
        """Keeps it down until `key_up`. If it is down already, it repeats.

        Args:
            physical: For another layout: the key that a US keyboard has in its place.
            text: The character that it types, if a US keyboard would type another.
        """
        step = route.Switch(device="key", name=key, down=True, physical=physical, text=text)
        self._session.perform(spell_call("key_down", key), step)

    def key_up(self, key: str, *, physical: str = "") -> None:
        step = route.Switch(device="key", name=key, down=False, physical=physical)
        self._session.perform(spell_call("key_up", key), step)

    def type(self, text: str) -> None:
        """Types one character a tick, into whatever has the focus."""
        self._session.perform(spell_call("type", text), route.Type(text=text))

    def press(self, action: str, *, ticks: int = 1, strength: float = 1.0) -> None:
        """Holds an action of the Input Map for that many ticks, through one of its bindings."""
        strength = checked(Fraction, strength, "strength")
        step = route.Hold(device="action", name=action, ticks=ticks, strength=strength)
        self._session.perform(
            spell_call("press", action, ticks=None if ticks == 1 else ticks), step
        )

    def hold(self, action: str) -> None:
        """Holds an action until `release`."""
        self._switch("hold", action, True)

    def release(self, action: str) -> None:
        self._switch("release", action, False)

    def wait_for_scene(self, scene: str, *, timeout: int | None = None) -> None:
        """Waits until the current scene is this file, or has a path that ends so."""
        ending = checked(Text, scene, "scene").removeprefix("res:/")
        ending = "/" + ending.removeprefix("/") + ("" if Path(ending).suffix else ".tscn")
        ticks = self._ticks(timeout)
        step = route.WaitFor(subject="scene", test="ends_with", value=ending, timeout=ticks)
        self._session.perform(spell_call("wait_for_scene", scene), step)

    def wait_until(
        self, condition: Callable[[], _Result], *, timeout: int | None = None
    ) -> _Result:
        """Steps until the function returns something true, and returns that.

        It is called in every tick, which is much slower than `expect`.
        """
        ticks = checked(route.Ticks, self._ticks(timeout), "timeout")
        spelt = f"wait_until({getattr(condition, '__name__', condition)})"
        deadline = self.tick + ticks
        with self._session.grouping(spelt):
            while not (result := condition()) and self.tick < deadline:
                self.step()
        if not result:
            raise self._session.fail(f"{spelt}: still {result!r} after {counted(ticks, 'tick')}.")
        return result

    @contextmanager
    def expect_quit(self, *, timeout: int | None = None) -> Iterator[None]:
        """The game must quit within the `with` block, or soon after. Otherwise quitting fails."""
        session, ticks = self._session, self._ticks(timeout)
        session.awaits_quit = True
        try:
            yield
            if not session.loss:
                session.perform("expect_quit(), at its end", route.Advance(ticks=ticks))
        finally:
            session.awaits_quit = False
        if not session.loss:
            raise session.fail(f"expect_quit(): it still runs after {counted(ticks, 'tick')}.")

    def play(
        self,
        policy: "Source",
        ticks: int,
        *,
        behavior: str | None = None,
        deterministic: bool = False,
    ) -> None:
        """Lets a policy decide for the game's agents, or for those of one behavior.

        Args:
            policy: As for `tickbridge.load_policy`.
        """
        from tickbridge.policy import load_policy

        driver = self._session.driver
        policies: dict[str, Policy] = {}

        def decide(batches: Mapping[str, Batch]) -> dict[str, Actions]:
            for name in batches.keys() - policies.keys():
                if behavior in (None, name):
                    spec, seed = driver.hub.behaviors[name], driver.run.seed
                    seed = None if seed is None else seed + driver.tick
                    policies[name] = load_policy(
                        policy, spec, deterministic=deterministic, seed=seed
                    )
            return {name: policies[name].act(batches[name]) for name in batches if name in policies}

        spelt = spell_call("play", policy, ticks, behavior=behavior)
        with self._session.doing(spelt):
            driver.perform(route.Advance(ticks=ticks), decide=decide)
        if not policies:
            known = ", ".join(map(repr, driver.hub.behaviors)) or "none"
            raise self._session.fail(f"{spelt}: no agent decided. The game's behaviors: {known}.")

    def screenshot(self, path: str | os.PathLike[str] | None = None) -> "Image.Image":
        """Returns what a player would see, and with a path, saves it as PNG."""
        with self._session.doing(spell_call("screenshot", *filter(None, [path]))):
            picture = self._session.photographer.take_picture()
        if path is not None:
            save_picture(picture, Path(path))
        return picture

    def _switch(self, verb: str, action: str, down: bool) -> None:
        step = route.Switch(device="action", name=action, down=down)
        self._session.perform(spell_call(verb, action), step)


def save_picture(picture: "Image.Image", path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise InputError(f"A screenshot is saved as PNG, so {path} must end in .png.")
    content = io.BytesIO()
    picture.save(content, "PNG")
    try:
        write_if_different(path, content.getvalue())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
