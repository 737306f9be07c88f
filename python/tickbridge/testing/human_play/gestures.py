"""Finds the clicks, drags and keystrokes in a person's input, whose steps take no time."""

import math
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum, auto
from typing import Any

from msgspec.structs import replace

from tickbridge.testing.driver import route
from tickbridge.testing.driver.route import Place, Point, RouteStep, Switch, Touch
from tickbridge.testing.driver.timing import TICKS_BEFORE_DROP, UNTIL_SEEN, lead_in
from tickbridge.testing.human_play.rehearsal import rounded

_SLIP = 6.0  # screen units by which a click may move
_BRIEF = 20  # ticks. A button that is held for less, or a pause that is shorter, means nothing.
_REST = 10  # ticks for which the pointer stays on what it is meant to hover over
_JOLT = 3  # ticks between two parts of one motion


class Detail(IntEnum):
    """How much of the input is kept beside its gestures, from the least on."""

    GESTURES = auto()
    RESTS = auto()  # also where the pointer rested, or was as a key went down
    ALL = auto()  # everything, at its tick. Only clicks on nodes are joined.
    ALL_BUT_BUTTONS = auto()  # the same, but only clicks on buttons and text fields are joined


def find_gestures(
    steps: Sequence[RouteStep], detail: Detail, unnamed: Collection[route.Target] = ()
) -> list[RouteStep]:
    """Whether the game takes them for the same must be tried.

    Args:
        unnamed: In place of these targets, points of the screen are used.
    """
    found = list(_join_strokes([_plain(step, detail, unnamed) for step in steps], detail))
    found = _join_clicks(list(_thin_out_pointer(found, detail)))
    if detail >= Detail.ALL:
        return found
    return _join_motion(list(_join_presses(_join_typing(_without_repeats(found)))))


def _plain(step: RouteStep, detail: Detail, unnamed: Collection[route.Target]) -> RouteStep:
    if not isinstance(step, Point | Touch):
        return step
    target, position = step.over.target, step.over.position
    is_unnamed = target in unnamed or (detail is Detail.ALL_BUT_BUTTONS and position is not None)
    over = Place() if is_unnamed else Place(target, position and rounded(position))
    return replace(step, over=over)


def _join_strokes(steps: Sequence[RouteStep], detail: Detail) -> Iterator[RouteStep]:
    """A stroke lasts from a press to its release. A `Point` comes just before each of the two."""
    index, is_touching = 0, False
    while index < len(steps):
        step = steps[index]
        is_touch = isinstance(step, Touch) and step.finger == 0
        end = None if is_touch and is_touching else _end_of_stroke(steps, index)
        gesture = end and _as_gesture(steps[index : end + 1], detail)
        if end and gesture:
            yield gesture
            yield from _beside(steps[index : end + 1])
            index = end
        else:
            is_touching = getattr(step, "position", None) is not None if is_touch else is_touching
            yield step
        index += 1


def _end_of_stroke(steps: Sequence[RouteStep], start: int) -> int | None:
    later = ((index, steps[index]) for index in range(start + 1, len(steps)))
    match steps[start : start + 2]:
        case [Touch(finger=0, position=(_, _)), _]:
            ends = (i for i, s in later if isinstance(s, Touch) and not (s.finger or s.position))
        case [Point(), Switch(device="mouse", down=True) as press]:
            ends = (i for i, s in later if _releases(s, press))
        case _:
            return None
    return next(ends, None)


def _releases(step: RouteStep, press: Switch) -> bool:
    if not isinstance(step, Switch) or step.down:
        return False
    return (step.device, step.name, step.pad) == (press.device, press.name, press.pad)


def _beside(stroke: Sequence[RouteStep]) -> list[RouteStep]:
    """What the other hand did meanwhile."""
    if isinstance(stroke[0], Touch):
        return [step for step in stroke if not (isinstance(step, Touch) and step.finger == 0)]
    return [step for step in stroke[2:-1] if not isinstance(step, Point)]


def _as_gesture(stroke: Sequence[RouteStep], detail: Detail) -> RouteStep | None:
    points = [step for step in stroke if isinstance(step, type(stroke[0]))]
    first, last, press = points[0], points[-1], stroke[1]
    assert isinstance(first, Point | Touch)
    assert isinstance(last, Point | Touch)
    path = [position for step in points if (position := getattr(step, "position", None))]
    button = press.name if isinstance(first, Point) and isinstance(press, Switch) else ""
    held = stroke[-1].tick - first.tick
    if isinstance(last, Point) and last.option and last.over.target and button == "left":
        return route.Select(tick=first.tick, target=last.over.target, option=last.option)
    start = first.over if first.over.target else Place(position=path[0])
    is_button = bool(start.target) and start.position is None
    is_click = math.dist(path[0], path[-1]) <= _SLIP or (is_button and last.over == start)
    if any(getattr(step, "device", "key") == "mouse" for step in _beside(stroke)):
        return None
    if (_beside(stroke) or detail >= Detail.ALL) and not (is_click and start.target):
        return None
    aim: dict[str, Any] = {"target": start.target, "position": start.position}
    gesture: route.Click | route.Tap | route.Drag
    if not is_click:
        end = last.over if last.over.target else Place(position=path[-1])
        ticks = max(held - 1 - TICKS_BEFORE_DROP, 1)
        gesture = route.Drag(to=end, button=button or "left", touch=not button, ticks=ticks, **aim)
        return replace(gesture, tick=max(first.tick - lead_in(gesture), 0))
    ticks = max(held, 1) if held >= _BRIEF or detail >= Detail.ALL else 1
    count = 2 if getattr(press, "double", False) else 1  # `_join_clicks` takes in the first.
    gesture = route.Click(button=button, count=count, **aim) if button else route.Tap(**aim)
    # A button acts as it is released, and most other things as they are pressed.
    pressed = stroke[-1].tick - ticks if is_button else first.tick
    return replace(gesture, ticks=ticks, tick=max(pressed - lead_in(gesture), 0))


