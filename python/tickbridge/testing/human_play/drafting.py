"""Checks a person's play in fresh games, and finds the plainest test that does the same."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path

from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver import route
from tickbridge.testing.human_play.gestures import Detail, find_gestures
from tickbridge.testing.human_play.rehearsal import PLACE, Rehearsal, View, rehearse, rounded
from tickbridge.testing.human_play.session import Play
from tickbridge.testing.scripted.writing import write_test

_FIRST_VIEW = 2  # the tick by which Godot has laid the screen out
_SETTLED = 12  # ticks without a press or a release, after which the screen is worth a look
_MOST_STOPS = 40
_FLICKER = 3  # ticks. A text that changes within them, such as a stopwatch's, is not compared.
_MOST_UNNAMED = 3  # targets that are given up, each at the price of another rehearsal
_MOST_EXPECTED = 3, 8  # texts at one stop: on the way, and at the end
_LONGEST_EXPECTED = 200  # characters
_PLACE_TOLERANCE = {2: 5.0, 3: 0.25}  # in pixels and in metres

_log = logging.getLogger("tickbridge")


def check_play(run: RunSpec, play: Play, test: Path | None) -> None:
    """Warns if the same input leads elsewhere in a fresh game. Writes the test, if one is named."""
    with Relauncher() as relauncher:
        drafter = _Drafter(replace(run, game_output=False), relauncher, play, bool(test))
        if test:
            quits = bool(play.loss and play.loss.quit)
            write_test(test, drafter.draft(), run, about="Recorded from a play.", quits=quits)


class _Drafter:
    def __init__(self, run: RunSpec, relauncher: Relauncher, play: Play, stops: bool) -> None:
        self._run, self._relauncher, self._play = run, relauncher, play
        # A game that was lost is given a moment more, to be lost again.
        self._end = play.ticks + (_SETTLED if play.loss else 0)
        self._stops = [*(_list_stops(play) if stops else ()), self._end]
        earlier = {max(stop - _FLICKER, 0): stop for stop in self._stops}
        self._exact = rehearse(run, relauncher, play.steps, sorted({*earlier, *self._stops}))
        views = self._exact.views
        self._unsteady: set[str] = set()  # the paths of texts that are no evidence
        for before, stop in earlier.items():
            if stop in views:
                self._unsteady |= views[before].conflicts_with(views[stop])
        if difference := self._compare_ends(self._exact, play.last_view):
            _log.warning(
                "With the same input a fresh game ends otherwise: %s. The game may go by threads, "
                "the network, or chance or a clock that the seed does not reach.",
                difference,
            )
        if play.last_view and self._end in views:
            self._unsteady |= views[self._end].conflicts_with(play.last_view)

    def draft(self) -> list[route.RouteStep]:
        tried: list[list[route.RouteStep]] = []
        unnamed: set[route.Target] = set()
        for detail in Detail:
            while (steps := find_gestures(self._play.steps, detail, unnamed)) not in tried:
                tried.append(steps)
                rehearsal = rehearse(self._run, self._relauncher, steps, self._stops)
                if not (difference := self._compare(rehearsal)):
                    return self._with_expectations(steps, rehearsal)
                _log.debug("With the detail %s, the game differs: %s", detail.name, difference)
                # With less detail, a target may be missing only because the game went otherwise.
                if detail >= Detail.ALL and rehearsal.failed and len(unnamed) < _MOST_UNNAMED:
                    unnamed.add(getattr(rehearsal.failed, "target", ()))
        _log.warning("The test names no nodes, since the game then goes otherwise: %s", difference)
        steps = self._play.steps
        return self._with_expectations(
            steps, rehearse(self._run, self._relauncher, steps, self._stops)
        )

    def _compare_ends(self, rehearsal: Rehearsal, wanted: View | None) -> str:
        view = rehearsal.views.get(self._end)
        if view and wanted:
            return view.describe_difference(wanted, self._unsteady)
        if view:
            return "it still runs"
        return f"it is lost. {rehearsal.loss}" if wanted else ""

    def _compare(self, rehearsal: Rehearsal) -> str:
        """How it first differs from the exact input's rehearsal. Empty if it does not."""
        wanted = self._exact.views
        for stop, view in rehearsal.views.items():
            if stop in wanted and view.scene != wanted[stop].scene:
                return view.describe_difference(wanted[stop])
            conflicts = view.conflicts_with(wanted.get(stop, view)) - self._unsteady
            if path := min(conflicts, default=None):
                return f'at tick {stop:,}, {path} says "{view.texts[path]:.80}"'
        if rehearsal.failed:
            return rehearsal.problem
        if rehearsal.views.keys() != wanted.keys() & set(self._stops):
            return "it ends at another time"
        return self._compare_ends(rehearsal, wanted.get(self._end))

    def _with_expectations(
        self, steps: Sequence[route.RouteStep], rehearsal: Rehearsal
    ) -> list[route.RouteStep]:
        added: list[route.RouteStep] = []
        scene = None
        for stop, view in rehearsal.views.items():
            if scene not in (None, view.scene) and view.scene:
                ending = view.scene.removeprefix("res:/")
                added.append(
                    route.WaitFor(tick=stop, subject="scene", test="ends_with", value=ending)
                )
            scene = view.scene
            added += self._expect(stop, view)
        last = max((step.tick for step in (*steps, *added)), default=0)
        is_quit_near = self._play.loss and self._end - last < route.DEFAULT_TIMEOUT // 2
        if last < self._end and not (is_quit_near and steps):
            added.append(route.Advance(tick=self._play.ticks - bool(self._play.loss), ticks=0))
        return list(_merged(added, steps))

    def _expect(self, stop: int, view: View) -> Iterator[route.WaitFor]:
        """What has changed since the last stop, if the person saw it too."""
        is_end = stop == self._end
        seen = self._play.last_view if is_end else self._exact.views.get(stop)
        if seen is None:
            return
        shared = [
            path
            for path in view.news
            if path not in self._unsteady
            and view.texts.get(path) in seen.texts.values()
            and len(view.texts[path]) <= _LONGEST_EXPECTED
        ]
        for path in shared[: _MOST_EXPECTED[is_end]]:
            yield route.WaitFor(
                tick=stop, target=view.news[path], subject="text", value=view.texts[path]
            )
        if view.player in view.news and view.stands_as_in(seen):
            yield route.WaitFor(
                tick=stop,
                target=view.news[view.player],
                subject="property",
                property=PLACE,
                value=list(rounded(view.place)),
                tolerance=_PLACE_TOLERANCE[len(view.place)],
            )


