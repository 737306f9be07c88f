"""What a scenario can expect, and whether a run has met it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from tickbridge.bridge.hub.info import EngineInfo
from tickbridge.common.text import counted, number
from tickbridge.running.serving import Episode
from tickbridge.testing.playtest.outcome import Check, Episodes, Outcome
from tickbridge.testing.playtest.samples import SUMS, Samples

Subject = Literal["behavior", "stat", "ticks"]


def _mean_tick_ms(engines: Sequence[EngineInfo]) -> float:
    return 1000 * sum(e.busy_seconds for e in engines) / sum(e.ticks for e in engines)


_OF_BEHAVIOR: dict[str, Callable[[Episodes], Any]] = {
    "mean_return": lambda played: np.mean(played.returns),
    "least_return": lambda played: min(played.returns),
    "greatest_return": lambda played: max(played.returns),
    "mean_length": lambda played: np.mean(played.lengths),
    "least_length": lambda played: min(played.lengths),
    "greatest_length": lambda played: max(played.lengths),
    "truncated_share": lambda played: np.mean(played.truncated),
}
MEASURES: dict[Subject, Mapping[str, Callable[[Any], Any]]] = {
    "behavior": _OF_BEHAVIOR,
    "stat": {
        name: attrgetter(name) for name in ("mean", "least", "greatest", "total", "count", "last")
    },
    "ticks": {
        "mean_ms": _mean_tick_ms,
        "longest_ms": lambda engines: 1000 * max(e.longest_tick_seconds for e in engines),
    },
}
# Rewards pass through float32, so a thousand of 0.1 miss 100 by this much of it.
_ROUNDING = float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Expectation:
    """Bounds, both included, on one measure of a behavior, of a stat or of the ticks."""

    subject: Subject
    name: str
    measure: str
    least: float = -inf
    greatest: float = inf

    @property
    def title(self) -> str:
        return f"{'stat ' if self.subject == 'stat' else ''}{self.name}: {self.measure}"

    @property
    def wanted(self) -> str:
        if self.greatest == inf:
            return f"at least {self.least:,.10g}"
        if self.least == -inf:
            return f"at most {self.greatest:,.10g}"
        return f"from {self.least:,.10g} to {self.greatest:,.10g}"

    def check(self, outcome: Outcome) -> Check:
        source, lack = self._source(outcome)
        if not source:
            return Check(self.title, "failed", f"{lack}; expected {self.wanted}")
        if isinstance(source, Samples):
            return self._check_stat(source, outcome)
        return self._check_span(*[float(MEASURES[self.subject][self.measure](source))] * 2)

    def _check_span(self, low: float, high: float) -> Check:
        """It passes only if every value from `low` to `high` would."""
        is_met = self._is_met(low) and self._is_met(high)
        shown = " to ".join(dict.fromkeys(map(self._shown, (low, high))))
        return Check(
            self.title, "passed" if is_met else "failed", f"{shown}; expected {self.wanted}"
        )

    def _is_met(self, value: float) -> bool:
        slack = _ROUNDING * abs(value) if self.measure.endswith("_return") else 0.0
        return self.least - slack <= value <= self.greatest + slack

    def _shown(self, value: float) -> str:
        """A near miss must not be rounded into the bounds."""
        looks_met = self.least <= float(f"{value:.5g}") <= self.greatest
        return repr(value) if looks_met and not self._is_met(value) else number(value)

    def _check_stat(self, samples: Samples, outcome: Outcome) -> Check:
        low, high = samples.span(self.measure)
        title, verdict, text = self._check_span(low, high)
        reported = sum(stat.count for stat in (samples.certain, samples.doubtful) if stat)
        lacks_some = reported < outcome.episode_count and self.measure not in (*SUMS, "last")
        if lacks_some and 0 < outcome.cut_off < outcome.episode_count:
            verdict = "failed"
            text += (
                f"\nIt cannot be judged: the game or its recording ended during "
                f"{counted(outcome.cut_off, 'judged episode')}, so the samples are mostly those of "
                "short ones. Let every episode finish."
            )
        elif verdict == "failed" and low < high and samples.doubtful:
            text += (
                f"\nThe value is not exact: {counted(samples.doubtful.count, 'sample')} named no "
                "agent, and may be from episodes that are not judged. Report the stat with the "
                "agent's own report_stat, or play more episodes."
            )
        elif verdict == "failed" and low < high:
            text += "\nOne value is that at `steps`, and the other that after the episodes' ends."
        return Check(title, verdict, text)

    def blames(self, episode: Episode) -> str:
        """What this episode did to break the bounds, if they are broken; or nothing."""
        source: object = None
        if self.subject == "stat":
            source = episode.stats.get(self.name)
        elif self.subject == "behavior" and self.name == episode.behavior:
            source = Episodes()
            source.add(episode, 0)
        if source is None:
            return ""
        value = float(MEASURES[self.subject][self.measure](source))
        # No single episode is to blame for a sum or a maximum that is too small.
        too_low = value < self.least and not self.measure.startswith(("greatest", "total", "count"))
        too_high = value > self.greatest and not self.measure.startswith("least")
        return (
            f"{self.title} {number(value)}; expected {self.wanted}" if too_low or too_high else ""
        )

    def _source(self, outcome: Outcome) -> tuple[object, str]:
        """What is measured, and what to say if there is nothing."""
        if self.subject == "behavior":
            return outcome.episodes.get(self.name), "no episode ended"
        if self.subject == "stat" and self.name in outcome.stat_names:
            return outcome.stats.get(self.name), "no judged episode reported it"
        if self.subject == "stat":
            known = ", ".join(map(repr, sorted(outcome.stat_names))) or "none"
            return outcome.stats.get(self.name), f"never reported (the game's stats: {known})"
        return [engine for engine in outcome.engines if engine.ticks], "no tick was finished"
