"""Writes a route as a pytest file that a person can read and change."""

import hashlib
import math
import os
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tickbridge.common.files import write_if_different
from tickbridge.common.text import printable
from tickbridge.errors import InputError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver import route
from tickbridge.testing.driver.timing import is_a_read, with_pauses

_STAMP = "# Written by tickbridge ({}), which never replaces this file once you have changed it.\n"
_WIDTH = 100
_INDENT = "    "
_DEFAULTS = {
    "button": "left",
    "count": 1,
    "force": False,
    "position": None,
    "target_position": None,
    "timeout": route.DEFAULT_TIMEOUT,
    "strength": 1.0,
    "pad": 0,
    "finger": 0,
    "touch": False,
    "exact": False,
    "double": False,
    "physical": "",
    "text": "",
    "tolerance": 0.0,
    "ticks": 1,
}
_STATES = {  # the assertions for false and for true
    "visible": ("to_be_hidden", "to_be_visible"),
    "enabled": ("to_be_disabled", "to_be_enabled"),
    "focused": ("not_to_be_focused", "to_be_focused"),
}


class _Code(str):
    """Source, which is not quoted again."""


def write_test(
    file: Path,
    steps: Sequence[route.RouteStep],
    run: RunSpec,
    *,
    name: str = "",
    about: str = "",
    quits: bool = False,
) -> None:
    """A step begins at its `tick`, and a `Wait` becomes an assertion.

    Args:
        run: How the game was launched. The test finds its paths from where the file lies.
        name: Any words. By default the test is named after the file.
        about: Any text, for a comment at the top.
        quits: The game must quit at the last step, or soon after.

    Raises:
        InputError: As for `check_test_file`, or the file cannot be written.
    """
    check_test_file(file)
    source = spell_test(steps, run, file.parent, name=name or file.stem, about=about, quits=quits)
    try:
        write_if_different(file, (_stamp(source) + source).encode())
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from error


def check_test_file(file: Path) -> None:
    """Raises `InputError` unless the file is new, or is still as `write_test` left it."""
    if file.suffix != ".py":
        raise InputError(f"A test is a Python file, so {file} must end in .py.")
    if not file.exists():
        return
    try:
        first, _, source = file.read_text("utf-8-sig", "replace").partition("\n")
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from error
    if first + "\n" != _stamp(source):
        raise InputError(
            f"{file} exists, and tickbridge did not write it, or it was changed since. Choose "
            "another name, or delete it."
        )


def spell_test(
    steps: Sequence[route.RouteStep],
    run: RunSpec,
    folder: Path,
    *,
    name: str,
    about: str = "",
    quits: bool = False,
) -> str:
    """The source of a test that will lie in that folder. The rest is as for `write_test`."""
    lines = list(_spell_steps(steps, quits))
    code = "\n".join(line.lstrip() for line in lines)
    imports = ["import re"] if re.search(r"^expect\(.*\(re\.compile\(", code, re.M) else []
    imports += ["from pathlib import Path"] if run.saves else []
    if re.search(r"^expect\(", code, re.M):
        imports += [*([""] if imports else []), "from tickbridge.testing import expect"]
    words = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_").removeprefix("test_")[:60]
    comment = [f"# {line}" for line in textwrap.wrap(printable(about), _WIDTH - 2)]
    body = [f"game = {_spell_opening(run, folder)}", *lines]
    head = [*comment, "", *imports, ""] if imports else [*comment, ""]
    function = f"def test_{words or 'route'}(open_game):"
    return "\n".join([*head, "", function, *(_INDENT + line for line in body), ""])


def spell_target(target: route.Target) -> str:
    """As a locator, such as `game.get("Hand/*").first`."""
    return _Code(".".join(["game", *map(_spell_filter, target)]))


def _stamp(source: str) -> str:
    return _STAMP.format(hashlib.sha256(source.encode()).hexdigest()[:8])


def _spell_opening(run: RunSpec, folder: Path) -> str:
    parameters = {
        name: value for name, value in run.parameters.items() if not name.startswith("tickbridge.")
    }
    saves = run.saves and _Code(f"Path(__file__).parent / {_literal(_from(folder, run.saves))}")
    options = {
        "scene": run.scene,
        "args": list(run.args),
        "parameters": parameters,
        "saves": saves,
        "allow": list(run.allow),
        "ignore_errors": list(run.ignore_errors),
    }
    given = {key: value for key, value in options.items() if value}
    return _call("open_game", _from(folder, str(run.game)), seed=run.seed, **given)


def _from(folder: Path, path: str) -> str:
    whole = Path(path).expanduser().resolve()
    is_near = whole.anchor == folder.resolve().anchor  # Windows has no way from drive to drive.
    return Path(os.path.relpath(whole, folder.resolve()) if is_near else whole).as_posix()


