"""Follows how the coverage grows over a run."""

from collections.abc import Mapping

import numpy as np

from tickbridge.running.coverage.code_map import CodeMap
from tickbridge.running.coverage.counters import Counts
from tickbridge.testing.explore.results import CoverageSample

_MOST_SAMPLES = 2000


class History:
    """A sample is added when anything in it has grown."""

    def __init__(self, code_map: CodeMap) -> None:
        self.samples: list[CoverageSample] = []
        functions = (each for each in code_map.functions.values() if each.kind == "func")
        lines = (dict(script.lines) for script in code_map.scripts.values())
        self._counters = [
            np.array(counters, np.int64)
            for counters in (
                [each.blocks[0] for each in functions],
                [counter for script in lines for counter in script.values()],
                list(code_map.scenes.values()),
            )
        ]

    @property
    def coverage(self) -> dict[str, list[int]]:
        """As in `Progress`."""
        hit = self.samples[-1][1:4] if self.samples else (0, 0, 0)
        kinds = zip(("functions", "lines", "scenes"), hit, map(len, self._counters), strict=True)
        return {kind: [count, size] for kind, count, size in kinds if size}

    def note(self, ticks: int, counts: Counts, tally: Mapping[str, int]) -> None:
        hit = [int(np.count_nonzero(counts[counters])) for counters in self._counters]
        screens, places = tally.get("screens", 0), tally.get("places", 0)
        sample = CoverageSample(ticks, hit[0], hit[1], hit[2], screens, places)
        if not self.samples or sample[1:] != self.samples[-1][1:]:
            if len(self.samples) >= _MOST_SAMPLES:
                del self.samples[1::2]
            self.samples.append(sample)
