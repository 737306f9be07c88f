"""The devices of a game under test, for input that names no node."""

from collections.abc import Sequence

from tickbridge.testing.driver import route
from tickbridge.testing.scripted.locator import Locator, place_of
from tickbridge.testing.scripted.session import GameSession, spell_call

__tracebackhide__ = True


class _Device:
    def __init__(self, session: GameSession) -> None:
        self._session = session

    def _do(self, name: str, step: route.RouteStep, *arguments: object) -> None:
        device = type(self).__name__.lower()
        self._session.perform(spell_call(f"{device}.{name}", *arguments), step)


class Mouse(_Device):
    """Points are in the project's own units, as the editor shows them, whatever the stretch."""

    def move(self, x: float, y: float) -> None:
        self._do("move", route.Hover(position=(x, y), force=True), x, y)

    def place(self, x: float, y: float) -> None:
        """As `move`, but it takes no time."""
        self._do("place", route.Point(position=(x, y)), x, y)

    def move_by(self, x: float, y: float, *, ticks: int = 1) -> None:
        """Relative motion in pixels, spread over that many ticks. It turns a captured mouse."""
        self._do("move_by", route.MoveBy(pixels=(x, y), ticks=ticks), x, y)

    def click(
        self,
        x: float | None = None,
        y: float | None = None,
        *,
        button: str = "left",
        count: int = 1,
        ticks: int = 1,
    ) -> None:
        """With no point, it clicks where the pointer is."""
        at = None if x is None and y is None else (x, y)
        step = route.Click(position=at, button=button, count=count, ticks=ticks)  # type: ignore[arg-type]
        self._do("click", step, *(at or ()), button)

    def down(self, button: str = "left", *, double: bool = False) -> None:
        """`double` makes it the second press of a double click."""
        step = route.Switch(device="mouse", name=button, down=True, double=double)
        self._do("down", step, button)

    def up(self, button: str = "left") -> None:
        self._do("up", route.Switch(device="mouse", name=button, down=False), button)

    def wheel(self, direction: str = "down", count: int = 1) -> None:
        """Turns it by `count` notches: "up", "down", "left" or "right"."""
        self._do("wheel", route.Click(button=f"wheel_{direction}", count=count), direction, count)

    def drag(
        self,
        start: Sequence[float],
        end: Locator | Sequence[float],
        *,
        button: str = "left",
        ticks: int = 12,
        target_position: Sequence[float] | None = None,
    ) -> None:
        to = place_of(end, target_position)
        step = route.Drag(position=tuple(start), to=to, button=button, ticks=ticks)
        self._do("drag", step, start, end)


class Touchscreen(_Device):
    def tap(self, x: float, y: float, *, count: int = 1, ticks: int = 1) -> None:
        self._do("tap", route.Tap(position=(x, y), count=count, ticks=ticks), x, y)

    def swipe(
        self,
        start: Sequence[float],
        end: Locator | Sequence[float],
        *,
        ticks: int = 12,
        target_position: Sequence[float] | None = None,
    ) -> None:
        to = place_of(end, target_position)
        step = route.Drag(position=tuple(start), to=to, touch=True, ticks=ticks)
        self._do("swipe", step, start, end)

    def down(self, x: float, y: float, *, finger: int = 0) -> None:
        """Puts the finger down, or slides it if it is down."""
        self._do("down", route.Touch(finger=finger, position=(x, y)), x, y)

    def up(self, *, finger: int = 0) -> None:
        self._do("up", route.Touch(finger=finger))


class Gamepad(_Device):
    """Names are those of Godot's `JoyButton` and `JoyAxis`, such as "a", "dpad_up" or "left_x"."""

    def press(self, button: str, *, ticks: int = 1, pad: int = 0) -> None:
        step = route.Hold(device="pad_button", name=button, ticks=ticks, pad=pad)
        self._do("press", step, button)

    def down(self, button: str, *, pad: int = 0) -> None:
        self._do("down", route.Switch(device="pad_button", name=button, down=True, pad=pad), button)

    def up(self, button: str, *, pad: int = 0) -> None:
        self._do("up", route.Switch(device="pad_button", name=button, down=False, pad=pad), button)

    def axis(self, axis: str, value: float, *, ticks: int | None = None, pad: int = 0) -> None:
        """Leans it for that many ticks, or with none, until it is set again."""
        step: route.RouteStep
        if ticks is None:
            step = route.Switch(device="pad_axis", name=axis, strength=value, down=True, pad=pad)
        else:
            step = route.Hold(device="pad_axis", name=axis, strength=value, ticks=ticks, pad=pad)
        self._do("axis", step, axis, value)
