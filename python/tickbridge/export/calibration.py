"""Finds by play which handicap gives each skill, so that a bot's strength rises evenly with it.

Strength is the mean return, or the Elo rating where the policy's agents play against each other.
"""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from statistics import fmean
from time import perf_counter

import numpy as np

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.statistics import Jackknife, Score, elo_ratings
from tickbridge.errors import EngineLostError, NoBatchError
from tickbridge.export.skill_curve import CurveFit, SkillCurve
from tickbridge.policy.base import Policy
from tickbridge.policy.builtin import RandomPolicy
from tickbridge.policy.exported import ExportedPolicy, PolicyFile
from tickbridge.policy.notes import SKILL, with_notes
from tickbridge.policy.options import PolicyOptions
from tickbridge.running.launcher import open_hub
from tickbridge.running.run_spec import RunSpec
from tickbridge.running.serving import PolicyTable
from tickbridge.running.serving.rounds import (
    FRESH_SEEDS,
    OutOfTimeError,
    Player,
    Referee,
    seeds_from,
)

PROMISED_ERROR = 0.15  # of the way from random play to the whole policy

_KNOTS = np.linspace(0, 1, 21)  # TB_SKILL_KNOTS
_AIMS = (0.5, 0.25, 0.75)  # the skills near which it measures
_ENOUGH_ERROR = 0.04  # a standard error, at which it stops
_ENOUGH_END_ERROR = 0.03  # that of the whole policy and of random play
_USABLE_ERROR = 0.1  # above which deterministic play takes the curve of sampled play
_ALIKE = 0.05  # the gap in strength below which it does so too
_LEAST_SAMPLES, _LEAST_EPISODES = 3, 8
_REFIT_GROWTH = 1.15  # of the measurements. A fit takes longer than a round of a quick game.
# The samples after which, with so many episodes, it gives up on a lead of so few standard errors.
_HOPELESS = ((6, 0.5), (24, 3.0))
_HOPELESS_EPISODES, _HOPELESS_TOURNAMENTS = 100, 8

_log = logging.getLogger("tickbridge")


@dataclass
class Calibration:
    """
    Attributes:
        rated: The strengths are ratings, and not returns.
        whole: The policy's strength when it samples its actions, if that was measured.
        random: That of random play.
        handicaps: As the file's note has them. It is empty if there is no calibration.
        margin: By how much a skill's strength may be off, as a share of the way.
        weakest: The strength at a skill of 0, likewise.
        out_of_time: It ended before it was done, as it also does if `game_stopped`.
    """

    rated: bool = False
    whole: Score | None = None
    random: Score | None = None
    handicaps: list[float] = field(default_factory=list)
    margin: float = math.inf
    weakest: float = 0.0
    out_of_time: bool = False
    game_stopped: bool = False

    @property
    def needs_more_play(self) -> bool:
        return self.out_of_time and self.margin > PROMISED_ERROR

    def __str__(self) -> str:
        if not self.handicaps:
            why = "the policy is not clearly better than random play"
            if self.whole and self.random and not self.rated:
                why += f" (a return of {self.whole.mean:,.3g} against {self.random.mean:,.3g})"
            why = "there was too little time to play" if self.out_of_time else why
            why = "the game stopped playing" if self.game_stopped else why
            return f"Skill follows the default curve, because {why}."
        assert self.whole and self.random
        way = f"a return of {self.random.mean:,.3g} for random play to {self.whole.mean:,.3g}"
        if self.rated:
            way = f"random play to {self.whole.mean - self.random.mean:,.0f} Elo above it"
        text = f"Skill is calibrated to within about {self.margin:.2f}, from {way}."
        if self.weakest > PROMISED_ERROR:
            text += f" Even its weakest play gets {self.weakest:.0%} of that way."
        return text


def with_calibration(data: bytes, handicaps: Sequence[float]) -> bytes:
    """Returns a policy's file with `Calibration.handicaps` in it."""
    return with_notes(data, {SKILL: np.array(handicaps, "<f4").tobytes()} if handicaps else {})