def _spell_steps(steps: Sequence[route.RouteStep], quits: bool) -> Iterator[str]:
    waits = {s.value: s for s in steps if isinstance(s, route.WaitFor) and s.subject == "signal"}
    blocks: list[bool] = []  # for each open `with`, whether it has a line yet
    paused = list(with_pauses(steps))
    for index, (pause, step) in enumerate(paused):
        if isinstance(step, route.Advance) and index + 1 < len(steps) and paused[index + 1][0]:
            continue  # The next step's `step_to` waits for both.
        lines = [f"game.step_to({step.tick})"] if pause else []
        if not isinstance(step, route.Listen):
            lines += _spell_step(_tidy(step))
        if quits and index == len(steps) - 1:
            lines = ["with game.expect_quit():", *(_INDENT + line for line in lines or ["pass"])]
        ends_block = bool(blocks) and isinstance(step, route.WaitFor) and step.subject == "signal"
        if ends_block and not (lines or blocks[-1]):
            lines = ["pass"]
        opens_block = isinstance(step, route.Listen) and step.listener in waits
        if opens_block and isinstance(step, route.Listen):
            timeout = waits[step.listener].timeout
            expecting = _call("expect_signal", step.signal, timeout=timeout)
            lines.append(f"with {spell_target(step.target)}.{expecting}:")
        yield from (_INDENT * len(blocks) + line for line in lines)
        if blocks and lines:
            blocks[-1] = True
        blocks = blocks[:-1] if ends_block else [*blocks, False] if opens_block else blocks


def _spell_step(step: route.RouteStep) -> list[str]:
    match step:
        case route.Advance():
            return [f"game.step({step.ticks})"] if step.ticks else []
        case route.WaitFor():
            return _spell_wait(step)
        case route.Write():
            node = spell_target(step.target)
            return [f"{node}[{_literal(step.property)}] = {_literal(step.value)}"]
        case route.CallMethod():
            return [f"{spell_target(step.target)}.{_call('call', step.method, *step.arguments)}"]
    if target := getattr(step, "target", ()):
        return [f"{spell_target(target)}.{_spell_action(step)}"]
    if isinstance(step, route.Hover) and step.position is None:
        return []
    return [f"game.{_spell_input(step)}"]


def _spell_action(step: route.RouteStep) -> str:
    aim = {key: getattr(step, key) for key in ("position", "force", "timeout")}
    match step:
        case route.Hover():
            return _call("hover", **aim)
        case route.Click(position=None, force=False) if step.button.startswith("wheel_"):
            direction = step.button.removeprefix("wheel_")
            return _call("wheel", direction, step.count, timeout=step.timeout)
        case route.Click():
            return _call("click", button=step.button, count=step.count, ticks=step.ticks, **aim)
        case route.Tap():
            return _call("tap", count=step.count, ticks=step.ticks, **aim)
        case route.Drag():
            to, how = _spell_end(step)
            return _call("drag_to", to, button=step.button, touch=step.touch, **aim, **how)
        case route.Fill():
            return _call("fill", step.text, timeout=step.timeout)
        case route.Select():
            return _call("select_option", step.option, timeout=step.timeout)
    raise InputError(f"A test has no call for {step}.")


def _spell_input(step: route.RouteStep) -> str:
    match step:
        case route.Hold():
            return _spell_hold(step)
        case route.Switch():
            return _spell_switch(step)
        case route.Type():
            return _call("type", step.text)
        case route.MoveBy():
            return _call("mouse.move_by", *step.pixels, ticks=step.ticks)
        case route.Point():
            return _call("mouse.place", *step.position)
        case route.Touch(position=None):
            return _call("touchscreen.up", finger=step.finger)
        case route.Touch(position=(x, y)):
            return _call("touchscreen.down", x, y, finger=step.finger)
        case route.Hover(position=(x, y)):
            return _call("mouse.move", x, y)
        case route.Click(position=None) if step.button.startswith("wheel_"):
            return _call("mouse.wheel", step.button.removeprefix("wheel_"), step.count)
        case route.Click():
            at = step.position or ()
            return _call("mouse.click", *at, button=step.button, count=step.count, ticks=step.ticks)
        case route.Tap(position=(x, y)):
            return _call("touchscreen.tap", x, y, count=step.count, ticks=step.ticks)
        case route.Drag(position=(_, _)):
            to, how = _spell_end(step)
            verb = "touchscreen.swipe" if step.touch else "mouse.drag"
            return _call(verb, step.position, to, button=step.button, **how)
    raise InputError(f"A test has no call for {step}.")


