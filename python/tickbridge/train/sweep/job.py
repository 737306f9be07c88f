"""One run of a sweep. It needs nothing from the others, so it can run in any process."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from filelock import FileLock

from tickbridge.common.statistics import Score
from tickbridge.errors import BridgeError, InputError
from tickbridge.running.launcher import WatchedHub, open_hub
from tickbridge.train.evaluation import model_return
from tickbridge.train.folder import RunFolder
from tickbridge.train.games import LocalGames
from tickbridge.train.learner import Learner
from tickbridge.train.run import Run, open_run
from tickbridge.train.sweep.results import Outcome
from tickbridge.train.sweep.tuner import Bar

_JUDGED_FROM = 1 / 3  # of a run
_MIN_EPISODES = 20
_NOISE_OF_WINS = 0.05  # the standard error of a share of 100 games
_STALE_FACTOR = 2  # of the age of the episodes under way, over the length of those that ended
_KEPT_POINTS = 200
_LAST_SHARE = 0.1  # of the curve, whose mean is the score in self-play or of a stopped run
_MAX_NOTES = 10


@dataclass(frozen=True)
class Job:
    """
    Attributes:
        settings: Checked, and with the seed.
        behavior: Whose returns count. By default the first in the alphabet.
        bar: The run is stopped if it stays below this.
    """

    game: str
    settings: dict[str, Any]
    behavior: str | None
    bar: Bar | None


def run_job(job: Job, out: Path) -> Outcome:
    """Goes on from the folder's checkpoint, if it has one.

    Raises:
        InputError: The game or the settings cannot be used. Other errors are in the outcome.
    """
    # A time limit counts from each start, so a run that has one would gain by being resumed.
    resume = RunFolder(out).holds_a_run and "minutes" not in job.settings
    notes: list[str] = []

    def judge(run: Run) -> None:
        if job.bar and _JUDGED_FROM <= run.budget.share_done < 1 and _misses_bar(run, job):
            run.stop(abandon=True)

    # The run of a sweep that was killed a moment ago may still be saving.
    with FileLock(out / ".tickbridge/job.lock"), _noting(notes):
        try:
            with (
                open_run(out, job.settings, resume=resume, overwrite=not resume) as run,
                open_hub(run.describe(game=job.game)) as hub,
            ):
                if run.budget.is_spent:  # The sweep was ended between the run and its score.
                    for spec in hub.behaviors.values():
                        run.assignment.policy_for(spec)
                else:
                    run.train(LocalGames(hub, run), judge)
                return _outcome(run, hub, job, notes)
        except InputError:
            raise
        except BridgeError as error:
            return Outcome("failed", notes=[*notes, str(error)])


def _learner(run: Run, job: Job) -> Learner | None:
    return run.trained.get(job.behavior or min(run.trained, default=""))


def _noise(run: Run, learner: Learner) -> float:
    if run.assignment.self_play:
        return _NOISE_OF_WINS
    returns = [total for total, _ in learner.recent]
    # When agents learn to last, few episodes end, and those that did say nothing of the policy.
    usual = learner.experience.agents * (learner.mean_length or 0)
    is_stale = learner.steps_in_open_episodes > _STALE_FACTOR * usual
    return math.inf if is_stale or len(returns) < _MIN_EPISODES else Score.of(returns).error


def _curve(run: Run, learner: Learner) -> list[tuple[int, float]]:
    if self_play := run.assignment.self_play:
        return [(steps, score) for steps, _, score in self_play.curve if score is not None]
    return learner.curve


def _misses_bar(run: Run, job: Job) -> bool:
    learner = _learner(run, job)
    # Returns from different lessons cannot be compared.
    if not (job.bar and learner and (curve := _curve(run, learner))) or run.lessons:
        return False
    return job.bar.is_missed(*curve[-1], _noise(run, learner))


def _outcome(run: Run, hub: WatchedHub, job: Job, notes: list[str]) -> Outcome:
    if (learner := _learner(run, job)) is None:
        raise InputError(
            f"The sweep compares the behavior '{job.behavior}', which was not trained. The game "
            f"has {', '.join(map(repr, run.trained))}. Fix `behavior` in [sweep]."
        )
    if not (curve := _curve(run, learner)):
        cure = "Give its agents a max_steps, or the runs more steps."
        return Outcome("failed", notes=[*notes, f"No episode ended, so it has no score. {cure}"])
    if run.lessons and not run.lessons.is_last:  # Its returns are those of an easier game.
        return Outcome("failed", curve=curve[:: 1 + len(curve) // _KEPT_POINTS], notes=notes)
    measure = f"mean return of '{learner.spec.name}'"
    score = fmean(value for steps, value in curve if steps >= (1 - _LAST_SHARE) * curve[-1][0])
    if run.assignment.self_play:
        measure = "share of wins against the heuristic"
    elif not run.budget.is_cut_short:
        score = model_return(run, hub, learner, hub.run.silence_limit)
    marks = np.linspace(0, curve[-1][0], _KEPT_POINTS)
    kept = np.unique(np.searchsorted([steps for steps, _ in curve], marks).clip(max=len(curve) - 1))
    return Outcome(
        "stopped" if run.budget.is_cut_short else "finished",
        measure,
        run.budget.steps,
        run.budget.seconds,
        score,
        min(_noise(run, learner), 1e300),  # JSON has no infinity.
        [(int(curve[index][0]), curve[index][1]) for index in kept],
        notes,
    )


@contextmanager
def _noting(notes: list[str]) -> Iterator[None]:
    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if len(notes) < _MAX_NOTES and record.getMessage() not in notes:
                notes.append(record.getMessage())

    logger, handler = logging.getLogger("tickbridge"), Notes(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
