"""Runs a sweep's trials, and keeps its folder up to date after each run."""

import dataclasses
import logging
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from tickbridge.common.output_folder import OutputFolder
from tickbridge.common.text import number
from tickbridge.errors import InputError
from tickbridge.train.resuming import NOT_REMEMBERED
from tickbridge.train.sweep import page
from tickbridge.train.sweep.job import Job
from tickbridge.train.sweep.plan import Plan, Range
from tickbridge.train.sweep.results import FILE, VERSION, Outcome, Results, Trial, read_results
from tickbridge.train.sweep.tuner import Bar, choose_values
from tickbridge.train.sweep.workers import Workers

PAGE, BEST = "report.html", "best.toml"

_log = logging.getLogger("tickbridge")


@contextmanager
def open_sweep(game: str, plan: Plan, out: Path) -> Iterator["Sweep"]:
    """Claims the folder, and takes up the sweep that it holds, if any."""
    question = _question(game, plan)
    is_there = (out / FILE).exists()
    with OutputFolder(out, "sweep", [FILE] * is_there, editable=[FILE]) as folder:
        results = read_results(out / FILE) if is_there else Results(VERSION, question)
        if not is_there and (stray := next(out.glob("trial-*"), None)):
            raise InputError(f"{stray} is in the way. Move it, or choose another --out.")
        if not any(trial.finished for trial in results.trials) and results.question != question:
            results = Results(VERSION, question)  # What was wrong with it has been fixed since.
        for key, before in results.question.items():
            if question.get(key) != before:
                raise InputError(
                    f"{out} holds a sweep whose {key} was different, so new runs could not be "
                    "compared with its own. Undo that change, or choose another --out."
                )
        yield Sweep(game, plan, folder, results)


def _question(game: str, plan: Plan) -> dict[str, Any]:
    question = {
        "game": game if game.startswith("sim:") else str(Path(game).resolve()),
        "shared setting": {k: v for k, v in plan.shared.items() if k not in NOT_REMEMBERED},
        "[sweep.vary]": {
            each.name: dataclasses.asdict(values) if isinstance(values, Range) else values
            for each in plan.dimensions
            for values in [each.values]
        },
        "behavior": plan.behavior,
    }
    stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(question))
    return stored


class Sweep:
    """
    Attributes:
        page: Where the report is, as `best_settings` is the best trial's file.
    """

    def __init__(self, game: str, plan: Plan, folder: OutputFolder, results: Results) -> None:
        self.game, self.plan, self.results, self._folder = game, plan, results, folder
        self.page, self.best_settings = (folder.path / folder.free_name(n) for n in (PAGE, BEST))
        self._running: dict[Future[Any], tuple[Trial, int]] = {}
        self._said: set[str] = set()
        for trial in results.trials:  # What failed gets another chance.
            trial.runs = {seed: run for seed, run in trial.runs.items() if run.state != "failed"}
            if not plan.stop_early:
                trial.runs, trial.is_hopeless = trial.finished, False

    def run(self, workers: Workers) -> None:
        while True:
            while len(self._running) < workers.count and (task := self._next_run()):
                self._start(workers, *task)
            self._save()
            if not self._running:
                return
            for future in workers.wait(self._running):
                self._finish(workers, future)

    def _next_run(self) -> tuple[Trial, int] | None:
        """Each trial's first run shows whether the others are worth making.

        A grid's first runs therefore all come first. The tuner does better with whole trials.
        """
        trials, running = self.results.trials, [(t.number, s) for t, s in self._running.values()]
        self._give_up_hopeless_trials()
        waiting = [
            (trial, seed)
            for trial in trials
            if not (trial.is_hopeless or trial.has_failed)
            for seed in self.plan.seeds
            if seed not in trial.runs and (trial.number, seed) not in running
        ]
        first = self.plan.seeds[0]
        urgent = (
            (trial, seed)
            for trial, seed in waiting
            if seed == first or (trial.runs and not self.plan.is_grid)
        )
        if task := next(urgent, None):
            return task
        if (values := choose_values(self.plan, trials)) is not None:
            trials.append(Trial(len(trials) + 1, values))
            return trials[-1], first
        return min(waiting, key=lambda task: not task[0].runs, default=None)

    def _bar_for(self, trial: Trial) -> Bar | None:
        others = [each for each in self.results.trials if each is not trial]
        return Bar.of(others) if self.plan.stop_early else None

    def _give_up_hopeless_trials(self) -> None:
        """Those whose only run ended before there was a better one to hold it against."""
        busy = {trial.number for trial, _ in self._running.values()}
        for trial in self.results.trials:
            is_open = len(trial.runs) == len(trial.finished) == 1 < len(self.plan.seeds)
            if is_open and not trial.is_hopeless and trial.number not in busy:
                (run,), bar = trial.runs.values(), self._bar_for(trial)
                if bar and bar.is_missed(*run.curve[-1], run.noise):
                    trial.is_hopeless = True
                    _log.info("Trial %d is hopeless, and gets no more seeds.", trial.number)

    def _start(self, workers: Workers, trial: Trial, seed: int) -> None:
        settings = {"calibrate": False, **self.plan.settings(trial.values), "seed": seed}
        bar = self._bar_for(trial) if seed == self.plan.seeds[0] else None
        job = Job(self.game, settings, self.plan.behavior, bar)
        self._running[workers.submit(job, self._folder.path / trial.folder(seed))] = trial, seed

    def _finish(self, workers: Workers, future: Future[Any]) -> None:
        trial, seed = self._running.pop(future)
        try:
            run = workers.result(future)
        except InputError as error:
            if not any(each.finished for each in self.results.trials):
                raise  # Every other run would be refused too.
            run = Outcome("failed", notes=[str(error)])
        trial.runs[seed] = run
        trial.is_hopeless |= run.state == "stopped"
        ending = "failed" if run.score is None else f"scored {number(run.score)}"
        if run.state == "stopped":
            ending += f", and was stopped as hopeless at {run.steps:,} steps"
        place = f"Trial {trial.number} of {self.plan.trials} ({trial.describe()}), seed {seed}"
        _log.info("%s: %s.", place, ending)
        for note in run.notes:
            if note not in self._said:
                self._said.add(note)
                _log.warning("%s", note)

    def _save(self) -> None:
        folder, results = self._folder, self.results
        folder.write(FILE, msgspec.json.encode(results))
        if ranked := results.ranked():
            folder.write(self.page.name, page.render(results, self.plan).encode(errors="replace"))
            if ranked[0].finished:
                best = tomli_w.dumps(self.plan.settings(ranked[0].values))
                folder.write(self.best_settings.name, best.encode(errors="replace"))
        folder.publish(keeps_earlier=True)
