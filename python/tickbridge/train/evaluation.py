"""Plays a run's policies on fresh seeds: to pick the one to use, score it and calibrate its skill.

Everything here resets the game. Its steps are limited by the run's, so that a seed repeats it, and
its seconds by the run's too, so that a slow game is not held up.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Hub
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.statistics import Jackknife, Score
from tickbridge.errors import BridgeError, EngineLostError, NoBatchError
from tickbridge.export.calibration import Calibration, calibrate
from tickbridge.policy.base import Policy
from tickbridge.policy.exported import PolicyFile
from tickbridge.running.serving.rounds import (
    FRESH_SEEDS,
    MAX_STEPS,
    OutOfTimeError,
    Player,
    Referee,
    seeds_from,
)
from tickbridge.train.assignment import as_policy
from tickbridge.train.folder import LAST
from tickbridge.train.learner import Learner
from tickbridge.train.network.actor_critic import Snapshot
from tickbridge.train.publishing import compile_policy
from tickbridge.train.selection import Assessment

if TYPE_CHECKING:
    from tickbridge.train.run import Run

_LEAST_SAMPLES, _ENOUGH_SAMPLES = 4, 20  # of a score
_LEAST_EPISODES, _ENOUGH_EPISODES = 30, 400
_SCORE_STEPS = 0.05  # the share of the run's steps that one score may take, once it has its least
_CALIBRATION_STEPS = 0.75  # the share that calibration may take
_SHARE_OF_SECONDS, _LEAST_SECONDS = 0.25, 10.0  # for a playoff, and again for what follows
_MOST_MEASURING_SECONDS = 600.0
_PLAYOFF_CONFIDENCE = 0.9  # A wrong choice between near equals costs little.
_ENDLESS_EPISODE = 1000  # decisions that stand for an episode, in a game that has ended none

_log = logging.getLogger("tickbridge")


def assess(run: "Run", hub: Hub, timeout: float | None) -> None:
    """Gives each learner's selection its verdict and its assessment, as far as time allows."""
    learners, seeds = list(run.trained.values()), _fresh_seeds(run)
    together = [learners] if run.assignment.self_play else [[each] for each in learners]
    _log.info("Training is done. Its policies now play fresh seeds.")
    try:
        for learner in () if run.assignment.self_play else learners:
            if learner.selection.has_declined(errors=1):
                _hold_playoff(run, _referee(run, hub, [learner], timeout), learner, seeds)
        for group in filter(None, together):
            _assess_group(run, _referee(run, hub, group, timeout, 1 / len(together)), group, seeds)
    except (EngineLostError, NoBatchError) as error:
        _log.warning("The policies could not be played on fresh seeds. %s", error)


def measure(run: "Run", hub: Hub, learner: Learner, timeout: float | None) -> Score | None:
    """The mean return of a learner's policy as it is now, or None if that takes too long."""
    referee, last = _referee(run, hub, [learner], timeout), _as_player(learner, None)
    patience = min(run.budget.seconds_left, _MOST_MEASURING_SECONDS)
    referee.deadline = max(referee.deadline, perf_counter() + patience)
    played = _play_alike(referee, [last], _fresh_seeds(run), learner.steps)
    return played[0].score() if played else None


def model_return(run: "Run", hub: Hub, learner: Learner, timeout: float | None) -> float:
    """The mean return of the policy to use. Without an assessment, it plays one round for it."""
    if (assessment := learner.selection.assessment) and assessment.score:
        return assessment.score.mean
    referee, player = (
        _referee(run, hub, [learner], timeout),
        _as_player(learner, _chosen(run, learner)),
    )
    referee.deadline = inf
    samples = referee.returns(player, next(_fresh_seeds(run)), _LEAST_EPISODES)
    return Jackknife.of_mean([*samples.values()]).value


def assessment_notes(run: "Run") -> Iterator[str]:
    """Says what each model is and how good, and how its skill was calibrated."""
    for name, learner in run.trained.items():
        selection, last = learner.selection, run.folder.model(name, within=LAST)
        if run.uses_best(learner) and selection.best:
            why = f"did better than the last one, {last}, in training"
            if selection.verdict:
                why = f"beat the last one, {last}, on the same seeds: it scored "
                why += f"{selection.best_score} against {selection.latest}"
            step = selection.best.steps
            yield f"The model of '{name}' is its policy from step {step:,}, which {why}."
        if not (assessment := selection.assessment):
            continue
        if score := assessment.score:
            yield f"On fresh seeds, the model of '{name}' has a mean return of {score}."
        if assessment.skill_text:
            yield f"'{name}': {assessment.skill_text}"


def _fresh_seeds(run: "Run") -> Iterator[int]:
    return seeds_from(run.settings.seed + FRESH_SEEDS + (run.budget.steps << 20))


