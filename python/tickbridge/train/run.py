"""A run of training, from its folder and settings to its checkpoint and models."""

import logging
import math
import warnings
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any, Literal

from tickbridge.errors import BridgeError, EngineLostError, InputError
from tickbridge.hub import Hub
from tickbridge.train import settings as configuration
from tickbridge.train.collector import Collector
from tickbridge.train.export import export
from tickbridge.train.folder import RunFolder, write_atomically
from tickbridge.train.learner import find_device
from tickbridge.train.log import Log, draw_curves
from tickbridge.train.settings import DEFAULT_MINUTES, DEFAULT_STEPS
from tickbridge.train.trainee import Trainee

_log = logging.getLogger("tickbridge")

# What follows the loss of an engine: it is started again; the same, unless a person closed its
# window; or the run waits for a game to attach.
OnLoss = Literal["restart", "restart_unless_quit", "wait"]

_REVIEW_SECONDS = 0.2
_SAVE_SECONDS = 60.0
_FIXED_BY_A_CHECKPOINT = ("algo", "hidden", "layers")
_LIMITS = ("steps", "minutes")


class Run:
    """Make it, and use it, while its folder is claimed.

    Args:
        chosen: The settings that the user gave. They go over those of a resumed run.

    Attributes:
        seconds: Since the first exchange; like `new_steps`, without what came before a resume.
        lost_for_good: An engine was lost, and did not come back.
    """

    def __init__(self, folder: RunFolder, chosen: Mapping[str, Any], *, resume: bool) -> None:
        self.folder = folder
        saved = folder.load_checkpoint() if resume else {"chosen": {}, "behaviors": []}
        try:
            self._chosen = _resumed(saved["chosen"], chosen) if resume else dict(chosen)
            self.settings = settings = configuration.resolve(self._chosen)
            find_device(settings.device)
            trainees = [Trainee.restored(each, settings) for each in saved["behaviors"]]
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            if not resume:
                raise
            raise folder.damaged() from error
        self._steps_before = sum(trainee.steps for trainee in trainees)
        goal, minutes = settings.steps, settings.minutes
        if goal is None and minutes is None:
            goal = (self._steps_before // DEFAULT_STEPS + 1) * DEFAULT_STEPS
            minutes = DEFAULT_MINUTES
        self._time_limit = math.inf if minutes is None else 60 * minutes
        self.collector = Collector(settings, {each.spec.name: each for each in trainees}, goal)
        self.seconds = 0.0
        self.lost_for_good = False
        self._saved_at: int | None = None

    @property
    def is_saved(self) -> bool:
        return self._saved_at == self.collector.steps

    @property
    def game_seed(self) -> int:
        """A resumed run must not replay the episodes that it began with."""
        return (self.settings.seed + self._steps_before) % 2**63

    @property
    def new_steps(self) -> int:
        return self.collector.steps - self._steps_before

    @property
    def share_done(self) -> float:
        by_steps = self.collector.steps / (self.collector.goal or math.inf)
        return min(1.0, max(by_steps, self.seconds / self._time_limit))

    def train(
        self,
        hub: Hub,
        *,
        on_loss: OnLoss = "restart",
        timeout: float | None = None,
        on_progress: Callable[["Run"], None] = lambda run: None,
    ) -> None:
        """Trains until a limit is reached, and saves however it ends."""
        log = Log(self.folder.logs, self.collector.steps)
        try:
            self._train(hub, log, on_loss, timeout, on_progress)
        finally:
            trainees = self.collector.trainees.values()
            try:
                log.add(self.collector.steps, self.seconds, trainees, hub.stats)
            finally:
                if self.new_steps:
                    self.save()
                log.close()
                for trainee in trainees:
                    trainee.learner.close()

    def save(self) -> None:
        """Writes the checkpoint, and only then what is made from it."""
        trainees = list(self.collector.trainees.values())
        behaviors = [trainee.saved() for trainee in trainees]
        self.folder.save_checkpoint({"chosen": self._chosen, "behaviors": behaviors})
        self._saved_at = self.collector.steps
        failure = None
        for trainee in trainees:
            try:
                model = export(trainee.learner.network)
            except BridgeError as error:
                failure = error
            else:
                write_atomically(self.folder.model(trainee.spec.name), model.SerializeToString())
        with warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
            write_atomically(self.folder.curve, draw_curves(trainees))
        if failure:
            raise failure

    def _train(
        self,
        hub: Hub,
        log: Log,
        on_loss: OnLoss,
        timeout: float | None,
        on_progress: Callable[["Run"], None],
    ) -> None:
        collector = self.collector
        started, save_at = None, _SAVE_SECONDS
        while self.share_done < 1:
            try:
                collector.play(hub, 0 if started is None else _REVIEW_SECONDS, timeout)
                started = started or perf_counter()
                if collector.finished or perf_counter() - started >= self._time_limit:
                    collector.learn_the_rest()
            except EngineLostError as error:
                self._recover(hub, error, on_loss)
            finally:
                self.seconds = perf_counter() - started if started else 0.0
            if log.is_due(collector.steps):
                log.add(collector.steps, self.seconds, collector.trainees.values(), hub.stats)
            if self.seconds >= save_at and self.new_steps:
                save_at = self.seconds + _SAVE_SECONDS
                self.save()
            on_progress(self)

    def _recover(self, hub: Hub, error: EngineLostError, on_loss: OnLoss) -> None:
        self.collector.forget(error.engine)
        if error.quit and on_loss == "restart_unless_quit":
            raise error
        _log.log(logging.INFO if error.quit else logging.WARNING, "%s", error)
        if self.new_steps:
            self.save()
        if on_loss == "wait" or self.collector.restart(hub, error.engine):
            return
        self.lost_for_good = True
        if not hub.engines:
            raise EngineLostError(
                f"Every engine is lost, and the {self.settings.restarts} restarts are used up. "
                "Mend the game, or allow more with --restarts, and go on with --resume.",
                error.engine,
            ) from error
        _log.warning("Engine %d stays lost, and the others go on.", error.engine)


def _resumed(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    earlier = configuration.resolve(before)
    for key in _FIXED_BY_A_CHECKPOINT:
        if key in now and now[key] != (value := getattr(earlier, key)):
            raise InputError(
                f"This run began with {key} = {value or 'its default'}, which cannot change to "
                f"{now[key]}. Leave the setting out, or train again with another --out."
            )
    # A new limit takes the place of both old ones, and the machine may be another one.
    dropped = ("device", "threads", *(_LIMITS if now.keys() & set(_LIMITS) else ()))
    return configuration.combine({k: v for k, v in before.items() if k not in dropped}, now)
