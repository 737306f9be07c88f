"""How a run stands, as plain values: what a callback is given."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from tickbridge.train.run import Run


@dataclass(frozen=True)
class BehaviorProgress:
    """
    Attributes:
        mean_return: Of its last 100 episodes, as is `mean_length`; `None` until one has ended.
        metrics: Those of its last update, by their names in the log.
    """

    steps: int
    episodes: int
    updates: int
    mean_return: float | None
    mean_length: float | None
    metrics: dict[str, float]


@dataclass(frozen=True)
class Progress:
    """A copy, which may be kept. `dataclasses.asdict` makes it fit for JSON.

    Attributes:
        steps: The agent steps of all trained behaviors, those before a resume included.
        seconds: Since this process began to train.
        share_done: From 0 to 1, of the limit that is nearer.
        goal_reached: Play on fresh seeds has confirmed `until_return`.
        lesson: Counted from 1, if the run has lessons.
        elo: In self-play, as is `score_against_heuristic`.
    """

    steps: int
    seconds: float
    share_done: float
    behaviors: dict[str, BehaviorProgress]
    goal_reached: bool
    lesson: int | None
    elo: float | None
    score_against_heuristic: float | None

    @classmethod
    def of(cls, run: "Run") -> Self:
        budget, self_play = run.budget, run.assignment.self_play
        behaviors = {
            name: BehaviorProgress(
                *(each.steps, each.episodes, each.updates, each.mean_return, each.mean_length),
                {key: float(value) for key, value in each.metrics.items()},
            )
            for name, each in run.trained.items()
        }
        return cls(
            *(budget.steps, budget.seconds, budget.share_done, behaviors),
            goal_reached=bool(run.goal.confirmed),
            lesson=run.lessons.index + 1 if run.lessons else None,
            elo=self_play.elo if self_play else None,
            score_against_heuristic=self_play.against_heuristic if self_play else None,
        )
