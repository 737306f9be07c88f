"""What a run records of its progress: TensorBoard's scalars, and a picture of its curves."""

import io
import logging
import os
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure  # Slow, so it is imported at the start and not after Ctrl-C.
from matplotlib.ticker import EngFormatter
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from tickbridge.bridge.hub.info import Stat
from tickbridge.train.budget import Budget
from tickbridge.train.learner import RECENT_EPISODES, Learner
from tickbridge.train.self_play import SelfPlay

# Points lie at least this share of the steps so far apart, so that a night's log stays small.
_MIN_GAP = 0.002
_RETRY_SECONDS = 30.0

_log = logging.getLogger("tickbridge")


class Log:
    """Every scalar is plotted against the agent steps of the whole run.

    TensorBoard's own writer has a thread, whose errors would end the run.
    """

    def __init__(self, folder: Path, steps: int) -> None:
        self._folder = folder
        self._file: Path | None = None
        self._failed_at: float | None = None
        self._steps = steps
        self._seconds = 0.0
        self._stats: Mapping[str, Stat] = {}

    def is_due(self, steps: int) -> bool:
        return steps - self._steps > _MIN_GAP * steps

    def add(
        self,
        budget: Budget,
        learners: Iterable[Learner],
        stats: Mapping[str, Stat],
        self_play: SelfPlay | None,
        lesson: int | None,
    ) -> None:
        """`stats` are the game's totals, and what is logged is their mean since the last call."""
        steps, seconds = budget.steps, budget.seconds
        if steps == self._steps:
            return
        scalars: dict[str, float | None] = {"run/lesson": lesson}
        if seconds > self._seconds:
            scalars["run/steps_per_second"] = (steps - self._steps) / (seconds - self._seconds)
        for learner in learners:
            if (mean_return := learner.mean_return) is not None:
                learner.curve.append((learner.steps, mean_return))
            means = {"mean_return": mean_return, "mean_length": learner.mean_length}
            scalars |= {f"{learner.spec.name}/{k}": v for k, v in (learner.metrics | means).items()}
        if self_play:
            self_play.curve.append((steps, self_play.elo, self_play.against_heuristic))
            scalars["self_play/elo"] = self_play.elo
            scalars["self_play/score_against_heuristic"] = self_play.against_heuristic
        for name, now in stats.items():
            before = self._stats.get(name, Stat(0, 0.0, 0.0, 0.0, 0.0))
            if now.count > before.count:
                scalars[f"stats/{name}"] = (now.total - before.total) / (now.count - before.count)
        values = [Summary.Value(tag=k, simple_value=v) for k, v in scalars.items() if v is not None]
        self._write(Event(step=steps, summary=Summary(value=values)))
        self._steps, self._seconds, self._stats = steps, seconds, stats

    def _write(self, *events: Event) -> None:
        if self._failed_at and time.monotonic() < self._failed_at + _RETRY_SECONDS:
            return
        try:
            if self._file is None or not self._file.exists():
                self._folder.mkdir(parents=True, exist_ok=True)
                self._file = self._folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
                # This hides what a killed run logged after its last checkpoint.
                start = Event(step=self._steps + 1, session_log=SessionLog(status=SessionLog.START))
                events = (Event(file_version="brain.Event:2"), start, *events)
            with self._file.open("ab") as file:
                for event in events:
                    event.wall_time = time.time()
                    RecordWriter(file).write(event.SerializeToString())
            self._failed_at = None
        except OSError as error:
            if self._failed_at is None:
                _log.warning("The log in %s cannot be written: %s.", self._folder, error.strerror)
            self._failed_at = time.monotonic()
            self._file = None  # Nothing after half a record could be read.


class _Panel(NamedTuple):
    title: str
    label: str
    points: Sequence[tuple[int, float]]


def draw_curves(learners: list[Learner], self_play: SelfPlay | None) -> bytes:
    """Returns a PNG of each behavior's returns, or of the strength in self-play."""
    label = f"mean return, last {RECENT_EPISODES} episodes"
    panels = [_Panel(each.spec.name, label, each.curve) for each in learners]
    if self_play:
        scores = [(steps, score) for steps, _, score in self_play.curve if score is not None]
        panels = [
            _Panel("against its past selves", "Elo", [point[:2] for point in self_play.curve]),
            _Panel("against the heuristic", "share of wins, with draws as half", scores),
        ]
    columns = 1 + (len(panels) - 1) // 4
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(7.5 * columns, 0.5 + 3 * rows), layout="constrained")
    for index, (title, label, points) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.set_title(title[:80], parse_math=False)
        axes.set_xlabel("agent steps")
        axes.set_ylabel(label)
        if points:
            axes.plot(*zip(*points, strict=True), marker="o", markevery=[-1])
            axes.set_xlim(0, 1.02 * max(points[-1][0], 1))
        else:
            axes.text(0.5, 0.5, "No episode has ended.", ha="center", transform=axes.transAxes)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
        figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
