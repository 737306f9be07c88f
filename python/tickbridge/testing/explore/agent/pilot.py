"""Makes up inputs: it learns which controls steer, holds a heading, and plays with the rest."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import dist
from operator import mul
from random import Random
from statistics import median
from typing import NamedTuple

import numpy as np

from tickbridge.testing.explore.agent.walk import Input, Place

_MOST_LEARNED_CHOICES = 9  # A control with more is no way of steering.
_SPEED_SAMPLES = 40
_MOST_SKILLS = 30
_DIRECTIONS_TRIED = 64
# Lengths in decisions, of which one is drawn.
_DURATIONS, _WALK_DURATIONS = (5, 8, 10, 12), (2, 3, 4, 6)
_PRESSES, _PAUSES = (2, 3, 3, 4), (1, 1, 1, 2)
_WALK, _SKILL, _PARTLY_STEERED = 0.25, 0.4, 0.2  # chances of a manoeuvre
_UNTOUCHED, _HELD = 0.15, 0.05  # chances of a control in one
_CLICKS_IN_PLAY, _CLICKS_IN_MENUS = 0.02, 0.4  # chances in each decision


@dataclass(frozen=True)
class Controls:
    """The number of choices of each control. Choice 0 is taken to be rest.

    Attributes:
        clicks: The last control clicks with the mouse.
    """

    sizes: tuple[int, ...]
    clicks: bool = False

    @property
    def rest(self) -> Input:
        return (0,) * len(self.sizes)


class Heading(NamedTuple):
    """Choices that move the player, as (control, choice), and the unit vector of that move."""

    choices: tuple[tuple[int, int], ...]
    direction: Place


class Pilot:
    """It is told what each input did.

    Args:
        chance: With which a manoeuvre may use a control, with a player in play or without.

    Attributes:
        headings: Empty until it has seen controls that move the player in opposite ways.
        stride: How far the player moves in a decision; 0 until it has moved for a while.
        longest_stride: The same at full speed.
    """

    def __init__(
        self, controls: Controls, random: Random, chance: Callable[[int, bool], float]
    ) -> None:
        self.controls = controls
        self.headings: list[Heading] = []
        self.stride = self.longest_stride = 0.0
        self._random = random
        self._chance = chance
        self._keys = controls.sizes[:-1] if controls.clicks else controls.sizes
        options = [
            (control, choice)
            for control, size in enumerate(self._keys)
            if size <= _MOST_LEARNED_CHOICES
            for choice in range(1 if size == 2 else 0, size)
        ]
        self._columns = {option: column for column, option in enumerate(options)}
        self._steering: set[int] = set()
        # The normal equations of: move = the sum of the chosen options' effects + a drift.
        self._gram = np.eye(len(options) + 1)
        self._moves = np.zeros((len(options) + 1, 3))
        self._samples = 0
        self._skills: deque[list[Input]] = deque(maxlen=_MOST_SKILLS)
        self._pull = 0
        self._last_rise = 0.0
        self._strides: list[Place] = []

    def learn(self, pressed: Input, before: Place, after: Place) -> None:
        move = tuple(b - a for a, b in zip(before, after, strict=True))
        if not self.stride:
            self._measure(move)
        elif dist(before, after) > 5 * self.stride:
            return  # a teleport
        # Gravity shows as many small changes of speed one way, and jumps as a few the other way.
        if abs(move[1] - self._last_rise) > 1e-3:
            self._pull += 1 if move[1] > self._last_rise else -1
        self._last_rise = move[1]
        chosen = np.zeros(len(self._gram))
        chosen[[self._columns.get(option, -1) for option in enumerate(pressed)] + [-1]] = 1
        self._gram += np.outer(chosen, chosen)
        self._moves[:, : len(move)] += np.outer(chosen, move)
        self._samples += 1
        if self._samples % 50 == 0:
            self._find_headings(len(move))

    def manoeuvre(self, heading: Heading | None, in_play: bool, has_player: bool) -> list[Input]:
        """A second or so of input. Each control that does not steer gets a rhythm of its own."""
        random = self._random
        duration, style = random.choice(_DURATIONS), random.random()
        if in_play and heading and style < _WALK:
            duration = random.choice(_WALK_DURATIONS)
            columns = [[0] * duration for _ in self._keys]
        elif in_play and self._skills and style < _WALK + _SKILL:
            skill = random.choice(self._skills)
            duration = len(skill)
            columns = [list(column) for column in zip(*skill, strict=True)][: len(self._keys)]
        else:
            columns = [self._rhythm(size, duration) for size in self._keys]
        # To land on a ledge it may be needed to rise first, or to stop above it.
        begin, end = 0, duration
        if style >= _WALK and random.random() < _PARTLY_STEERED:
            begin = random.choice((0, 0, random.randrange(duration)))
            end = random.randint(begin + 1, duration)
        steered = dict(heading.choices) if heading else {}
        for control in self._steering if in_play else ():
            choice = steered.get(control, 0)
            columns[control] = [choice * (begin <= index < end) for index in range(duration)]
        for control in range(len(self._keys)):
            if (chance := self._chance(control, has_player)) < 1 and random.random() > chance:
                columns[control] = [0] * duration
        if self.controls.clicks:
            chance = _CLICKS_IN_PLAY if in_play else _CLICKS_IN_MENUS
            choices = range(self.controls.sizes[-1])
            columns.append(
                [random.choice(choices) * (random.random() < chance) for _ in range(duration)]
            )
        return list(zip(*columns, strict=True))

    def remember(self, inputs: list[Input]) -> None:
        """Keeps a manoeuvre that climbed to new ground, to try it in other places."""
        self._skills.append(inputs)

    def climb(self, start: Place, end: Place) -> float:
        """The height that is gained against gravity, whichever way the engine's axis points."""
        return (start[1] - end[1]) * (1 if self._pull > 0 else -1)

    def only_steering(self, pressed: Input) -> Input:
        if not self._steering:
            return pressed
        return tuple(choice * (control in self._steering) for control, choice in enumerate(pressed))

    def wander(self) -> Iterator[Input]:
        """Manoeuvres in any heading, for ever. To pause or restart is no way out of a trap."""
        is_used = [self._chance(control, True) == 1 for control in range(len(self.controls.sizes))]
        while True:
            heading = self._random.choice([None, *self.headings * 4])
            for pressed in self.manoeuvre(heading, in_play=True, has_player=True):
                yield tuple(map(mul, pressed, is_used))

    def _rhythm(self, size: int, duration: int) -> list[int]:
        random = self._random
        style = random.random()
        if style < _UNTOUCHED:
            return [0] * duration
        if style < _UNTOUCHED + _HELD:
            return [random.randrange(min(1, size - 1), size)] * duration
        choices = [0] * random.choice((0, 0, 1, 2, 4))
        while len(choices) < duration:
            choices += [random.randrange(min(1, size - 1), size)] * random.choice(_PRESSES)
            choices += [0] * random.choice(_PAUSES)
        return choices[:duration]

    def _measure(self, move: Place) -> None:
        if any(abs(part) > 1e-3 for part in move):
            self._strides.append(move)
        if len(self._strides) >= _SPEED_SAMPLES:
            # Falls are faster than walks, so the height counts only if nothing else changes.
            level = [np.hypot.reduce(move[::2], initial=0) for move in self._strides]
            level = [length for length in level if length > 1e-3]
            if len(level) >= _SPEED_SAMPLES / 2:
                self.stride = float(np.percentile(level, 75))
                self.longest_stride = float(np.percentile(level, 95))
            elif len(self._strides) >= 4 * _SPEED_SAMPLES:
                self.stride = median(dist(move, [0] * len(move)) for move in self._strides)
                self.longest_stride = self.stride

    def _find_headings(self, dimensions: int) -> None:
        effects = np.linalg.solve(self._gram, self._moves)[:-1, :dimensions]
        sizes = np.linalg.norm(effects, axis=1)
        units = effects / np.maximum(sizes, 1e-9)[:, None]
        # A jump moves the player too, but no other control undoes it.
        is_strong = sizes > 0.2 * self.stride
        opposed = (units @ units.T < -0.7) & is_strong & (sizes > sizes[:, None] / 2.5)
        steers = is_strong & (opposed & opposed.T).any(axis=1)
        options = [(option, column) for option, column in self._columns.items() if steers[column]]
        self._steering = {control for (control, _), _ in options}
        found = {}
        for _ in range(_DIRECTIONS_TRIED if options else 0):
            aim = np.array([self._random.gauss(0, 1) for _ in range(dimensions)])
            fits = units @ aim / np.linalg.norm(aim)
            ranked = sorted(options, key=lambda each: fits[each[1]])
            choices = {option[0]: option[1] for option, column in ranked if fits[column] > 0.38}
            if choices:
                move = effects[[self._columns[option] for option in choices.items()]].sum(axis=0)
                found[tuple(sorted(choices.items()))] = move / max(np.linalg.norm(move), 1e-9)
        self.headings = [Heading(key, tuple(found[key].tolist())) for key in sorted(found)]
