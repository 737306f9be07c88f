"""Returns to a promising playthrough, and makes moves from there while they bring anything new."""

from collections.abc import Mapping
from functools import cached_property
from typing import Protocol

import numpy as np

from tickbridge.testing.driver.route import Advance, ByName, Hold, RouteStep, Switch, Target
from tickbridge.testing.explore.corpus import Entry
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.input_effect import InputEffect
from tickbridge.testing.explore.operating.appraisal import Appraiser, Outcome
from tickbridge.testing.explore.operating.atlas import MOST_SCREENS, Atlas
from tickbridge.testing.explore.operating.attempt import Attempt, Exit
from tickbridge.testing.explore.operating.errands import Errands
from tickbridge.testing.explore.operating.frontier import Frontier, Start
from tickbridge.testing.explore.operating.interest import Interest
from tickbridge.testing.explore.operating.moves import Moves, Option
from tickbridge.testing.explore.operating.policy import Policy
from tickbridge.testing.explore.operating.quests import Quests
from tickbridge.testing.explore.operating.settling import Settling
from tickbridge.testing.explore.operating.state import GameState, changes, is_of_the_world
from tickbridge.testing.explore.operating.trimming import Trimmer
from tickbridge.testing.explore.operating.untried import Look, Untried, options_on
from tickbridge.testing.explore.operating.view import Observer, Thing, View, digest
from tickbridge.testing.explore.playthrough import START, Playthrough, Waypoint
from tickbridge.testing.explore.plugins import Stage
from tickbridge.testing.explore.results import Contribution

_PATIENCES = (2, 4, 6, 8, 12, 20, 40)  # moves without anything new
_UNTRIED_SHARE = 0.6  # of the attempts, while a control has never been operated
_QUEST_SHARE = 0.3  # of the other attempts, while there is a quest
_AIMED_PATIENCE = 0.9  # of such an attempt, which so ends at once if the control does nothing
_CURIOUS_SHARE = 0.14  # of the moves
_SNAPSHOT_EVERY = 240  # ticks of a playthrough that has brought a little
_LONGEST_DETOUR = 12  # moves
# The chance that a move which did something is followed by one of its sort, also after a return.
_AGAIN, _FIRST_AGAIN = 0.15, 0.6
_CLIMBING_SHARE = 0.6  # of the attempts from a record, which end when it is lost
_FIRST_ERRAND, _LATER_ERRAND = 0.3, 0.05  # the chance that one begins an attempt, or follows a move
_LONGEST_ATTEMPT = 3000  # ticks, where a return is cheap
_PROBES, _PROBING_SHARE = 5, 0.6  # the tries of a start before which it is probed, and how often
_MOST_CHANGES = 8  # of a waypoint
_CRASH = 100  # disruptions that one crash counts as


class Watcher(Protocol):
    """An objective that needs more than executions."""

    def follow_move(
        self, before: View, after: View | None, option: Option, member: Thing | None, effect: float
    ) -> None:
        """With no view after it, the move has ended the game."""

    def follow_attempt(self, view: View) -> None:
        """The attempt is over, so the watcher may play on."""


