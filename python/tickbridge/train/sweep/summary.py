"""What a sweep has shown, in the words that its page and the terminal share."""

import math

from tickbridge.common.statistics import CONFIDENCE, t_quantile
from tickbridge.common.text import counted
from tickbridge.train.sweep.results import Results, Trial

HEADER = ("trial", "settings", "against the best", "seeds", "score")


def is_clearly_worse(trial: Trial, best: Trial) -> bool | None:
    """By Welch's test over their seeds. `None` if either has too few to tell."""
    if min(len(trial.finished), len(best.finished)) < 2:
        return None
    ours, theirs = trial.score, best.score
    assert ours is not None
    assert theirs is not None
    error = math.hypot(ours.error, theirs.error)
    weights = sum(each.error**4 / (each.samples - 1) for each in (ours, theirs))
    freedom = max(int(error**4 / weights), 1) if weights else 1
    return theirs.mean - ours.mean > error * t_quantile(freedom, CONFIDENCE)


def standing(trial: Trial, best: Trial) -> str:
    if trial.has_failed:
        return "failed"
    if trial.is_hopeless:
        return "stopped early"
    if trial is best:
        return "best"
    verdicts = {True: "worse", False: "too close to call", None: "too few seeds to tell"}
    return verdicts[is_clearly_worse(trial, best)]


def rows(results: Results) -> list[tuple[str, ...]]:
    ranked = results.ranked()
    return [
        (
            *(str(trial.number), trial.describe(), standing(trial, ranked[0])),
            *(str(len(trial.finished or trial.runs)), str(trial.score or "-")),
        )
        for trial in ranked
    ]


def verdict(results: Results) -> str:
    best, *others = results.ranked()
    if not best.finished:
        return "No run has finished."
    scored = f"scored {best.score} over {counted(len(best.finished), 'seed')}"
    if not others:
        return f"With {best.describe()}, it {scored}."
    text = f"The best is trial {best.number} ({best.describe()}), which {scored}."
    if close := sum(standing(trial, best).startswith("too") for trial in others):
        text += f" These seeds do not tell it apart from {counted(close, 'other trial')}."
    return text
