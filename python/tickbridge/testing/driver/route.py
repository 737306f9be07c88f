"""Routes: lists of timed steps, each of which names its target where it has one."""

from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from tickbridge.common.validation import Number, Text, Texts, checked, whole
from tickbridge.errors import InputError

MOST_TICKS = 1_000_000_000
MOST_CHARACTERS = 10_000  # that one step types
DEFAULT_TIMEOUT = 600  # ticks

Ticks = Annotated[int, whole(0, MOST_TICKS)]
Duration = Annotated[int, whole(1, MOST_TICKS)]
Repeats = Annotated[int, whole(1, 1000)]
Strength = Annotated[float, Meta(ge=-1, le=1, description="a number from -1 to 1")]
Typed = Annotated[
    str,
    Meta(
        pattern=r"\A[^\x00-\x08\x0b-\x1f]*\Z",
        max_length=MOST_CHARACTERS,
        description=f"a text of at most {MOST_CHARACTERS:,} printable characters",
    ),
]
Pair = Annotated[tuple[Number, Number], Meta(description="two numbers")]
Coordinates = Annotated[
    tuple[Number, ...], Meta(min_length=2, max_length=3, description="two or three numbers")
]
Device = Literal["key", "action", "mouse", "pad_button", "pad_axis"]
Observable = Literal[
    "count", "visible", "enabled", "focused", "text", "property", "scene", "signal"
]
Comparison = Literal["equals", "contains", "ends_with", "matches", "within"]


class _Filter(Struct, frozen=True, tag_field="by"):
    """Works on the nodes that the filter before it has left."""


class ByName(_Filter, frozen=True, tag="name"):
    """Those below them that have this name, path, group or class."""

    name: Text


class ByText(_Filter, frozen=True, tag="text"):
    """Those below them that say this."""

    text: Text
    exact: bool = False


class Containing(_Filter, frozen=True, tag="containing"):
    text: Text


class Having(_Filter, frozen=True, tag="property"):
    property: Text
    value: Any


class Visible(_Filter, frozen=True, tag="visible"):
    pass


class AtIndex(_Filter, frozen=True, tag="index"):
    index: Annotated[int, whole(-MOST_TICKS, MOST_TICKS)]


Filter = ByName | ByText | Containing | Having | Visible | AtIndex
Target = tuple[Filter, ...]


class Place(Struct, frozen=True):
    """A target, a position within it, or with no target, a position on the screen."""

    target: Target = ()
    position: Coordinates | None = None


class RouteStep(Struct, frozen=True, kw_only=True, tag_field="do"):
    """It begins at `tick`, or as soon after that as the step before it has ended."""

    tick: Ticks = 0


class _Control(RouteStep, frozen=True, kw_only=True):
    device: Device
    name: Annotated[str, Meta(min_length=1, max_length=255, description="a name")]
    strength: Strength = 1.0
    pad: Annotated[int, whole(0, 15)] = 0


class Hold(_Control, frozen=True, kw_only=True, tag="hold"):
    ticks: Duration = 1


class Switch(_Control, frozen=True, kw_only=True, tag="switch"):
    """Presses or releases, and takes no time. A key that is down already repeats.

    Attributes:
        double: It is a mouse button's second press in a double click.
        physical: The key that a US keyboard has in this key's place, if that is another.
        text: What the key types, in place of what it does on a US keyboard.
        into_field: Only notes that a text field had the focus.
    """

    down: bool
    double: bool = False
    physical: Annotated[str, Meta(max_length=255, description="a key's name")] = ""
    text: Annotated[str, Meta(max_length=1, description="one character")] = ""
    into_field: bool = False


class Type(RouteStep, frozen=True, kw_only=True, tag="type"):
    text: Typed


class MoveBy(RouteStep, frozen=True, kw_only=True, tag="move_by"):
    pixels: Pair
    ticks: Ticks = 1


class Point(RouteStep, frozen=True, kw_only=True, tag="point"):
    """Puts the pointer there, and takes no time.

    `over` only notes what was under it, and `option` which entry of that node's menu.
    """

    position: Pair
    over: Place = Place()
    option: str = ""


