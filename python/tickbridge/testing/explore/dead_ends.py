"""The objective of a screen that no input leaves, as a pause menu whose button does nothing.

A puzzle that the search cannot solve is not left either. So a dead end is also a screen on which
input makes no difference: the game goes on exactly as another does that is given none. A game's
ending is such a screen too, so one without buttons counts only if it is a pause or near the start.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tickbridge.testing.driver.route import Advance, RouteStep
from tickbridge.testing.explore.candidates import Candidate
from tickbridge.testing.explore.executor import Execution
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.incidents import TROUBLES
from tickbridge.testing.explore.operating.atlas import name_of
from tickbridge.testing.explore.operating.moves import WAIT, Option
from tickbridge.testing.explore.operating.stage import Operating
from tickbridge.testing.explore.operating.state import FLAG, changes
from tickbridge.testing.explore.operating.view import Operable, View
from tickbridge.testing.explore.playthrough import Playthrough, least_end
from tickbridge.testing.explore.plugins import Objective
from tickbridge.testing.scripted.lasting import PATIENCE, list_ways_out, spell_way_out

KIND = "dead_end"
_LEAST_MOVES = 6  # that have not left it, before it is tried
_FIRST_WAIT = 10  # seconds, which most fades and cutscenes do not outlast
_PAUSE = Advance(ticks=6)  # after each move of a trial
_SHARE, _ALLOWANCE = 0.04, 4000  # of the ticks, and ticks, for screens that prove harmless
_MOST_CANDIDATES = 3
_MOST_OPERABLES = 30
_ECHOES = 3  # functions that input may run to no purpose, besides two for each control
_OPENING_VERBS = ("press", "click")  # A pause that follows any other move may be a victory.
_EARLY_INPUTS, _EARLY_TICKS = 3, 600
_RECENT = 10  # seconds before a route's end, in which an error explains the dead end


class _Details(msgspec.Struct):
    """`mode` is the view's."""

    mode: int
    points: list[tuple[float, float]]


