"""One behavior in training: it answers batches, and learns whenever it has a rollout."""

import dataclasses
from collections import deque
from collections.abc import Callable, Sequence
from itertools import compress
from statistics import fmean
from typing import TYPE_CHECKING, Any

from tickbridge.bridge.batch import Actions, Batch, Ended
from tickbridge.bridge.specs import BehaviorSpec, spec_fields
from tickbridge.errors import InputError
from tickbridge.running.serving.tally import played
from tickbridge.train.algorithms import ALGORITHMS
from tickbridge.train.algorithms.base import Metrics, Objective
from tickbridge.train.budget import Budget
from tickbridge.train.curiosity import Curiosity
from tickbridge.train.demonstrations import Imitation
from tickbridge.train.diagnosis import Diagnosis
from tickbridge.train.experience import Experience
from tickbridge.train.export import MEMORY_NAMES, RESERVED_NAMES
from tickbridge.train.reward_scale import RewardScale
from tickbridge.train.rollout import Rollout
from tickbridge.train.sampler import Sampler
from tickbridge.train.selection import Selection
from tickbridge.train.settings import TrainingSettings

if TYPE_CHECKING:
    from torch import nn

RECENT_EPISODES = 100
_LAST_SHARE_OF_RATE = 0.1
ENTROPY = 0.005
_MIN_LOOKAHEAD, _MAX_LOOKAHEAD = 100, 1000  # decisions; 1 / (1 - gamma)
_TAUGHT_AFTER = 10  # informative rollouts
_NO_ROWS = Actions()

# Sees each rollout before its update, and may change what that aims at.
Ability = Callable[["Learner", Rollout, Objective], None]


