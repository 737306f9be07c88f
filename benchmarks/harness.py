"""What all benchmarks share: scratch projects, fair timing and tables of results."""

import shutil
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import TypeVar

import numpy as np
import rich.box
import rich.console
import rich.table
from numpy.typing import NDArray

from tickbridge.running.install import install

GODOT_PROJECTS = Path(__file__).parent / "godot"
TURNS = 40  # A shared core can change its speed twofold from one second to the next.

Step = Callable[[], object]
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Bench:
    """One run of the benchmarks. `scratch` is removed afterwards."""

    scratch: Path
    full: bool

    @property
    def seconds(self) -> float:
        """How long to time each contestant."""
        return 4.0 if self.full else 1.0

    def godot_project(self, source: Path, *, addon: bool = True) -> Path:
        """This run's copy of a project."""
        project = self.scratch / source.name
        if not project.exists():
            shutil.copytree(source, project, ignore=shutil.ignore_patterns(".godot", "tickbridge"))
            if addon:
                install(project)
        return project


@dataclass(frozen=True)
class Timing:
    """The seconds that each step took, turn by turn."""

    turns: list[NDArray[np.float64]]

    @property
    def seconds(self) -> float:
        """The mean step."""
        return float(np.concatenate(self.turns).mean())

    def percentile_us(self, percent: float) -> float:
        return float(np.percentile(np.concatenate(self.turns), percent)) * 1e6


def race(steps: Mapping[Key, Step], seconds: float) -> dict[Key, Timing]:
    """Times each step for `seconds`, in turns, so that a drifting machine slows all alike."""
    timings = {key: Timing([]) for key in steps}
    for _ in range(TURNS):
        for key, step in steps.items():
            _repeat(step, seconds / TURNS / 5)  # Wakes its engine and refills the caches.
            timings[key].turns.append(_repeat(step, seconds / TURNS))
    return timings


def _repeat(step: Step, seconds: float) -> NDArray[np.float64]:
    times = [perf_counter()]
    end = times[0] + seconds
    while times[-1] < end:
        step()
        times.append(perf_counter())
    return np.diff(times)


@dataclass
class Table:
    """Results. Each row maps the same column names, with their units, to values."""

    title: str
    rows: list[dict[str, float | str]] = field(default_factory=list)

    def show(self) -> None:
        table = rich.table.Table(box=rich.box.MARKDOWN)
        for name in self.rows[0]:
            table.add_column(name, justify="right")
        for row in self.rows:
            table.add_row(*map(_format, row.values()))
        rich.console.Console(width=120, markup=False, highlight=False).print(
            f"\n{self.title}", table
        )


def _format(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