def calibrate(
    referee: Referee, files: Mapping[str, PolicyFile], seeds: Iterator[int]
) -> Calibration:
    """Plays until it is sure enough, or the referee is out of time.

    Args:
        files: By behavior. All get the same handicaps, as the sides of self-play do.
    """
    random = _End(cache(lambda spec: RandomPolicy(spec, 0)))
    result = Calibration()
    with _until_stopped(result):
        random.samples += referee.returns(random.player, next(seeds)).values()  # shows the teams
    if not random.samples:
        return result
    result.rated = referee.has_sides
    search = _RatingSearch if result.rated else _ReturnSearch
    sampled, deterministic = (search(referee, files, seeds, random, mode) for mode in (False, True))
    with _until_stopped(result):
        if sampled.find_ends():
            sampled.find_curve()
            if deterministic.find_ends() and not deterministic.is_like(sampled):
                deterministic.find_curve()
    if sampled.whole.samples:
        result.whole, result.random = sampled.whole.score, sampled.random.score
    curve, error = sampled.estimate()
    if curve:
        other, others_error = deterministic.estimate()
        curves = curve, other if other and others_error < _USABLE_ERROR else curve
        result.handicaps = np.concatenate([each.handicaps(_KNOTS) for each in curves]).tolist()
        result.margin, result.weakest = 2 * error, max(curve.weakest, 0)
    return result


def calibrate_in_game(
    run: RunSpec, file: PolicyFile, others: PolicyTable, seconds: float
) -> Calibration:
    """Launches a game for it."""
    name = file.spec.name
    with open_hub(run) as hub:
        referee = Referee(hub, [name], others, timeout=run.silence_limit)
        referee.deadline = perf_counter() + seconds
        result = calibrate(referee, {name: file}, seeds_from((run.seed or 0) + FRESH_SEEDS))
        referee.require_behaviors(others.named_behaviors)
    return result


@contextmanager
def _until_stopped(result: Calibration) -> Iterator[None]:
    """What has been measured by then still counts, and the policy is still worth having."""
    try:
        yield
    except OutOfTimeError:
        result.out_of_time = True
    except (EngineLostError, NoBatchError) as error:
        result.game_stopped = True
        _log.warning("The calibration of skill ended early. %s", error)


class _Handicapped:
    """A player whose handicap may change between rounds."""

    def __init__(self, files: Mapping[str, PolicyFile], deterministic: bool, seed: int) -> None:
        options = PolicyOptions(deterministic=deterministic, seed=seed)
        self._policies = {name: ExportedPolicy(f, f.spec, options) for name, f in files.items()}
        self.handicap = 0.0

    def __call__(self, spec: BehaviorSpec) -> Policy:
        policy = self._policies[spec.name]
        policy.handicap = self.handicap
        return policy


@dataclass
class _End:
    """An end of the way: the whole policy or random play, with its samples so far."""

    player: Player
    samples: list[list[float]] = field(default_factory=list)

    @property
    def episodes(self) -> int:
        return sum(map(len, self.samples))

    @property
    def score(self) -> Score:
        return Jackknife.of_mean(self.samples).score()

    @property
    def rough_score(self) -> Score:
        """Where a round takes minutes, the search cannot wait for several samples. Until it has
        them, it goes by how the episodes differ, which is a guess if they share a world.
        """
        score = self.score
        if len(self.samples) >= _LEAST_SAMPLES:
            return score
        if self.episodes < _LEAST_EPISODES:
            return score._replace(error=math.inf)
        return score._replace(error=2 * Score.of(list(chain(*self.samples))).error)

    def beats(self, other: "_End", errors: float = 3.0) -> bool:
        return self.rough_score.beats(other.rough_score, errors)


