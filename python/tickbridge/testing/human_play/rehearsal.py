"""Plays steps in a fresh headless game, and notes what shows on the way."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from tickbridge.bridge.hub import Event
from tickbridge.errors import EngineLostError
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver import route
from tickbridge.testing.driver.driver import Driver, StepError

PLACE = "global_position"
_SAME_PLACE = 0.01  # in pixels or metres
_MOST_NAMED = 12  # nodes of one view
_READOUTS = ("Label", "RichTextLabel", "Label3D", "LineEdit", "TextEdit", "OptionButton")


@dataclass
class View:
    """What a person can see at one tick. The keys are nodes' paths.

    Attributes:
        news: Targets for some nodes whose text or place has changed since the last view.
    """

    scene: str
    texts: dict[str, str]
    player: str = ""
    place: Sequence[float] = ()
    news: dict[str, route.Target] = field(default_factory=dict)

    def stands_as_in(self, other: "View") -> bool:
        is_alike = len(self.place) == len(other.place)
        return is_alike and math.dist(self.place, other.place) <= _SAME_PLACE

    def conflicts_with(self, other: "View") -> set[str]:
        """The nodes that show in both, with different texts."""
        return {path for path, text in self.texts.items() if other.texts.get(path, text) != text}

    def describe_difference(self, wanted: "View", ignored: Collection[str] = ()) -> str:
        """Empty if there is none. Texts count wherever they stand: made-up names may differ."""
        if self.scene != wanted.scene:
            return f"the scene is {self.scene}, and not {wanted.scene}"
        if not self.stands_as_in(wanted):
            return f"the player is at {rounded(self.place)}, and not at {rounded(wanted.place)}"
        have, want = (
            Counter(text for path, text in view.texts.items() if path not in ignored)
            for view in (self, wanted)
        )
        if missing := want - have:
            return f'nothing says "{next(iter(missing)):.80}"'
        return f'the screen also says "{next(iter(have - want)):.80}"' if have != want else ""


@dataclass
class Rehearsal:
    """It ends early with a step that `failed` with a `problem`, or with the `loss` of the game."""

    views: dict[int, View] = field(default_factory=dict)
    failed: route.RouteStep | None = None
    problem: str = ""
    loss: EngineLostError | None = None


class Unconcerned:
    """A `GameListener` that lets a game go on after a script error, as it did for the person."""

    def hear_error(self, engine: int, error: ScriptError) -> None:
        pass

    def hear_event(self, event: Event) -> None:
        pass


def rehearse(
    run: RunSpec, relauncher: Relauncher, steps: Sequence[route.RouteStep], stops: Sequence[int]
) -> Rehearsal:
    """Takes a view at each of the ticks `stops`, before the steps that begin at it."""
    rehearsal, taken = Rehearsal(), 0
    last: View | None = None
    with Driver(run, relauncher=relauncher, listener=Unconcerned(), quiet=True) as driver:
        try:
            for stop in stops:
                first = taken
                while taken < len(steps) and steps[taken].tick < stop:
                    taken += 1
                begun = len(driver.route)
                driver.perform(*steps[first:taken], route.Advance(tick=stop, ticks=0))
                last = rehearsal.views[stop] = take_view(driver, last)
        except StepError as error:
            rehearsal.problem = str(error)
            rehearsal.failed = steps[min(first + len(driver.route) - begun, len(steps)) - 1]
        except EngineLostError as loss:
            rehearsal.loss = loss
    return rehearsal


def take_view(driver: Driver, last: View | None = None) -> View:
    screen = driver.list_screen()
    texts = {node.path: node.text for node in screen.nodes if node.text and node.type in _READOUTS}
    view = View(screen.scene, texts, driver.find_player())
    if view.player:
        view.place = driver.read((route.ByName(view.player),), PLACE)
    if last:
        changed = view.conflicts_with(last)
        paths = [path for path in texts if path in changed]
        paths += [view.player] if view.player and not view.stands_as_in(last) else []
        paths = [*paths, *(path for path in texts if path not in last.texts)][:_MOST_NAMED]
        view.news = dict(zip(paths, driver.name_nodes(paths), strict=True))
    return view


def rounded(place: Sequence[float], digits: int = 2) -> tuple[float, ...]:
    """Whole numbers become `int`s, which read better."""
    numbers = (round(float(each), digits) for each in place)
    return tuple(int(each) if each.is_integer() else each for each in numbers)
