"""Locators: descriptions of nodes, which are looked up anew each time that they are used."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tickbridge.common.validation import checked
from tickbridge.errors import InputError
from tickbridge.testing.driver import route
from tickbridge.testing.driver.driver import Matches
from tickbridge.testing.scripted.session import GameSession, spell_call

__tracebackhide__ = True

DEFAULT_WALK_BUDGET = 200_000  # ticks

_listeners = itertools.count(1)


class Scope:
    """What nodes are looked for in: the whole game, or the matches of a locator."""

    def __init__(self, session: GameSession, target: route.Target = (), spelt: str = "") -> None:
        self._session = session
        self._target = target
        self._spelt = spelt

    def get(self, name: str) -> "Locator":
        """By name, by the end of a path, by group or by class. `*` and `?` are wildcards."""
        return self._narrow(route.ByName(name), spell_call("get", name))

    def get_by_text(self, text: str, *, exact: bool = False) -> "Locator":
        """Those that say exactly this; or with none, and unless `exact`, those that contain it."""
        spelt = spell_call("get_by_text", text, exact=exact or None)
        return self._narrow(route.ByText(text, exact), spelt)

    def _narrow(self, by: route.Filter, spelt: str) -> "Locator":
        route.to_message(by)  # A wrong argument is refused where it is written.
        return Locator(self._session, (*self._target, by), f"{self._spelt}.{spelt}".lstrip("."))

    def _ticks(self, timeout: int | None) -> int:
        return self._session.timeout if timeout is None else timeout


class Locator(Scope):
    """An action waits until exactly one match can take it. A read takes no time, and never waits.

    In every action, `timeout` is in ticks, `position` is a point in the node's own coordinates,
    and `force` aims at a node that is hidden, disabled or covered.
    """

    __iter__ = None  # or Python would count through `locator[0]`, `locator[1]` and so on

    def __repr__(self) -> str:
        return self._spelt

    def __bool__(self) -> bool:
        raise InputError(f"{self} is neither true nor false. Use expect({self}), or its count().")

    @property
    def first(self) -> "Locator":
        return self._narrow(route.AtIndex(0), "first")

    @property
    def last(self) -> "Locator":
        return self._narrow(route.AtIndex(-1), "last")

    @property
    def visible(self) -> "Locator":
        """The matches that show."""
        return self._narrow(route.Visible(), "visible")

    def nth(self, index: int) -> "Locator":
        """In the order of the scene tree, from 0."""
        return self._narrow(route.AtIndex(index), spell_call("nth", index))

    def filter(
        self, *, has_text: str | None = None, has: Mapping[str, Any] | None = None
    ) -> "Locator":
        """The matches that say this, themselves or below them, and that have these properties."""
        found = self
        if has_text is not None:
            found = found._narrow(
                route.Containing(has_text), spell_call("filter", has_text=has_text)
            )
        for name, value in (has or {}).items():
            found = found._narrow(
                route.Having(name, value), spell_call("filter", has={name: value})
            )
        return found

    def click(
        self,
        *,
        button: str = "left",
        count: int = 1,
        ticks: int = 1,
        position: Sequence[float] | None = None,
        force: bool = False,
        timeout: int | None = None,
    ) -> None:
        """Holds the button, such as "right" or "Shift+left", for `ticks`."""
        aim = self._aim(position, force, timeout)
        spelt = spell_call(
            "click",
            button=None if button == "left" else button,
            count=None if count == 1 else count,
        )
        self._do(spelt, route.Click(button=button, count=count, ticks=ticks, **aim))

    def hover(
        self,
        *,
        position: Sequence[float] | None = None,
        force: bool = False,
        timeout: int | None = None,
    ) -> None:
        """Points at it. A captured mouse turns the camera until it is in the middle."""
        self._do("hover()", route.Hover(**self._aim(position, force, timeout)))

    def tap(
        self,
        *,
        count: int = 1,
        ticks: int = 1,
        position: Sequence[float] | None = None,
        force: bool = False,
        timeout: int | None = None,
    ) -> None:
        self._do(
            "tap()", route.Tap(count=count, ticks=ticks, **self._aim(position, force, timeout))
        )

    def wheel(self, direction: str = "down", count: int = 1, *, timeout: int | None = None) -> None:
        aim = self._aim(None, False, timeout)
        step = route.Click(button=f"wheel_{direction}", count=count, **aim)
        self._do(spell_call("wheel", direction, count), step)

    def drag_to(
        self,
        to: "Locator | Sequence[float]",
        *,
        button: str = "left",
        touch: bool = False,
        ticks: int = 12,
        position: Sequence[float] | None = None,
        target_position: Sequence[float] | None = None,
        force: bool = False,
        timeout: int | None = None,
    ) -> None:
        """Drags it to another locator, or to a point on the screen, over that many ticks."""
        end = place_of(to, target_position)
        aim = self._aim(position, force, timeout)
        step = route.Drag(to=end, button=button, touch=touch, ticks=ticks, **aim)
        self._do(spell_call("drag_to", to), step)

    def fill(self, text: str, *, timeout: int | None = None) -> None:
        """Clicks a text field, and types over what it holds."""
        self._do(spell_call("fill", text), route.Fill(text=text, **self._aim(None, False, timeout)))

    def select_option(self, option: str | int, *, timeout: int | None = None) -> None:
        """Chooses from a drop-down, a menu, an ItemList or tabs, by text or by index."""
        step = route.Select(option=option, **self._aim(None, False, timeout))
        self._do(spell_call("select_option", option), step)

    def walk_to(
        self,
        *,
        player: str = "",
        actions: Sequence[str] = (),
        keys: Sequence[str] = (),
        within: float = 0.0,
        budget: int = DEFAULT_WALK_BUDGET,
        timeout: int | None = None,
    ) -> None:
        """Searches copies of the game for a way to it, and then walks that way with real input.

        Args:
            player: A name, path, group or class. By default the player is guessed.
            actions: Those that it may press, beside `keys`. By default, the game's own.
            within: A distance in the game's units that is near enough, in place of a touch.
            budget: The ticks that the copies may play in all.
        """
        from tickbridge.testing.scripted.wayfinding import walk

        step = route.WalkTo(
            target=self._target,
            player=player,
            actions=actions,
            keys=keys,
            within=within,
            timeout=self._ticks(timeout),
        )
        budget = checked(route.Duration, budget, "budget")
        with self._session.doing(f"{self}.walk_to()"):
            walk(self._session.driver, step, budget, self._session.relauncher)

    def __getitem__(self, name: str) -> Any:
        """Reads a property, or a part of one, such as "position.x" or "stats.health"."""
        with self._session.doing(f"{self}[{name!r}]"):
            return self._session.driver.read(self._target, name)

    def __setitem__(self, name: str, value: Any) -> None:
        step = route.Write(target=self._target, property=name, value=_sendable(value))
        self._session.perform(f"{self}[{name!r}] = {value!r:.200}", step)

    def call(self, method: str, *arguments: Any) -> Any:
        """Calls a method, and returns its result. A locator as an argument stands for its node."""
        step = route.CallMethod(target=self._target, method=method, arguments=_sendable(arguments))
        return self._do(spell_call("call", method, *arguments), step)

    def count(self) -> int:
        return self._find("count()").count

    def all(self) -> list["Locator"]:
        return [self.nth(index) for index in range(self.count())]

    def is_visible(self) -> bool:
        """Whether any match shows."""
        return self.visible.count() > 0

    def is_enabled(self) -> bool:
        return bool(self._observe("is_enabled()", "enabled"))

    def text(self) -> str:
        """What it says; for a node with no text of its own, what those that show below it say."""
        return str(self._observe("text()", "text"))

    def wait_for_signal(self, signal: str, *, timeout: int | None = None) -> list[Any]:
        """Lets time pass until it is next emitted, and returns its arguments."""
        listen, wait = self._signal_steps(signal, timeout)
        return list(self._do(spell_call("wait_for_signal", signal), listen, wait) or [])

    @contextmanager
    def expect_signal(self, signal: str, *, timeout: int | None = None) -> Iterator[list[Any]]:
        """Waits, at the end of a `with` block, for a signal that came within it or comes after.

        The list that it gives then holds the signal's arguments.
        """
        listen, wait = self._signal_steps(signal, timeout)
        arguments: list[Any] = []
        self._do(spell_call("expect_signal", signal), listen)
        yield arguments
        arguments += self._do(f"expect_signal({signal!r}), at its end", wait) or []

    def _signal_steps(self, signal: str, timeout: int | None) -> tuple[route.Listen, route.WaitFor]:
        listener, ticks = next(_listeners), self._ticks(timeout)
        listen = route.Listen(target=self._target, signal=signal, listener=listener, timeout=ticks)
        return listen, route.WaitFor(subject="signal", value=listener, timeout=ticks)

    def _observe(self, spelt: str, subject: route.Observable) -> Any:
        """A wait for anything but nothing ends at once, with what it has found."""
        step = route.WaitFor(
            target=self._target, subject=subject, value=None, negated=True, timeout=0
        )
        return self._do(spelt, step)

    def _find(self, spelt: str) -> Matches:
        with self._session.doing(f"{self}.{spelt}"):
            return self._session.driver.find(self._target)

    def _do(self, spelt: str, *steps: route.RouteStep) -> Any:
        return self._session.perform(f"{self}.{spelt}", *steps)

    def _aim(self, position: object, force: bool, timeout: int | None) -> dict[str, Any]:
        ticks = self._ticks(timeout)
        return {"target": self._target, "position": position, "force": force, "timeout": ticks}


def place_of(end: Locator | Sequence[float], position: Sequence[float] | None) -> route.Place:
    """Where a drag ends: at a position within a locator's node, or at a point on the screen."""
    if isinstance(end, Locator):
        return route.Place(end._target, _unchecked(position))
    if end is None:
        raise InputError("A drag needs a locator, or a point on the screen, to end at.")
    return route.Place(position=_unchecked(end))


def _unchecked(value: object) -> Any:
    """A step checks its fields as it is sent."""
    return value


def _sendable(value: Any) -> Any:
    if isinstance(value, Locator):
        return {"$target": [route.to_message(each) for each in value._target]}
    return tuple(map(_sendable, value)) if isinstance(value, list | tuple) else value
