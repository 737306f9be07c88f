"""What `train` says while it runs, and at the end."""

from tickbridge.train.learner import RECENT_EPISODES
from tickbridge.train.run import Run

_BAR_WIDTH = 12
_SHORTEST_TIMING = 0.01  # seconds; the clock starts only after the first exchange


def progress_text(run: Run) -> str:
    budget = run.budget
    filled = int(budget.share_done * _BAR_WIDTH)
    bar = f"[{'#' * filled:-<{_BAR_WIDTH}}] {budget.share_done:4.0%} {budget.seconds:.0f} s"
    parts = [f"{bar}, {budget.steps:,} steps, {_rate(run):,.0f} steps/s", *_standing(run)]
    if not run.assignment.self_play:
        parts += [
            f"{name} return {_number(each.mean_return)}" for name, each in run.trained.items()
        ]
    return " | ".join(parts)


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
            f"{learner.steps:,}",
            f"{learner.episodes:,}",
            _number(learner.mean_return),
        )
        for name, learner in run.trained.items()
    ]
    return [header, *rows]


def totals_text(run: Run, waiting_seconds: float) -> str:
    budget = run.budget
    totals = f"{budget.new_steps:,} agent steps in {budget.seconds:.1f} s ({_rate(run):,.0f}/s)"
    if waiting_seconds:
        totals += f", of which the games waited {waiting_seconds / budget.seconds:.1%} for learning"
    return " | ".join([totals, *_standing(run)])


def _standing(run: Run) -> list[str]:
    parts = [str(run.lessons)] if run.lessons else []
    if self_play := run.assignment.self_play:
        score = _number(self_play.against_heuristic)
        parts.append(f"Elo {self_play.elo:.0f}, score against the heuristic {score}")
    return parts


def _rate(run: Run) -> float:
    return run.budget.new_steps / max(run.budget.seconds, _SHORTEST_TIMING)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.3f}"
