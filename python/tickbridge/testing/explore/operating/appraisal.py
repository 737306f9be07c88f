"""Says what a move was worth, from the views before and after it and the code that it ran."""

from collections import Counter
from typing import NamedTuple

from tickbridge.running.coverage.counters import Counts
from tickbridge.testing.explore.operating.errands import Whereabouts
from tickbridge.testing.explore.operating.frontier import Frontier
from tickbridge.testing.explore.operating.interest import Interest
from tickbridge.testing.explore.operating.moves import WAIT, Arm, Option
from tickbridge.testing.explore.operating.state import (
    INTERFACE,
    Effect,
    GameState,
    changes,
    is_of_play,
    is_worth_noting,
)
from tickbridge.testing.explore.operating.view import View, digest
from tickbridge.testing.explore.playthrough import Playthrough

_HEARD = 0.06  # the reward for running rare code, though nothing came of it
_NEW_PLACE = 0.5  # the effect of a move that takes the avatar there
_MOST_STATES = 100_000


class Outcome(NamedTuple):
    """A move that has been made.

    Attributes:
        blocks: The counters of the code that ran.
        novelty: Of its code and of the screen after it.
        is_back: It has loaded a scene in which the attempt has already been.
    """

    option: Option
    before: View
    after: View
    playthrough: Playthrough
    blocks: Counts
    novelty: float
    is_back: bool
    avatar: Whereabouts | None


class Appraisal(NamedTuple):
    """What the policy and the attempt learn.

    Attributes:
        effect: From 0 to 1, how sure it is that the move has changed something.
        values: The novelty of the game's variables.
        reward: From 0 to about 1.5.
        is_inert: It changed nothing, and ran none of the code that only input runs.
    """

    effect: float
    values: float
    reward: float
    is_inert: bool


class Appraiser:
    """It also teaches what it sees to the three that it is given."""

    def __init__(self, state: GameState, interest: Interest, frontier: Frontier) -> None:
        self._state, self._interest, self._frontier = state, interest, frontier
        self._visits: Counter[int] = Counter()  # by state
        self._habits: Counter[Arm] = Counter()  # how often an arm or a screen only changed looks
        self._moves = 0
        self._runs: Counter[int] = Counter()  # by block, the moves in which it ran
        self._runs_unasked: set[int] = set()

    def appraise(self, outcome: Outcome) -> Appraisal:
        option, before, after = outcome.option, outcome.before, outcome.after
        is_wait, is_live = option.verb == WAIT, self._state.drift_in[before.mode].is_live
        changed = changes(before, after)
        play, looks = self._state.effect(before, after, changed)
        self._state.note_move(before, after, changed, is_wait)
        is_new_text = after.texts != before.texts and self._count_visit(digest(after.texts)) == 1
        if after.mode != before.mode or (is_new_text and not is_live):
            looks = max(looks, 0.3)
        is_noted = play > 0.01 or looks > 0.2 or is_wait
        noted = [each for each in changed if is_noted and is_worth_noting(before, after, each)]
        values = self._frontier.add_values(outcome.playthrough, before, after, noted, option)
        if outcome.avatar and (
            new := self._frontier.add_place(outcome.playthrough, after, outcome.avatar)
        ):
            values, play = values + new, max(play, _NEW_PLACE * (not is_wait))
        heard = self._hear(outcome.blocks, is_wait)
        reward = self._reward(outcome, Effect(play, looks), values, is_live)
        self._interest.note_move(before.screen, after.screen, play, outcome.novelty)
        effect = min(play + looks, 1.0)
        return Appraisal(
            effect,
            values,
            reward + _HEARD * heard * (not is_live),
            is_inert=not outcome.novelty and effect < 0.01 and heard < 0.2,
        )

    def has_progressed(self, before: View, after: View) -> bool:
        return any(
            is_of_play(before, after, variable)
            and INTERFACE not in after.values[variable[0]]
            and not self._state.is_restless(variable)
            for variable in changes(before, after)
        )

    def _reward(self, outcome: Outcome, change: Effect, values: float, is_live: bool) -> float:
        """A change counts for less the better its outcome is known."""
        before, after, novelty = outcome.before, outcome.after, outcome.novelty
        arm, screen = outcome.option.arms[0], (before.screen,)
        if not novelty and change.looks > 0.1:
            self._habits.update((arm, screen))
        habit = self._habits[arm] / 2 + self._habits[screen] / 6
        effect = min(change.play + change.looks / (1 + habit) ** 0.7, 1.0)
        if self._interest.worth(after.screen) > 1.1 * self._interest.worth(before.screen):
            effect = max(effect, 0.7)
        if is_live and outcome.option.verb == WAIT:
            effect = max(effect, 0.3)
        elif is_live:  # What is new there would most often have come anyway.
            novelty, values = novelty * max(effect, 0.3), values * effect
        known = 0.4 + 0.6 / self._count_visit(self._state.digest(after)) ** 0.5
        if not novelty and (outcome.is_back or (after.is_paused and not before.is_paused)):
            return 0.1 * effect
        return float(0.7 * effect * known + min(0.3 * novelty + 0.5 * values, 0.6))

    def _hear(self, blocks: Counts, is_wait: bool) -> float:
        """From 0 to 1, for the rarest of the blocks that no wait has run."""
        ran = set(blocks.tolist())
        self._runs_unasked |= ran if is_wait else set()
        asked = ran - self._runs_unasked
        self._moves += 1
        self._runs.update(asked)
        rarest = min((self._runs[block] for block in asked), default=self._moves + 1)
        return (1 - rarest / (self._moves + 1)) ** 2

    def _count_visit(self, state: int) -> int:
        if len(self._visits) > _MOST_STATES:
            self._visits.clear()
        self._visits[state] += 1
        return self._visits[state]
