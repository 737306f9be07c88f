"""The moves that a view offers. These are the search's mutators."""

import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from tickbridge.running.rewriting.mentions import Mentions
from tickbridge.testing.driver import route
from tickbridge.testing.driver.route import Advance, Place, RouteStep, Target
from tickbridge.testing.explore.executor import Setup
from tickbridge.testing.explore.operating.view import Operable, Thing, View

WAIT = "wait"
Arm = tuple[object, ...]  # names a sort of move; its first item is a verb
Steps = list[RouteStep]

_TIMEOUT = 10  # ticks that a target has to come to rest
_TURNING_TIMEOUT = 90
_DRAG_TICKS = 8
_USUAL_KEYS = ("Enter", "Space", "Escape")
_OTHER_KEYS = ("Up", "Down", "Left", "Right", "Tab", "Backspace")
_CHARACTERS = string.ascii_uppercase + string.digits
_TEXTS = ("Ada", "1", "12", "100", "0", "-1", "", "é ü 名前", "a" * 40)
_BUTTONS = ("left", "right", "middle", "wheel_up", "wheel_down")
_MOST_WORDS = 200  # of those on the screen


@dataclass(slots=True)
class Option:
    """A sort of move, and how to make one.

    Attributes:
        arms: Ever narrower names for it. What is learned of one holds for those after it.
        share: How likely it is to be worth trying, before anything is known.
        make: Takes one of `members`, or `None` if there is none.
        is_exact: It is the same each time, so there is no use in repeating it in one state.
        rival: A quicker move that may do the same, as a press does for a hold.
    """

    arms: tuple[Arm, ...]
    share: float
    make: Callable[..., Steps]
    members: Sequence[Thing] = ()
    is_exact: bool = False
    rival: Arm | None = None

    @property
    def verb(self) -> object:
        return self.arms[0][0]


