"""A run of training, from its folder and settings to its checkpoint and models."""

import dataclasses
import logging
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any, Literal

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import BridgeError, EngineLostError, InputError
from tickbridge.policy.base import Policy
from tickbridge.policy.loading import Source
from tickbridge.running.launcher import WatchedHub
from tickbridge.running.run_spec import RunSpec
from tickbridge.running.serving import Server
from tickbridge.train import resuming, run_file
from tickbridge.train.assignment import Encoders, PolicyAssignment, portable
from tickbridge.train.budget import Budget
from tickbridge.train.evaluation import assess
from tickbridge.train.folder import RunFolder
from tickbridge.train.interrupts import Interrupts
from tickbridge.train.learner import Learner
from tickbridge.train.lessons import Lessons
from tickbridge.train.log import Log, draw_curves
from tickbridge.train.network.backend import choose_backend
from tickbridge.train.publishing import publish
from tickbridge.train.settings import resolve

_log = logging.getLogger("tickbridge")

# What follows the loss of an engine: it is started again; the same, unless a person closed its
# window; or the run waits for a game to attach.
OnLoss = Literal["restart", "restart_unless_quit", "wait"]

_SAVE_SECONDS = 60.0
_NAMES_CHECKED_AFTER = 20_000  # agent steps, by when a game's behaviors should have appeared


@contextmanager
def open_run(
    out: Path, chosen: Mapping[str, Any], *, resume: bool, overwrite: bool, **more: Any
) -> Iterator["Run"]:
    """Claims the folder. An earlier run stays as it is until this one has something to save."""
    if resume and overwrite:
        raise InputError("A run is either resumed or overwritten. Choose one.")
    folder = RunFolder(out)
    with folder.claimed():
        earlier = folder.run_files() if overwrite else []
        if not (resume or overwrite) and (folder.holds_a_run or folder.curve.exists()):
            raise InputError(
                f"{out} holds an earlier run. Go on with --resume, replace it with "
                "--overwrite, or choose another --out."
            )
        run = Run(folder, chosen, resume=resume, **more)
        run.may_replace_models = resume or overwrite
        run.files_to_replace += earlier
        yield run


