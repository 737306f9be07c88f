"""Tells a route in plain sentences, so that a person can follow it by hand."""

import json
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from tickbridge.common.text import counted, number, printable
from tickbridge.testing.driver import route
from tickbridge.testing.driver.timing import is_a_read, with_pauses

_SHORTEST_TOLD = 0.25  # seconds. A person cannot keep to less.
_LONGEST_VALUE = 200  # characters
_CONTROLS = {
    "key": "{}",
    "action": 'the action "{}"',
    "mouse": "the {} mouse button",
    "pad_button": 'the gamepad\'s button "{}"',
    "pad_axis": 'the gamepad\'s axis "{}"',
}
_TESTS = {"equals": "is", "contains": "contains", "ends_with": "ends with", "matches": "matches"}


def tell_route(steps: Sequence[route.RouteStep], tick_rate: int = 60) -> list[str]:
    """One sentence for each step and each noticeable pause. They are text, and not markup."""
    sentences, idle = [], 0
    for pause, step in [*with_pauses(_as_holds(steps)), (0, None)]:
        idle += pause + (step.ticks if isinstance(step, route.Advance) else 0)
        sentence = tell_step(step, tick_rate) if step else ""
        if step is None or (sentence and not isinstance(step, route.Advance)):
            if idle >= _SHORTEST_TOLD * tick_rate:
                sentences.append(f"Wait {_time(idle, tick_rate)}.")
            sentences += filter(None, [sentence])
            idle = 0
    return sentences


def tell_step(step: route.RouteStep, tick_rate: int = 60) -> str:
    """Empty for a step that a person need not take."""
    words = _words(step, tick_rate)
    return printable(f"{words[0].upper()}{words[1:]}.") if words else ""


def tell_target(target: route.Target) -> str:
    words = ""
    for by in target:
        match by:
            case route.ByName() | route.ByText():
                own = by.name if isinstance(by, route.ByName) else _value(by.text)
                words = f"{own} in {words}" if words else own
            case route.Containing():
                words = f"the {words} that says {_value(by.text)}"
            case route.Having():
                words = f"the {words} whose {by.property} is {_value(by.value)}"
            case route.AtIndex(index=index) if index < 0:
                words += " (the last)" if index == -1 else f" (number {-index} from the end)"
            case route.AtIndex(index=index):
                words += f" (number {index + 1})"
    return words


def _as_holds(steps: Sequence[route.RouteStep]) -> list[route.RouteStep]:
    """A control that goes down and up again, with nothing else between, is told of once."""
    told: list[route.RouteStep] = []
    for step in steps:
        at = next((i for i in reversed(range(len(told))) if not _is_wait(told[i])), None)
        last = None if at is None else told[at]
        if isinstance(last, route.Switch) and last.down and step == _release(last, step.tick):
            ticks = step.tick - last.tick
            told[at:] = [
                route.Hold(tick=last.tick, device=last.device, name=last.name, ticks=ticks)
            ]
        else:
            told.append(step)
    return told


def _is_wait(step: route.RouteStep) -> bool:
    return isinstance(step, route.Advance)


def _release(press: route.Switch, tick: int) -> route.Switch | None:
    is_plain = press.device in ("key", "action", "mouse")
    return replace(press, tick=tick, down=False) if is_plain else None


def _words(step: route.RouteStep, rate: int) -> str:
    place = _place(getattr(step, "target", ()), getattr(step, "position", None))
    ticks = getattr(step, "ticks", 0)
    held = f" for {_time(ticks, rate)}" if ticks >= _SHORTEST_TOLD * rate else ""
    match step:
        case route.Advance():
            return f"wait {_time(ticks, rate)}"
        case route.Hold(device="pad_axis") | route.Switch(device="pad_axis", down=True):
            return f"lean {_CONTROLS[step.device].format(step.name)} to {step.strength:.2g}{held}"
        case route.Hold():
            return f"{'hold' if held else 'press'} {_CONTROLS[step.device].format(step.name)}{held}"
        case route.Switch():
            verb = "hold down" if step.down else "let go of"
            return f"{verb} {_CONTROLS[step.device].format(step.name)}"
        case route.Type():
            return f"type {_value(step.text)}"
        case route.MoveBy():
            return f"move the mouse by {_point(step.pixels)} pixels"
        case route.Touch():
            finger = f"finger {step.finger + 1}" if step.finger else "a finger"
            return f"put {finger} on {place}" if place else f"lift {finger}"
        case route.Click() | route.Tap():
            return _tell_click(step, place) + (held and f", and hold it{held}")
        case route.Drag():
            means = "" if step.button == "left" else f" with the {step.button} button"
            end = _place(step.to.target, step.to.position)
            return f"drag {place or 'the pointer'} to {end}{' with a finger' * step.touch or means}"
        case route.Fill():
            return f"fill {place} with {_value(step.text)}"
        case route.Select():
            option = step.option
            chosen = _value(option) if isinstance(option, str) else f"option {option + 1}"
            return f"choose {chosen} in {place}"
        case route.Write():
            return f"set {step.property} of {place} to {_value(step.value)}"
        case route.CallMethod():
            return f"call {step.method}({', '.join(map(_value, step.arguments))}) on {place}"
        case route.Listen():
            return f'listen for the signal "{step.signal}" of {place}'
        case route.WaitFor():
            return "" if is_a_read(step) else f"wait until {_tell_condition(step, place)}"
    return place and f"point at {place}"


def _tell_click(step: route.Click | route.Tap, place: str) -> str:
    button = step.button if isinstance(step, route.Click) else ""
    modifiers, _, button = button.rpartition("+")
    ending = f" with {modifiers} held" if modifiers else ""
    if button.startswith("wheel_"):
        notches = "one notch" if step.count == 1 else f"{step.count} notches"
        over = place and f" over {place}"
        return f"turn the wheel {button.removeprefix('wheel_')} by {notches}{over}{ending}"
    verb = {"": "tap", "left": "click"}.get(button, f"{button}-click")
    times = f" {step.count} times" if step.count > 2 else ""
    return f"{'double-' * (step.count == 2)}{verb} {place}".rstrip() + times + ending


def _tell_condition(step: route.WaitFor, node: str) -> str:
    if step.subject == "signal":
        return "the signal has come"
    if step.subject in ("visible", "enabled", "focused"):
        return f"{node} is {'not ' * (bool(step.value) == step.negated)}{step.subject}"
    subject = {
        "count": f"the number of {node}",
        "text": f"the text of {node}",
        "scene": "the scene's path",
    }.get(step.subject, f"{step.property} of {node}")
    if step.test == "within":
        bounds = (f"{key.replace('_', ' ')} {_value(bound)}" for key, bound in step.value.items())
        test = "is " + " and ".join(bounds)
    else:
        test = f"{_TESTS[step.test]} {_value(step.value)}"
    return f"{subject} {'no longer ' * step.negated}{test}"


def _place(target: route.Target, position: route.Coordinates | None) -> str:
    if target:
        return tell_target(target) + (f" at {_point(position)}" if position else "")
    return f"the screen at {_point(position)}" if position else ""


def _point(position: route.Coordinates) -> str:
    return f"({', '.join(f'{round(each, 2):g}' for each in position)})"


def _time(ticks: int, rate: int) -> str:
    if ticks < _SHORTEST_TOLD * rate:
        return counted(ticks, "tick")
    seconds = number(round(ticks / rate, 1))
    return f"{seconds} second{'s' * (seconds != '1')}"


def _value(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."