class _Search(ABC):
    """Finds the curve for sampled actions, or for deterministic ones."""

    def __init__(
        self,
        referee: Referee,
        files: Mapping[str, PolicyFile],
        seeds: Iterator[int],
        random: _End,
        deterministic: bool,
    ) -> None:
        self._referee, self._seeds = referee, seeds
        whole, *self._weakened = (
            _Handicapped(files, deterministic, seed) for seed in range(1 + len(_AIMS))
        )
        self.whole, self.random = _End(whole), random
        self._fit = CurveFit()

    @abstractmethod
    def find_ends(self) -> bool:
        """Plays until the whole policy is surely better than random play, or seems not to be."""

    def is_like(self, other: "_Search") -> bool:
        return abs(self._way - other._way) < (_ALIKE + self._doubt(self.whole)) * self._way

    def find_curve(self) -> None:
        """Measures again and again where the curve so far puts the aims."""
        while True:
            curve, error = self.estimate()
            if error < _ENOUGH_ERROR and self._fit.count >= _LEAST_SAMPLES * len(_AIMS):
                return
            if not self.whole.beats(self.random, errors=1):  # Its lead was luck.
                return
            self._aim(curve)
            wanted = _REFIT_GROWTH * self._fit.count
            while self._fit.count <= wanted:
                self._measure(next(self._seeds))

    def estimate(self) -> tuple[SkillCurve | None, float]:
        """Returns the curve, if there is one yet, and its standard error at the aims."""
        if not (self._fit.count and self.whole.beats(self.random, errors=2)):
            return None, math.inf
        curve = self._fit.curve(self.random.score.mean, self.whole.score.mean)
        # An error in either end moves a skill by about half as much, or more if it is near.
        doubts = (0.6 * self._doubt(end) for end in (self.whole, self.random))
        return curve, math.hypot(curve.error(_AIMS), *doubts)

    @property
    def _way(self) -> float:
        return self.whole.score.mean - self.random.score.mean

    def _doubt(self, end: _End) -> float:
        return end.rough_score.error / (abs(self._way) or 1)

    def _aim(self, curve: SkillCurve | None) -> None:
        handicaps = (curve or CurveFit().curve(0, 1)).handicaps(_AIMS).tolist()
        for player, handicap in zip(self._weakened, handicaps, strict=True):
            player.handicap = handicap

    @abstractmethod
    def _measure(self, seed: int) -> None:
        """Adds to the fit, and to the ends if they need it."""


class _ReturnSearch(_Search):
    _turns = 0

    def find_ends(self) -> bool:
        whole, random = self.whole, self.random
        while True:
            seed = next(self._seeds)
            self._play(whole, seed)
            if len(random.samples) < len(whole.samples):
                self._play(random, seed)
            if whole.beats(random):
                return True
            for samples, errors in _HOPELESS if whole.episodes >= _HOPELESS_EPISODES else ():
                if len(whole.samples) >= samples and not whole.beats(random, errors):
                    return False

    def _doubt(self, end: _End) -> float:
        # A few episodes that agree may have missed a rare one that does not.
        return max(super()._doubt(end), 1 / end.episodes)

    def _measure(self, seed: int) -> None:
        """One aim at a time, so that what it shows can steer the next."""
        turn = self._turns % len(_AIMS)
        self._turns += 1
        player = self._weakened[turn]
        samples = self._referee.returns(player, seed).values()
        self._fit.add(player.handicap, list(map(fmean, samples)))
        for end in (self.whole, self.random) if turn == len(_AIMS) - 1 else ():
            if self._doubt(end) > _ENOUGH_END_ERROR or len(end.samples) < _LEAST_SAMPLES:
                self._play(end, seed)

    def _play(self, end: _End, seed: int) -> None:
        end.samples += self._referee.returns(end.player, seed).values()


class _RatingSearch(_Search):
    """Each measurement is a tournament. The whole policy may win every game against random play,
    and so it takes the players between them to tell how far apart they are.
    """

    def find_ends(self) -> bool:
        self.random = _End(self.random.player)  # whose returns are of no use here
        curve = None
        for played in range(1, _HOPELESS_TOURNAMENTS + 1):
            self._aim(curve)
            self._measure(next(self._seeds))
            if self.whole.beats(self.random):
                return True
            if self._way > 0:
                curve = self._fit.curve(self.random.score.mean, self.whole.score.mean)
            elif played >= _LEAST_SAMPLES:
                break
        return False

    def _measure(self, seed: int) -> None:
        players: list[Player] = [self.random.player, self.whole.player, *self._weakened]
        ratings = elo_ratings(self._referee.tournament(players, seed))
        random, whole, *weakened = (ratings - ratings[:2].mean()).tolist()
        self.random.samples.append([random])
        self.whole.samples.append([whole])
        for player, rating in zip(self._weakened, weakened, strict=True):
            self._fit.add(player.handicap, [rating])
