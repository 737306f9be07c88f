"""Plays each contender on the same seeds, and ranks them with confidence intervals."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.statistics import FIRST_ELO, Jackknife, Score, pair_confidence, ranks, rated
from tickbridge.errors import InputError
from tickbridge.policy.base import Policy
from tickbridge.policy.files import POLICY_SUFFIX
from tickbridge.policy.options import PolicyOptions
from tickbridge.running.launcher import open_hub
from tickbridge.running.run_spec import RunSpec
from tickbridge.running.serving import PolicyTable
from tickbridge.running.serving.rounds import Player, Referee, await_behaviors, seeds_from

_log = logging.getLogger("tickbridge")


@dataclass(frozen=True)
class Contender:
    """A policy's source, as for `load_policy`, and a skill if one was chosen."""

    source: str
    skill: float | None = None

    def __str__(self) -> str:
        return self.source if self.skill is None else f"{self.source}@{self.skill:g}"


@dataclass(frozen=True)
class Standing:
    """
    Attributes:
        rank: 1 and the number of contenders that are surely better.
        score: The mean return, or the rating.
        behind: The first contender's score less its own.
        behind_interval: From their differences seed by seed, as sure as the ranks are.
        episodes: In a tournament, its games.
    """

    contender: Contender
    rank: int
    score: Score
    behind: float
    behind_interval: tuple[float, float]
    episodes: int


@dataclass(frozen=True)
class Ranking:
    """`standings` has the best first. With `rated`, their scores are Elo ratings."""

    behavior: str
    rated: bool
    standings: list[Standing]

    @property
    def seeds(self) -> int:
        return self.standings[0].score.samples


@dataclass(frozen=True)
class Terms:
    """
    Attributes:
        behavior: By default the one that the contenders can be meant for.
        others: The sources of other behaviors. One without plays as it does in the shipped game.
        seeds: Each contender plays at least so many, and so it is with `episodes`.
        max_steps: As for `Referee`.
    """

    behavior: str | None
    others: Mapping[str, str]
    seeds: int
    episodes: int
    max_steps: int


def read_contenders(texts: Sequence[str], skills: Sequence[float]) -> list[Contender]:
    """Reads `SOURCE[@SKILL]`. Each .tbpolicy that has no skill of its own plays at all `skills`."""
    contenders = []
    for text in texts:
        source, at, skill = text.rpartition("@")
        is_whole = os.path.exists(text) or not at  # noqa: PTH110 - never raises
        if not is_whole and source.endswith((POLICY_SUFFIX, ".onnx")):
            contenders.append(Contender(source, _read_skill(skill, text)))
        elif skills and text.endswith(POLICY_SUFFIX):
            contenders += (Contender(text, each) for each in skills)
        else:
            contenders.append(Contender(text))
    if skills and not any(text.endswith(POLICY_SUFFIX) for text in texts):
        raise InputError(f"--skill needs a {POLICY_SUFFIX} file among the policies.")
    return contenders