class Learner:
    """An algorithm, with its sampler, its experience and its record. It is a `Policy`.

    Attributes:
        steps: Its agents' decisions.
        steps_in_open_episodes: Those of them, since a resume, whose episodes have not ended.
        recent: The return and length of its last episodes.
        metrics: Those of its last update.
        curve: `(steps, mean return)`, which the log adds to.
        after_next_update: Is given that update's rollout, once.
        on_rollout: On a cluster's node, takes each rollout in place of an update.
        on_batch: Sees each batch that is counted.
    """

    def __init__(
        self,
        spec: BehaviorSpec,
        settings: TrainingSettings,
        budget: Budget,
        encoder: "nn.Module | None" = None,
        abilities: Sequence[Ability] = (),
        steps: int = 0,
    ) -> None:
        reserved = (*RESERVED_NAMES, *(MEMORY_NAMES if settings.memory else ()))
        for sensor in spec.sensors:
            if sensor.name in reserved or sensor.name.startswith("/"):
                raise InputError(
                    f"Behavior '{spec.name}' has a sensor named '{sensor.name}', a name that its "
                    "model needs for something else. Rename the sensor."
                )
        self.spec, self.settings, self._budget = spec, settings, budget
        self._abilities = abilities
        self.algorithm = algorithm = ALGORITHMS[settings.algo](spec, settings, steps, encoder)
        self.actor = algorithm.actor
        self.curiosity = Curiosity(algorithm) if settings.curiosity else None
        self.imitation: Imitation | None = None
        self.sampler = Sampler(self.actor, algorithm.random, algorithm.threads)
        self.experience = Experience(spec, self.actor.state_size)
        self.selection = Selection(spec.name)
        self.diagnosis = Diagnosis(spec.name)
        self.reward_scale = RewardScale()
        self.after_next_update: Callable[[Rollout], None] | None = None
        self.on_rollout: Callable[[Rollout], None] | None = None
        self.on_batch: Callable[[Batch], None] | None = None
        self.steps = steps
        self.episodes = self.steps_in_open_episodes = 0
        self.updates = 0
        self._informative_rollouts = 0
        self.recent: deque[tuple[float, int]] = deque(maxlen=RECENT_EPISODES)
        self._terminated_lengths: deque[int] = deque(maxlen=RECENT_EPISODES)
        self.gamma = self._choose_gamma()
        self.metrics: Metrics = {}
        self.curve: list[tuple[int, float]] = []

    @property
    def mean_return(self) -> float | None:
        return fmean(total for total, _ in self.recent) if self.recent else None

    @property
    def mean_length(self) -> float | None:
        return fmean(length for _, length in self.recent) if self.recent else None

    def act(self, batch: Batch) -> Actions:
        self.count(batch)
        return self.play(batch)

    def count(self, batch: Batch) -> None:
        """Adds a batch to the record, whoever plays it."""
        self.count_steps(len(batch.agent_id))
        if len(batch.ended.agent_id):
            self.count_episodes(batch.ended)
        if self.on_batch:
            self.on_batch(batch)

    def count_steps(self, steps: int) -> None:
        self.steps += steps
        self.steps_in_open_episodes += steps
        self._budget.steps += steps

    def count_episodes(self, ended: Ended) -> None:
        lengths, counts = ended.length.tolist(), played(ended).tolist()
        self.recent.extend(
            compress(zip(ended.episode_return.tolist(), lengths, strict=True), counts)
        )
        self.episodes += sum(counts)
        self.steps_in_open_episodes -= sum(lengths)
        self._terminated_lengths.extend(compress(lengths, (~ended.truncated).tolist()))
        self.diagnosis.note_ends(ended)

    def play(self, batch: Batch) -> Actions:
        """Learning comes between seeing a batch and answering it, so no answer is out of date."""
        experience, states, settings = self.experience, self.sampler.states, self.settings
        rows = len(batch.agent_id)
        if len(batch.ended.agent_id):
            experience.end(batch.ended, states.recall(batch.ended) if states else None)
        if rows:
            experience.observe(batch, states.recall(batch) if states else None)
        fresh = experience.fresh
        if fresh >= settings.rollout and fresh >= settings.horizon * experience.agents:
            self.learn()
        self.selection.watch(batch)
        if not rows:
            return _NO_ROWS
        actions, columns = self.sampler.draw(batch)
        experience.record(columns)
        return actions

    def learn(self) -> None:
        rollout = self.experience.take(whole_episodes=self.algorithm.whole_episodes)
        if rollout is not None:
            (self.on_rollout or self.learn_from)(rollout)

    def learn_from(self, rollout: Rollout) -> None:
        self.diagnosis.note_rollout(rollout)
        self.diagnosis.note_score(self.selection.latest)
        # With demonstrations and nothing else to go by, an update could only wear the clone down.
        if self.diagnosis.was_rewarded or self.curiosity or not self.imitation:
            self._update(rollout)
        self.updates += 1
        self.refresh()

    def learn_the_rest(self) -> None:
        """Learns from a last rollout that is nearly full, or that is the only one."""
        if self.is_worth_an_update(self.experience.fresh):
            self.learn()

    def is_worth_an_update(self, steps: int) -> bool:
        return not self.updates or 2 * steps >= self.settings.rollout

    def follow_settings(self, now: BehaviorSpec) -> None:
        """Makes its files record the game's settings as they are now, such as a ray's length."""
        self.spec = self.actor.spec = dataclasses.replace(self.spec, settings=now.settings)

    def refresh(self) -> None:
        """Call it when the actor has changed."""
        self.sampler.refresh()
        self.selection.note_policy(self.actor, self.steps, self.updates, self.episodes)

    def saved(self) -> dict[str, Any]:
        return {
            "spec": spec_fields(self.spec),
            "tensors": self.algorithm.snapshot(),
            "custom_encoder": self.actor.encoder.custom is not None,
            "curiosity": self.curiosity and self.curiosity.snapshot(),
            "imitation_weight": self.imitation and self.imitation.weight,
            "selection": self.selection.saved(),
            "reward_reach": self.reward_scale.reach,
            "steps": self.steps,
            "episodes": self.episodes,
            "updates": self.updates,
            "recent": list(self.recent),
            "terminated_lengths": list(self._terminated_lengths),
            "curve": self.curve,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.algorithm.restore(saved["tensors"])
        if self.curiosity and saved["curiosity"]:
            self.curiosity.restore(saved["curiosity"])
        if self.imitation and saved["imitation_weight"]:
            self.imitation.weight = saved["imitation_weight"]
        self.selection.restore(saved["selection"])
        self.reward_scale.reach = saved.get("reward_reach", 0.0)
        self.episodes, self.updates = saved["episodes"], saved["updates"]
        self.recent.extend(saved["recent"])
        self._terminated_lengths.extend(saved["terminated_lengths"])
        self.curve = saved["curve"]

    def _choose_gamma(self) -> float:
        """Unless it is set, the discount lets a first step feel how its episode terminates."""
        if self.settings.gamma is not None:
            return self.settings.gamma
        length = fmean(self._terminated_lengths) if self._terminated_lengths else 0
        return 1 - 1 / min(max(2 * length, _MIN_LOOKAHEAD), _MAX_LOOKAHEAD)

    def _update(self, rollout: Rollout) -> None:
        settings, algorithm, normalisers = self.settings, self.algorithm, self.actor.normalisers
        algorithm.backend.use_threads(algorithm.threads)
        decay = 1 - (1 - _LAST_SHARE_OF_RATE) * self._budget.share_of_steps
        entropy = ENTROPY if settings.entropy is None else settings.entropy
        self.gamma = self._choose_gamma()
        objective = Objective(settings.learning_rate * decay, self.gamma, entropy, entropy)
        # An update should see the observations as the sampler did, so the normalisers move after
        # it. The first policy ignores what it sees, and there they can move at once.
        obs, is_first = rollout.obs, normalisers.are_new
        if is_first:
            normalisers.update(obs)
        normalisers.measure_new(obs)  # The policy ignores those too.
        objective.reward_limit = self.reward_scale.limit(rollout.reward, self.steps)
        # Until rewards have taught the critic something, its advantages are noise. Standardised,
        # they would make the policy sure of some habit before chance has found the goal.
        self._informative_rollouts += rollout.is_informative
        is_noise = not rollout.is_informative and self._informative_rollouts < _TAUGHT_AFTER
        objective.holds_actor = is_noise and not (self.curiosity or self.imitation)
        metrics = {"learning_rate": objective.learning_rate, "gamma": objective.gamma}
        if self.curiosity:
            metrics |= self.curiosity.guide(rollout, objective, self._budget.share_done)
        if self.imitation:
            metrics |= self.imitation.guide(objective, has_declined=self.selection.has_declined())
        for ability in self._abilities:
            ability(self, rollout, objective)
        self.metrics = metrics | algorithm.update(rollout, objective)
        if objective.afterwards:
            objective.afterwards()
        if self.after_next_update:
            self.after_next_update(rollout)
            self.after_next_update = None
        if not is_first:
            normalisers.update(obs)
