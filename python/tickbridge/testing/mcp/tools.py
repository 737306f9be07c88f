"""The tools that an assistant calls. Their signatures and docstrings are what it reads of them."""

import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from tickbridge.common.text import counted, printable
from tickbridge.errors import BridgeError, EngineLostError, InputError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver import route
from tickbridge.testing.driver.drawn_copy import Photographer
from tickbridge.testing.driver.driver import Driver, StepError
from tickbridge.testing.driver.timing import least_ticks
from tickbridge.testing.mcp.labels import Labels, without_captions
from tickbridge.testing.scripted.writing import write_test

MOST_TICKS = 36_000  # of one call
_FIRST_TICKS = 2  # in which Godot lays the screen out
_LONGEST_VALUE = 8_000  # characters
_MOST_ERRORS = 20
_PICTURE_SIZE = (1280, 1280)  # at most

Point = tuple[float, float]


class Tools:
    """One game at a time. Each public method but `close` is a tool, and may raise `BridgeError`."""

    def __init__(self, run: RunSpec) -> None:
        self._run = run
        self._loss: EngineLostError | None = None
        self._start()

    def close(self) -> None:
        self._photographer.close()
        self._driver.close()

    def screen(self) -> str:
        """List what is on screen and can be operated, and the game's input actions."""
        return self._report(with_actions=True)

    def find(self, name: str) -> str:
        """List nodes by name, path, group or class, hidden ones too. * and ? are wildcards."""
        found = self._live.find((route.ByName(name),))
        lines = self._labels.describe(self._live, found.nodes, found.count)
        return "\n".join(lines) or "Nothing matches."

    def click(
        self,
        target: str | Point | None = None,
        button: str = "left",
        count: int = 1,
        ticks: int = 1,
    ) -> str:
        """Click a target, a point [x, y], or where the pointer is. The button may be right,
        middle, wheel_up, wheel_down or Shift+left. count=2 double-clicks; ticks holds it down."""
        return self._do(route.Click(button=button, count=count, ticks=ticks, **self._aim(target)))

    def hover(self, target: str | Point) -> str:
        """Point at it. While the mouse is captured, this turns the camera to a 3D node."""
        return self._do(route.Hover(**self._aim(target)))

    def drag(self, target: str | Point, to: str | Point, ticks: int = 12) -> str:
        """Drag one target or point to another."""
        aim = self._aim(to)
        end = route.Place(aim["target"], aim["position"])
        return self._do(route.Drag(to=end, ticks=ticks, **self._aim(target)))

    def fill(self, target: str, text: str) -> str:
        """Click a text field, and type over what it holds."""
        return self._do(route.Fill(text=text, **self._aim(target)))

    def select(self, target: str, option: str | int) -> str:
        """Choose from a drop-down, a menu, a list or tabs, by text or by index."""
        return self._do(route.Select(option=option, **self._aim(target)))

    def key(self, key: str, ticks: int = 1) -> str:
        """Hold a key, such as Enter, Escape, Space, W, Left or Ctrl+S, for so many ticks."""
        return self._do(route.Hold(device="key", name=key, ticks=ticks))

    def press(self, action: str | list[str], ticks: int = 1) -> str:
        """Hold one of the game's input actions, or several together, for so many ticks."""
        *others, last = [action] if isinstance(action, str) else action or [""]
        downs, ups = (
            [route.Switch(device="action", name=name, down=down) for name in others]
            for down in (True, False)
        )
        try:
            return self._do(*downs, route.Hold(device="action", name=last, ticks=ticks), *ups)
        except StepError:
            with suppress(StepError):
                self._live.perform(*ups)
            raise

    def type_text(self, text: str) -> str:
        """Type into whatever has the focus."""
        return self._do(route.Type(text=text))

    def move_mouse(self, dx: float, dy: float) -> str:
        """Move the mouse by so many pixels, which turns a first-person camera."""
        return self._do(route.MoveBy(pixels=(dx, dy)))

    def step(self, ticks: int = 60) -> str:
        """Let time pass. Most games have 60 ticks a second."""
        return self._do(route.Advance(ticks=ticks))

    def read(self, target: str, property: str) -> str:
        """Read a node's property, or a part of one, such as position.x or stats.cards.0.cost."""
        return self._tell(self._live.read(self._target(target), property))

    def write(self, target: str, property: str, value: Any) -> str:
        """Set a node's property, to prepare a situation. A vector is a list."""
        return self._do(route.Write(target=self._target(target), property=property, value=value))

    def call(self, target: str, method: str, arguments: list[Any] | None = None) -> str:
        """Call a node's method, and return its result."""
        given = tuple(arguments or ())
        step = route.CallMethod(target=self._target(target), method=method, arguments=given)
        return self._tell(self._perform(step))

    def expect(
        self,
        target: str,
        text: str | None = None,
        property: str | None = None,
        value: Any = None,
        visible: bool = True,
    ) -> str:
        """Wait until the target has this whole text; or this value of a property; or else until it
        is visible, or with visible=false hidden or gone. It becomes an assertion of the test."""
        wanted: dict[str, Any] = {"subject": "visible", "value": visible}
        if text is not None and property is not None:
            raise InputError("Give text or property, and not both.")
        if text is not None:
            wanted = {"subject": "text", "value": " ".join(text.split())}
        elif property is not None:
            wanted = {"subject": "property", "property": property, "value": value}
        self._perform(route.WaitFor(target=self._target(target), **wanted))
        return "\n".join([f"It holds at tick {self._driver.tick}.", *self._take_errors()])

    def screenshot(self) -> tuple[bytes, str]:
        """Show what a player sees. The first one starts a renderer, and takes some seconds."""
        width, height = self._live.list_screen().size
        picture, png = self._photographer.take_picture(), io.BytesIO()
        picture.thumbnail(_PICTURE_SIZE)
        picture.save(png, "PNG")
        return png.getvalue(), f"Points run from 0,0 to {width:g},{height:g}."

    def errors(self) -> str:
        """List the game's script errors with file and line, and the last lines that it printed."""
        faults = self._driver.faults
        lines = [f"{counted(len(faults), 'error')}.", *map(str, faults[:_MOST_ERRORS])]
        lines += [str(self._loss)] if self._loss else ["Output:", self._driver.hub.output()]
        return printable("\n".join(lines)[: 2 * _LONGEST_VALUE])

    def restart(self) -> str:
        """Start the game afresh, with its files as they are now, and begin a new test."""
        self.close()
        self._loss = EngineLostError("It did not start again.")
        self._start()
        return self._report(with_actions=True)

    def save_test(self, path: str) -> str:
        """Write all that was done since the start as a pytest file, such as tests/test_shop.py."""
        file = Path(path).expanduser().absolute()
        quits = bool(self._loss and self._loss.quit)
        write_test(file, self._steps, self._run, quits=quits)
        fails = " It fails until the game's errors are fixed." * bool(self._driver.faults)
        source = file.read_text("utf-8")[:_LONGEST_VALUE]
        return f"Wrote {file}. Run it with pytest.{fails}\n\n{source}"

    def _start(self) -> None:
        self._driver = Driver(self._run, quiet=True)
        self._photographer = Photographer(self._driver)
        self._labels = Labels()
        self._steps: list[route.RouteStep] = []
        self._loss = None
        self._errors_told = self._tested_to = 0
        with suppress(EngineLostError):
            self._perform(route.Advance(ticks=_FIRST_TICKS))

    @property
    def _live(self) -> Driver:
        if self._loss:
            raise BridgeError(f"The game is gone; call restart. {self._loss}")
        return self._driver

    def _target(self, words: str) -> route.Target:
        return self._labels.resolve(self._live, words)

    def _aim(self, target: str | Point | None) -> dict[str, Any]:
        if isinstance(target, str):
            return {"target": self._target(target), "position": None}
        return {"target": (), "position": target}

    def _do(self, *steps: route.RouteStep) -> str:
        try:
            self._perform(*steps)
        except EngineLostError as loss:
            if not loss.quit:
                raise
            return "The game has quit. You can still call save_test, errors and restart."
        return self._report()

    def _perform(self, *steps: route.RouteStep) -> Any:
        """Only steps that succeed, or that end the game, go into the test."""
        if sum(map(least_ticks, steps)) > MOST_TICKS:
            raise InputError(f"One call may take at most {MOST_TICKS:,} ticks.")
        driver = self._live
        has_waited = driver.tick != self._tested_to  # in a step that failed
        first = msgspec.structs.replace(steps[0], tick=driver.tick if has_waited else 0)
        try:
            result = driver.perform(*steps)
        except EngineLostError as loss:
            self._loss = loss
            self.close()  # which completes the list of faults
            self._steps += [first, *steps[1:]]
            raise
        self._steps += [first, *steps[1:]]
        self._tested_to = driver.tick
        return result

    def _report(self, with_actions: bool = False) -> str:
        driver = self._live
        screen = driver.list_screen()
        lines = [f"tick {driver.tick}, {screen.scene or 'no scene'}"]
        lines[0] += ", mouse captured" * screen.captured
        if with_actions:
            lines.append("screen: {:g} by {:g}".format(*screen.size))
            lines += [f"actions: {', '.join(screen.actions)[:_LONGEST_VALUE]}"] * bool(
                screen.actions
            )
        if path := driver.find_player():
            place = driver.read((route.ByName(path),), "global_position")
            label = self._labels.label(driver.name_nodes([path])[0])
            lines.append(f"player: {label} at {[round(each, 2) for each in place]} in the world")
        nodes = without_captions(screen.nodes)
        lines += self._labels.describe(driver, nodes, screen.count - len(screen.nodes) + len(nodes))
        return "\n".join([*self._take_errors(), *lines])

    def _tell(self, value: Any) -> str:
        text = json.dumps(value, ensure_ascii=False, default=str)
        cut = text[:_LONGEST_VALUE] + " (cut; read a part)" * (len(text) > _LONGEST_VALUE)
        return "\n".join([cut, *self._take_errors()])

    def _take_errors(self) -> list[str]:
        fresh = self._driver.faults[self._errors_told :]
        self._errors_told += len(fresh)
        return [printable(f"ERROR: {fault}") for fault in fresh[:_MOST_ERRORS]]
