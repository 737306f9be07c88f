"""How much of a game an exploration played, and what it never did."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from tickbridge.running.coverage.code_map import Function
from tickbridge.testing.explore.results import Exploration

_NO_DRIVER = "The game was explored through its own agent."


class Share(NamedTuple):
    """Such as 235 of 446 "functions", which were "run"."""

    noun: str
    verb: str
    hit: int
    total: int

    @property
    def percent(self) -> int:
        """Only all of them is 100."""
        return 100 * self.hit // self.total

    def __str__(self) -> str:
        return f"{self.hit:,} of {self.total:,} {self.noun} ({self.percent}%)"


class IdleControl(NamedTuple):
    """A control that was seen and never operated, with the first screen that had it."""

    name: str
    scene: str
    screen: int
    obstacle: str


@dataclass(frozen=True)
class Extent:
    """What there is nothing of to count has no share.

    Attributes:
        scenes, scripts: Those of which nothing ran. The longest scripts come first, and so do
            the scenes that are named after them.
        functions: Those that never ran, by script. The scripts with most come first, and those of
            which nothing ran are left out.
        why_no_code: Why no code was counted, if none was.
    """

    shares: dict[str, Share]
    scenes: list[str]
    scripts: list[str]
    functions: dict[str, list[Function]]
    controls: list[IdleControl]
    why_no_code: str

    @classmethod
    def of(cls, result: Exploration) -> Self:
        coverage = result.coverage
        totals = coverage.totals if coverage else {}
        seen, idle = _controls(result)
        totals["controls"] = [seen - len(idle), seen]
        totals["targets"] = [sum(each.reached for each in result.targets), len(result.targets)]
        verbs = {"scenes": "entered", "controls": "operated", "targets": "reached"}
        shares = {
            noun: Share(noun, verbs.get(noun, "run"), hit, total)
            for noun, (hit, total) in totals.items()
            if total and noun != "branches"
        }
        if coverage is None:
            return cls(shares, [], [], {}, idle, _NO_DRIVER)
        lines = {path: len(coverage.map.scripts[path].lines) for path in coverage.unrun_scripts}
        scripts = sorted(lines, key=lambda path: -lines[path])
        by_stem = {PurePosixPath(path).stem: lines[path] for path in reversed(scripts)}
        scenes = sorted(
            coverage.unseen_scenes, key=lambda p: -by_stem.get(PurePosixPath(p).stem, 0)
        )
        functions = defaultdict(list)
        for function in coverage.unrun_functions:
            if function.script not in lines:
                functions[function.script].append(function)
        most_first = dict(sorted(functions.items(), key=lambda item: -len(item[1])))
        why = coverage.map.why_no_code or ""
        return cls(shares, scenes, scripts, most_first, idle, why)


def _controls(result: Exploration) -> tuple[int, list[IdleControl]]:
    """A control counts once in its scene, on however many screens it is."""
    operated: set[tuple[str, str]] = set()
    first_seen: dict[tuple[str, str], IdleControl] = {}
    for index, screen in enumerate(result.screens):
        for control in screen.controls:
            key = screen.scene, control.name
            first_seen.setdefault(
                key, IdleControl(control.name, screen.scene, index, control.obstacle)
            )
            if control.operated:
                operated.add(key)
    return len(first_seen), [each for key, each in first_seen.items() if key not in operated]