def _spell_hold(step: route.Hold) -> str:
    match step.device:
        case "key":
            return _call("key", step.name, ticks=step.ticks)
        case "action":
            return _call("press", step.name, ticks=step.ticks, strength=step.strength)
        case "mouse":
            return _call("mouse.click", button=step.name, ticks=step.ticks)
        case "pad_button":
            return _call("gamepad.press", step.name, ticks=step.ticks, pad=step.pad)
    ticks = _Code(step.ticks)  # With none, the axis would stay as it is.
    return _call("gamepad.axis", step.name, step.strength, ticks=ticks, pad=step.pad)


def _spell_switch(step: route.Switch) -> str:
    way = "down" if step.down else "up"
    match step.device:
        case "key":
            return _call(f"key_{way}", step.name, physical=step.physical, text=step.text)
        case "action":
            return _call("hold" if step.down else "release", step.name)
        case "mouse":
            return _call(f"mouse.{way}", step.name, double=step.double)
        case "pad_button":
            return _call(f"gamepad.{way}", step.name, pad=step.pad)
    return _call("gamepad.axis", step.name, step.strength if step.down else 0, pad=step.pad)


def _spell_wait(step: route.WaitFor) -> list[str]:
    if step.subject == "signal" or is_a_read(step):
        return []
    if step.subject == "scene":
        scene = step.value.removeprefix("/")
        return [f"game.{_call('wait_for_scene', scene, timeout=step.timeout)}"]
    arguments, options = [step.value], {"tolerance": step.tolerance}
    verb = "to_have_count" if step.subject == "count" else "to_have"
    if step.subject in _STATES:
        verb, arguments = _STATES[step.subject][bool(step.value) != step.negated], []
    elif step.test == "within":
        arguments, options = [], step.value
    elif step.subject == "text":
        verb = "to_contain_text" if step.test == "contains" else "to_have_text"
        if step.test in ("matches", "ends_with"):
            arguments = [_Code(_call("re.compile", _pattern_of(step)))]
    if step.subject == "property":
        arguments.insert(0, step.property)
    verb = "not_" + verb if step.negated and step.subject not in _STATES else verb
    assertion = _call(verb, *arguments, **options, timeout=step.timeout)
    return [f"expect({spell_target(step.target)}).{assertion}"]


def _pattern_of(step: route.WaitFor) -> str:
    if step.test == "ends_with":
        return re.escape(str(step.value)) + "$"
    return str(step.value).removeprefix("(*UCP)").removeprefix("(?)")


def _spell_filter(by: route.Filter) -> str:
    match by:
        case route.ByName():
            return _call("get", by.name)
        case route.ByText():
            return _call("get_by_text", by.text, exact=by.exact)
        case route.Containing():
            return _call("filter", has_text=by.text)
        case route.Having():
            return _call("filter", has={by.property: by.value})
        case route.AtIndex():
            return {0: "first", -1: "last"}.get(by.index) or _call("nth", by.index)
    return "visible"


def _spell_end(drag: route.Drag) -> tuple[Any, dict[str, Any]]:
    """Where it ends, and the options that every way to drag has."""
    is_usual = drag.ticks == route.Drag(to=drag.to).ticks
    lasts = {} if is_usual else {"ticks": _Code(drag.ticks)}
    if drag.to.target:
        return spell_target(drag.to.target), {"target_position": drag.to.position, **lasts}
    return drag.to.position, lasts


def _tidy(step: route.RouteStep) -> route.RouteStep:
    """Whole coordinates are written without a fraction."""

    def tidy(point: Sequence[float]) -> tuple[float, ...]:
        return tuple(int(each) if float(each).is_integer() else each for each in point)

    changes: dict[str, Any] = {
        name: tidy(point) for name in ("position", "pixels") if (point := getattr(step, name, None))
    }
    if isinstance(step, route.Drag) and step.to.position:
        changes["to"] = route.Place(step.to.target, tidy(step.to.position))
    return msgspec.structs.replace(step, **changes)


def _call(function: str, /, *arguments: Any, **options: Any) -> str:
    """Options that have their default are left out."""
    parts = [*map(_literal, arguments)]
    for key, value in options.items():
        if key not in _DEFAULTS or value != _DEFAULTS[key]:
            parts.append(f"{key}={_literal(value)}")
    return f"{function}({', '.join(parts)})"


def _literal(value: Any) -> str:
    match value:
        case _Code():
            return str(value)
        case str():
            return repr(value) if '"' in value else f'"{repr(value)[1:-1]}"'
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case {"$target": target}:
            return spell_target(msgspec.convert(target, route.Target))
        case Mapping():
            pairs = (f"{_literal(key)}: {_literal(item)}" for key, item in value.items())
            return "{" + ", ".join(pairs) + "}"
        case tuple() if len(value) > 1:
            return f"({', '.join(map(_literal, value))})"
        case list() | tuple():
            return f"[{', '.join(map(_literal, value))}]"
    return _literal(value.tolist()) if hasattr(value, "tolist") else repr(value)