class Operating(Stage):
    """It adds itself to the fuzzer."""

    # New ground is progress that never runs out, but most games are more than their ground.
    least_share = 0.5

    def __init__(self, fuzzer: Fuzzer, effect: InputEffect) -> None:
        self.atlas = Atlas()
        self.observer = Observer(fuzzer.executor)
        self.state = GameState()
        self.trimmer = Trimmer(fuzzer.executor, self.observer, self.state)
        self.watchers: list[Watcher] = []
        self._fuzzer, self._executor, self._random = fuzzer, fuzzer.executor, fuzzer.random
        self._effect = effect
        self._policy = Policy(fuzzer.random)
        interest = Interest()
        self._frontier = Frontier(fuzzer.random, self.state, interest)
        self._appraiser = Appraiser(self.state, interest, self._frontier)
        self._untried = Untried()
        self._errands = Errands(fuzzer.random)
        self._quests = Quests(fuzzer.executor)
        self._settling = Settling(fuzzer, self.observer)
        self._names: dict[tuple[str, object], Target] = {}
        self._crowd: object = None  # stands for the nodes that a name must tell apart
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
            if self._random.random() < _UNTRIED_SHARE and (due := self._untried.take(self._cost)):
                progress += self._try_from(self._frontier.visit(due[1]), due[0])
            elif self._random.random() < _QUEST_SHARE and (quest := self._quests.take(self._cost)):
                progress += self._try_from(self._frontier.visit(quest[1]), goal=quest[0])
            else:
                progress += self._try_from(self._frontier.choose(self._cost) or Start(START, 1))
            if not self._effect.is_shown:
                break
        return progress

    def tally(self) -> Mapping[str, int]:
        return {"screens": len(self.atlas.screens)}

    def notice(self, entry: Entry) -> None:
        if not self._frontier.has_entry(entry.playthrough):
            view = None if entry.playthrough is START else self.observer.look()
            if view:
                self._note_view(view, entry.playthrough)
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

    def _try_from(self, start: Start, aim: Look | None = None, goal: Thing | None = None) -> float:
        executor, began = self._executor, self._executor.ticks
        attempt = None
        try:
            if view := self._arrive(start):
                cost = executor.ticks - began
                attempt = Attempt(view, last=start.last, scenes={view.scene}, aim=aim)
                attempt.origin = start.playthrough.tick if start.last else 0
                self._errands.end()
                if goal:
                    self._errands.begin(view, executor.setup.pressed, goal)
                # A return takes as much time as ten moves, so a worn start gets fewer and longer.
                patience = self._random.choice(_PATIENCES) * max(start.tries / 4, 1)
                if aim:
                    patience = _AIMED_PATIENCE
                elif goal:
                    patience = _PATIENCES[1]
                elif (
                    start.last and start.tries < _PROBES and self._random.random() < _PROBING_SHARE
                ):
                    # As in AFL's deterministic stage, the moves next to a find are tried singly.
                    start.tries -= 0.5
                    attempt.is_probe, patience = True, 0.5
                climbs = executor.has_snapshots and self._random.random() < _CLIMBING_SHARE
                # A dear return is worth a long stay.
                while attempt.idle < patience or executor.ticks - began < 3 * cost:
                    if not self._move(attempt) or attempt.idle > 10 * patience:
                        break
                    if executor.has_snapshots and executor.ticks - began - cost > _LONGEST_ATTEMPT:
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
            self._note_view(view, self._executor.playthrough)
        return view

    def _note_view(self, view: View, playthrough: Playthrough) -> float:
        self._untried.note_view(view, playthrough)
        return self.atlas.note_view(view, playthrough)

    def _move(self, attempt: Attempt) -> bool:
        """Returns whether the attempt can go on."""
        executor, before = self._executor, attempt.view
        option, member = self._choose(attempt)
        steps = option.make(member) if member else option.make()
        began, counts = executor.playthrough, executor.counts.copy()
        execution, novelty = self._fuzzer.attempt(*steps)
        after = None
        if not execution.failed:
            after, later = self._settling.wait(before, self.state.drift_in[before.mode].is_live)
            novelty += later
        played, ticks = executor.playthrough, executor.tick - began.tick
        seen = self._note_view(after, played) if after else 0.0
        self._untried.note_move(option, member)
        self.atlas.note_move(before, after, steps[0], None if execution.failed else member, ticks)
        if after is None:
            self._note_end(attempt, option, execution.failed)
            return False

        self._fuzzer.novelty += seen
        blocks = np.flatnonzero(executor.counts != counts)
        is_back = after.scene_id != before.scene_id and after.scene in attempt.scenes
        self._errands.note_move(before, after, option, steps[0])
        avatar = self._errands.find_avatar(after)
        place = self._errands.locate(avatar) if avatar else None
        if avatar and not after.is_captured:
            self._quests.note_place(after.scene, avatar)
        outcome = Outcome(option, before, after, played, blocks, novelty + seen, is_back, place)
        appraisal = self._appraiser.appraise(outcome)
        self._policy.learn(option, attempt.last, appraisal.reward, ticks, appraisal.is_inert)
        self._note_detour(attempt, outcome, appraisal.reward)
        played.reached = (self._describe(outcome, began.tick, appraisal.is_inert),)
        for watcher in self.watchers:
            watcher.follow_move(before, after, option, member, appraisal.effect)
        if outcome.novelty:
            self._frontier.add_entry(played, outcome.novelty, after).last = option
            self._fuzzer.add_entry(outcome.novelty)
        elif appraisal.values and executor.unkept_ticks >= _SNAPSHOT_EVERY:
            executor.keep()
        is_setback = is_back and self.state.rank(after) < self.state.rank(before)
        idle = attempt.idle
        attempt.advance(outcome, appraisal, ticks, is_setback)
        if self._errands.follow(before, after, steps[0]):
            attempt.idle = min(attempt.idle, idle)  # What the click brings is yet to be seen.
        return not executor.is_over

    def _choose(self, attempt: Attempt) -> tuple[Option, Thing | None]:
        view = attempt.view
        aim, attempt.aim = attempt.aim, None
        if not aim and (errand := self._next_errand(attempt)):
            return errand, None
        options = self.moves.options(view)
        self._crowd = view.screen, len(view.operables), len(view.things)
        again = 1.0 if attempt.is_probe else _FIRST_AGAIN
        if aim and (aimed := options_on(aim, options)):
            options = aimed
        elif self.state.needs_a_wait(view) and self._random.random() < 0.3:
            options = options[:1]
        elif attempt.last and self._random.random() < (_AGAIN if attempt.moves else again):
            options = [each for each in options if each.arms[0] == attempt.last.arms[0]] or options
        is_curious = self._random.random() < _CURIOUS_SHARE
        state = self.state.digest(view) + attempt.origin
        return self._policy.choose(options, state, attempt.last, is_curious)

    def _next_errand(self, attempt: Attempt) -> Option | None:
        if errand := self._errands.next(attempt.view):
            return errand
        if self._random.random() < (_LATER_ERRAND if attempt.moves else _FIRST_ERRAND):
            self._errands.begin(attempt.view, self._executor.setup.pressed)
        return self._errands.next(attempt.view)

    def _describe(self, outcome: Outcome, began: int, is_inert: bool) -> Waypoint:
        before, after, state = outcome.before, outcome.after, self.state
        changed = [
            digest(each)
            for each in changes(before, after)
            if is_of_the_world(before, after, each) and not state.is_restless(each)
        ]
        is_live = state.drift_in[before.mode].is_live
        tick, most = outcome.playthrough.tick, tuple(changed[:_MOST_CHANGES])
        return Waypoint(began, tick, before.mode, after.mode, most, is_inert, is_live)

    def _note_detour(self, attempt: Attempt, outcome: Outcome, reward: float) -> None:
        """A move that only opens a list or a menu is known on the way back: nothing has changed."""
        before, after = outcome.before, outcome.after
        if after.screen == before.screen:
            return
        left = attempt.exits.pop(after.screen, None)
        is_recent = left and attempt.moves - left.moves <= _LONGEST_DETOUR
        if left and is_recent and not self._appraiser.has_progressed(left.view, after):
            self._policy.take_back(left.option, left.reward)
            attempt.exits.pop(before.screen, None)
        else:
            at_stake = 0.0 if outcome.novelty else reward
            left = Exit(before, outcome.option, at_stake, attempt.moves)
            attempt.exits[before.screen] = left

    def _note_end(self, attempt: Attempt, option: Option, failed: tuple[RouteStep, ...]) -> None:
        self._policy.learn(option, attempt.last, 0.0, 60)
        self._names.clear()
        if not failed:
            has_crashed = any(each.kind == "crash" for each in self._fuzzer.candidates)
            self._policy.note_disruption(option, _CRASH if has_crashed else 2)
            for watcher in self.watchers:
                watcher.follow_move(attempt.view, None, option, None, 1.0)
        elif isinstance(step := failed[0], Hold) and step.name in self.moves.keys:
            self.moves.keys.remove(step.name)  # Godot knows no key by that name.
        else:
            self._policy.note_disruption(option)


def _releases(route: list[RouteStep]) -> list[RouteStep]:
    """Lets go of whatever the route has left down."""
    last = {(each.device, each.name): each for each in route if isinstance(each, Switch)}
    held = (each for each in last.values() if each.down)
    return [Switch(device=each.device, name=each.name, pad=each.pad, down=False) for each in held]
