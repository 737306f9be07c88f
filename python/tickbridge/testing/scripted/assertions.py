"""`expect`: assertions that let the game run until they hold."""

import os
import re
from typing import Any, overload

from tickbridge.common.validation import Fraction, Number, Text, checked
from tickbridge.errors import InputError
from tickbridge.testing.driver import route
from tickbridge.testing.scripted.game import Game, save_picture
from tickbridge.testing.scripted.locator import Locator
from tickbridge.testing.scripted.session import spell_call

__tracebackhide__ = True

_ANY: Any = object()
_REGEX_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
_SAME_COLOUR = 16  # of 255 in each channel; renderers round differently


class LocatorAssertions:
    """Each is checked in every tick, up to `timeout` ticks. Each has an opposite, `not_to_...`.

    Those about one node fail while nothing matches, and so do their opposites.
    """

    def __init__(self, locator: Locator) -> None:
        self._locator = locator

    def to_be_visible(self, *, timeout: int | None = None) -> None:
        self._wait("to_be_visible()", timeout, subject="visible", value=True)

    def to_be_hidden(self, *, timeout: int | None = None) -> None:
        """No match shows, or there is none."""
        self._wait("to_be_hidden()", timeout, subject="visible", value=False)

    def to_be_enabled(self, *, timeout: int | None = None) -> None:
        self._wait("to_be_enabled()", timeout, subject="enabled", value=True)

    def to_be_disabled(self, *, timeout: int | None = None) -> None:
        self._wait("to_be_disabled()", timeout, subject="enabled", value=False)

    def to_be_focused(self, *, timeout: int | None = None) -> None:
        self._wait("to_be_focused()", timeout, subject="focused", value=True)

    def not_to_be_focused(self, *, timeout: int | None = None) -> None:
        self._wait("not_to_be_focused()", timeout, subject="focused", value=False)

    not_to_be_visible, not_to_be_hidden = to_be_hidden, to_be_visible
    not_to_be_enabled, not_to_be_disabled = to_be_disabled, to_be_enabled

    def to_have_text(self, text: str | re.Pattern[str], *, timeout: int | None = None) -> None:
        """The whole text, or a pattern that is found in it."""
        self._text("to_have_text", text, "equals", timeout)

    def not_to_have_text(self, text: str | re.Pattern[str], *, timeout: int | None = None) -> None:
        self._text("not_to_have_text", text, "equals", timeout)

    def to_contain_text(self, text: str | re.Pattern[str], *, timeout: int | None = None) -> None:
        self._text("to_contain_text", text, "contains", timeout)

    def not_to_contain_text(
        self, text: str | re.Pattern[str], *, timeout: int | None = None
    ) -> None:
        self._text("not_to_contain_text", text, "contains", timeout)

    def to_have_count(
        self, count: int = _ANY, *, timeout: int | None = None, **bounds: int
    ) -> None:
        """Hidden matches count too. Takes bounds as `to_have` does."""
        self._compare("to_have_count", None, count, bounds, timeout)

    def not_to_have_count(self, count: int, *, timeout: int | None = None) -> None:
        self._compare("not_to_have_count", None, count, {}, timeout)

    def to_have(
        self, name: str, value: Any = _ANY, *, timeout: int | None = None, **bounds: float
    ) -> None:
        """A property has this value, or lies within bounds.

        Args:
            bounds: `above`, `at_least`, `below` and `at_most`; or beside a value, its `tolerance`.
        """
        self._compare("to_have", checked(Text, name, "property"), value, bounds, timeout)

    def not_to_have(
        self, name: str, value: Any = _ANY, *, timeout: int | None = None, **bounds: float
    ) -> None:
        self._compare("not_to_have", checked(Text, name, "property"), value, bounds, timeout)

    def _text(self, verb: str, text: object, test: str, timeout: int | None) -> None:
        if isinstance(text, re.Pattern):
            flags = "".join(letter for flag, letter in _REGEX_FLAGS.items() if text.flags & flag)
            test, value = "matches", f"(*UCP)(?{flags}){text.pattern}"
        else:
            value = re.sub(r"[ \t\r\n]+", " ", checked(str, text, "text")).strip(" ")
        negated = verb.startswith("not_")
        spelt = spell_call(verb, text)
        self._wait(spelt, timeout, subject="text", test=test, value=value, negated=negated)

    def _compare(
        self, verb: str, name: str | None, value: Any, bounds: dict[str, Any], timeout: int | None
    ) -> None:
        given = [] if value is _ANY else [value]
        spelt = spell_call(verb, *filter(None, [name]), *given, **bounds)
        allowed = {"tolerance"} if given else {"above", "at_least", "below", "at_most"}
        if not (given or bounds) or bounds.keys() - allowed:
            raise InputError(
                f"{spelt} needs a value, perhaps with a tolerance; or else any of above, at_least, "
                "below and at_most."
            )
        for key, bound in bounds.items():
            checked(Number, bound, key)
        if given and name is None:
            checked(route.Ticks, value, "count")
        fields = {"value": value, **bounds} if given else {"test": "within", "value": bounds}
        subject = "count" if name is None else "property"
        negated = verb.startswith("not_")
        self._wait(spelt, timeout, subject=subject, property=name or "", negated=negated, **fields)

    def _wait(self, spelt: str, timeout: int | None, **fields: Any) -> None:
        locator = self._locator
        step = route.WaitFor(target=locator._target, timeout=locator._ticks(timeout), **fields)
        locator._session.perform(f"expect({locator}).{spelt}", step)


