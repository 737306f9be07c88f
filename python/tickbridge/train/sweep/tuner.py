"""Chooses each trial's settings, and tells which trials are hopeless."""

import itertools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from tickbridge.train.sweep.plan import Dimension, Plan, Range
from tickbridge.train.sweep.results import Floats, Trial

_RANDOM_TRIALS = 5  # before Optuna's TPE has enough to go by
_ATTEMPTS = 200  # at a choice that no trial has had
_HOPELESS_GAIN = 0.25  # as a share of the best trial's
_ERRORS = 3.0


def choose_values(plan: Plan, trials: Sequence[Trial]) -> dict[str, Any] | None:
    """For the next trial, unless there is to be none.

    The study is made anew from the trials each time, so a restarted sweep chooses as it would have.
    """
    if len(trials) >= plan.trials:
        return None
    tried = [trial.values for trial in trials]
    if plan.is_grid:
        names = [each.name for each in plan.dimensions]
        lists = [each.values for each in plan.dimensions if isinstance(each.values, list)]
        grid = (dict(zip(names, values, strict=True)) for values in itertools.product(*lists))
        return next((values for values in grid if values not in tried), None)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = {each.name: _distribution(each) for each in plan.dimensions}
    with warnings.catch_warnings(action="ignore"):  # that some of Optuna's options are experimental
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=_RANDOM_TRIALS, multivariate=True, seed=len(trials)
        )
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for trial in trials:
            if score := trial.score:
                params = {d.name: _param(d, trial.values[d.name]) for d in plan.dimensions}
                study.add_trial(
                    optuna.create_trial(params=params, distributions=space, value=score.mean)
                )
        for _ in range(_ATTEMPTS):
            params = study.ask(space).params
            values = {each.name: _value(each, params[each.name]) for each in plan.dimensions}
            if values not in tried:
                return values
            study.sampler = optuna.samplers.RandomSampler(len(study.trials))
    return None


def _distribution(dimension: Dimension) -> BaseDistribution:
    values = dimension.values
    if not isinstance(values, Range):  # By index, since a value may be a list.
        return CategoricalDistribution(range(len(values)))
    if values.is_whole:
        return IntDistribution(int(values.low), int(values.high), values.log)
    return FloatDistribution(values.low, values.high, values.log)


def _param(dimension: Dimension, value: Any) -> Any:
    return value if isinstance(dimension.values, Range) else dimension.values.index(value)


def _value(dimension: Dimension, param: Any) -> Any:
    values = dimension.values
    if not isinstance(values, Range):
        return values[param]
    if values.is_whole:
        return param
    # Short enough to read and to type: three digits of the range, or of the value on a log scale.
    size = param if values.log else values.high - values.low
    return min(max(round(param, 2 - int(np.floor(np.log10(size)))), values.low), values.high)


@dataclass(frozen=True)
class Bar:
    """A curve that lies a small share of the way from the best trial's worst value to its own.

    A rule such as "below the median" would stop half of any set of equally good trials.
    """

    steps: Floats
    values: Floats

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Bar | None":
        scored = [(s.mean, t) for t in trials if t.finished and (s := t.score)]
        if not scored:
            return None
        steps, runs = max(scored, key=lambda each: each[0])[1].curves()
        if not len(steps):
            return None
        best = runs.mean(0)
        worst = np.minimum.accumulate(best)
        return cls(steps, worst + _HOPELESS_GAIN * (best - worst))

    def is_missed(self, steps: int, value: float, noise: float) -> bool:
        return bool(value + _ERRORS * noise < np.interp(steps, self.steps, self.values))