class DeadEnds(Objective):
    """It adds itself to the fuzzer, and watches the moves of the operating stage."""

    kinds = (KIND,)

    def __init__(self, fuzzer: Fuzzer, operating: Operating) -> None:
        self._fuzzer, self._executor, self._operating = fuzzer, fuzzer.executor, operating
        self._arrivals: dict[int, Playthrough] = {}  # by mode: the shortest, from another one
        self._idle_moves: Counter[int] = Counter()  # by mode
        self._cleared: set[int] = set()  # the modes that need no trial, or no further one
        self._wasted_ticks = 0
        self._raised = 0
        fuzzer.objectives.append(self)
        operating.watchers.append(self)

    def follow_move(
        self, before: View, after: View | None, option: Option, member: object, effect: float
    ) -> None:
        if after is None or (after.mode, after.scene_id) != (before.mode, before.scene_id):
            self._cleared.add(before.mode)
            if known := self._fuzzer.candidates.get(KIND, str(before.mode)):
                self._fuzzer.candidates.remove(known)
        elif effect < 0.5 or option.verb == WAIT or _is_setting(member):
            self._idle_moves[before.mode] += 1
        else:
            self._idle_moves[before.mode] -= 3
        if after and after.mode != before.mode and after.mode not in self._cleared:
            playthrough = self._executor.playthrough
            is_pause = after.is_paused and not before.is_paused and option.verb in _OPENING_VERBS
            has_button = any(each.widget == "button" for each in after.operables)
            if not (has_button or is_pause or _is_near_the_start(playthrough)):
                return
            if playthrough.tick <= self._arrivals.setdefault(after.mode, playthrough).tick:
                self._arrivals[after.mode] = playthrough

    def follow_attempt(self, view: View) -> None:
        mode, began = view.mode, self._executor.ticks
        is_due = self._idle_moves[mode] >= _LEAST_MOVES and mode not in self._cleared
        may_try = self._wasted_ticks <= _ALLOWANCE + _SHARE * began
        if not (is_due and may_try and mode in self._arrivals and self._raised < _MOST_CANDIDATES):
            return
        self._cleared.add(mode)
        arrival = self._arrivals.pop(mode)
        message = _describe(view)
        is_ignored = any(text in message for text in self._executor.run.ignore_errors)
        if is_ignored or not (self._can_try_all(view) and self._ignores_input(arrival, mode)):
            self._wasted_ticks += self._executor.ticks - began
            return
        self._raised += 1
        points = [each.point for each in view.operables if not _is_setting(each)]
        points += [(1.0, 1.0), (view.size[0] / 2, view.size[1] / 2)]
        details: dict[str, Any] = msgspec.to_builtins(_Details(mode, points))
        found = Candidate(KIND, str(mode), message, view.scene, details=details)
        found.test_ending = spell_way_out(self._executor.setup.pressed, self._keys)
        self._fuzzer.report(found, arrival)

    def shows(self, candidate: Candidate, route: Sequence[RouteStep]) -> bool:
        """A shorter route need only come to the screen. The recorded proof tries to leave it."""
        executor, details = self._executor, msgspec.convert(candidate.details, _Details)
        recent = least_end(route) - _RECENT * executor.tick_rate
        executor.perform(*(step for step in route if step.tick < recent))
        last = [step for step in route if step.tick >= recent]
        tries = self._list_ways_out(details) if executor.is_recording else ()
        first = None
        for steps in [last, *tries]:
            view = self._look_after(executor.perform(*steps))
            first = first or view
            if not (view and first) or (view.mode, view.scene_id) != (details.mode, first.scene_id):
                return False
        return True

    def cost(self, candidate: Candidate) -> int:
        tries = self._list_ways_out(msgspec.convert(candidate.details, _Details))
        return sum(map(least_end, tries))

    def settle(self, candidate: Candidate) -> None:
        """It must have been through every try, and not be waiting for a server that is shut out."""
        is_offline = any(stop.kind == "network" for stop in self._executor.stopped)
        if is_offline or not candidate.confirmed:
            self._fuzzer.candidates.remove(candidate)

    @property
    def _keys(self) -> list[str]:
        return self._operating.moves.keys

    def _list_ways_out(self, details: _Details) -> Iterator[list[RouteStep]]:
        executor = self._executor
        return list_ways_out(details.points, executor.setup.pressed, self._keys, executor.tick_rate)

    def _can_try_all(self, view: View) -> bool:
        """The way out may be a password, or what the user has asked to leave alone."""
        is_beyond = any(each.is_skipped or "fill" in each.inputs for each in view.operables)
        is_crowded = len(view.operables) > _MOST_OPERABLES
        return not (is_beyond or is_crowded or self._executor.setup.left_out)

    def _ignores_input(self, arrival: Playthrough, mode: int) -> bool:
        """Makes every move there, and then compares with a game that has only waited."""
        fuzzer, executor = self._fuzzer, self._executor
        if not fuzzer.return_to(arrival):
            return False
        first = self._look_after(executor.perform(Advance(ticks=_FIRST_WAIT * executor.tick_rate)))
        start = executor.playthrough
        if first is None or first.mode != mode:
            return False
        executor.keep()
        moves, settings = self._list_moves(first)
        counts = executor.counts.copy()
        views = {}
        for steps in moves:
            if (view := self._stays(first, steps)) is None:
                return False
            views[executor.tick] = view
        heard = executor.counts != counts
        if settings and not self._has_run_in_full(heard):
            return False  # A button may be waiting for the right settings.
        if not (all(self._stays(first, steps) for steps in settings) and fuzzer.return_to(start)):
            return False
        counts = executor.counts.copy()
        for tick, view in views.items():
            twin = self._stays(first, [Advance(tick=tick, ticks=0)], pauses=False)
            if twin is None or _differ(view, twin):
                return False
        function_of = executor.code_map.function_of
        blocks = np.flatnonzero(heard & (executor.counts == counts)).tolist()
        echoes = {function_of[block].id for block in blocks if block in function_of}
        return len(echoes) <= _ECHOES + 2 * len(first.operables)

    def _list_moves(self, view: View) -> tuple[list[list[RouteStep]], list[list[RouteStep]]]:
        """Those on settings come apart, since a slider that moves is no way out of its menu."""
        has_button = any(
            each.widget == "button" and not _is_setting(each) for each in view.operables
        )
        moves: list[list[RouteStep]] = []
        settings: list[list[RouteStep]] = []
        has_settings = has_button and any(map(_is_setting, view.operables))
        for option in self._operating.moves.options(view):
            for member in option.members:
                is_apart = has_settings and _is_setting(member)
                (settings if is_apart else moves).append(option.make(member))
            if not option.members and option.verb != WAIT:
                steps = option.make()
                may_hit = has_settings and any(getattr(step, "position", None) for step in steps)
                (settings if may_hit else moves).append(steps)
        return moves, settings

    def _has_run_in_full(self, blocks: NDArray[np.bool_]) -> bool:
        """Whether each function that has one of these counters is known to hide nothing."""
        executor = self._executor
        function_of = executor.code_map.function_of
        ran = [function_of[each] for each in np.flatnonzero(blocks).tolist() if each in function_of]
        handlers = [each for each in ran if not each.name.endswith(("_process", "_input"))]
        is_counted = not executor.code_map.why_no_code
        return is_counted and all(executor.counts[list(each.blocks)].all() for each in handlers)

    def _stays(self, first: View, steps: Iterable[RouteStep], pauses: bool = True) -> View | None:
        """The view after the steps, unless the screen is another."""
        view = self._look_after(self._executor.perform(*steps, *[_PAUSE] * pauses))
        return view if view and (view.mode, view.scene_id) == (first.mode, first.scene_id) else None

    def _look_after(self, execution: Execution) -> View | None:
        """`None` after an error too, which is a finding of its own and the likely cause."""
        has_trouble = any(each.kind in TROUBLES for each in execution.incidents)
        return None if has_trouble else self._operating.observer.look()


def _is_near_the_start(playthrough: Playthrough) -> bool:
    if playthrough.tick > _EARLY_TICKS:
        return False
    inputs = [step for step in playthrough.route() if not isinstance(step, Advance)]
    is_walk = any(getattr(step, "ticks", 0) > _PAUSE.ticks for step in inputs)
    return len(inputs) <= _EARLY_INPUTS and not is_walk


def _is_setting(thing: object) -> bool:
    if not isinstance(thing, Operable):
        return False
    return thing.widget == "toggle" or thing.inputs[0] in ("select", "scroll", "drag")


def _differ(one: View, other: View) -> bool:
    """Bools are left out, since hovering sets them."""
    is_changed = any(name[0] != FLAG for _, name in changes(one, other))
    return is_changed or one.texts != other.texts or one.things != other.things


def _describe(view: View) -> str:
    usable = [each for each in view.operables if each.is_enabled]
    names = list(dict.fromkeys(f'"{name_of(each)}"' for each in usable))
    controls = f"Its controls are {', '.join(names[:5])}" if names else "It has no enabled control"
    paused = " The game is paused." * view.is_paused
    return (
        f"No input leaves this screen, nor does it end within {PATIENCE} s. "
        f"{controls}{' and more' * (len(names) > 5)}.{paused}"
    )
