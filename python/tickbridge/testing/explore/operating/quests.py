"""Leads the avatar to things whose scripts have code that never ran, however far away they are."""

from dataclasses import dataclass
from math import dist, inf

import msgspec

from tickbridge.testing.explore.executor import PARAMETER, Executor
from tickbridge.testing.explore.operating.frontier import Cost
from tickbridge.testing.explore.operating.view import Thing
from tickbridge.testing.explore.playthrough import START, Playthrough

_SURVEY_EVERY = 100  # moves in one scene
_MOST_QUESTS = 200
_MOST_TRIES = 3  # in a row that come no nearer
_NEARER = 0.85  # of the least distance so far


@dataclass(slots=True)
class _Quest:
    goal: Thing
    distance: float = inf
    nearest: Playthrough = START
    tries: int = 0


class Quests:
    """As in IJON, the play that has come nearest to each goal is kept, to go on from."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._quests: dict[tuple[str, str], _Quest] = {}  # by scene and path
        self._moves: dict[str, int] = {}  # by scene

    def note_place(self, scene: str, avatar: Thing) -> None:
        """Tell it where the avatar is in the running game."""
        moves = self._moves[scene] = self._moves.get(scene, -1) + 1
        if moves % _SURVEY_EVERY == 0:
            self._survey(scene, avatar)
        for (its_scene, _), quest in self._quests.items():
            if its_scene == scene and len(quest.goal.place) == len(avatar.place):
                distance = dist(quest.goal.place, avatar.place)
                if distance < _NEARER * quest.distance:
                    quest.distance, quest.tries = distance, 0
                    quest.nearest = self._executor.playthrough

    def take(self, cost: Cost) -> tuple[Thing, Playthrough] | None:
        """The least tried, and of those the one whose script has run least."""
        due = [
            (quest.tries - 2 * unrun, quest)
            for quest in self._quests.values()
            if quest.tries < _MOST_TRIES and quest.distance < inf
            if (unrun := self._share_unrun(quest.goal.kind))
        ]
        for _, quest in sorted(due, key=lambda each: each[0]):
            quest.tries += 1
            if cost(quest.nearest) is not None:
                return quest.goal, quest.nearest
        return None

    def _survey(self, scene: str, avatar: Thing) -> None:
        kinds = [each for each in self._executor.code_map.scripts if self._share_unrun(each)]
        found = self._executor.call(f"{PARAMETER}.locate", kinds) or []
        for goal in msgspec.convert(found, list[Thing]):
            if goal.path != avatar.path and len(self._quests) < _MOST_QUESTS:
                self._quests.setdefault((scene, goal.path), _Quest(goal))

    def _share_unrun(self, script: str) -> float:
        functions, counts = self._executor.code_map.scripts[script].functions, self._executor.counts
        return sum(not counts[each.blocks[0]] for each in functions) / max(len(functions), 1)
