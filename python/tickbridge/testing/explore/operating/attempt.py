"""What one run of moves has brought so far, which decides how long it goes on."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tickbridge.testing.explore.operating.appraisal import Appraisal, Outcome
from tickbridge.testing.explore.operating.errands import ERRAND
from tickbridge.testing.explore.operating.moves import WAIT, Option
from tickbridge.testing.explore.operating.untried import Look
from tickbridge.testing.explore.operating.view import View

_SETBACK = 20  # idle moves that losing all progress counts as


class Exit(NamedTuple):
    """The move that left a screen, after so many moves."""

    view: View
    option: Option
    reward: float
    moves: int


@dataclass
class Attempt:
    """One run of moves.

    Attributes:
        idle: Grows with each move that brings nothing new, and less if it changes something.
        origin: Tells apart a state that only its code has shown to be new, until it is left.
        last: The last move that did something.
        exits: By screen.
        aim: The control that its first move is to operate.
    """

    view: View
    idle: float = 0.0
    gain: float = 0.0
    value_gain: float = 0.0
    moves: int = 0
    origin: int = 0
    is_probe: bool = False
    last: Option | None = None
    scenes: set[str] = field(default_factory=set)
    exits: dict[int, Exit] = field(default_factory=dict)
    aim: Look | None = None

    def advance(self, outcome: Outcome, appraisal: Appraisal, ticks: int, is_setback: bool) -> None:
        novelty = outcome.novelty
        self.view, self.moves = outcome.after, self.moves + 1
        self.scenes.add(outcome.after.scene)
        self.gain += novelty + appraisal.values
        self.value_gain += appraisal.values
        if not appraisal.is_inert:
            self.origin = outcome.playthrough.tick if novelty else 0
        if (novelty or appraisal.effect > 0.2) and outcome.option.verb != WAIT:
            self.last = outcome.option
        if outcome.option.verb != ERRAND:
            self.idle += max(1 - 1.6 * appraisal.reward, 0.1) * max(ticks / 90, 1)
        self.idle += _SETBACK * is_setback
        self.idle *= 0 if novelty >= 1 else 1 - min(novelty + appraisal.values, 0.5)
