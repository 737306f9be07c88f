"""Which policy plays which behavior."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError
from tickbridge.policy.base import Policy
from tickbridge.policy.loading import OpenedSource, Source, load_policy
from tickbridge.policy.options import PolicyOptions
from tickbridge.recording.layout import MAGIC
from tickbridge.recording.playback import Playback

_log = logging.getLogger("tickbridge")


def is_recording(source: Source) -> bool:
    """By its name, or else by its first bytes."""
    if not isinstance(source, str | os.PathLike):
        return False
    with suppress(OSError, ValueError):
        if Path(source).is_file():
            with Path(source).open("rb") as file:
                if file.read(len(MAGIC)) == MAGIC:
                    return True
    return os.fspath(source).endswith(".tbrec")


def own_model(spec: BehaviorSpec) -> Policy | None:
    """The model that the game itself gives a behavior, as Godot RL Agents' games can."""
    if not spec.model:
        return None
    if not Path(spec.model).is_file():
        _log.warning(
            "'%s' has a model of its own, %s, but that file is missing, so it is not played by it.",
            *(spec.name, spec.model),
        )
        return None
    return load_policy(Path(spec.model), spec, deterministic=True)


class PolicyTable:
    """Policies by behavior; the key None stands for those with no entry and no model of their own.

    Every source is read at once, so that a missing or broken one is refused before a game starts.
    `mappings` has the same keys; its None entry goes to each model that has the tensor.

    Attributes:
        playbacks: The sources that are recordings, by path.
    """

    def __init__(
        self,
        sources: Mapping[str | None, Source],
        options: PolicyOptions | None = None,
        mappings: Mapping[str | None, Mapping[str, str]] | None = None,
    ) -> None:
        self.playbacks = {
            source: Playback(source) for source in map(str, filter(is_recording, sources.values()))
        }
        self._sources = {
            behavior: self.playbacks.get(str(source))
            or OpenedSource(source, options or PolicyOptions())
            for behavior, source in sources.items()
        }
        self._mappings = mappings or {}
        for behavior, mapping in self._mappings.items():
            models = self._sources.values() if behavior is None else [self._source_for(behavior)]
            known = frozenset[str]().union(*(model.tensor_names for model in models))
            for tensor in mapping:
                if known.isdisjoint({tensor, f"{tensor}:0"}):
                    raise InputError(
                        f"The mapping names '{tensor}', which is not one of the model's inputs "
                        f"and outputs ({', '.join(sorted(known)) or 'there is no model'})."
                    )

    @property
    def named_behaviors(self) -> list[str]:
        """The behaviors that have an entry of their own."""
        return [name for name in {**self._sources, **self._mappings} if name is not None]

    def __call__(self, spec: BehaviorSpec) -> Policy:
        """Returns a new policy for the behavior."""
        if spec.name not in self._sources and (own := own_model(spec)):
            return own
        source = self._source_for(spec.name)
        shared = {
            tensor: role
            for tensor, role in self._mappings.get(None, {}).items()
            if not source.tensor_names.isdisjoint({tensor, f"{tensor}:0"})
        }
        return source.policy_for(spec, {**shared, **self._mappings.get(spec.name, {})} or None)

    def _source_for(self, behavior: str) -> OpenedSource | Playback:
        source = self._sources.get(behavior) or self._sources.get(None)
        if source is None:
            named = ", ".join(f"'{name}'" for name in self._sources)
            raise InputError(
                f"The behavior '{behavior}' has no policy; there is one only for {named}. Check "
                f"the names, or add {behavior}=FILE, {behavior}=random or {behavior}=heuristic."
            )
        return source
