"""Scores with confidence intervals, and Elo ratings.

Agents that share a world meet the same luck, so their episodes are not independent. All that one
game played from one seed is therefore one *sample*, and errors come from how samples differ. They
are found by the jackknife, which serves a mean and a rating alike.
"""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95
FIRST_ELO = 1200.0  # of a new player, and so the mean of those who have only played each other
ELO_PER_LOGIT = 400 / math.log(10)
_MOST_FREEDOM = 200  # beyond which Student's t changes by less than 1%
_PRIOR_GAMES = 0.5  # drawn by each pair, so that a player who wins every game has a finite rating

Floats = NDArray[np.float64]


class Score(NamedTuple):
    """A mean return or a rating.

    Attributes:
        error: The standard error. It is infinite if there was only one sample.
        samples: How many independent ones it rests on; 0 if that is not known.
    """

    mean: float
    error: float
    samples: int = 0

    @classmethod
    def of(cls, returns: Sequence[float], samples: Sequence[Hashable] | None = None) -> "Score":
        """`samples` names the sample of each return. By default each is one of its own."""
        grouped: dict[Hashable, list[float]] = {}
        for sample, value in zip(samples or range(len(returns)), returns, strict=True):
            grouped.setdefault(sample, []).append(value)
        return Jackknife.of_mean(list(grouped.values())).score()

    def margin(self, confidence: float = CONFIDENCE) -> float:
        """Half the width of the confidence interval."""
        freedom = self.samples - 1 if self.samples > 1 else _MOST_FREEDOM
        return self.error * t_quantile(min(freedom, _MOST_FREEDOM), confidence)

    def interval(self, confidence: float = CONFIDENCE) -> tuple[float, float]:
        margin = self.margin(confidence)
        return self.mean - margin, self.mean + margin

    def beats(self, other: "Score", errors: float = 3.0) -> bool:
        """By more than so many standard errors. The two must come from different samples."""
        margin = errors * math.hypot(self.error, other.error) + 1e-6 * abs(self.mean)
        return self.mean - other.mean > margin

    def __str__(self) -> str:
        """With the 95% margin, and only the digits that it leaves meaningful."""
        margin = self.margin()
        if not 1e-6 * abs(self.mean) < margin < math.inf:
            return f"{self.mean:,.4g}"
        decimals = max(0, 1 - math.floor(math.log10(margin)))
        return f"{self.mean:,.{decimals}f} +/- {margin:,.{decimals}f}"


class Jackknife(NamedTuple):
    """An estimate, and what it becomes when each sample in turn is left out."""

    value: float
    without_each: Floats

    @classmethod
    def of_mean(cls, samples: Sequence[Sequence[float]]) -> "Jackknife":
        """The mean over all episodes, given the returns of each sample."""
        totals = np.array([math.fsum(each) for each in samples])
        counts = np.array([len(each) for each in samples])
        others = np.maximum(counts.sum() - counts, 1)
        return cls(float(totals.sum() / counts.sum()), (totals.sum() - totals) / others)

    def minus(self, other: "Jackknife") -> "Jackknife":
        """For two that played the same seeds, whose shared luck then cancels."""
        return Jackknife(self.value - other.value, self.without_each - other.without_each)

    def beats(self, other: "Jackknife", confidence: float = CONFIDENCE) -> bool:
        """The interval of their paired difference lies above 0."""
        least, _ = self.minus(other).score().interval(confidence)
        return least > 1e-6 * abs(self.value)

    def score(self) -> Score:
        count = len(self.without_each)
        error = math.sqrt((count - 1) * self.without_each.var()) if count > 1 else math.inf
        return Score(self.value, error, count)


def pair_confidence(players: int) -> float:
    """What each pair's difference needs, for all pairs to be right together (Bonferroni)."""
    return 1 - (1 - CONFIDENCE) / max(math.comb(players, 2), 1)


def ranks(estimates: Sequence[Jackknife]) -> list[int]:
    """For each, 1 and the number of those that surely beat it. Equal players seldom get different
    ranks, however many there are.
    """
    confidence = pair_confidence(len(estimates))
    return [1 + sum(other.beats(each, confidence) for other in estimates) for each in estimates]


@functools.cache
def t_quantile(freedom: int, confidence: float) -> float:
    """The t for which Student's distribution has `confidence` between -t and t."""
    # With t = sqrt(freedom) * tan(angle), the density is proportional to this.
    angles = np.linspace(0, math.pi / 2, 20_001)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)
    mass = np.concatenate([[0], density.cumsum() / density.sum()])
    return math.sqrt(freedom) * math.tan(np.interp(confidence, mass, angles))


def share_of_wins(returns: ArrayLike, opponents: ArrayLike) -> float:
    """With a draw as half, when it is not known who played whom.

    One side's best games are the other's worst. So this holds for rewards that are not zero-sum.
    """
    ours, theirs = np.sort(returns), np.sort(opponents)[::-1]
    count = max(len(ours), len(theirs))
    places = (np.arange(count) + 0.5) / count
    gaps = ours[(places * len(ours)).astype(int)] - theirs[(places * len(theirs)).astype(int)]
    return float(0.5 + 0.5 * np.sign(gaps).mean())


def elo_ratings(wins: Floats) -> Floats:
    """The Bradley-Terry ratings, around 0, that best explain `wins[winner, loser]`.

    A draw is half a win for each. Leading axes hold separate tournaments.
    """
    players = wins.shape[-1]
    identity = np.eye(players)
    wins = wins + _PRIOR_GAMES / 2 * (1 - identity)
    games = wins + wins.swapaxes(-1, -2)
    logits = np.zeros(wins.shape[:-1])
    for _ in range(100):  # Newton's method, with steps short enough not to overshoot
        chance = 1 / (1 + np.exp(logits[..., None, :] - logits[..., :, None]))
        weights = games * chance * (1 - chance)
        # The constant keeps the mean where it is, about which the games say nothing.
        curvature = weights.sum(-1, keepdims=True) * identity - weights + 1
        step = np.linalg.solve(curvature, (wins - games * chance).sum(-1, keepdims=True))[..., 0]
        longest = np.abs(step).max()
        logits += step / max(longest, 1)
        if longest < 1e-9:
            break
    return ELO_PER_LOGIT * logits


def rated(samples: Sequence[Floats]) -> list[Jackknife]:
    """Each player's rating, given each sample's table of wins."""
    wins = np.array(samples)
    whole, without_each = elo_ratings(wins.sum(0)), elo_ratings(wins.sum(0) - wins)
    return [Jackknife(float(value), without_each[:, n]) for n, value in enumerate(whole)]
