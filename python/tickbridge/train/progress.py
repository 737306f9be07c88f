"""What `train` says while it runs, and at the end."""

from tickbridge.train.run import Run
from tickbridge.train.trainee import RECENT_EPISODES

_BAR_WIDTH = 12
_SHORTEST_TIMING = 0.01  # seconds; the clock starts only after the first exchange


def progress_text(run: Run) -> str:
    filled = int(run.share_done * _BAR_WIDTH)
    bar = f"[{'#' * filled:-<{_BAR_WIDTH}}] {run.share_done:4.0%} {run.seconds:.0f} s"
    returns = [
        f"{name} return {_number(trainee.mean_return)}"
        for name, trainee in run.collector.trainees.items()
    ]
    return " | ".join(
        [f"{bar}, {run.collector.steps:,} steps, {_rate(run):,.0f} steps/s", *returns]
    )


def summary_rows(run: Run) -> list[tuple[str, ...]]:
    header = (
        "behavior",
        "model",
        "agent steps",
        "episodes",
        f"mean return, last {RECENT_EPISODES}",
    )
    rows = [
        (
            name,
            str(run.folder.model(name)),
            f"{trainee.steps:,}",
            f"{trainee.episodes:,}",
            _number(trainee.mean_return),
        )
        for name, trainee in run.collector.trainees.items()
    ]
    return [header, *rows]


def totals_text(run: Run) -> str:
    return f"{run.new_steps:,} agent steps in {run.seconds:.1f} s ({_rate(run):,.0f}/s)"


def _rate(run: Run) -> float:
    return run.new_steps / max(run.seconds, _SHORTEST_TIMING)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.3f}"
