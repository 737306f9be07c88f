"""`--self-play`: teams learn against each other, and against a pool of their past policies.

A game does not say who plays whom, so play goes in matchups. In each, one team is played by the
policy in training and all others by one opponent. An agent keeps its player for a whole episode.
"""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch, Decisions, Ended
from tickbridge.common.statistics import share_of_wins
from tickbridge.errors import InputError
from tickbridge.policy.base import branch_columns
from tickbridge.running.serving.tally import played
from tickbridge.train.algorithms.base import Objective
from tickbridge.train.diagnosis import notable_share
from tickbridge.train.learner import Learner
from tickbridge.train.network.actor_critic import Actor, Snapshot
from tickbridge.train.rollout import Floats, Rollout
from tickbridge.train.sampler import Weights

Kind = Literal["mirror", "pool", "heuristic"]
Rows = TypeVar("Rows", Batch, Ended)

FIRST_ELO = 1200.0
# In a mirror matchup every team is the policy in training. The heuristic is only a baseline, so
# nothing is learned from it. Each kind is played once for each team before the next begins.
_SCHEDULE: tuple[Kind, ...] = ("mirror", "heuristic", "pool", "mirror", "mirror", "pool", "mirror")
_HEURISTIC_EPISODES = 100  # that are enough for a matchup against it
_POOL_SIZE = 16
_ELO_STEP = 400.0  # for a score that is 1 above the expected one, over many episodes
_HALF_STEP_EPISODES = 20
_ENTROPY, _MAGNET = 0.15, 0.5  # their weights, where every decision has an outcome of its own
_ADVANTAGE_SPAN = 10.0  # about how many decisions' rewards one advantage takes in
_MIN_AVERAGING_RATE = 0.01
_MAX_LOG_RATIO = 3.0
_PATIENCE = 20  # matchups' worth of decisions, until a second team must have been seen

# Who plays an agent, if it is not a past policy, whose number is 0 or more.
_LEARNER, _EVALUATED, _HEURISTIC = -1, -2, -3


@dataclass
class PastPolicy:
    number: int
    elo: float
    snapshots: dict[str, Snapshot]  # by behavior
    weights: dict[str, Weights] = field(default_factory=dict)  # the same, once they have played


@dataclass
class Matchup:
    """
    Attributes:
        home: The team of the policy in training.
        started: By team, the episodes that began in this matchup.
        playing: How many of them have not ended.
        returns: Of those that have, by whether they were the home team's.
    """

    number: int
    kind: Kind
    home: int
    opponent: PastPolicy | None
    decisions: int = 0
    started: dict[int, int] = field(default_factory=dict)
    playing: int = 0
    returns: dict[bool, list[float]] = field(default_factory=lambda: {True: [], False: []})

    def player(self, team: int) -> int:
        if self.kind == "heuristic":
            return _EVALUATED if team == self.home else _HEURISTIC
        return self.opponent.number if self.opponent and team != self.home else _LEARNER