def _read_skill(skill: str, text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(skill) <= 1:
            return float(skill)
    raise InputError(f"The skill after the @ of {text} must be a number from 0 to 1.")


class Contest:
    """Reads every source at once, so that a broken one is refused before a game starts."""

    def __init__(
        self,
        contenders: Sequence[Contender],
        run: RunSpec,
        terms: Terms,
        options: PolicyOptions,
        on_progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        self._contenders, self._run, self._terms = contenders, run, terms
        self._on_progress = on_progress
        self._tables = [
            PolicyTable({None: c.source}, replace(options, skill=1 if c.skill is None else c.skill))
            for c in contenders
        ]
        self._others = PolicyTable({None: "game", **terms.others}, options)  # type: ignore[dict-item]
        self._behavior = terms.behavior or ""
        self._cut_short = 0

    def play(self) -> Ranking:
        """Each contender gets a game of its own, so that it finds nothing that another has left."""
        seeds: list[int] = []
        played: list[dict[int, list[float]]] = []
        for index in range(len(self._contenders)):
            with self._refereed() as referee:
                samples = self._play_alone(referee, index, seeds)
                if referee.has_sides and not index:
                    return self._hold_tournaments(referee)
            played.append(samples)
        shared = [seed for seed in played[0] if all(seed in each for each in played)]
        returns = [[each[seed] for seed in shared] for each in played]
        episodes = [sum(map(len, each)) for each in returns]
        return self._rank(list(map(Jackknife.of_mean, returns)), episodes, rated=False)

    @contextmanager
    def _refereed(self) -> Iterator[Referee]:
        run = self._run
        with open_hub(run) as hub:
            await_behaviors(hub, run.silence_limit)
            self._behavior = self._behavior or self._choose_behavior(hub.behaviors)
            referee = Referee(
                hub,
                [self._behavior],
                self._others,
                timeout=run.silence_limit,
                max_steps=self._terms.max_steps,
            )
            yield referee
            self._cut_short += referee.cut_short
            referee.require_behaviors(self._terms.others)

    def _choose_behavior(self, behaviors: Mapping[str, BehaviorSpec]) -> str:
        """The only one that is left, or else the one that `train` has named the files after."""
        names = behaviors.keys() - self._terms.others.keys()
        if len(names) > 1:
            names = names & {Path(each.source).stem for each in self._contenders}
        if len(names) != 1:
            raise InputError(
                f"The game has the behaviors {', '.join(map(repr, behaviors))}. Say with "
                "--behavior which one the policies play."
            )
        return names.pop()

    def _player(self, index: int) -> Player:
        @cache
        def player(spec: BehaviorSpec) -> Policy:
            return self._tables[index](replace(spec, model=""))  # not the game's own model

        return player

    def _play_alone(self, referee: Referee, index: int, seeds: list[int]) -> dict[int, list[float]]:
        """The first contender adds to `seeds` until it has played enough, and the others follow."""
        player, terms = self._player(index), self._terms
        samples: dict[int, list[float]] = {}
        episodes = 0
        for seed in seeds if index else seeds_from(self._run.seed or 0):
            self._on_progress(f"{self._contenders[index]}: {episodes:,} episodes")
            played = referee.returns(player, seed)
            samples |= played
            episodes += sum(map(len, played.values()))
            if not index:
                seeds.append(seed)
                if referee.has_sides or (
                    len(samples) >= terms.seeds and episodes >= terms.episodes
                ):
                    break
        return samples

    def _hold_tournaments(self, referee: Referee) -> Ranking:
        if len(self._contenders) < 2:
            raise InputError(
                f"The agents of '{self._behavior}' are in teams that play each other, so a policy "
                "has no score of its own. Add another to compare it with, such as random."
            )
        players, terms = list(map(self._player, range(len(self._contenders)))), self._terms
        tournaments: list[NDArray[np.float64]] = []
        games = [0] * len(players)
        for seed in seeds_from(self._run.seed or 0):
            self._on_progress(f"{len(tournaments)} tournaments, {min(games):,} games each")
            tournaments.append(wins := referee.tournament(players, seed))
            games = (games + (wins.sum(0) + wins.sum(1)).round()).astype(int).tolist()
            if len(tournaments) >= terms.seeds and not 0 < min(games) < terms.episodes:
                break
        ratings = [
            Jackknife(FIRST_ELO + each.value, FIRST_ELO + each.without_each)
            for each in rated(tournaments)
        ]
        self._cut_short += referee.cut_short
        return self._rank(ratings, games, rated=True)

    def _rank(self, estimates: list[Jackknife], episodes: list[int], *, rated: bool) -> Ranking:
        if self._cut_short:
            _log.warning(
                "%d episodes had not ended after %d decisions, and count with what they had "
                "earned by then. --max-steps sets that limit.",
                *(self._cut_short, self._terms.max_steps),
            )
        first = max(estimates, key=lambda each: each.value)
        standings, confidence = [], pair_confidence(len(estimates))
        for contender, rank, estimate, count in zip(
            self._contenders, ranks(estimates), estimates, episodes, strict=True
        ):
            gap = first.minus(estimate).score()
            standings.append(
                Standing(
                    contender, rank, estimate.score(), gap.mean, gap.interval(confidence), count
                )
            )
        standings.sort(key=lambda each: -each.score.mean)
        return Ranking(self._behavior, rated, standings)
