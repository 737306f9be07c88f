"""`--until-return`: a run ends once play on fresh seeds confirms a mean return.

Scores from training only say when to look. One of many is bound to be lucky.
"""

import logging
from collections.abc import Callable, Mapping

from tickbridge.common.statistics import Score
from tickbridge.common.text import number
from tickbridge.train.learner import Learner

# After a miss, the run's steps must grow by this factor, so that looks cost little and luck has
# few chances. A look that ran out of time is dearer.
_GROWTH_AFTER_MISS, _GROWTH_AFTER_TIMEOUT = 1.15, 1.5
_ROUNDING = 1e-6  # Rewards are summed as 32-bit floats.

_log = logging.getLogger("tickbridge")


class Goal:
    """
    Attributes:
        confirmed: By behavior, the score that showed it; empty until all have reached theirs.
    """

    def __init__(self, learners: Mapping[str, Learner]) -> None:
        self._learners = learners
        self.confirmed: dict[str, Score] = {}
        self._last: dict[str, Score | None] = {}
        self._look_at = 0.0

    @property
    def is_open(self) -> bool:
        """There is a return to reach, and it has not been confirmed."""
        return bool(self._targets()) and not self.confirmed

    def is_worth_a_look(self, steps: float) -> bool:
        targets = self._targets()
        return (
            bool(targets)
            and steps >= self._look_at
            and all(
                (latest := learner.selection.latest) and latest.mean >= _least(target)
                for learner, target in targets.items()
            )
        )

    def confirm(self, measure: Callable[[Learner], Score | None], steps: int) -> bool:
        """The whole 95% confidence interval of each return must lie at its target or above."""
        scores = {}
        for learner, target in self._targets().items():
            score = self._last[learner.spec.name] = measure(learner)
            if score is None or score.interval()[0] < _least(target):
                self._look_at = steps * (_GROWTH_AFTER_MISS if score else _GROWTH_AFTER_TIMEOUT)
                return False
            scores[learner] = score
        for learner, score in scores.items():
            name, selection = learner.spec.name, learner.selection
            selection.judge(score, score, verdict=False)  # This policy is the one to use.
            self.confirmed[name] = score
            _log.info(
                "'%s' has reached a return of %s: on fresh seeds it scored %s.",
                *(name, number(self._targets()[learner]), score),
            )
        return True

    def describe_miss(self) -> str:
        """For a run that has ended at another limit. It is empty if there was no goal."""
        if not self.is_open:
            return ""
        parts = []
        for learner, target in self._targets().items():
            name = learner.spec.name
            if score := self._last.get(name) or learner.selection.latest:
                seen = f"last scored {score}"
            else:
                seen = "has ended too few episodes for a score"
            if name in self._last and self._last[name] is None:
                seen += ", and its episodes took too long to confirm that"
            parts.append(f"'{name}' was to reach {number(target)}, and {seen}")
        return (
            f"The run ended at its limit, and its return was not confirmed: {'; '.join(parts)}. Go "
            "on with --resume, and more --steps or --minutes."
        )

    def _targets(self) -> dict[Learner, float]:
        return {
            learner: learner.settings.until_return
            for learner in self._learners.values()
            if learner.settings.until_return is not None
        }


def _least(target: float) -> float:
    return target - _ROUNDING * abs(target)