class Touch(RouteStep, frozen=True, kw_only=True, tag="touch"):
    """Puts a finger down or slides it, or with no position lifts it. It takes no time."""

    finger: Annotated[int, whole(0, 31)] = 0
    position: Pair | None = None
    over: Place = Place()  # as for `Point`


class _Aimed(RouteStep, frozen=True, kw_only=True):
    """As for `Place`. With neither a target nor a position, it acts where the pointer is."""

    target: Target = ()
    position: Coordinates | None = None
    force: bool = False
    timeout: Ticks = DEFAULT_TIMEOUT


class Hover(_Aimed, frozen=True, kw_only=True, tag="hover"):
    pass


class Click(_Aimed, frozen=True, kw_only=True, tag="click"):
    button: Text = "left"
    count: Repeats = 1
    ticks: Duration = 1


class Tap(_Aimed, frozen=True, kw_only=True, tag="tap"):
    count: Repeats = 1
    ticks: Duration = 1


class Drag(_Aimed, frozen=True, kw_only=True, tag="drag"):
    to: Place
    button: Text = "left"
    touch: bool = False
    ticks: Duration = 12


class Fill(_Aimed, frozen=True, kw_only=True, tag="fill"):
    text: Typed


class Select(_Aimed, frozen=True, kw_only=True, tag="select"):
    option: Annotated[str | int, Meta(description="an option's text or index")]


class WalkTo(RouteStep, frozen=True, kw_only=True, tag="walk_to"):
    """Begins a walk, which `Steer` goes on with. With no controls named, the game chooses them."""

    target: Target
    player: str = ""
    actions: Texts = ()
    keys: Texts = ()
    within: Annotated[float, Meta(ge=0, description="a number from 0 up")] = 0.0
    timeout: Ticks = DEFAULT_TIMEOUT


class Steer(RouteStep, frozen=True, kw_only=True, tag="steer"):
    """Steers the player for at most `ticks`, by a burst as JSON. With no plan, it ends the walk."""

    plan: str = ""
    ticks: Ticks = 0


class Write(RouteStep, frozen=True, kw_only=True, tag="write"):
    target: Target
    property: Text
    value: Any


class CallMethod(RouteStep, frozen=True, kw_only=True, tag="call"):
    target: Target
    method: Text
    arguments: tuple[Any, ...] = ()


class Advance(RouteStep, frozen=True, kw_only=True, tag="advance"):
    ticks: Ticks


class Listen(RouteStep, frozen=True, kw_only=True, tag="listen"):
    """A later `WaitFor` for the subject "signal" names the listener as its value."""

    target: Target
    signal: Text
    listener: int
    timeout: Ticks = DEFAULT_TIMEOUT


class WaitFor(RouteStep, frozen=True, kw_only=True, tag="wait"):
    subject: Observable
    value: Any
    target: Target = ()
    property: str = ""
    test: Comparison = "equals"
    tolerance: Annotated[float, Meta(ge=0, description="a number from 0 up")] = 0.0
    negated: bool = False
    timeout: Ticks = DEFAULT_TIMEOUT


# For msgspec to decode a stored route.
AnyStep = (
    Hold | Switch | Type | MoveBy | Point | Touch | Hover | Click | Tap | Drag | Fill | Select
) | (WalkTo | Steer | Write | CallMethod | Advance | Listen | WaitFor)


def to_message(part: Struct) -> dict[str, Any]:
    """A step or a filter as the game takes it.

    Raises:
        InputError: A field is not what it must be.
    """
    tag = part.__struct_config__
    message: dict[str, Any] = {tag.tag_field: tag.tag} if tag.tag_field else {}
    for field in _fields_of(type(part)):
        value = getattr(part, field.name)
        if field.name == "target":
            message["target"] = [to_message(each) for each in value]
        elif isinstance(value, Place):
            message[field.name] = to_message(value)
        else:
            message[field.name] = checked(field.type, _plain(value, field.name), field.name)
    return message


@cache
def _fields_of(kind: type[Struct]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(kind)


def _plain(value: Any, name: str) -> Any:
    try:
        return msgspec.to_builtins(value, builtin_types=(bytes,), enc_hook=_from_numpy)
    except (TypeError, RecursionError):
        raise InputError(
            f"{name} must be made of numbers, texts, lists, dicts and None, not {value!r:.80}."
        ) from None


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError
    return value.tolist()
