"""What a person could see and operate after a move, and the game's own state behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import msgspec

from tickbridge.testing.explore.executor import PARAMETER, Executor

# By variable: a number, or a text that stands for any other value.
Values = Mapping[str, float | str]


class Thing(msgspec.Struct, frozen=True):
    """A node that can be pointed at. Those of one `kind` have the same script, scene or name.

    Attributes:
        point: On the screen.
        place: In the world. An operable has none.
    """

    kind: str
    path: str
    point: tuple[float, float]
    place: tuple[float, ...]

    @property
    def appeal(self) -> float:
        """A factor on how often it is aimed at or walked to. What has no script is scenery."""
        return 0.15 if self.kind.endswith((".tscn", ".scn")) else 1.0


class Operable(Thing, frozen=True):
    """A node that listens for input.

    Attributes:
        inputs: As the driver lists them, such as "click" and "fill".
        label: What a person would call it.
        identity: Tells apart those of one kind that hold or show different things, as cards do.
        flags: Its bools, or those of the scene that it is a part of.
        widget: "button", "toggle", "control" for any other Control, or empty for a body or an area.
        area: A Control's left, top, right and bottom on the screen.
    """

    inputs: tuple[str, ...]
    label: str
    identity: int
    flags: str
    is_enabled: bool
    is_skipped: bool
    widget: str = ""
    options: int = 0
    area: tuple[float, float, float, float] | None = None

    @property
    def is_worded(self) -> bool:
        """It has a label, and that has no number, which may keep changing."""
        return bool(self.label) and not any(map(str.isdigit, self.label))


class _Reply(msgspec.Struct):
    """`values` has only the kinds that have changed, and `operables` is left out if none has."""

    scene: str
    scene_id: int
    size: tuple[float, float]
    is_paused: bool
    is_captured: bool
    nodes: int
    values: dict[str, dict[str, float | str]]
    texts: list[str]
    things: list[Thing]
    boxes: list[Thing]
    operables: list[Operable] | None = None


@dataclass(frozen=True, eq=False)
class View:
    """`values` is by kind. A kind that has not changed since the last view is the same object.

    Attributes:
        scene_id: Differs when the scene has been loaded again.
        nodes: How many exist, in the tree or not.
        boxes: Controls that listen for nothing, but onto which something may be dropped.
    """

    scene: str
    scene_id: int
    size: tuple[float, float]
    is_paused: bool
    is_captured: bool
    nodes: int
    values: Mapping[str, Values]
    texts: list[str]
    things: list[Thing]
    operables: list[Operable]
    boxes: Sequence[Thing] = ()

    @cached_property
    def screen(self) -> int:
        """The same for as long as the same kinds of buttons show, or with none, of controls."""
        buttons = {each.kind for each in self.operables if each.widget in ("button", "toggle")}
        kinds = buttons or {each.kind for each in self.operables if each.widget}
        return digest(self.scene, self.is_paused, self.is_captured, sorted(kinds))

    @property
    def has_buttons(self) -> bool:
        return any(each.widget == "button" for each in self.operables)

    @cached_property
    def mode(self) -> int:
        """The screen, and what is enabled on it, as during one side's turn."""
        return digest(self.screen, sorted({e.kind for e in self.operables if not e.is_enabled}))


def digest(*values: object) -> int:
    """Unlike `hash`, it is the same in every process."""
    return crc32(repr(values).encode())


class Observer:
    """The only one to look at an executor's games, since they tell only what has changed."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._decoder = msgspec.json.Decoder(_Reply)
        self._game = -1
        self._values: dict[str, Values] = {}
        self._operables: list[Operable] = []

    def look(self) -> View | None:
        """`None` if the game is over."""
        is_first = self._game != self._executor.games
        if (text := self._executor.call(f"{PARAMETER}.look", is_first)) is None:
            return None
        reply, self._game = self._decoder.decode(text), self._executor.games
        values = ({} if is_first else self._values) | reply.values
        self._values = {kind: each for kind, each in values.items() if each}
        if reply.operables is not None:
            self._operables = reply.operables
        return View(
            *(reply.scene, reply.scene_id, reply.size, reply.is_paused, reply.is_captured),
            *(reply.nodes, self._values, reply.texts, reply.things, self._operables),
            reply.boxes,
        )
