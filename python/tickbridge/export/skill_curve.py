"""Estimates from a few noisy measurements how a policy's strength falls as its handicap rises.

Strength is a share of the way from random play, 0, to the whole policy, 1. Many falling curves are
drawn beforehand, and each is weighted by how well it explains the measurements (importance
sampling). The weighted mean is the estimate, and the curves' spread is its error. So every
measurement informs every skill, and a handful are enough to steer the next ones.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_CURVES = 16_384
_KEPT = 128  # that stand for all of them, by their weights
# Until there are many measurements, they are taken to scatter by about this much of the whole way.
_ASSUMED_SCATTER, _ASSUMED_MEASUREMENTS = 0.1, 2
_NEARLY_RANDOM = 0.02  # a strength below which a larger handicap would only make a bot look worse
_HANDICAPS = np.concatenate([[0], 1 / (1 + np.exp(-np.linspace(-7, 4, 221))), [1]])


class _Curves(NamedTuple):
    """Generalised logistic curves of the handicap's odds."""

    halfway: Floats  # the odds at which it has fallen half of its way
    steepness: Floats
    skew: Floats
    floor: Floats  # the strength at a handicap of 1, whose steady errors are not random's jitter

    def at(self, handicaps: ArrayLike) -> Floats:
        """Returns `[handicaps, curves]`."""
        handicap = np.reshape(handicaps, (-1, 1))
        odds = handicap / np.maximum(1 - handicap, 1e-9)
        stretched = (2 ** (1 / self.skew) - 1) * (odds / self.halfway) ** self.steepness
        strengths: Floats = self.floor + (1 - self.floor) * (1 + stretched) ** -self.skew
        return strengths


@functools.cache
def _drawn_curves() -> _Curves:
    random = np.random.default_rng(0)
    floors = [np.zeros(_CURVES), -random.exponential(0.5, _CURVES), random.uniform(0, 0.4, _CURVES)]
    return _Curves(
        halfway=random.lognormal(np.log(0.3), 1.2, _CURVES),
        steepness=random.lognormal(np.log(2.2), 0.75, _CURVES).clip(max=16),
        skew=random.lognormal(0, 0.6, _CURVES),
        floor=np.choose(random.choice(3, _CURVES, p=[0.4, 0.35, 0.25]), floors),
    )


class SkillCurve(NamedTuple):
    """The estimated strength at each of `_HANDICAPS`, and its standard error."""

    strengths: Floats
    errors: Floats

    @property
    def weakest(self) -> float:
        """The least strength that any handicap gives."""
        return float(self.strengths[-1])

    def handicaps(self, skills: ArrayLike) -> Floats:
        """Those at which the strength equals these skills, or comes nearest to them."""
        strengths = np.maximum(skills, _NEARLY_RANDOM)
        return np.asarray(np.interp(strengths, self.strengths[::-1], _HANDICAPS[::-1]))

    def error(self, skills: ArrayLike) -> float:
        """The largest at these skills."""
        return float(np.interp(self.handicaps(skills), _HANDICAPS, self.errors).max())


class CurveFit:
    """Takes measurements in the game's own units, such as returns.

    Attributes:
        count: How many it has.
    """

    def __init__(self) -> None:
        self._curves = _drawn_curves()
        self._values: list[float] = []
        # Sums over the measurements, for each curve: of its strength, that squared, and that times
        # the value. They give its squared misfit, wherever the ends of the way turn out to lie.
        self._sum, self._squares, self._products = np.zeros((3, _CURVES))

    @property
    def count(self) -> int:
        return len(self._values)

    def add(self, handicap: float, values: Sequence[float]) -> None:
        (strengths,) = self._curves.at(handicap)
        self._values += values
        self._sum += len(values) * strengths
        self._squares += len(values) * strengths**2
        self._products += sum(values) * strengths

    def curve(self, random: float, whole: float) -> SkillCurve:
        """Takes the values of random play and of the whole policy, which must be the greater."""
        way = whole - random
        shares = (np.array(self._values) - random) / way
        misfits = shares @ shares - 2 * (self._products - random * self._sum) / way + self._squares
        # The scatter is not known, and averaging over it gives Student's likelihood.
        misfits = misfits.clip(min=0) + _ASSUMED_MEASUREMENTS * _ASSUMED_SCATTER**2
        weights = (misfits / misfits.min()) ** (-(self.count + _ASSUMED_MEASUREMENTS) / 2)
        kept = np.searchsorted(weights.cumsum() / weights.sum(), (np.arange(_KEPT) + 0.5) / _KEPT)
        strengths = _Curves(*(each[kept] for each in self._curves)).at(_HANDICAPS)
        return SkillCurve(strengths.mean(1), strengths.std(1))
