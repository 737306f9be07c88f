"""What a run records of its progress: TensorBoard's scalars, and a picture of the returns."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure  # Slow, so it is imported at the start and not after Ctrl-C.
from matplotlib.ticker import EngFormatter
from torch.utils.tensorboard import SummaryWriter

from tickbridge.hub.info import Stat
from tickbridge.train.trainee import RECENT_EPISODES, Trainee

# Points lie at least this share of the steps so far apart, so that a night's log stays small.
_LEAST_GAP = 0.002


class Log:
    """Every scalar is plotted against the agent steps of the whole run."""

    def __init__(self, folder: Path, steps: int) -> None:
        # Purging hides what a killed run logged after its last checkpoint.
        self._writer = SummaryWriter(str(folder), purge_step=steps + 1, flush_secs=5)
        self._steps = steps
        self._seconds: float | None = None  # The run's clock starts after its first steps.
        self._stats: Mapping[str, Stat] = {}

    def is_due(self, steps: int) -> bool:
        return steps - self._steps > _LEAST_GAP * steps

    def add(
        self, steps: int, seconds: float, trainees: Iterable[Trainee], stats: Mapping[str, Stat]
    ) -> None:
        """`stats` are the game's totals, and what is logged is their mean since the last call."""
        if steps == self._steps:
            return
        scalars = {}
        if self._seconds is not None and seconds > self._seconds:
            scalars["run/steps_per_second"] = (steps - self._steps) / (seconds - self._seconds)
        for trainee in trainees:
            figures = dict(trainee.figures)
            if (mean_return := trainee.mean_return) is not None:
                trainee.curve.append((trainee.steps, mean_return))
                figures["mean_return"] = mean_return
                figures["mean_length"] = fmean(length for _, length in trainee.recent)
            scalars |= {f"{trainee.spec.name}/{name}": value for name, value in figures.items()}
        for name, now in stats.items():
            before = self._stats.get(name, Stat(0, 0.0, 0.0, 0.0, 0.0))
            if now.count > before.count:
                scalars[f"stats/{name}"] = (now.total - before.total) / (now.count - before.count)
        for tag, value in scalars.items():
            self._writer.add_scalar(tag, value, steps)
        self._steps, self._seconds, self._stats = steps, seconds, stats

    def close(self) -> None:
        self._writer.close()


def draw_curves(trainees: list[Trainee]) -> bytes:
    """Returns a PNG with a panel for each behavior."""
    columns = 1 + (len(trainees) - 1) // 4
    rows = -(-len(trainees) // columns)
    figure = Figure(figsize=(7.5 * columns, 0.5 + 3 * rows), layout="constrained")
    for index, trainee in enumerate(trainees):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.set_title(trainee.spec.name, parse_math=False)
        axes.set_xlabel("agent steps")
        axes.set_ylabel(f"mean return, last {RECENT_EPISODES} episodes")
        if trainee.curve:
            axes.plot(*zip(*trainee.curve, strict=True), marker="o", markevery=[-1])
        else:
            axes.text(0.5, 0.5, "No episode has ended.", ha="center", transform=axes.transAxes)
        axes.set_xlim(0, 1.02 * max(trainee.steps, 1))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
