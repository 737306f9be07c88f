"""How far an exploration has come, for a terminal's line or an editor's panel."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tickbridge.common.text import counted


class FindingSoFar(NamedTuple):
    """It may not be confirmed yet."""

    kind: str
    message: str
    scene: str


@dataclass(frozen=True)
class Progress:
    """`explore` gives one to its `on_progress` about four times a second.

    Attributes:
        doing: "trying earlier routes", "exploring" or "confirming".
        share: Of the budget, in ticks or in minutes, that is spent; from 0 to 1.
        coverage: `[hit, all]` for "functions" and "scenes", where the game has them.
    """

    doing: str
    ticks: int
    seconds: float
    places: int = 0
    reached: int = 0
    targets: int = 0
    findings: tuple[FindingSoFar, ...] = ()
    share: float = 0.0
    screens: int = 0
    coverage: dict[str, list[int]] = field(default_factory=dict)

    def __str__(self) -> str:
        parts = [f"{self.doing}: {self.ticks:,} ticks in {self.seconds:,.0f} s"]
        if functions := self.coverage.get("functions"):
            parts.append(f"{functions[0]:,} of {counted(functions[1], 'function')}")
        if self.places or not self.screens:
            parts.append(counted(self.places, "place"))
        else:
            parts.append(counted(self.screens, "screen"))
        if self.targets:
            parts.append(f"{self.reached:,} of {counted(self.targets, 'target')}")
        return ", ".join([*parts, counted(len(self.findings), "finding")])
