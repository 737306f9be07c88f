"""Plays rounds of fresh episodes, by which players are measured and compared.

A round resets the game with a seed, and follows the episodes that then begin. What one engine plays
in a round is one sample, however many agents it has, because they may share a world.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import combinations, compress, count
from math import inf
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Hub
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.statistics import share_of_wins
from tickbridge.errors import EngineLostError, InputError, NoBatchError
from tickbridge.policy.base import Policy
from tickbridge.policy.builtin import RandomPolicy
from tickbridge.running.run_spec import MAX_INSTANCES
from tickbridge.running.serving.server import Server
from tickbridge.running.serving.tally import played

# Gives the policy for a behavior. It is asked in every round, and so should keep what it makes.
Player = Callable[[BehaviorSpec], Policy]

MAX_STEPS = 10_000
FRESH_SEEDS = 2**40  # added to a seed, to get far from any that a person would choose
_PATIENCE = 20_000  # exchanges in which the players decide nothing
_LEAST_MATCH_EPISODES = 16  # of both sides together


class OutOfTimeError(Exception):
    """A referee has used up its steps or its seconds. The round under way is lost."""


class Outcome(NamedTuple):
    """One episode."""

    engine: int
    team: int
    episode_return: float


def seeds_from(first: int) -> Iterator[int]:
    """Seeds for rounds. They lie apart, because engine `i` adds `i` to its round's."""
    return (seed % 2**63 for seed in count(first, MAX_INSTANCES))


class Referee:
    """
    Args:
        behaviors: Those that the players play, and whose episodes count.
        others: Plays every other behavior.
        max_steps: Episodes that have gone on for so many decisions, on average, count with what
            they have earned by then.
        on_reset: Gets each round's seed, just before the game does.
        on_exchange: Sees each exchange's batches.

    Attributes:
        steps: The decisions that players have made.
        step_limit: At so many `steps`, a round raises `OutOfTimeError`.
        deadline: Likewise, by `perf_counter`.
        teams: Those that the behaviors' agents have been in.
        cut_short: How many episodes have been ended by `max_steps`.
    """

    def __init__(
        self,
        hub: Hub,
        behaviors: Collection[str],
        others: Player,
        *,
        timeout: float | None,
        max_steps: int = MAX_STEPS,
        on_reset: Callable[[int], None] = lambda seed: None,
        on_exchange: Callable[[dict[str, Batch]], None] = lambda batches: None,
    ) -> None:
        self._hub, self._behaviors, self._others = hub, behaviors, cache(others)
        self._timeout, self._max_steps = timeout, max_steps
        self._on_reset, self._on_exchange = on_reset, on_exchange
        self.steps = self.cut_short = 0
        self.step_limit = self.deadline = inf
        self.teams: set[int] = set()

    @property
    def has_sides(self) -> bool:
        """The players' agents play against each other, so that their mean return says nothing."""
        return len(self.teams) > 1

    def returns(self, player: Player, seed: int, least: int = 1) -> dict[int, list[float]]:
        """Plays a round of at least so many episodes, and gives each sample by its own seed."""
        samples: dict[int, list[float]] = {}
        for each in self._play(player, seed, least):
            samples.setdefault(seed + each.engine, []).append(each.episode_return)
        return dict(sorted(samples.items()))

    def tournament(self, players: list[Player], seed: int) -> NDArray[np.float64]:
        """Each player meets each other on both sides. Returns the games won, by winner and loser.

        Of more than two teams, every other one is on the same side.
        """
        wins = np.zeros((len(players), len(players)))
        home = sorted(self.teams)[::2]
        for pair in combinations(range(len(players)), 2):
            for host, guest in (pair, pair[::-1]):
                both = _both(players[host], players[guest], home)
                outcomes = self._play(both, seed, _LEAST_MATCH_EPISODES)
                hosts = [each.episode_return for each in outcomes if each.team in home]
                guests = [each.episode_return for each in outcomes if each.team not in home]
                if games := min(len(hosts), len(guests)):
                    share = share_of_wins(hosts, guests)
                    wins[host, guest] += games * share
                    wins[guest, host] += games * (1 - share)
        return wins

    def require_behaviors(self, names: Iterable[str]) -> None:
        """Raises an `InputError` if the game has not shown one of them so far."""
        if unseen := [name for name in names if name not in self._hub.behaviors]:
            raise InputError(
                f"The behavior '{unseen[0]}' never appeared. The game has "
                f"{', '.join(map(repr, self._hub.behaviors))}. Check the name."
            )

    def _play(self, player: Player, seed: int, least: int) -> list[Outcome]:
        episodes, idle = _Episodes(least), 0

        def on_exchange(batches: dict[str, Batch], answers: dict[str, Actions]) -> None:
            nonlocal idle
            self._on_exchange(batches)
            idle += 1
            for name in self._behaviors:
                if (batch := batches.get(name)) is not None:
                    episodes.follow(batch)
                    if rows := len(batch.agent_id):
                        self.steps += rows
                        idle = 0
            if idle > _PATIENCE or episodes.mean_length > self._max_steps:
                self.cut_short += episodes.cut()
            if episodes.are_over or self._is_out_of_time():
                server.stop()

        if self._is_out_of_time():
            raise OutOfTimeError
        server = Server(
            self._hub,
            lambda spec: (player if spec.name in self._behaviors else self._others)(spec),
            timeout=self._timeout,
            all_engines=True,
            on_loss=_give_up,
            on_exchange=on_exchange,
        )
        self._on_reset(seed)
        self._hub.reset(seed)
        server.run()
        if not episodes.are_over:
            raise OutOfTimeError
        if not episodes.outcomes:
            self.require_behaviors(self._behaviors)
            raise NoBatchError(
                f"The behavior '{min(self._behaviors)}' made no decision in the {_PATIENCE:,} "
                "exchanges after a reset."
            )
        self.teams.update(each.team for each in episodes.outcomes)
        return episodes.outcomes

    def _is_out_of_time(self) -> bool:
        return self.steps >= self.step_limit or perf_counter() > self.deadline


