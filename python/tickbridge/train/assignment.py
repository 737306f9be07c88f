"""Who plays each behavior of a game in training: a learner, a fixed policy, or the game itself."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec, read_spec
from tickbridge.errors import InputError
from tickbridge.policy.base import Policy
from tickbridge.policy.loading import Source
from tickbridge.policy.metadata import layout_changes
from tickbridge.policy.options import PolicyOptions
from tickbridge.running.serving.table import PolicyTable, own_model
from tickbridge.train.budget import Budget
from tickbridge.train.demonstrations import DemoFile, Imitation
from tickbridge.train.learner import Ability, Learner
from tickbridge.train.self_play import SelfPlay
from tickbridge.train.settings import absolute_source, resolve
from tickbridge.train.transfer import take_weights

if TYPE_CHECKING:
    from torch import nn

Encoders: TypeAlias = "nn.Module | Mapping[str, nn.Module] | None"

_LEFT_TO_ITSELF = Actions(heuristic=True)
_PATIENCE = 1000  # batches of other behaviors, before the first one that can learn

_log = logging.getLogger("tickbridge")


def as_policy(act: Callable[[Batch], Actions]) -> Policy:
    return cast("Policy", SimpleNamespace(act=act))


class PolicyAssignment:
    """
    Args:
        chosen: The checked settings.
        fixed: The policies of the behaviors that are not to be trained.
        donors: Another run's behaviors, as it saved them, to take the first weights from.

    Attributes:
        learners: By behavior. One is added when its behavior first appears.
        abilities: Those of the whole run, which see every learner's updates.
    """

    def __init__(
        self,
        chosen: Mapping[str, Any],
        budget: Budget,
        fixed: Mapping[str, Source],
        encoders: Encoders,
        donors: list[dict[str, Any]],
    ) -> None:
        self._chosen, self._budget, self.encoders, self._donors = chosen, budget, encoders, donors
        settings = resolve(chosen)
        self._fixed = PolicyTable(dict(fixed.items()), PolicyOptions(seed=settings.seed))
        every = [settings, *(resolve(chosen, name) for name in settings.behaviors)]
        self._demos = {path: DemoFile(path) for each in every for path in each.demos}
        self._named = {*fixed, *settings.behaviors}
        self._named |= {*encoders} if isinstance(encoders, Mapping) else set()
        self._others: dict[str, Policy] = {}
        self._other_batches = 0
        self._has_learner = False
        self.learners: dict[str, Learner] = {}
        self.self_play = None
        self.abilities: list[Ability] = []
        if settings.self_play:
            self.self_play = SelfPlay(self.learners, settings.seed + budget.steps_before)
            self.abilities.append(self.self_play.guide)

    @property
    def fixed_behaviors(self) -> set[str]:
        return {*self._fixed.named_behaviors}

    def forget(self, engine: int | None) -> None:
        """Drops the episodes that a lost engine left unfinished, or that a reset left in all."""
        for learner in self.learners.values():
            learner.experience.forget(engine)
            learner.selection.forget(engine)
        if self.self_play:
            self.self_play.forget(engine)

    def restore(self, behaviors: list[dict[str, Any]]) -> None:
        specs = [read_spec(each["spec"]) for each in behaviors]
        for spec, saved in zip(specs, behaviors, strict=True):
            if saved["custom_encoder"] != (self._encoder(spec.name) is not None):
                raise InputError(
                    f"'{spec.name}' began {'with' if saved['custom_encoder'] else 'without'} an "
                    "encoder of your own. Resume it in the same way, with tickbridge.train()."
                )
            learner = self._make_learner(spec, {each.name for each in specs}, saved["steps"])
            learner.restore(saved)
            learner.refresh()
            self.learners[spec.name] = learner

    def needs_learner(self, spec: BehaviorSpec) -> bool:
        """The behavior is to be trained, and this run has not trained it yet."""
        return self._is_trained(spec) and spec.name not in self.learners

    def add_learner(self, spec: BehaviorSpec, in_game: set[str]) -> None:
        learner = self._make_learner(spec, in_game)
        self._take_weights(learner, in_game)
        if learner.imitation:
            learner.imitation.clone()
        learner.refresh()
        self.learners[spec.name] = learner

    def policy_for(self, spec: BehaviorSpec) -> Policy:
        if not self._is_trained(spec):
            self._others[spec.name] = self._make_other_policy(spec)
            return as_policy(partial(self._play_other, spec))
        learner, self._has_learner = self.learners[spec.name], True
        if changes := layout_changes(learner.spec, spec):
            raise InputError(
                f"Behavior '{spec.name}' has changed since its training began: "
                f"{'; '.join(changes)}. Undo the change, or keep what it has learned: give "
                "this run's folder as --init-from, with another --out."
            )
        return as_policy(partial(self.self_play.act, learner)) if self.self_play else learner

    def other_policy(self, spec: BehaviorSpec) -> Policy | None:
        """That of a behavior that is not trained."""
        return None if self._is_trained(spec) else self._others.get(spec.name)

    def describe_unused(self, in_game: set[str]) -> str:
        """What was given for a behavior that has not appeared."""
        has = f"The game has {', '.join(map(repr, sorted(in_game)))}."
        if names := sorted(self._named - in_game):
            return f"The behavior '{names[0]}' has not appeared. {has} Check the name."
        for demo in self._demos.values():
            if not demo.is_used:
                shows = ", ".join(map(repr, demo.behaviors)) or "nothing"
                return f"{demo.path} shows {shows}, which fits no behavior in training. {has}"
        return ""

    def _is_trained(self, spec: BehaviorSpec) -> bool:
        can_learn = bool(spec.sensors and (spec.continuous_actions or spec.discrete_branches))
        return can_learn and spec.trainable and spec.name not in self._fixed.named_behaviors

    def _make_other_policy(self, spec: BehaviorSpec) -> Policy:
        if spec.name in self._fixed.named_behaviors:
            return self._fixed(spec)
        if policy := own_model(spec):
            _log.info("'%s' has a model of its own, %s, and is not trained.", spec.name, spec.model)
            return policy
        if spec.trainable:
            _log.warning("'%s' has no sensors or no actions, so it uses its heuristic.", spec.name)
        return as_policy(lambda batch: _LEFT_TO_ITSELF)

    def _play_other(self, spec: BehaviorSpec, batch: Batch) -> Actions:
        self._other_batches += 1
        if self._other_batches > _PATIENCE and not self._has_learner:
            raise InputError(
                "There is nothing to train: a behavior needs a sensor, an action and no policy of "
                f"its own. Only '{spec.name}' and its like have played, and it has {spec}."
            )
        return self._others[spec.name].act(batch)

    def _encoder(self, behavior: str) -> "nn.Module | None":
        encoders = self.encoders
        return encoders.get(behavior) if isinstance(encoders, Mapping) else encoders

    def _make_learner(self, spec: BehaviorSpec, in_game: set[str], steps: int = 0) -> Learner:
        settings, encoder = resolve(self._chosen, spec.name), self._encoder(spec.name)
        learner = Learner(spec, settings, self._budget, encoder, self.abilities, steps)
        if tables := [t for path in settings.demos if (t := self._demos[path].read(spec, in_game))]:
            learner.imitation = Imitation(learner.algorithm, tables)
        return learner

    def _take_weights(self, learner: Learner, in_game: set[str]) -> None:
        """From the donor of its name; or, if there is one behavior on each side, from that."""
        name, source = learner.spec.name, learner.settings.init_from
        donors = [each for each in self._donors if each["spec"]["name"] == name]
        donors = donors or (self._donors if len(self._donors) == len(in_game) == 1 else [])
        if donors:
            take_weights(learner, donors[0], self._encoder(name))
        elif self._donors:
            _log.warning("%s has no behavior '%s', which starts from nothing.", source, name)


def portable(fixed: Mapping[str, Source]) -> dict[str, str]:
    """The sources that a checkpoint can remember, so that they hold from any folder."""
    return {
        name: absolute_source(source)
        for name, source in fixed.items()
        if isinstance(source, str | Path)
    }