def _list_stops(play: Play) -> list[int]:
    """Just before a press that follows a pause. By then the last input has had its effect."""
    stops: list[int] = []
    held: set[tuple[object, ...]] = set()
    control: tuple[object, ...]
    last = None
    choosing = {step.tick for step in play.steps if getattr(step, "option", "")}
    for step in play.steps:
        match step:
            case route.Switch():
                control, is_down = (step.device, step.name, step.pad), step.down
            case route.Touch():
                control, is_down = ("finger", "", step.finger), step.position is not None
            case _:
                continue
        is_typing = getattr(step, "text", "") and getattr(step, "into_field", False)
        goes_on = is_typing or getattr(step, "double", False) or step.tick in choosing
        if last is not None and not (held or goes_on):
            stops += [step.tick - 2] if step.tick - last >= _SETTLED else []
        held = held | {control} if is_down else held - {control}
        last = step.tick
    first = min([_FIRST_VIEW, play.ticks - 1])
    return [first, *stops[:: max(ceil(len(stops) / _MOST_STOPS), 1)]]


def _merged(
    added: Sequence[route.RouteStep], steps: Sequence[route.RouteStep]
) -> Iterator[route.RouteStep]:
    """As `rehearse` puts its stops among the steps, whose order stays."""
    taken = 0
    for step in added:
        while taken < len(steps) and steps[taken].tick < step.tick:
            yield steps[taken]
            taken += 1
        yield step
    yield from steps[taken:]