def await_behaviors(hub: Hub, timeout: float | None) -> None:
    """Plays one exchange, after which the hub knows those that the game starts with."""
    server = Server(
        hub,
        lambda spec: RandomPolicy(spec, 0),
        timeout=timeout,
        all_engines=True,
        on_loss=_give_up,
        on_exchange=lambda batches, answers: server.stop(),
    )
    server.run()


def _give_up(error: EngineLostError) -> None:
    """A round without an engine's episodes would be no fair one, even if the engine just quit."""
    raise error


class _Episodes:
    """Those of one round: all that begin before the first has ended, and at least `least`.

    They are chosen as they begin, because the first to end would be the short ones.
    """

    def __init__(self, least: int) -> None:
        self.outcomes: list[Outcome] = []
        self._least = least
        self._running: dict[int, tuple[int, int, int]] = {}  # by agent: engine, team and slot
        self._earned = np.zeros(1)  # by slot, in its agent's current episode
        self._decisions = 0
        self._one_has_ended = self._is_cut = False

    @property
    def are_over(self) -> bool:
        return self._is_cut or not (self._running or self._is_open)

    @property
    def mean_length(self) -> float:
        return self._decisions / max(len(self._running) + len(self.outcomes), 1)

    def follow(self, batch: Batch) -> None:
        if len((ended := batch.ended).agent_id):
            columns = ended.agent_id, ended.length, ended.engine, ended.team, ended.episode_return
            rows = zip(*(column.tolist() for column in columns), strict=True)
            was_open = self._is_open
            for agent, length, *outcome in compress(rows, played(ended).tolist()):
                # One that ended before its first decision, as by the opponent's, had no first row.
                if self._running.pop(agent, None) if length else was_open:
                    self.outcomes.append(Outcome(*outcome))
                    self._one_has_ended |= length > 0
        if not len(slots := batch.slot):
            return
        self._decisions += len(slots)
        if self._is_open:
            self._enrol(batch, slots)
        # Those beyond the array were never enrolled, and all land on its last, spare place.
        self._earned[np.minimum(slots, len(self._earned) - 1)] += batch.reward

    def cut(self) -> int:
        """Ends the round, and returns how many episodes were still running."""
        for engine, team, slot in self._running.values():
            self.outcomes.append(Outcome(engine, team, float(self._earned[slot])))
        self._is_cut = True
        return len(self._running)

    @property
    def _is_open(self) -> bool:
        return not self._one_has_ended or len(self.outcomes) + len(self._running) < self._least

    def _enrol(self, batch: Batch, slots: NDArray[np.int64]) -> None:
        if 1 not in batch.first.tobytes():
            return
        if (missing := int(slots.max()) + 2 - len(self._earned)) > 0:
            self._earned = np.pad(self._earned, (0, missing))
        self._earned[slots[batch.first]] = 0
        columns = batch.agent_id, batch.engine, batch.team, slots
        for agent, engine, team, slot in zip(
            *(column[batch.first].tolist() for column in columns), strict=True
        ):
            self._running[agent] = engine, team, slot


def _both(host: Player, guest: Player, home: list[int]) -> Player:
    return lambda spec: _Sides(host(spec), guest(spec), home)


class _Sides:
    """Both policies answer the whole batch, and each row takes the answer of its own side."""

    def __init__(self, host: Policy, guest: Policy, home: list[int]) -> None:
        self._host, self._guest, self._home = host, guest, frozenset(home)

    def act(self, batch: Batch) -> Actions:
        at_home = np.array([team in self._home for team in batch.team.tolist()], bool)
        if at_home.all() or not at_home.any():
            return (self._host if at_home.all() else self._guest).act(batch)
        ours, theirs = self._host.act(batch), self._guest.act(batch)
        answer = Actions()
        for name in ("continuous", "discrete", "heuristic", "game"):
            pair = getattr(ours, name), getattr(theirs, name)
            if any(each is not None for each in pair):
                rows = at_home if name in ("heuristic", "game") else at_home[:, None]
                setattr(answer, name, np.where(rows, *(False if a is None else a for a in pair)))
        return answer
