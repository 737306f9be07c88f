"""Returns to a promising playthrough, and makes moves from there while they bring anything new."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tickbridge.testing.driver.route import Advance, ByName, Hold, RouteStep, Switch, Target
from tickbridge.testing.explore.corpus import Entry
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.input_effect import InputEffect
from tickbridge.testing.explore.operating.atlas import MOST_SCREENS, Atlas
from tickbridge.testing.explore.operating.frontier import Frontier, Start
from tickbridge.testing.explore.operating.interest import Interest
from tickbridge.testing.explore.operating.moves import WAIT, Arm, Moves, Option
from tickbridge.testing.explore.operating.policy import Policy
from tickbridge.testing.explore.operating.settling import Settling
from tickbridge.testing.explore.operating.state import (
    Effect,
    GameState,
    Rarity,
    changes,
    is_of_play,
    is_worth_noting,
)
from tickbridge.testing.explore.operating.view import Observer, Thing, View, digest
from tickbridge.testing.explore.playthrough import START, Playthrough
from tickbridge.testing.explore.plugins import Stage
from tickbridge.testing.explore.results import Contribution

_PATIENCES = (4, 6, 8, 12, 20, 40)  # moves without anything new
_CURIOUS_SHARE = 0.14  # of the moves
_SNAPSHOT_EVERY = 240  # ticks of a playthrough that has brought a little
_LONGEST_DETOUR = 12  # moves
_MOST_STATES = 100_000
_HEARD = 0.06  # the reward for running rare code, though nothing came of it
_AGAIN = 0.15  # the chance that a move which did something is followed by one of its sort
_SETBACK = 20  # idle moves that losing all progress counts as
_CLIMBING_SHARE = 0.6  # of the attempts from a record, which end when it is lost
_HANG = 100  # disruptions that one crash counts as


@dataclass
class _Attempt:
    """One run of moves.

    Attributes:
        idle: Grows with each move that brings nothing new, and less if it changes something.
        origin: Tells apart a state that only its code has shown to be new, until it is left.
        last: The last move that did something.
        exits: For each screen that was left of late: its last view, the move, its reward, and the
            numbers of moves and of ticks until then.
    """

    view: View
    idle: float = 0.0
    gain: float = 0.0
    value_gain: float = 0.0
    moves: int = 0
    tick: int = 0  # the game's, before the move that is being made
    origin: int = 0
    last: Option | None = None
    scenes: set[str] = field(default_factory=set)
    exits: dict[int, tuple[View, Option, float, int, int]] = field(default_factory=dict)


class Operating(Stage):
    """It adds itself to the fuzzer."""

    def __init__(self, fuzzer: Fuzzer, effect: InputEffect) -> None:
        self.atlas = Atlas()
        self.observer = Observer(fuzzer.executor)
        self.state = GameState()
        self.watchers: list[Any] = []
        self._fuzzer, self._executor, self._random = fuzzer, fuzzer.executor, fuzzer.random
        self._effect = effect
        self._policy = Policy(fuzzer.random)
        self._interest = Interest()
        self._habits: Counter[Arm] = (
            Counter()
        )  # how often each, or each screen, has only changed the looks
        self._frontier = Frontier(fuzzer.random, self.state, self._interest)
        self._settling = Settling(fuzzer)
        self._names: dict[tuple[str, object], Target] = {}
        self._crowd: object = None  # stands for the nodes that a name must tell apart
        self._rarity = Rarity()
        self._visits: Counter[int] = Counter()  # by state
        fuzzer.stages.append(self)

    @cached_property
    def moves(self) -> Moves:
        executor = self._executor
        return Moves(self._random, executor.setup, executor.code_map.mentions, self.name)

    def name(self, path: str) -> Target:
        """Finding a name takes milliseconds, so a plain one is kept until a step fails."""
        if (target := self._names.get((path, self._crowd))) is None:
            target = self._executor.name_node(path)
            if len(target) == 1 and isinstance(target[0], ByName) and "@" not in path:
                self._names[path, self._crowd] = target
        return target

    def run(self, ticks: int) -> float:
        executor, progress = self._executor, 0.0
        end, tries = executor.ticks + ticks, 0
        while executor.ticks < end and tries < ticks / 20:
            tries += 1
            start = self._frontier.choose(self._cost) or Start(START, 1)
            progress += self._try_from(start)
            if not self._effect.is_shown:
                break
        return progress

    def tally(self) -> Mapping[str, int]:
        return {"screens": len(self.atlas.screens)}

    def notice(self, entry: Entry) -> None:
        if not self._frontier.has_entry(entry.playthrough):
            view = None if entry.playthrough is START else self.observer.look()
            if view:
                self.atlas.note_view(view, entry.playthrough)
            self._frontier.add_entry(entry.playthrough, entry.novelty, view)
        if self._executor.unkept_ticks >= (20 if entry.novelty >= 1 else _SNAPSHOT_EVERY):
            self._executor.keep()

    def adopt(self, novelties: Mapping[Playthrough, float]) -> None:
        """Takes entries that this worker has not played."""
        for playthrough, novelty in novelties.items():
            self._frontier.add_entry(playthrough, novelty, None)

    def share(self) -> Atlas | None:
        return self.atlas if self._fuzzer.is_ending else None

    def absorb(self, shared: Atlas) -> None:
        self.atlas.merge(shared)

    def contribute(self) -> Contribution:
        screens, transitions = self.atlas.describe()
        notes = [f"Only the first {MOST_SCREENS} screens are listed."] * self.atlas.is_full
        return Contribution(screens=screens, transitions=transitions, notes=notes)

    def _cost(self, playthrough: Playthrough) -> int | None:
        is_allowed = self._fuzzer.can_afford(playthrough)
        return self._executor.cost_of_return(playthrough) if is_allowed else None

    def _try_from(self, start: Start) -> float:
        executor, began = self._executor, self._executor.ticks
        attempt = None
        try:
            if view := self._arrive(start):
                cost = executor.ticks - began
                attempt = _Attempt(view, last=start.last, scenes={view.scene})
                attempt.origin = start.playthrough.tick if start.last and not start.pushed else 0
                patience = self._random.choice(_PATIENCES)
                climbs = executor.has_snapshots and self._random.random() < _CLIMBING_SHARE
                # A dear return is worth a long stay.
                while attempt.idle < patience or executor.ticks - began < 3 * cost:
                    if not self._move(attempt) or attempt.idle > 10 * patience:
                        break
                    if climbs and start.is_lost(attempt.view) and attempt.gain < 1:
                        break
                    if attempt.moves in (1, 3, 8) and not self._effect.is_shown:
                        self._effect.sample()
                self._effect.sample()
                for watcher in self.watchers:
                    watcher.follow_attempt(attempt.view)
            else:
                start.tries += 5
        finally:
            self._frontier.note_try(start, executor.ticks - began, attempt.gain if attempt else 0)
        return attempt.value_gain if attempt else 0.0

    def _arrive(self, start: Start) -> View | None:
        fuzzer = self._fuzzer
        if not fuzzer.return_to(start.playthrough):
            return None
        if releases := _releases(start.playthrough.route()):
            fuzzer.attempt(*releases, Advance(ticks=2))
        elif start.playthrough is START:
            fuzzer.attempt(Advance(ticks=2))  # Nothing is laid out before.
        view = self.observer.look()
        if view and not start.screen:
            start.locate(view, self.state.rank(view))
            self.atlas.note_view(view, self._executor.playthrough)
        return view

    def _move(self, attempt: _Attempt) -> bool:
        """Returns whether the attempt can go on."""
        executor, state, before = self._executor, self.state, attempt.view
        option, member = self._choose(attempt)
        steps = option.make(member) if member else option.make()
        began, is_live = executor.playthrough, state.drift_in[before.mode].is_live
        counts, attempt.tick = executor.counts.copy(), executor.tick
        execution, novelty = self._fuzzer.attempt(*steps)
        if not execution.failed:
            novelty += self._settling.wait(before.screen, is_live)
        after = None if execution.failed else self.observer.look()
        ticks = executor.tick - began.tick
        if after is None:
            self._note_end(attempt, option, steps, execution.failed)
            self.atlas.note_move(
                before, None, steps[0], None if execution.failed else member, ticks
            )
            return False

        changed = changes(before, after)
        play, looks = state.effect(before, after, changed)
        state.note_move(before, after, changed, option.verb == WAIT)
        if after.mode != before.mode:
            looks = max(looks, 0.3)
        is_new_text = after.texts != before.texts and self._count_visit(digest(after.texts)) == 1
        if is_new_text and not is_live and after.screen == before.screen:
            looks = max(looks, 0.3)
        effect = min(play + looks, 1.0)
        novelty += (seen := self.atlas.note_view(after, executor.playthrough))
        self._fuzzer.novelty += seen
        self.atlas.note_move(before, after, steps[0], member, ticks)
        is_noted = play > 0.01 or looks > 0.2 or option.verb == WAIT
        noted = [each for each in changed if is_noted and is_worth_noting(before, after, each)]
        values = self._frontier.add_values(executor.playthrough, after, noted)
        reward = self._reward(attempt, option, after, Effect(play, looks), novelty, values)
        self._interest.note_move(before.screen, after.screen, play, novelty)
        heard = self._rarity.note_move(counts, executor.counts, option.verb == WAIT)
        reward += _HEARD * heard * (not is_live)
        is_inert = effect < 0.01 and heard < 0.2 and not novelty
        self._policy.learn(option, attempt.last, reward, ticks, is_inert)
        attempt.origin = attempt.origin if is_inert else executor.tick * bool(novelty)
        self._note_detour(attempt, option, after, reward if not novelty else 0.0)
        for watcher in self.watchers:
            watcher.follow_move(before, after, option, member, effect)
        if novelty:
            self._add_entry(after, novelty, option)
        elif values and executor.unkept_ticks >= _SNAPSHOT_EVERY:
            executor.keep()
        if not (novelty or effect > 0.06 or heard > 0.5 or is_live):
            for part in executor.playthrough.lineage():
                if part is began:
                    break
                part.is_futile = True

        attempt.view, attempt.moves = after, attempt.moves + 1
        attempt.gain += novelty + values
        attempt.value_gain += values
        attempt.last = option if (effect > 0.2 or novelty) and option.verb != WAIT else attempt.last
        attempt.idle += max(1 - 1.6 * reward, 0.1) * max(ticks / 90, 1)
        if (
            not novelty
            and after.scene_id != before.scene_id
            and state.rank(after) < state.rank(before)
        ):
            attempt.idle += _SETBACK
        attempt.idle *= 0 if novelty >= 1 else 1 - min(novelty + values, 0.5)
        return not executor.is_over

    def _choose(self, attempt: _Attempt) -> tuple[Option, Thing | None]:
        view = attempt.view
        options = self.moves.options(view)
        self._crowd = view.screen, len(view.operables), len(view.things)
        if self.state.needs_a_wait(view) and self._random.random() < 0.3:
            options = options[:1]
        elif attempt.last and self._random.random() < _AGAIN:
            options = [each for each in options if each.arms[0] == attempt.last.arms[0]] or options
        is_curious = self._random.random() < _CURIOUS_SHARE
        state = self.state.digest(view) + attempt.origin
        return self._policy.choose(options, state, attempt.last, is_curious)

    def _reward(
        self,
        attempt: _Attempt,
        option: Option,
        after: View,
        change: Effect,
        novelty: float,
        values: float,
    ) -> float:
        """From 0 to about 1.5. A change counts for less the better its outcome is known."""
        before, visits = attempt.view, self._count_visit(self.state.digest(after))
        is_live = self.state.drift_in[before.mode].is_live
        self._habits[option.arms[0]] += not novelty and change.looks > 0.1
        self._habits[(before.screen,)] += not novelty and change.looks > 0.1
        habit = self._habits[option.arms[0]] / 2 + self._habits[(before.screen,)] / 6
        looks = change.looks / (1 + habit) ** 0.7
        effect = min(change.play + looks, 1.0)
        if self._interest.worth(after.screen) > 1.1 * self._interest.worth(before.screen):
            effect = max(effect, 0.7)
        if is_live and option.verb != WAIT:  # What is new there would most often have come anyway.
            novelty, values = novelty * max(effect, 0.3), values * effect
        elif is_live:
            effect = max(effect, 0.3)
        is_back = after.scene_id != before.scene_id and after.scene in attempt.scenes
        attempt.scenes.add(after.scene)
        if not novelty and (is_back or (after.is_paused and not before.is_paused)):
            return 0.1 * effect
        known = 0.4 + 0.6 / visits**0.5
        return float(0.7 * effect * known + min(0.3 * novelty + 0.5 * values, 0.6))

    def _count_visit(self, state: int) -> int:
        if len(self._visits) > _MOST_STATES:
            self._visits.clear()
        self._visits[state] += 1
        return self._visits[state]

    def _note_detour(self, attempt: _Attempt, option: Option, after: View, reward: float) -> None:
        """A move that only opens a list or a menu is known on the way back: nothing has changed."""
        before = attempt.view
        if after.screen == before.screen:
            return
        if left := attempt.exits.pop(after.screen, None):
            view, opener, its_reward, moves, left_at = left
            if attempt.moves - moves <= _LONGEST_DETOUR and not self._has_progressed(view, after):
                self._policy.take_back(opener, its_reward)
                self._executor.playthrough.detour_from = left_at
                attempt.exits.pop(before.screen, None)
                return
        attempt.exits[before.screen] = before, option, reward, attempt.moves, attempt.tick

    def _has_progressed(self, before: View, after: View) -> bool:
        changed = (each for each in changes(before, after) if is_of_play(before, after, each))
        return not all(map(self.state.is_restless, changed))

    def _note_end(
        self,
        attempt: _Attempt,
        option: Option,
        steps: list[RouteStep],
        failed: tuple[RouteStep, ...],
    ) -> None:
        self._policy.learn(option, attempt.last, 0.0, 60)
        self._names.clear()
        if not failed:
            has_crashed = any(each.kind == "crash" for each in self._fuzzer.candidates)
            self._policy.note_disruption(option, _HANG if has_crashed else 2)
            for watcher in self.watchers:
                watcher.follow_move(attempt.view, None, option, None, 1.0)
        elif isinstance(step := failed[0], Hold) and step.name in self.moves.keys:
            self.moves.keys.remove(step.name)  # Godot knows no key by that name.
        else:
            self._policy.note_disruption(option)

    def _add_entry(self, view: View, novelty: float, last: Option) -> None:
        self._frontier.add_entry(self._executor.playthrough, novelty, view).last = last
        self._fuzzer.add_entry(novelty)


def _releases(route: list[RouteStep]) -> list[RouteStep]:
    """Lets go of whatever the route has left down."""
    last = {(each.device, each.name): each for each in route if isinstance(each, Switch)}
    held = (each for each in last.values() if each.down)
    return [Switch(device=each.device, name=each.name, pad=each.pad, down=False) for each in held]
