"""The feedback of coverage: a block of code or a scene that has never run is new."""

from collections.abc import Mapping

import numpy as np

from tickbridge.running.coverage.code_map import CodeMap
from tickbridge.running.coverage.counters import Counts
from tickbridge.testing.explore.executor import Execution
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.plugins import Feedback
from tickbridge.testing.explore.sightings import Sightings

_FUNCTION, _SCENE = 2.0, 3.0  # beside 1 for any other block
_CHANGED = 5.0  # a factor, for code that is not as it was in the last run
_AGAIN = 0.3  # for a block that has run only after script errors which this play has not met


class NewCode(Feedback):
    """`digests` are those of the last run's functions, if there was one.

    Attributes:
        firsts: The ids of the functions in which each playthrough was the first to run a block.
    """

    def __init__(self, code_map: CodeMap, digests: Mapping[str, str]) -> None:
        self.firsts: dict[Playthrough, set[str]] = {}
        self._map = code_map
        self._sightings = Sightings()
        self._ran_after_errors = np.zeros(code_map.size, bool)
        self._worth = np.ones(code_map.size)
        self._worth[[each.blocks[0] for each in code_map.functions.values()]] = _FUNCTION
        self._worth[list(code_map.scenes.values())] = _SCENE
        for function in code_map.changed_since(digests) if digests else ():
            self._worth[list(function.blocks)] *= _CHANGED

    def judge(self, execution: Execution) -> float:
        counters, errors = execution.hits.counters, execution.playthrough.errors
        worth = self._worth[counters]
        doubtful = counters[self._ran_after_errors[counters]].tolist()
        again = _AGAIN * sum(self._sightings.note(block, errors) for block in doubtful)
        if not (novelty := float(worth.sum())):
            return again
        function_of = self._map.function_of
        new: list[int] = counters[worth > 0].tolist()
        for block in new if errors else ():
            self._ran_after_errors[block] = self._sightings.note(block, errors)
        functions = {function_of[counter].id for counter in new if counter in function_of}
        self.firsts.setdefault(execution.playthrough, set()).update(functions)
        self._worth[counters] = 0
        return novelty + again

    def absorb(self, counts: Counts) -> None:
        """What another worker has run is not new."""
        self._worth[counts > 0] = 0