class SelfPlay:
    """
    Attributes:
        elo: Of the policy in training, with all of its behaviors.
        against_heuristic: Its latest share of wins there, as a mean over the teams.
        curve: `(steps, elo, against_heuristic)`, which the log adds to.
    """

    def __init__(self, learners: Mapping[str, Learner], seed: int) -> None:
        self._learners = learners
        self._random = np.random.default_rng(seed)
        self.elo = FIRST_ELO
        self.against_heuristic: float | None = None
        self.curve: list[tuple[int, float, float | None]] = []
        self.pool: list[PastPolicy] = []
        self._averages: dict[str, Actor] = {}  # by behavior
        self._have_heuristics: set[str] = set()  # behaviors seen to choose more than zeros
        self._teams: set[int] = set()
        self._matchup = Matchup(0, "mirror", 0, None)
        self._past: dict[int, PastPolicy] = {}  # by number; those that may still be playing
        # By agent: its player, matchup and engine.
        self._assigned: dict[int, tuple[int, Matchup, int]] = {}
        self._results: dict[Kind, dict[int, tuple[float, int]]] = {"pool": {}, "heuristic": {}}

    def act(self, learner: Learner, batch: Batch) -> Actions:
        """Answers one behavior's batch, each row by its own player."""
        learner.count(batch)
        ended_by = self._finish(batch.ended)
        players = self._assign(batch)
        self._matchup.decisions += len(players)
        learning = players == _LEARNER
        if learning.all() and (ended_by == _LEARNER).all():
            return learner.play(batch)
        spec = learner.spec
        continuous = np.zeros((len(players), spec.continuous_actions), np.float32)
        discrete = np.zeros((len(players), len(spec.discrete_branches)), np.int64)
        for player in {_LEARNER, *players.tolist()} - {_HEURISTIC}:
            rows = players == player
            if player == _LEARNER:
                ended = _subset(batch.ended, ended_by == _LEARNER)
                actions = learner.play(_subset(batch, rows, ended=ended))
            else:
                weights = self._weights(player, learner)
                actions = learner.sampler.draw(_subset(batch, rows), weights).actions
            for whole, part in ((continuous, actions.continuous), (discrete, actions.discrete)):
                if part is not None:
                    whole[rows] = part
        heuristic = players == _HEURISTIC
        if spec.name not in self._have_heuristics:
            # An agent with no heuristic chooses zeros, even where those are forbidden moves.
            for branch, columns in enumerate(branch_columns(spec)):
                discrete[heuristic, branch] = batch.action_mask[heuristic, columns].argmax(1)
            heuristic &= ~discrete.any(1)
        return Actions(continuous, discrete, heuristic)

    def end_exchange(self, decisions: Iterable[Decisions]) -> None:
        """Begins the next matchup, if this one has had a rollout's steps and every team."""
        self._have_heuristics.update(each.behavior for each in decisions if each.discrete.any())
        now = self._matchup
        size = max(each.settings.rollout for each in self._learners.values())
        if len(self._teams) < 2:
            if now.decisions > _PATIENCE * size:
                self.require_teams()
        elif len(now.started) >= 2 and (
            now.decisions >= size
            or (now.kind == "heuristic" and min(now.started.values()) >= _HEURISTIC_EPISODES)
        ):
            self._matchup = self._next_matchup(now.number + 1)
            self._rate(now)

    def require_teams(self) -> None:
        if len(self._teams) < 2:
            raise InputError(
                "--self-play needs two teams that are being trained, but all such agents are in "
                f"team {min(self._teams, default=0)}. Set `team` on each side's agents."
            )

    def guide(self, learner: Learner, rollout: Rollout, objective: Objective) -> None:
        """Keeps opponents from chasing each other's last habit in circles.

        Entropy does so, but blurs the result. A pull toward the policy's own average (the magnet of
        magnetic mirror descent; Sokota and others, 2023) does not, so it does most of the work.
        """
        # The more decisions share one outcome, the fainter each one's own part of its advantage.
        sharing = min(max(learner.mean_length or _ADVANTAGE_SPAN, 1), _ADVANTAGE_SPAN)
        signal = math.sqrt(min(notable_share(rollout.reward), 1 / sharing))
        if learner.settings.entropy is None:
            objective.discrete_entropy = max(objective.discrete_entropy, _ENTROPY * signal)
        if not learner.spec.continuous_actions:  # One normal distribution cannot mix two moves.
            pull = _MAGNET * signal * self._log_ratio_to_average(learner, rollout)
            objective.extra_advantages = objective.extra_advantages - (pull - pull.mean())

    def forget(self, engine: int | None) -> None:
        """Forgets the agents of a lost engine, or all of them."""
        for agent, (_, matchup, at) in list(self._assigned.items()):
            if engine in (None, at):
                matchup.playing -= 1
                del self._assigned[agent]

    def saved(self) -> dict[str, Any]:
        pool = [(each.number, each.elo, each.snapshots) for each in self.pool]
        strength = self.elo, self.against_heuristic
        return {"strength": strength, "curve": self.curve, "pool": pool}

    def standing(self, *, with_pool: bool) -> dict[str, Any]:
        """What a replica on a cluster's node tells the run."""
        pool = self.saved()["pool"] if with_pool else None
        return {"strength": (self.elo, self.against_heuristic), "teams": self._teams, "pool": pool}

    def adopt(self, standings: Sequence[Mapping[str, Any]]) -> None:
        """Each replica holds its own matchups. The run has their mean strength, and one's pool."""
        elos, scores = zip(*(each["strength"] for each in standings), strict=True)
        known = [score for score in scores if score is not None]
        self.elo, self.against_heuristic = fmean(elos), fmean(known) if known else None
        self._teams.update(*(each["teams"] for each in standings))
        if pool := standings[0]["pool"]:
            self.pool = [PastPolicy(*each) for each in pool]

    def restore(self, saved: dict[str, Any]) -> None:
        (self.elo, self.against_heuristic), self.curve = saved["strength"], saved["curve"]
        self.pool = [PastPolicy(*each) for each in saved["pool"]]

    def _log_ratio_to_average(self, learner: Learner, rollout: Rollout) -> Floats:
        """Moves the average toward the policy, and compares their chances of each step's action."""
        name, actor = learner.spec.name, learner.actor
        if name not in self._averages:
            self._averages[name] = actor.copy().to(learner.algorithm.backend)
        average, rate = self._averages[name], max(2 / (learner.updates + 2), _MIN_AVERAGING_RATE)
        old, new = average.snapshot(), actor.snapshot()
        floats = (key for key in old if old[key].dtype.kind == "f")
        average.restore(old | {key: old[key] + rate * (new[key] - old[key]) for key in floats})
        steps = learner.algorithm.load(rollout)
        log_prob = steps.predict(
            lambda part: average.evaluate_actions(part).log_prob, learner.settings.minibatch
        )
        log_ratio: Floats = rollout.columns["log_prob"] - log_prob
        return log_ratio.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)

    def _assign(self, batch: Batch) -> NDArray[np.int64]:
        """Gives each episode that begins to the current matchup, and returns every row's player."""
        agents, now, assigned = batch.agent_id.tolist(), self._matchup, self._assigned
        if not self.pool:
            self._add_past_policy()
        for row in np.flatnonzero(batch.first).tolist():
            team = int(batch.team[row])
            self._teams.add(team)
            assigned[agents[row]] = now.player(team), now, int(batch.engine[row])
            now.started[team] = now.started.get(team, 0) + 1
            now.playing += 1
        return np.array([assigned[a][0] if a in assigned else _LEARNER for a in agents], np.int64)

    def _finish(self, ended: Ended) -> NDArray[np.int64]:
        """Counts the episodes toward their matchups, and returns who played each."""
        players = np.full(len(ended), _LEARNER)
        if not len(ended):
            return players
        columns = ended.agent_id, ended.team, ended.episode_return, played(ended)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for row, (agent, team, episode_return, counts) in enumerate(rows):
            matchup = self._matchup  # if it lost or won before its first turn
            if assigned := self._assigned.pop(agent, None):
                players[row], matchup, _ = assigned
                matchup.playing -= 1
            if counts:
                matchup.returns[team == matchup.home].append(episode_return)
            if matchup is not self._matchup:
                self._rate(matchup)
        return players

    def _rate(self, matchup: Matchup) -> None:
        """Once all its episodes have ended. Teams may be unequal, so each counts the same."""
        ours, theirs = matchup.returns[True], matchup.returns[False]
        if matchup.playing or matchup.kind == "mirror" or not (ours and theirs):
            return
        result, opponent = share_of_wins(ours, theirs), matchup.opponent
        if opponent:
            result -= _expected_score(self.elo, opponent.elo)
        results = self._results[matchup.kind]
        results[matchup.home] = result, min(len(ours), len(theirs))
        if len(results) == len(self._teams):
            mean = fmean(each for each, _ in results.values())
            if opponent:
                episodes = sum(count for _, count in results.values())
                self.elo += _ELO_STEP * mean * episodes / (episodes + _HALF_STEP_EPISODES)
            else:
                self.against_heuristic = mean
            results.clear()

    def _next_matchup(self, number: int) -> Matchup:
        teams = sorted(self._teams)
        turn, side = divmod(number, len(teams))
        kind = _SCHEDULE[turn % len(_SCHEDULE)]
        if side == 0 and turn % len(_SCHEDULE) == 0:
            self._add_past_policy()
        opponent = None
        if kind == "pool":
            opponent = (self._matchup.opponent if side else None) or self._draw_opponent()
            in_play = {player for player, _, _ in self._assigned.values()}
            self._past = {n: each for n, each in self._past.items() if n in in_play}
            self._past[opponent.number] = opponent
        return Matchup(number, kind, teams[side], opponent)

    def _draw_opponent(self) -> PastPolicy:
        """One that is easily beaten teaches little, and is drawn less."""
        chances = np.array([_expected_score(each.elo, self.elo) for each in self.pool])
        return self.pool[self._random.choice(len(self.pool), p=chances / chances.sum())]

    def _add_past_policy(self) -> None:
        if len(self.pool) >= _POOL_SIZE:  # At random, so that old ones thin out but do not vanish.
            del self.pool[self._random.integers(len(self.pool) - 1)]
        snapshots = {name: each.actor.snapshot() for name, each in self._learners.items()}
        self.pool.append(
            PastPolicy(self.pool[-1].number + 1 if self.pool else 0, self.elo, snapshots)
        )

    def _weights(self, player: int, learner: Learner) -> Weights | None:
        """`None` is the policy in training, which also stands in for a behavior that came later."""
        past, name = self._past.get(player), learner.spec.name
        if past is None or name not in past.snapshots:
            return None
        if name not in past.weights:
            past.weights[name] = learner.sampler.weights_of(past.snapshots[name])
        return past.weights[name]


def _expected_score(elo: float, opponent: float) -> float:
    return 1 / (1 + math.pow(10, (opponent - elo) / 400))


def _subset(table: Rows, rows: NDArray[np.bool_], **others: Any) -> Rows:
    columns: dict[str, Any] = {
        each.name: column[rows]
        for each in dataclasses.fields(table)
        if isinstance(column := getattr(table, each.name), np.ndarray)
    }
    obs = {name: column[rows] for name, column in table.obs.items()}
    return dataclasses.replace(table, obs=obs, **columns, **others)