class GameAssertions:
    def __init__(self, game: Game) -> None:
        self._game = game

    def to_have_scene(self, scene: str, *, timeout: int | None = None) -> None:
        self._game.wait_for_scene(scene, timeout=timeout)

    def to_have_screenshot(self, path: str | os.PathLike[str], *, tolerance: float = 0.0) -> None:
        """The screen looks, now, as this PNG does. If there is none, it is written, and this fails.

        Args:
            tolerance: The share of the pixels that may differ, from 0 to 1.
        """
        import numpy as np
        from PIL import Image

        tolerance = checked(Fraction, tolerance, "tolerance")
        file, session = self._game.stored_screenshots / path, self._game._session
        spelt = spell_call("expect(game).to_have_screenshot", os.fspath(path))
        with session.doing(spelt):
            seen = session.photographer.take_picture()
        if not file.exists():
            save_picture(seen, file)
            raise session.fail(
                f"{spelt}: {file} was missing. It is written now: check it, and rerun."
            )
        try:
            with Image.open(file) as opened:
                stored = opened.convert("RGB")
        except (OSError, Image.DecompressionBombError) as error:
            raise InputError(f"{file} cannot be read as a picture: {error}") from None
        pictures = {"Stored": stored}
        if stored.size != seen.size:
            found = "the screen is {} by {} pixels, and not {} by {}".format(
                *seen.size, *stored.size
            )
        else:
            pixels = np.asarray(seen, np.int16)
            differs = np.abs(pixels - np.asarray(stored)).max(axis=2) > _SAME_COLOUR
            if differs.mean() <= tolerance:
                return
            found = f"{differs.sum():,} pixels differ ({differs.mean():.3%})"
            marked = np.where(differs[..., None], (255, 0, 0), pixels // 3).astype(np.uint8)
            pictures["Differences, in red"] = Image.fromarray(marked)
        raise session.fail(f"{spelt}: {found}. To accept the change, delete {file}.", pictures)


@overload
def expect(subject: Locator) -> LocatorAssertions: ...
@overload
def expect(subject: Game) -> GameAssertions: ...
def expect(subject: Locator | Game) -> LocatorAssertions | GameAssertions:
    """Assertions about a locator's nodes, or about the whole game."""
    if isinstance(subject, Locator):
        return LocatorAssertions(subject)
    if isinstance(subject, Game):
        return GameAssertions(subject)
    raise InputError(
        f"expect takes a locator or a game, and not {subject!r:.80}. Write "
        'expect(game.get("Player")).to_have("health", 5), or use a plain assert.'
    )