def _referee(
    run: "Run", hub: Hub, learners: Sequence[Learner], timeout: float | None, share: float = 1.0
) -> Referee:
    """`share` is its part of the time."""
    assignment, lessons = run.assignment, run.lessons

    def others(spec: BehaviorSpec) -> Policy:
        if other := assignment.other_policy(spec):
            return other
        if learner := assignment.learners.get(spec.name):
            return _as_player(learner, _chosen(run, learner))(spec)
        return as_policy(lambda batch: Actions(heuristic=True))

    longest = max(each.mean_length or 0 for each in learners)
    referee = Referee(
        hub,
        [each.spec.name for each in learners],
        others,
        timeout=timeout,
        max_steps=max(MAX_STEPS, int(3 * longest)) if longest else _ENDLESS_EPISODE,
        on_reset=lambda seed: lessons.reseed(hub, seed) if lessons else None,
        on_exchange=lambda batches: lessons.redraw(hub, batches) if lessons else None,
    )
    seconds = max(_SHARE_OF_SECONDS * run.budget.seconds, _LEAST_SECONDS)
    referee.deadline = perf_counter() + share * seconds
    return referee


def _chosen(run: "Run", learner: Learner) -> Snapshot | None:
    best = learner.selection.best
    return best.snapshot if best and run.uses_best(learner) else None


def _as_player(learner: Learner, snapshot: Snapshot | None) -> Player:
    weights = learner.sampler.weights_of(snapshot) if snapshot else None

    def act(batch: Batch) -> Actions:
        return learner.sampler.draw(batch, weights).actions if len(batch) else Actions()

    return lambda spec: as_policy(act)


def _play_alike(
    referee: Referee, players: list[Player], seeds: Iterator[int], run_steps: int
) -> list[Jackknife] | None:
    """The players' mean returns on the same seeds; None if time is up before there are enough."""
    samples: list[list[list[float]]] = []  # by seed and player
    enough_steps = referee.steps + len(players) * _SCORE_STEPS * run_steps

    def has(count: int, episodes: int) -> bool:
        return len(samples) >= count and sum(len(each[0]) for each in samples) >= episodes

    with suppress(OutOfTimeError):
        while not has(_ENOUGH_SAMPLES, _ENOUGH_EPISODES):
            if referee.steps >= enough_steps and has(_LEAST_SAMPLES, _LEAST_EPISODES):
                break
            seed = next(seeds)
            rounds = [referee.returns(player, seed) for player in players]
            shared = [key for key in rounds[0] if all(key in each for each in rounds)]
            samples += ([each[key] for each in rounds] for key in shared)
    if len(samples) < _LEAST_SAMPLES:
        return None
    return [Jackknife.of_mean(each) for each in zip(*samples, strict=True)]


def _hold_playoff(run: "Run", referee: Referee, learner: Learner, seeds: Iterator[int]) -> None:
    """The best score of many is partly luck, and other behaviors may have changed since."""
    selection = learner.selection
    assert selection.best is not None
    players = [_as_player(learner, selection.best.snapshot), _as_player(learner, None)]
    if played := _play_alike(referee, players, seeds, learner.steps):
        best, last = played
        selection.judge(best.score(), last.score(), best.beats(last, _PLAYOFF_CONFIDENCE))
    else:
        _log.info(
            "Comparing the best and last policies of '%s' took too long, so their scores from "
            "training decide.",
            learner.spec.name,
        )


def _assess_group(
    run: "Run", referee: Referee, learners: list[Learner], seeds: Iterator[int]
) -> None:
    """The seeds are new again, because a playoff's winner is likely to have had the luck."""
    steps = sum(each.steps for each in learners)
    referee.step_limit = _CALIBRATION_STEPS * steps
    calibration = None
    if run.settings.calibrate and (files := _compile(run, learners)):
        calibration = calibrate(referee, files, seeds)
    score = calibration.whole if calibration else None
    if not (calibration or run.assignment.self_play):
        player = _as_player(learners[0], _chosen(run, learners[0]))
        played = _play_alike(referee, [player], seeds, steps)
        score = played[0].score() if played else None
    if referee.has_sides or run.assignment.self_play or not (score and score.samples > 1):
        score = None
    for learner in learners:
        learner.selection.assessment = Assessment(
            learner.steps,
            score,
            calibration.handicaps if calibration else (),
            _describe(calibration, run.folder.model(learner.spec.name)) if calibration else "",
        )


def _compile(run: "Run", learners: list[Learner]) -> dict[str, PolicyFile]:
    with suppress(BridgeError):  # Publishing says why there is no file.
        return {
            each.spec.name: PolicyFile(
                run.folder.model(each.spec.name, ".tbpolicy"),
                compile_policy(each, _chosen(run, each)),
            )
            for each in learners
        }
    return {}


def _describe(calibration: Calibration, model: Path) -> str:
    advice = f" `tickbridge export {model} --launch GAME` plays for longer."
    return f"{calibration}{advice * calibration.needs_more_play}"
