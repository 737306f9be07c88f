"""Drives a game whose agents come and go, and holds every row against what it must be.

The game is godot/churn or worlds/churn.py. It starts with one agent, and all decide in every tick.
An agent observes the tick, how many actions it has had, and its last token. An action is a token,
which is also the reward, and a fate: to go on, end the episode, leave, or spawn another agent.
So the hub knows each exchange in advance, but for the ids of newcomers.
The parameter `hang_at` names a tick in which the game stops for good.
"""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import tickbridge

SIMULATOR = f"sim:{Path(__file__).parent / 'worlds' / 'churn.py'}"
BEHAVIOR = "churn"
GO_ON, END, LEAVE, SPAWN = range(4)
WRAP = 1 << 20  # keeps ticks and tokens exact in a float32
EVENT_CHANCE = 0.04
FEW, CROWD = 3, 100
# A crowd gathers at the start of each cycle, which makes the tables grow the first time.
CYCLE, CROWD_EXCHANGES = 20_000, 300


class StepError(AssertionError):
    """A step was lost, repeated or changed."""


@dataclass(slots=True)
class _Life:
    actions: int = 0
    token: float = 0.0
    length: int = 0  # of its episode
    episode_return: float = 0.0


class Ledger:
    """Its own memory is bounded by the number of agents alive at one time."""

    def __init__(self, hub: tickbridge.Hub) -> None:
        self.exchanges = self.steps = self.agents = self.episodes = 0
        self._hub = hub
        self._random = random.Random(0)
        self._lives: dict[int, _Life] = {}
        self._latest_id_by_slot: dict[int, int] = {}
        self._newcomers = 1
        self._endings: dict[int, tuple[object, ...]] = {}

    def exchange(self) -> None:
        batch = self._hub.receive()[BEHAVIOR]
        ids = batch.agent_id.tolist()
        if self._endings or len(batch.ended):
            self._check_endings(batch.ended)
        if self._newcomers:
            self._welcome(ids, batch.slot.tolist())
        self._expect("deciding agents", sorted(ids), sorted(self._lives))
        tick = self.exchanges % WRAP
        columns = batch.obs["vector"].tolist(), batch.reward.tolist(), batch.first.tolist()
        lives = [self._lives[agent] for agent in ids]
        due = [
            ([tick, life.actions, life.token], life.token if life.length else 0, not life.length)
            for life in lives
        ]
        self._expect("deciding rows", list(zip(*columns, strict=True)), due)

        tokens = np.empty((len(ids), 1), np.float32)
        fates = np.empty((len(ids), 1), np.int32)
        for row, (agent, life) in enumerate(zip(ids, lives, strict=True)):
            fates[row, 0] = self._decide(agent, life)
            tokens[row, 0] = life.token
        self._hub.send({BEHAVIOR: tickbridge.Actions(tokens, fates)})
        self.exchanges += 1

    def _expect(self, what: str, found: object, due: object) -> None:
        if found != due:
            raise StepError(f"Exchange {self.exchanges}, {what}: got {found}, not {due}.")

    def _check_endings(self, ended: tickbridge.Ended) -> None:
        columns = ended.obs["vector"], ended.reward, ended.gone, ended.truncated
        totals = ended.length, ended.episode_return
        rows = zip(*(column.tolist() for column in (*columns, *totals)), strict=True)
        found = sorted(zip(ended.agent_id.tolist(), rows, strict=True))
        self._expect("ended rows", found, sorted(self._endings.items()))
        self.episodes += len(found)
        self._endings.clear()

    def _welcome(self, ids: list[int], slots: list[int]) -> None:
        known = len(self._lives)
        for agent, slot in zip(ids, slots, strict=True):
            if agent not in self._lives and agent > self._latest_id_by_slot.get(slot, -1):
                self._latest_id_by_slot[slot] = agent
                self._lives[agent] = _Life()
        self._expect("agents with new ids", len(self._lives) - known, self._newcomers)
        self.agents += self._newcomers
        self._newcomers = 0

    def _decide(self, agent: int, life: _Life) -> int:
        """Chooses the agent's token and fate, and notes what must come of them."""
        previous = [self.exchanges % WRAP, life.actions, life.token]
        self.steps += 1
        life.token = self.steps % WRAP
        life.actions += 1
        life.length += 1
        life.episode_return += life.token
        if self._random.random() > EVENT_CHANCE:
            return GO_ON
        wanted = CROWD if self.exchanges % CYCLE < CROWD_EXCHANGES else FEW
        too_many = len(self._lives) + self._newcomers > wanted
        if self._random.random() < 0.3:
            last = [(self.exchanges + 1) % WRAP, life.actions, life.token]
            self._endings[agent] = last, life.token, False, False, life.length, life.episode_return
            life.length, life.episode_return = 0, 0.0
            return END
        if too_many:
            row = previous, life.token, True, False, life.length, life.episode_return
            self._endings[agent] = row
            del self._lives[agent]
            return LEAVE
        self._newcomers += 1
        return SPAWN
