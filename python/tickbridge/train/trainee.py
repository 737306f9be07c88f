"""One behavior in training: it answers batches, and learns whenever it has a rollout."""

import dataclasses
from collections import deque
from collections.abc import Callable
from statistics import fmean
from typing import Any, Self

from tickbridge.batch import Actions, Batch
from tickbridge.errors import InputError
from tickbridge.specs import BehaviorSpec, SensorSpec
from tickbridge.train.algorithms import ALGORITHMS
from tickbridge.train.experience import Experience
from tickbridge.train.export import RESERVED_NAMES
from tickbridge.train.learner import Figures
from tickbridge.train.sampler import Sampler
from tickbridge.train.settings import Settings

RECENT_EPISODES = 100


class Trainee:
    """A learner, with its sampler, its experience and its record.

    Attributes:
        steps: Its agents' decisions.
        recent: The return and length of its last episodes.
        figures: Those of its last update.
        curve: `(steps, mean return)`, which the log adds to.
    """

    def __init__(self, spec: BehaviorSpec, settings: Settings, steps: int = 0) -> None:
        for sensor in spec.sensors:
            if sensor.name in RESERVED_NAMES or sensor.name.startswith("/"):
                raise InputError(
                    f"Behavior '{spec.name}' has a sensor named '{sensor.name}', a name that its "
                    "model needs for something else. Rename the sensor."
                )
        self.spec = spec
        self.learner = learner = ALGORITHMS[settings.algo](spec, settings, steps)
        self.experience = Experience(spec)
        self._sampler = Sampler(learner.actor, learner.random, learner.threads)
        self._rollout, self._horizon = settings.rollout, settings.horizon
        self.steps = steps
        self.episodes = 0
        self.updates = 0
        self.recent: deque[tuple[float, int]] = deque(maxlen=RECENT_EPISODES)
        self.figures: Figures = {}
        self.curve: list[tuple[int, float]] = []

    @property
    def mean_return(self) -> float | None:
        return fmean(total for total, _ in self.recent) if self.recent else None

    def answer(self, batch: Batch, learning_rate: Callable[[], float]) -> Actions | None:
        """Learning comes between seeing a batch and answering it, so no answer is out of date."""
        experience, ended = self.experience, batch.ended
        experience.observe(batch)
        if len(ended.agent_id):
            outcomes = zip(ended.episode_return.tolist(), ended.length.tolist(), strict=True)
            played = [outcome for outcome in outcomes if outcome[1]]
            self.recent.extend(played)
            self.episodes += len(played)
        fresh = experience.fresh
        if fresh >= self._rollout and fresh >= self._horizon * experience.agents:
            self.learn(learning_rate())
        if not (rows := len(batch.agent_id)):
            return None
        self.steps += rows
        return self._sampler.act(batch, experience)

    def learn(self, learning_rate: float) -> None:
        rollout = self.experience.take(whole_episodes=self.learner.whole_episodes)
        if rollout is not None:
            self.figures = self.learner.learn(rollout, learning_rate)
            self.updates += 1
            self._sampler.refresh()

    def saved(self) -> dict[str, Any]:
        return {
            "spec": dataclasses.asdict(self.spec),
            "tensors": dict(self.learner.state.state_dict()),
            "steps": self.steps,
            "episodes": self.episodes,
            "updates": self.updates,
            "recent": list(self.recent),
            "curve": self.curve,
        }

    @classmethod
    def restored(cls, saved: dict[str, Any], settings: Settings) -> Self:
        sensors = tuple(SensorSpec(**sensor) for sensor in saved["spec"]["sensors"])
        trainee = cls(
            BehaviorSpec(**saved["spec"] | {"sensors": sensors}), settings, saved["steps"]
        )
        trainee.learner.state.load_state_dict(saved["tensors"])
        trainee._sampler.refresh()
        trainee.episodes, trainee.updates = saved["episodes"], saved["updates"]
        trainee.recent.extend(saved["recent"])
        trainee.curve = saved["curve"]
        return trainee
