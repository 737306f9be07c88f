"""The screens that have been seen, their controls, and the ways between them."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tickbridge.testing.driver.route import Advance, RouteStep
from tickbridge.testing.explore.operating.view import Operable, View
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.results import ControlUse, SeenScreen, Transition
from tickbridge.testing.explore.shortening import ending_at

MOST_SCREENS = 300
_MOST_CONTROLS = 100  # of one screen
_MOST_LOOKS = 60  # of one kind of operable, such as the cards of a deck, that count as new
_NEW_SCREEN, _NEW_KIND, _NEW_LOOK = 3.0, 2.0, 0.5


@dataclass
class ScreenRecord:
    """`controls` has the obstacle of each by its name, and `operated` how often each was."""

    scene: str
    is_paused: bool
    route: list[RouteStep]
    tick: int
    ticks: int = 0
    controls: dict[str, str] = field(default_factory=dict)
    operated: Counter[str] = field(default_factory=Counter)


@dataclass
class Atlas:
    """It is plain data. `ways` has the step and the count for each pair of screens."""

    screens: dict[int, ScreenRecord] = field(default_factory=dict)
    ways: dict[tuple[int, int], tuple[RouteStep | None, int]] = field(default_factory=dict)
    is_full: bool = False
    _looks: dict[str, set[object]] = field(default_factory=dict)

    def note_view(self, view: View, playthrough: Playthrough) -> float:
        """Returns how much of it is new, where a block of code counts 1."""
        novelty, screen = 0.0, self.screens.get(view.screen)
        if screen is None and len(self.screens) < MOST_SCREENS:
            screen = ScreenRecord(view.scene, view.is_paused, playthrough.route(), playthrough.tick)
            self.screens[view.screen] = screen
            novelty += _NEW_SCREEN / (1 + len(self.screens) / 30)
        elif screen and playthrough.tick < screen.tick:
            screen.route, screen.tick = playthrough.route(), playthrough.tick
        self.is_full |= screen is None
        for each in view.operables:
            obstacle = "skipped" if each.is_skipped else "" if each.is_enabled else "disabled"
            if screen and is_control(each) and len(screen.controls) < _MOST_CONTROLS:
                name = name_of(each)
                screen.controls[name] = screen.controls.get(name, obstacle) and obstacle
            looks, look = self._looks.setdefault(each.kind, set()), (each.identity, each.label)
            if not obstacle and look not in looks and len(looks) < _MOST_LOOKS:
                novelty += _NEW_LOOK / len(looks) ** 0.5 if looks else _NEW_KIND
                looks.add(look)
        return novelty

    def note_move(
        self, before: View, after: View | None, step: RouteStep, on: object, ticks: int
    ) -> None:
        """`on` is the thing that the step was made on, if there is one."""
        if (screen := self.screens.get(before.screen)) is None:
            return
        screen.ticks += ticks
        if isinstance(on, Operable):
            screen.operated[name_of(on)] += 1
        if after and after.screen != before.screen and after.screen in self.screens:
            known, count = self.ways.get((before.screen, after.screen), (None, 0))
            is_plain = not count or (on is not None and not getattr(known, "target", None))
            shown = (None if isinstance(step, Advance) else step) if is_plain else known
            self.ways[before.screen, after.screen] = shown, count + 1

    def merge(self, other: "Atlas") -> None:
        for key, theirs in other.screens.items():
            own = self.screens.setdefault(key, theirs)
            if own is not theirs:
                if theirs.tick < own.tick:
                    own.route, own.tick = theirs.route, theirs.tick
                own.ticks += theirs.ticks
                own.operated += theirs.operated
                for name, obstacle in theirs.controls.items():
                    own.controls[name] = own.controls.get(name, obstacle) and obstacle
        for pair, (step, count) in other.ways.items():
            first_step, known = self.ways.get(pair, (step, 0))
            self.ways[pair] = first_step, known + count
        self.is_full |= other.is_full

    def describe(self) -> tuple[list[SeenScreen], list[Transition]]:
        order = {key: index for index, key in enumerate(self.screens)}
        spread = Counter((s.scene, name) for s in self.screens.values() for name in s.controls)
        screens = [
            SeenScreen(
                each.scene,
                _name_screen(each, spread),
                ending_at(each.route, each.tick),
                each.tick,
                each.ticks,
                [ControlUse(name, each.operated[name], why) for name, why in each.controls.items()],
            )
            for each in self.screens.values()
        ]
        transitions = [
            Transition(order[source], order[destination], step, count)
            for (source, destination), (step, count) in self.ways.items()
        ]
        return screens, transitions


def name_of(operable: Operable) -> str:
    """A button's caption, unless that has a number that may change. Others go by their kind."""
    if operable.widget in ("button", "toggle") and operable.is_worded:
        return operable.label
    if " " in operable.kind:
        return operable.kind.rpartition(" ")[2]
    return PurePosixPath(operable.kind).stem


def is_control(operable: Operable) -> bool:
    return not set(operable.inputs) <= {"hover", "drop", "scroll"}


def _name_screen(screen: ScreenRecord, spread: Counter[tuple[str, str]]) -> str:
    """By the controls that the fewest other screens have."""
    rarest = sorted(screen.controls, key=lambda name: spread[screen.scene, name])[:2]
    name = ", ".join(rarest) or PurePosixPath(screen.scene).stem
    return f"{name} (paused)" if screen.is_paused else name
