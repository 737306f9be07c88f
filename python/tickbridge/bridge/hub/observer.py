"""What watches a hub."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from tickbridge.bridge.batch import Decisions
from tickbridge.bridge.hub.settings import Settings
from tickbridge.bridge.hub.table import Rows
from tickbridge.bridge.transport.values import Handle

# By engine, the exchanges that have been answered, those without rows included. That says at
# which tick something happens.
Answers = Mapping[int, int]


class Observer(Protocol):
    """Is told, in order, all that passes between a hub and its games. Recordings are made so."""

    def began(self, settings: Settings, from_launch: bool) -> None:
        """`from_launch` is false if the games have played before."""

    def stopped(self, answers: Answers) -> None:
        """Nothing more will be told. `answers` also has the engines that were lost."""

    def connected(
        self, engine: int, connection: int, seed: int | None, parameters: Mapping[str, float]
    ) -> None: ...

    def received(self, rows: Sequence[Rows]) -> None:
        """By behavior, then by engine."""

    def sent(self) -> None:
        """The actions have passed their checks, and lie in the rows."""

    def released(self) -> None:
        """The engines have their answers. Work that is done here overlaps their ticks."""

    def decided(self, rows: Rows, decisions: Decisions) -> None:
        """A game has chosen for those of the rows that were left to it."""

    def reset(self, answers: Answers, seed: int | None) -> None: ...

    def set_parameters(self, answers: Answers, parameters: Mapping[str, float]) -> None: ...

    def called(
        self,
        answers: Answers,
        command: str,
        arguments: Sequence[Any],
        on: Handle | None,
        engine: int | None,
    ) -> None:
        """The call is about to be made, and may yet fail."""

    def returned(self, command: str, result: Any) -> None:
        """The call that was told of last has succeeded."""
