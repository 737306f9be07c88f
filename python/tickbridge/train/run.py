"""A run of training, from its folder and settings to its checkpoint and models."""

import dataclasses
import logging
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import BridgeError, InputError
from tickbridge.policy.base import Policy
from tickbridge.policy.loading import Source
from tickbridge.running.run_spec import RunSpec
from tickbridge.train import resuming, run_file
from tickbridge.train.assignment import Encoders, PolicyAssignment, portable
from tickbridge.train.budget import Budget
from tickbridge.train.folder import RunFolder
from tickbridge.train.games import Games
from tickbridge.train.goal import Goal
from tickbridge.train.interrupts import Interrupts
from tickbridge.train.learner import Learner
from tickbridge.train.lessons import Lessons
from tickbridge.train.log import Log, draw_curves
from tickbridge.train.network.backend import choose_backend
from tickbridge.train.publishing import publish
from tickbridge.train.settings import resolve

_log = logging.getLogger("tickbridge")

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
        saved = folder.load_checkpoint() if resume else resuming.NOTHING_SAVED
        try:
            run = Run(folder, chosen, saved, **more)
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            if not resume:
                raise
            raise folder.damaged() from error
        run.may_replace_models = resume or overwrite
        run.files_to_replace += earlier
        yield run


class Run:
    """Make it, and use it, while its folder is claimed.

    Args:
        chosen: The settings that the user gave. They go over those of a resumed run.
        saved: The checkpoint to go on from.
        policies: Of the behaviors that are not trained. They replace those of a resumed run.
    """

    def __init__(
        self,
        folder: RunFolder,
        chosen: Mapping[str, Any],
        saved: Mapping[str, Any] = resuming.NOTHING_SAVED,
        *,
        policies: Mapping[str, Source] | None = None,
        encoder: Encoders = None,
    ) -> None:
        self.folder = folder
        self.may_replace_models = False
        self.files_to_replace: list[Path] = []
        self._interrupts = Interrupts()
        self._saved_at: int | None = None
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
        self.goal = Goal(assignment.learners)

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

    def train(self, games: Games, on_progress: Callable[["Run"], None] = lambda run: None) -> None:
        """Trains until a limit is reached, and saves however it ends.

        Args:
            on_progress: Called after each update, a few times a second in between, and at the end.
        """
        self._games, self._on_progress = games, on_progress
        self._starts.append(run_file.describe_start(games.name, self.budget.steps))
        self._log = Log(self.folder.logs, self.budget.steps)
        self._started: float | None = None
        # A run that replaces another saves early, so that --resume takes up the new one.
        self._save_at = 0.0 if self.files_to_replace else _SAVE_SECONDS
        self._names_are_checked = self._is_logged = self._is_abandoned = False
        self._updates = sum(each.updates for each in self.assignment.learners.values())
        with self._interrupts:
            try:
                self._play()
                self._finish()
            finally:
                with self._interrupts.held():
                    self._close()
        if not self._is_abandoned:
            self._advise()

    def stop(self, *, abandon: bool = False) -> None:
        """Makes `train` end as it does at a limit. `on_progress` may call it.

        Args:
            abandon: Save it, but neither assess it nor give advice.
        """
        self.budget.is_cut_short, self._is_abandoned = True, abandon
        self._games.pause()

    def save(self) -> None:
        """Writes the checkpoint, and only then what is made from it."""
        self._saved_at = None
        with self._interrupts.held():
            with self.folder.replacing(self.files_to_replace):
                self.folder.save_checkpoint(self.saved())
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

    def saved(self) -> dict[str, Any]:
        """What a checkpoint holds."""
        return {
            "chosen": self._chosen,
            "policies": self._policies,
            "starts": self._starts,
            "behaviors": [learner.saved() for learner in self.trained.values()],
            "lesson": self.lessons.index if self.lessons else 0,
            "self_play": self.assignment.self_play and self.assignment.self_play.saved(),
        }

    def admit(self, spec: BehaviorSpec, in_game: set[str]) -> None:
        """Gives a behavior that has appeared its learner, if it is to be trained."""
        if not self.assignment.needs_learner(spec):
            return
        if in_the_way := self.folder.files_of(spec.name):
            if not self.may_replace_models:
                raise InputError(
                    f"{in_the_way[0]} exists, and training would write over it. Choose another "
                    "--out, or replace it with --overwrite."
                )
            self.files_to_replace += in_the_way
            self._save_at = 0.0
        self.assignment.add_learner(spec, in_game)

    def policy_for(self, spec: BehaviorSpec) -> Policy:
        self.admit(spec, {*self._games.behaviors})
        return self.assignment.policy_for(spec)

    def after_exchange(self) -> None:
        """Pauses the games when the budget is spent, a lesson is passed or the goal seems near."""
        assignment, budget, lessons = self.assignment, self.budget, self.lessons
        if self._started is None:
            self._started = perf_counter()
            engines = ", ".join(sorted({engine.name for engine in self._games.engines}))
            self._starts[-1]["versions"]["engine"] = engines
        updates = 0
        for learner in assignment.learners.values():
            updates += learner.updates
        if updates != self._updates:
            self._updates = updates
            self._report()
            if self._is_in_last_lesson and self.goal.is_worth_a_look(budget.steps):
                self._games.pause()
        if budget.steps >= budget.goal or (
            lessons and lessons.is_passed(self._games, assignment.learners, assignment.self_play)
        ):
            self._games.pause()

    def review(self) -> None:
        """Does what goes by the clock."""
        budget = self.budget
        self._report()
        if budget.is_spent:
            self._games.pause()
        if budget.new_steps > _NAMES_CHECKED_AFTER and not self._names_are_checked:
            self._names_are_checked = True
            if unused := self.assignment.describe_unused({*self._games.behaviors}):
                _log.warning("%s", unused)
        if budget.new_steps and budget.seconds >= self._save_at:
            self._save_at = budget.seconds + _SAVE_SECONDS
            self.save_and_go_on()

    def save_and_go_on(self) -> None:
        try:
            if self.budget.new_steps:
                self._follow_settings()
                self.save()
        except OSError as error:
            _log.warning(
                "The run could not be saved in %s: %s. It goes on, and will try again.",
                *(self.folder.path, error.strerror),
            )

    @property
    def _is_in_last_lesson(self) -> bool:
        return self.lessons is None or self.lessons.is_last

    def _play(self) -> None:
        budget = self.budget
        while not budget.is_spent:
            self._games.play()
            if self._is_in_last_lesson:
                # At a limit it looks once more, however soon after a miss.
                steps = math.inf if budget.is_spent else budget.steps
                if not budget.is_cut_short and self.goal.is_worth_a_look(steps):
                    budget.is_cut_short = self.goal.confirm(self._games.measure, budget.steps)
            elif self.lessons and not budget.is_spent:
                self.lessons.advance(self._games, self.trained, budget.steps)
                self._restart_scores()

    def _report(self) -> None:
        self._take_time()
        if self._log.is_due(self.budget.steps):
            self._add_to_log()
        self._on_progress(self)

    def _finish(self) -> None:
        if not self.goal.confirmed:  # Otherwise the policy must stay the one that was confirmed.
            self._games.learn_the_rest()
        self._take_time()
        self._started = None
        self._on_progress(self)
        if self.budget.new_steps and not self._is_abandoned:
            self._add_to_log()
            self._is_logged = True  # The stats of what follows are not those of training.
            if self.budget.seconds > _SAVE_SECONDS / 4:  # A shorter run is soon assessed, too.
                self.save_and_go_on()
            self._games.assess()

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
            elsewhere.save_checkpoint(self.saved())
        except OSError:
            return f"{problem} Make room, and go on from its last checkpoint with --resume."
        return f"{problem} Make room, copy {elsewhere.checkpoint} there, and use --resume."

    def _advise(self) -> None:
        if self.assignment.self_play:
            self.assignment.self_play.require_teams()
        if unused := self.assignment.describe_unused({*self._games.behaviors}):
            raise InputError(unused)
        if self.lessons and not self.lessons.is_last:
            _log.warning("%s", self.lessons.describe_goal(self._games.stats))
        if not self.budget.is_cut_short and (missed := self.goal.describe_miss()):
            _log.warning("%s", missed)
        teams = {team for each in self.trained.values() for team in each.diagnosis.teams}
        for each in self.trained.values():
            for advice in each.diagnosis.advice(each, teams):
                _log.warning("%s", advice)

    def _follow_settings(self) -> None:
        for name, spec in self._games.behaviors.items():
            if learner := self.assignment.learners.get(name):
                learner.follow_settings(spec)

    def _take_time(self) -> None:
        if self._started:
            self.budget.seconds = perf_counter() - self._started

    def _add_to_log(self) -> None:
        lesson = self.lessons.index + 1 if self.lessons else None
        self._log.add(
            self.budget, self.trained.values(), self._games.stats, self.assignment.self_play, lesson
        )

    def _restart_scores(self) -> None:
        for learner in self.assignment.learners.values():
            learner.selection.restart()
            learner.diagnosis.forget_scores()
            learner.refresh()