class Moves:
    """`name` gives a target for a node's path.

    Attributes:
        keys: Those that are pressed, by the driver's names.
    """

    def __init__(
        self, random: Random, setup: Setup, mentions: Mentions, name: Callable[[str], Target]
    ) -> None:
        self._random, self._setup, self._mentions, self._name = random, setup, mentions, name
        named = (key.removeprefix("KEY_").replace("_", " ").title() for key in mentions.keys)
        self.keys = list(dict.fromkeys([*named, *_USUAL_KEYS]))
        buttons = {name.removeprefix("MOUSE_BUTTON_").lower() for name in mentions.mouse_buttons}
        self._buttons = {name: 1.0 if name in buttons else 0.25 for name in _BUTTONS} | {
            "left": 1.0
        }

    def options(self, view: View) -> list[Option]:
        found = [*self._waits(view), *self._presses(view)]
        if view.is_captured:
            return [*found, *self._turns(view)]
        usable = [each for each in view.operables if each.is_enabled and not each.is_skipped]
        groups: dict[Arm, list[Operable]] = {}
        for each in usable:
            groups.setdefault((each.kind, each.flags, each.identity, each.label), []).append(each)
        kinds = [kind for kind, *_ in groups]
        for (kind, *_), members in groups.items():
            found += self._on_operables(view, members, kinds.count(kind) ** -0.6)
        return [*found, *self._on_things(view), *self._on_the_screen(view)]

    def _waits(self, view: View) -> Iterator[Option]:
        for ticks, share in ((30, 0.4), (180, 0.2)):
            arms = ((WAIT, view.scene), (WAIT, view.mode, ticks))
            yield Option(arms, share, partial(_wait, ticks))

    def _presses(self, view: View) -> Iterator[Option]:
        def option(device: route.Device, name: str, share: float, is_held: bool) -> Option:
            verb = "hold" if is_held else "press"
            arms = ((verb, device, name), (verb, device, name, view.screen))
            is_aimed = name in self._setup.by_mouse and not view.is_captured
            make = partial(self._press, view, device, name, is_held, is_aimed)
            rival = ("press", *arms[-1][1:]) if is_held else None
            return Option(arms, share, make, is_exact=not (is_held or is_aimed), rival=rival)

        actions = self._setup.pressed
        for action in actions:
            is_a_click = action in self._setup.by_mouse and not view.is_captured
            yield option("action", action, min(0.2 if is_a_click else 0.6, 4 / len(actions)), False)
            yield option(
                "action", action, min(0.05 if is_a_click else 0.2, 1.5 / len(actions)), True
            )
        for key in self.keys:
            yield option("key", key, min(0.3, 3 / len(self.keys)), False)
            yield option("key", key, min(0.05, 1 / len(self.keys)), True)
        for key in _OTHER_KEYS:
            if key not in self.keys:
                yield option("key", key, 0.06, False)
        yield Option((("any key",), ("any key", view.screen)), 0.1, self._press_any_key)
        yield Option((("type",), ("type", view.screen)), 0.05, partial(self._type, view))
        if actions:
            yield Option((("chord",), ("chord", view.screen)), 0.25, partial(self._chord, view))

    def _turns(self, view: View) -> Iterator[Option]:
        yield Option((("turn",), ("turn", view.screen)), 0.5, self._turn)
        kinds = _by_kind([*view.things, *(each for each in view.operables if not each.widget)])
        actions = self._setup.pressed
        appeals = sum(members[0].appeal for members in kinds.values())
        for kind, members in kinds.items():
            for action in actions:
                share = 2 if action in self._setup.by_mouse else 0.8 / len(actions)
                share *= members[0].appeal / appeals
                arms = (("aim", action), ("aim", action, kind))
                yield Option(arms, share, partial(self._aim, action), members)
        for button in ("left", "right"):
            click = partial(_just, route.Click(button=button))
            yield Option((("click", button), ("click", button, view.screen)), 0.2, click)

    def _on_operables(self, view: View, members: list[Operable], share: float) -> Iterator[Option]:
        first = members[0]

        def option(verb: Arm, weight: float, make: Callable[..., Steps], exact: bool) -> Option:
            kind = (*verb, first.kind)
            arms = (kind, (*kind, first.flags), (*kind, first.flags, first.identity, first.label))
            return Option(arms, share * weight, make, members, exact)

        inputs = first.inputs
        if "fill" in inputs:
            yield option(("fill",), 1.5, partial(self._fill, view), False)
        elif "select" in inputs:
            if members := [each for each in members if each.options]:
                yield option(("select",), 1.0, self._select, False)
        elif "scroll" in inputs:
            yield option(("scroll",), 0.4, self._scroll, False)
        elif "tap" in inputs:
            yield option(("tap",), 1.0, self._tap, False)
        elif first.widget in ("button", "toggle"):
            yield option(("click", "left"), 1.0, partial(self._click, "left", 1), True)
            yield option(("click", "right"), 0.03, partial(self._click, "right", 1), True)
        else:
            yield option(("click", "left"), 1.0, partial(self._click, "left", 1), True)
            right = 0.5 * self._buttons["right"]
            yield option(("click", "right"), right, partial(self._click, "right", 1), True)
            yield option(("double click",), 0.08, partial(self._click, "left", 2), True)
            if first.area:  # It may be a slider, or a board that draws its own cells.
                yield option(("click within",), 0.2, partial(self._click_within, view), False)
        if "hover" in inputs:
            yield option(("hover",), 0.1, self._hover, True)
        if "drag" in inputs or (first.widget in ("", "control") and "click" in inputs):
            weight = (3.0 if "drag" in inputs else 1.5) if first.widget else 0.3
            yield from self._drags(view, members, share * weight)

    def _drags(self, view: View, members: list[Operable], share: float) -> Iterator[Option]:
        first = members[0]
        others = [
            each for each in view.operables if each.widget != "button" and not each.is_skipped
        ]
        ends = _by_kind([*view.things, *view.boxes, *others])
        slots = {each.kind for each in others if "drop" in each.inputs}
        for kind, targets in [*ends.items(), ("", [])]:
            weight = 0.5 if kind in slots or not kind else 0.7 / len(ends)
            pair = ("drag", first.kind, kind)
            arms = (pair, (*pair, first.flags), (*pair, first.flags, first.identity))
            yield Option(arms, share * weight, partial(self._drag, view, targets), members)
        carry = (("carry", first.kind), ("carry", first.kind, first.flags))
        yield Option(carry, 0.05 * share, partial(self._carry_and_cancel, view), members)

    def _on_things(self, view: View) -> Iterator[Option]:
        kinds = _by_kind(view.things)
        for kind, members in kinds.items():
            for button in ("left", "right"):
                arms = (("click at", button, view.screen), ("click at", button, view.screen, kind))
                share = 0.6 * self._buttons[button] / len(kinds)
                yield Option(arms, share, partial(self._click_at, button), members)
            drags = (("drag from", view.screen), ("drag from", view.screen, kind))
            yield Option(drags, 0.2 / len(kinds), partial(self._drag_from, view), members)

    def _on_the_screen(self, view: View) -> Iterator[Option]:
        def option(verb: Arm, share: float, make: Callable[[View], Steps]) -> Option:
            return Option(((*verb, view.scene), (*verb, view.screen)), share, partial(make, view))

        for button, share in self._buttons.items():
            weight = 0.6 if button in ("left", "right") else 0.2
            yield option(("click anywhere", button), weight * share, partial(self._poke, button))
        yield option(("drag anywhere",), 0.4, self._sweep)
        yield option(("swipe",), 0.08, self._swipe)

    def _press(
        self, view: View, device: route.Device, name: str, is_held: bool, is_aimed: bool
    ) -> Steps:
        ticks = self._random.choice((12, 30, 60)) if is_held else 2
        hold = route.Hold(device=device, name=name, ticks=ticks)
        return [route.Hover(position=self._somewhere(view)), hold] if is_aimed else [hold]

    def _press_any_key(self) -> Steps:
        return [route.Hold(device="key", name=self._random.choice(_CHARACTERS), ticks=2)]

    def _chord(self, view: View) -> Steps:
        """An action stays down during another, a click or a motion of the mouse."""
        random, actions = self._random, self._setup.pressed
        held = route.Switch(device="action", name=random.choice(actions), down=True)
        others = [action for action in actions if action != held.name]
        if others and random.random() < 0.6:
            inner = self._press(view, "action", random.choice(others), True, False)
        elif view.is_captured or random.random() < 0.5:
            inner = self._turn()
        else:
            inner = self._poke("left", view)
        release = route.Switch(device="action", name=held.name, down=False)
        return [held, Advance(ticks=2), *inner, release, Advance(ticks=2)]

    def _type(self, view: View) -> Steps:
        return [route.Type(text=self._choose_text(view) + "\n" * (self._random.random() < 0.5))]

    def _turn(self) -> Steps:
        pixels = (round(self._random.gauss(0, 250)), round(self._random.gauss(0, 40)))
        return [route.MoveBy(pixels=pixels, ticks=4)]

    def _aim(self, action: str, thing: Thing) -> Steps:
        turn = route.Hover(target=self._name(thing.path), timeout=_TURNING_TIMEOUT, force=True)
        ticks = self._random.choice((2, 30, 60))
        return [turn, route.Hold(device="action", name=action, ticks=ticks)]

    def _click(self, button: str, count: int, on: Operable) -> Steps:
        return [
            route.Click(target=self._name(on.path), button=button, count=count, timeout=_TIMEOUT)
        ]

    def _click_within(self, view: View, on: Operable) -> Steps:
        return [route.Click(position=self._anywhere(view, on.area))]

    def _click_at(self, button: str, thing: Thing) -> Steps:
        target = self._name(thing.path)
        return [route.Click(target=target, button=button, force=True, timeout=_TIMEOUT)]

    def _tap(self, on: Operable) -> Steps:
        ticks = self._random.choice((1, 1, 20))
        return [route.Tap(target=self._name(on.path), ticks=ticks, timeout=_TIMEOUT)]

    def _hover(self, on: Operable) -> Steps:
        return [route.Hover(target=self._name(on.path), timeout=_TIMEOUT), Advance(ticks=40)]

    def _scroll(self, on: Operable) -> Steps:
        button, count = self._random.choice(("wheel_down",) * 2 + ("wheel_up",)), 4
        return [route.Click(position=on.point, button=button, count=count)]

    def _select(self, on: Operable) -> Steps:
        option = self._random.randrange(on.options)
        return [route.Select(target=self._name(on.path), option=option, timeout=_TIMEOUT)]

    def _fill(self, view: View, on: Operable) -> Steps:
        fill = route.Fill(
            target=self._name(on.path), text=self._choose_text(view), timeout=_TIMEOUT
        )
        submits = self._random.random() < 0.6
        return [fill, route.Hold(device="key", name="Enter")] if submits else [fill]

    def _drag(self, view: View, ends: Sequence[Thing], start: Operable) -> Steps:
        ends = [each for each in ends if each.path != start.path]
        if ends:
            to = Place(self._name(self._random.choice(ends).path))
        else:
            to = Place(position=self._anywhere(view))
        target = self._name(start.path)
        return [route.Drag(target=target, to=to, ticks=_DRAG_TICKS, timeout=_TIMEOUT)]

    def _drag_from(self, view: View, thing: Thing) -> Steps:
        to = Place(position=self._somewhere(view))
        return [route.Drag(position=thing.point, to=to, ticks=_DRAG_TICKS)]

    def _carry_and_cancel(self, view: View, start: Operable) -> Steps:
        return [
            route.Hover(target=self._name(start.path), timeout=_TIMEOUT),
            route.Switch(device="mouse", name="left", down=True),
            *(route.Hover(position=self._somewhere(view)) for _ in range(3)),
            route.Hold(device="mouse", name="right"),
            route.Switch(device="mouse", name="left", down=False),
            Advance(ticks=2),
        ]

    def _poke(self, button: str, view: View) -> Steps:
        count = 3 if "wheel" in button else 1
        return [route.Click(position=self._anywhere(view), button=button, count=count)]

    def _sweep(self, view: View) -> Steps:
        names = ("left", "right", "middle")
        (button,) = self._random.choices(names, (8, 1, 1))
        to = Place(position=self._anywhere(view))
        return [route.Drag(position=self._anywhere(view), to=to, button=button, ticks=_DRAG_TICKS)]

    def _swipe(self, view: View) -> Steps:
        start, to = self._anywhere(view), Place(position=self._anywhere(view))
        if self._random.random() < 0.5:
            return [route.Tap(position=start)]
        return [route.Drag(position=start, to=to, touch=True, ticks=_DRAG_TICKS)]

    def _choose_text(self, view: View) -> str:
        words = [word for text in view.texts for word in text.split()][:_MOST_WORDS]
        sources = (_TEXTS, self._mentions.compared, self._mentions.strings, words)
        weights = [weight * bool(each) for weight, each in zip((3, 4, 1, 2), sources, strict=True)]
        text = self._random.choice(self._random.choices(sources, weights)[0])
        return "".join(filter(str.isprintable, text))[:40]

    def _somewhere(self, view: View) -> tuple[float, float]:
        """On a thing, or anywhere."""
        if view.things and self._random.random() < 0.5:
            return self._random.choice(view.things).point
        return self._anywhere(view)

    def _anywhere(
        self, view: View, area: tuple[float, float, float, float] | None = None
    ) -> tuple[float, float]:
        """A point on the screen, by preference on no button, and never on what is skipped."""
        left, top, right, bottom = area or (0, 0, *view.size)
        avoided = [
            e.area for e in view.operables if e.area and (e.is_skipped or e.widget == "button")
        ]
        for _ in range(20):
            x = round(min(max(self._random.uniform(left, right), 1), view.size[0] - 1))
            y = round(min(max(self._random.uniform(top, bottom), 1), view.size[1] - 1))
            if not any(each[0] <= x <= each[2] and each[1] <= y <= each[3] for each in avoided):
                return x, y
        return 0, 0


def _wait(ticks: int) -> Steps:
    return [Advance(ticks=ticks)]


def _just(step: RouteStep) -> Steps:
    return [step]


def _by_kind(things: Sequence[Thing]) -> dict[str, list[Thing]]:
    kinds: dict[str, list[Thing]] = {}
    for thing in things:
        kinds.setdefault(thing.kind, []).append(thing)
    return kinds
