"""What is known of a stat in the judged episodes, and what its measures may therefore be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

from tickbridge.bridge.hub.info import Stat, add_stats

SUMS = ("total", "count")


@dataclass(frozen=True)
class Samples:
    """One stat's.

    Attributes:
        certain: Those of the judged episodes.
        doubtful: They name no agent, and came while other episodes were under way as well. Any
            part of them may be the judged episodes'.
        within_steps: All that came within the scenario's `steps`, if it `has_steps`.
    """

    certain: Stat | None
    doubtful: Stat | None = None
    within_steps: Stat | None = None
    has_steps: bool = False

    def span(self, measure: str) -> tuple[float, float]:
        """The least and the greatest value that the measure can have."""
        possible = self._extremes()
        if measure == "last":  # It is one sample, and no set of episodes bears on it.
            possible = [self.within_steps or possible[-1]]
        values = [float(getattr(stat, measure)) for stat in possible]
        if measure in SUMS and self.has_steps:
            # A slow game must not reach its sum by playing on after the steps.
            values.append(float(getattr(self.within_steps, measure, 0)))
        elif measure in SUMS and self.certain is None:
            values.append(0.0)
        return min(values), max(values)

    def _extremes(self) -> list[Stat]:
        """With none of the doubtful samples, with the low ones, the high ones, and all."""
        parts: list[Stat | None] = [None] if self.certain else []
        if doubtful := self.doubtful:
            low, high = doubtful.least, doubtful.greatest
            if low < high:
                # Only their sum is known. At worst, each one is the least or the greatest.
                highs = (doubtful.total - doubtful.count * low) / (high - low)
                shares = ((low, doubtful.count - highs), (high, highs))
                parts += [_copies(value, count) for value, count in shares if count > 0]
            parts.append(doubtful)
        return [_joined(self.certain, part) for part in parts]


def _copies(value: float, count: float) -> Stat:
    """`count` need not be whole."""
    return Stat(cast(int, count), count * value, value, value, value)


def _joined(*parts: Stat | None) -> Stat:
    totals: dict[str, Stat] = {}
    for part in filter(None, parts):
        add_stats(totals, {"": part})
    return totals[""]


def without(later: Mapping[str, Stat], earlier: Mapping[str, Stat]) -> dict[str, Stat]:
    """The samples that have come since. Their least and greatest are still those of all."""
    since = dict(later)
    for name in later.keys() & earlier.keys():
        new, old = later[name], earlier[name]
        since[name] = replace(new, count=new.count - old.count, total=new.total - old.total)
    return {name: stat for name, stat in since.items() if stat.count > 0}
