"""`sweep.json`: every trial so far. It is all that a sweep needs to go on after a restart."""

from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from tickbridge.common.statistics import Score
from tickbridge.errors import InputError

FILE = "sweep.json"
VERSION = 1
_CURVE_POINTS = 60

Floats = NDArray[np.float64]


class Outcome(msgspec.Struct):
    """How one run ended.

    Attributes:
        measure: What `curve` and `score` are of, in words.
        curve: `(steps, value)`.
        noise: The standard error of the curve's last value.
        notes: Its warnings, and the error that it failed with.
    """

    state: Literal["finished", "stopped", "failed"]
    measure: str = ""
    steps: int = 0
    seconds: float = 0.0
    score: float | None = None
    noise: float = 0.0
    curve: list[tuple[int, float]] = []
    notes: list[str] = []


class Trial(msgspec.Struct):
    """
    Attributes:
        values: Of the settings that vary, by name.
        runs: Those that have ended, by seed.
        is_hopeless: Its other seeds are not run.
    """

    number: int
    values: dict[str, Any]
    runs: dict[int, Outcome] = {}
    is_hopeless: bool = False

    @property
    def finished(self) -> dict[int, Outcome]:
        return {s: r for s, r in self.runs.items() if r.state == "finished" and r.score is not None}

    @property
    def has_failed(self) -> bool:
        return any(run.state == "failed" for run in self.runs.values())

    @property
    def score(self) -> Score | None:
        """Each seed is one sample. A trial that was stopped has the score that it had then."""
        runs = self.finished or self.runs
        scores = [run.score for run in runs.values() if run.score is not None]
        return Score.of(scores) if scores else None

    def folder(self, seed: int) -> str:
        return f"trial-{self.number}/seed-{seed}"

    def describe(self) -> str:
        shown = (f"{name} = {as_typed(value)}" for name, value in self.values.items())
        return ", ".join(shown) or "the file's settings"

    def curves(self) -> tuple[Floats, Floats]:
        """The steps that all its runs have reached, and a row of values for each run."""
        curves = [np.array(r.curve) for r in (self.finished or self.runs).values() if r.curve]
        if not curves:
            return np.zeros(0), np.zeros((0, 0))
        start, end = max(each[0, 0] for each in curves), min(each[-1, 0] for each in curves)
        steps = np.linspace(min(start, end), end, _CURVE_POINTS)
        return steps, np.array([np.interp(steps, *each.T) for each in curves])


class Results(msgspec.Struct):
    """`question` has all that a restart must leave as it is, for the trials to be comparable."""

    version: int
    question: dict[str, Any]
    trials: list[Trial] = []

    @property
    def measure(self) -> str:
        runs = (run for trial in self.trials for run in trial.runs.values())
        return next((run.measure for run in runs if run.measure), "mean return")

    def ranked(self) -> list[Trial]:
        """The best first. Those that were stopped, or that failed, come after the others."""

        def standing(trial: Trial) -> tuple[bool, bool, float]:
            score = trial.score
            return trial.has_failed, trial.is_hopeless, -score.mean if score else np.inf

        return sorted((trial for trial in self.trials if trial.runs), key=standing)


def as_typed(value: Any) -> str:
    """As a settings file would have it."""
    return f"{value:g}" if isinstance(value, float) else msgspec.json.encode(value).decode()


def read_results(path: Path) -> Results:
    try:
        found = msgspec.json.decode(path.read_bytes())
        if found["version"] > VERSION:
            raise InputError(f"A later tickbridge wrote {path}. Upgrade this one.")
        return msgspec.convert(found, Results, str_keys=True)
    except (msgspec.MsgspecError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or is not a sweep's. Restore it, or choose another --out."
        ) from error