def _thin_out_pointer(steps: Sequence[RouteStep], detail: Detail) -> Iterator[RouteStep]:
    at = None
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        if not isinstance(step, Point):
            at = None if hasattr(step, "target") else at
            yield step
            continue
        rests = following is None or following.tick - step.tick >= _REST
        matters = {
            Detail.GESTURES: getattr(following, "device", "") == "mouse",
            Detail.RESTS: rests or isinstance(following, Switch),
            Detail.ALL: True,
        }
        if matters[min(detail, Detail.ALL)] and step.position != at:
            at = step.position
            yield step


def _join_clicks(steps: Sequence[RouteStep]) -> list[RouteStep]:
    """A double click, several notches of the wheel, or the click that opens a menu and a choice."""
    joined: list[RouteStep] = []
    for step in steps:
        if not isinstance(step, route.Click | route.Select):
            joined.append(step)
            continue
        earlier = next(
            (i for i in reversed(range(len(joined))) if not isinstance(joined[i], Point)), None
        )
        last = None if earlier is None else joined[earlier]
        is_on_same = isinstance(last, route.Click) and last.target == step.target
        match last, step:
            case route.Click() as opening, route.Select() if is_on_same:
                joined[earlier:] = [replace(step, tick=opening.tick)]
            case route.Click() as one, route.Click() as other if is_on_same and _go_on(one, other):
                joined[earlier:] = [replace(one, count=one.count + 1)]
            case _:
                joined.append(replace(step, count=1) if isinstance(step, route.Click) else step)
    return joined


def _go_on(one: route.Click, other: route.Click) -> bool:
    if one.button != other.button or math.dist(one.position or (), other.position or ()) > _SLIP:
        return False
    if one.button.startswith("wheel_"):
        return other.tick - one.tick < _BRIEF
    return (one.count, other.count) == (1, 2)


def _without_repeats(steps: Sequence[RouteStep]) -> Iterator[RouteStep]:
    """A key that is held is pressed again and again, which mostly only text fields heed."""
    held: set[str] = set()
    for step in steps:
        if isinstance(step, Switch) and step.device == "key":
            if step.down and step.name in held and not step.into_field:
                continue
            held = held | {step.name} if step.down else held - {step.name}
        yield step


def _join_typing(steps: Iterator[RouteStep]) -> list[RouteStep]:
    joined: list[RouteStep] = []
    dropped: set[str] = set()  # keys whose press has gone into a text
    for step in steps:
        if not (isinstance(step, Switch) and step.device == "key"):
            joined.append(step)
        elif step.down and step.into_field and step.text:
            match joined[-1:]:
                case [Switch(name="Shift", down=True)]:
                    joined.pop()
                    dropped.add("Shift")
            dropped.add(step.name)
            match joined[-1:]:
                case [route.Type(text=text) as typing] if len(text) < route.MOST_CHARACTERS:
                    joined[-1] = replace(typing, text=text + step.text)
                case _:
                    joined.append(route.Type(tick=step.tick, text=step.text))
        elif not step.down and step.name in dropped:
            dropped.remove(step.name)
        else:
            dropped.discard(step.name)
            joined.append(replace(step, text=""))
    return joined


def _join_presses(steps: Sequence[RouteStep]) -> Iterator[RouteStep]:
    """A press and its release are one step, if that delays nothing."""
    index = 0
    while index < len(steps):
        match steps[index : index + 3]:
            case [Switch(down=True) as press, release, *following] if (
                _releases(release, press)
                and not (press.physical or press.double or press.device == "pad_axis")
                and all(step.tick >= release.tick + UNTIL_SEEN for step in following)
            ):
                ticks = 1 if press.into_field else max(release.tick - press.tick, 1)
                control = {key: getattr(press, key) for key in ("tick", "device", "name", "pad")}
                yield route.Hold(**control, ticks=ticks)
                index += 2
            case _:
                yield steps[index]
                index += 1


def _join_motion(steps: Sequence[RouteStep]) -> list[RouteStep]:
    joined: list[RouteStep] = []
    for step in steps:
        match joined[-1:], step:
            case [route.MoveBy() as last], route.MoveBy() as more if (
                more.tick - last.tick - last.ticks <= _JOLT
            ):
                pixels = rounded([a + b for a, b in zip(last.pixels, more.pixels, strict=True)])
                joined[-1] = replace(last, pixels=pixels, ticks=more.tick - last.tick)
            case _:
                joined.append(step)
    return joined