class Run:
    """Make it, and use it, while its folder is claimed.

    Args:
        chosen: The settings that the user gave. They go over those of a resumed run.
        policies: Of the behaviors that are not trained. They replace those of a resumed run.

    Attributes:
        lost_for_good: An engine was lost, and did not come back.
    """

    def __init__(
        self,
        folder: RunFolder,
        chosen: Mapping[str, Any],
        *,
        resume: bool,
        policies: Mapping[str, Source] | None = None,
        encoder: Encoders = None,
    ) -> None:
        self.folder = folder
        saved = folder.load_checkpoint() if resume else resuming.NOTHING_SAVED
        try:
            self._begin(saved, chosen, policies, encoder)
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            if not resume:
                raise
            raise folder.damaged() from error
        self.lost_for_good = False
        self.may_replace_models = False
        self.files_to_replace: list[Path] = []
        self._interrupts = Interrupts()
        self._saved_at: int | None = None
        self._restarts = 0

    @property
    def trained(self) -> dict[str, Learner]:
        """The learners that have played."""
        return {name: each for name, each in self.assignment.learners.items() if each.steps}

    @property
    def is_saved(self) -> bool:
        """The checkpoint and every model are written, as they are now."""
        return self._saved_at == self.budget.steps

    def describe(self, **where: Any) -> RunSpec:
        """How to run the game, given `RunSpec`'s `game` or `channel`."""
        settings = self.settings
        return dataclasses.replace(
            settings,
            mode="lockstep",
            # A resumed run must not replay the episodes that it began with.
            seed=(settings.seed + self.budget.steps_before) % 2**63,
            parameters={
                **settings.parameters,
                **(self.lessons.draw_parameters() if self.lessons else {}),
            },
            **where,
        )

    def train(
        self,
        hub: WatchedHub,
        *,
        on_loss: OnLoss = "restart",
        timeout: float | None = None,
        on_progress: Callable[["Run"], None] = lambda run: None,
    ) -> None:
        """Trains until a limit is reached, and saves however it ends.

        Args:
            on_progress: Called after each update, a few times a second in between, and at the end.
        """
        self._hub, self._on_loss, self._on_progress = hub, on_loss, on_progress
        self._starts.append(run_file.describe_start(hub.run.game, self.budget.steps))
        self._log = Log(self.folder.logs, self.budget.steps)
        self._started: float | None = None
        # A run that replaces another saves early, so that --resume takes up the new one.
        self._save_at = 0.0 if self.files_to_replace else _SAVE_SECONDS
        self._names_are_checked = self._is_logged = False
        self._updates = sum(each.updates for each in self.assignment.learners.values())
        with self._interrupts:
            try:
                self._play_lessons(timeout)
                self._finish(timeout)
            finally:
                with self._interrupts.held():
                    self._close()
        self._advise()

    def stop(self) -> None:
        """Makes `train` end as it does at a limit. `on_progress` may call it."""
        self.budget.is_cut_short = True
        self._server.stop()

    def save(self) -> None:
        """Writes the checkpoint, and only then what is made from it."""
        self._saved_at = None
        with self._interrupts.held():
            with self.folder.replacing(self.files_to_replace):
                self.folder.save_checkpoint(self._saved())
            self.files_to_replace = []
            described = run_file.encode(self._chosen, self._policies, self._starts)
            self.folder.write({self.folder.settings_file: described})
            if trained := list(self.trained.values()):
                publish(self.folder, {each: self.uses_best(each) for each in trained})
                self.folder.write(
                    {self.folder.curve: draw_curves(trained, self.assignment.self_play)}
                )
            self._saved_at = self.budget.steps

    def uses_best(self, learner: Learner) -> bool:
        """Whether the policy to use is the best one so far, and not the last."""
        if (verdict := learner.selection.verdict) is not None:
            return verdict
        # Beside others that learn, an old score may have been earned against weaker ones.
        alone = len(self.trained) == 1 and not self.assignment.self_play
        return alone and learner.selection.has_declined()

    def _begin(
        self,
        saved: Mapping[str, Any],
        chosen: Mapping[str, Any],
        policies: Mapping[str, Source] | None,
        encoder: Encoders,
    ) -> None:
        self._chosen, donors = resuming.choose(saved, chosen)
        self._starts: list[dict[str, Any]] = [*saved.get("starts", [])]
        self.settings = settings = resolve(self._chosen)
        choose_backend(settings)  # so that what is missing is said before the game starts
        policies = {**self._chosen.pop("policies", {}), **(policies or {})} or saved["policies"]
        self._policies = portable(policies)
        self.budget = Budget(settings, sum(each["steps"] for each in saved["behaviors"]))
        self.assignment = assignment = PolicyAssignment(
            self._chosen, self.budget, policies, encoder, donors
        )
        assignment.restore(saved["behaviors"])
        if assignment.self_play and saved["self_play"]:
            assignment.self_play.restore(saved["self_play"])
        self.lessons = None
        if settings.lessons:
            seed = settings.seed + self.budget.steps_before
            self.lessons = Lessons(settings.lessons, saved["lesson"], seed)
            assignment.abilities.append(self.lessons.guide)
        if resuming.changes_the_game(saved, self._chosen) or self._policies != saved["policies"]:
            self._restart_scores()

    def _saved(self) -> dict[str, Any]:
        return {
            "chosen": self._chosen,
            "policies": self._policies,
            "starts": self._starts,
            "behaviors": [learner.saved() for learner in self.trained.values()],
            "lesson": self.lessons.index if self.lessons else 0,
            "self_play": self.assignment.self_play and self.assignment.self_play.saved(),
        }

    def _play_lessons(self, timeout: float | None) -> None:
        """The server stops when the budget is spent, and when a lesson is passed."""
        while True:
            self._server = Server(
                self._hub,
                self._policy_for,
                timeout=timeout,
                all_engines=self.settings.repeatable,
                outlive_engines=True,
                on_loss=self._recover,
                on_exchange=self._end_exchange,
                on_progress=self._review,
            )
            self._server.run()
            if self.budget.is_spent or not self.lessons:
                return
            self.lessons.advance(self._hub, self.trained, self.budget.steps)
            self._forget(None)
            self._restart_scores()

    def _policy_for(self, spec: BehaviorSpec) -> Policy:
        if self.assignment.needs_learner(spec):
            if in_the_way := self.folder.files_of(spec.name):
                if not self.may_replace_models:
                    raise InputError(
                        f"{in_the_way[0]} exists, and training would write over it. Choose another "
                        "--out, or replace it with --overwrite."
                    )
                self.files_to_replace += in_the_way
                self._save_at = 0.0
            self.assignment.add_learner(spec, {*self._hub.behaviors})
        return self.assignment.policy_for(spec)

    def _end_exchange(self, batches: dict[str, Batch], answers: dict[str, Actions]) -> None:
        assignment, lessons = self.assignment, self.lessons
        if self._started is None:
            self._started = perf_counter()
            engines = ", ".join(sorted({engine.name for engine in self._hub.engines}))
            self._starts[-1]["versions"]["engine"] = engines
        updates = 0
        for learner in assignment.learners.values():
            updates += learner.updates
            if posthumous := learner.experience.posthumous:
                posthumous.accrue(self._hub.groups, batches, learner.gamma)
        if assignment.self_play:
            assignment.self_play.end_exchange(self._hub.decisions)
        if updates != self._updates:
            self._updates = updates
            self._take_time()
            if self._log.is_due(self.budget.steps):
                self._add_to_log()
            self._on_progress(self)
        if self.budget.steps >= self.budget.goal:
            self._server.stop()
        elif lessons:
            lessons.redraw(self._hub, batches)
            if lessons.is_passed(self._hub, assignment.learners, assignment.self_play):
                self._server.stop()

    def _review(self, server: Server) -> None:
        budget = self.budget
        self._take_time()
        if budget.is_spent:
            server.stop()
        if self._log.is_due(budget.steps):
            self._add_to_log()
        if budget.new_steps > _NAMES_CHECKED_AFTER and not self._names_are_checked:
            self._names_are_checked = True
            if unused := self.assignment.describe_unused({*self._hub.behaviors}):
                _log.warning("%s", unused)
        if budget.new_steps and budget.seconds >= self._save_at:
            self._save_at = budget.seconds + _SAVE_SECONDS
            self._save_and_go_on()
        self._on_progress(self)

    def _finish(self, timeout: float | None) -> None:
        for learner in self.trained.values():
            learner.learn_the_rest()
        self._take_time()
        self._started = None
        self._on_progress(self)
        if self.budget.new_steps:
            self._add_to_log()
            self._is_logged = True  # The stats of what follows are not those of training.
            if self.budget.seconds > _SAVE_SECONDS / 4:  # A shorter run is soon assessed, too.
                self._save_and_go_on()
            assess(self, self._hub, timeout)

    def _close(self) -> None:
        self._take_time()
        for learner in self.assignment.learners.values():
            learner.algorithm.close()
        if not self.budget.new_steps:
            return
        if not self._is_logged:
            self._add_to_log()
        self._follow_settings()
        try:
            self.save()
        except OSError as error:
            raise BridgeError(self._rescue(error)) from error

    def _rescue(self, error: OSError) -> str:
        """Tries to save the checkpoint on another disk, and says what has happened."""
        problem = f"The run could not be saved in {self.folder.path}: {error.strerror}."
        try:
            elsewhere = RunFolder(Path(tempfile.mkdtemp(prefix="tickbridge-run-")))
            elsewhere.save_checkpoint(self._saved())
        except OSError:
            return f"{problem} Make room, and go on from its last checkpoint with --resume."
        return f"{problem} Make room, copy {elsewhere.checkpoint} there, and use --resume."

    def _advise(self) -> None:
        if self.assignment.self_play:
            self.assignment.self_play.require_teams()
        if unused := self.assignment.describe_unused({*self._hub.behaviors}):
            raise InputError(unused)
        if self.lessons and not self.lessons.is_last:
            _log.warning("%s", self.lessons.describe_goal(self._hub.stats))
        teams = {team for each in self.trained.values() for team in each.diagnosis.teams}
        for each in self.trained.values():
            for advice in each.diagnosis.advice(each, teams):
                _log.warning("%s", advice)

    def _save_and_go_on(self) -> None:
        self._follow_settings()
        try:
            if self.budget.new_steps:
                self.save()
        except OSError as error:
            _log.warning(
                "The run could not be saved in %s: %s. It goes on, and will try again.",
                *(self.folder.path, error.strerror),
            )

    def _follow_settings(self) -> None:
        for name, spec in self._hub.behaviors.items():
            if learner := self.assignment.learners.get(name):
                learner.follow_settings(spec)

    def _take_time(self) -> None:
        if self._started:
            self.budget.seconds = perf_counter() - self._started

    def _add_to_log(self) -> None:
        lesson = self.lessons.index + 1 if self.lessons else None
        self._log.add(
            self.budget, self.trained.values(), self._hub.stats, self.assignment.self_play, lesson
        )

    def _restart_scores(self) -> None:
        for learner in self.assignment.learners.values():
            learner.selection.restart()
            learner.diagnosis.forget_scores()
            learner.refresh()

    def _forget(self, engine: int | None) -> None:
        for learner in self.assignment.learners.values():
            learner.experience.forget(engine)
            learner.selection.forget(engine)
        if self.assignment.self_play:
            self.assignment.self_play.forget(engine)

    def _recover(self, error: EngineLostError) -> None:
        self._forget(error.engine)
        if error.quit and self._on_loss == "restart_unless_quit":
            raise error
        _log.log(logging.INFO if error.quit else logging.WARNING, "%s", error)
        self._save_and_go_on()
        if self._on_loss == "wait" or self._restart(error.engine):
            return
        self.lost_for_good = True
        if not self._hub.engines:
            raise EngineLostError(
                f"Every engine is lost, and the {self.settings.restarts} restarts are used up. "
                "Fix the game, or allow more with --restarts, and go on with --resume.",
                error.engine,
            ) from error
        _log.warning("Engine %d stays lost, and the others go on.", error.engine)

    def _restart(self, engine: int) -> bool:
        """Starts a lost engine again. Returns false once the run's restarts are used up."""
        while self._restarts < self.settings.restarts:
            self._restarts += 1
            _log.info(
                "Starting engine %d again (%d of %d).",
                *(engine, self._restarts, self.settings.restarts),
            )
            try:
                self._hub.restart(engine)
            except (EngineLostError, InputError) as error:
                _log.error("%s", error)
            else:
                return True
        return False
