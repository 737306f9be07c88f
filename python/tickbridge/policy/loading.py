"""From a policy's source to a policy."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tickbridge.batch import Batch
from tickbridge.policy.base import Policy
from tickbridge.policy.builtin import HeuristicPolicy, RandomPolicy
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.scripted import ScriptedPolicy, check_callable, import_policy
from tickbridge.specs import BehaviorSpec

Source = str | os.PathLike[str] | Policy | Callable[[Batch], Any] | type


def load_policy(
    source: Source,
    spec: BehaviorSpec,
    *,
    deterministic: bool = False,
    seed: int | None = None,
    mapping: Mapping[str, str] | None = None,
    providers: Sequence[str] = (),
    threads: int = 1,
    watch: bool = False,
) -> Policy:
    """Returns a policy for one behavior.

    Args:
        source: An ONNX file, "random", "heuristic", a function of a batch, an object with
            `act(batch)`, a class of such objects, or `FILE.py:NAME` or `MODULE:NAME` for one of
            the last three.
        spec: The behavior, from `Hub.behaviors`.
        deterministic: A model takes its most likely action instead of sampling.
        seed: Makes sampling repeat, inside a model's graph too.
        mapping: Roles for a model's inputs and outputs, by name, where its convention leaves
            them open or has them wrong: `{"x": "rays+vector", "y": "@logits"}`.
        providers: ONNX Runtime's execution providers, best first. The default is the CPU.
        threads: How many threads ONNX Runtime may use for one call.
        watch: Swap the model in again whenever its file changes.

    Raises:
        InputError: The source is missing or broken, or does not fit the behavior.
    """
    options = PolicyOptions(
        deterministic=deterministic,
        seed=seed,
        mapping=mapping or {},
        providers=(providers,) if isinstance(providers, str) else tuple(providers),
        threads=threads,
        watch=watch,
    )
    return OpenedSource(source, options).policy_for(spec)


class OpenedSource:
    """A source that has been read and checked as far as it can be without a game.

    Attributes:
        tensor_names: The names that a mapping may use. Empty unless the source is a model.
    """

    def __init__(self, source: Source, options: PolicyOptions) -> None:
        self._options = options
        self.tensor_names: frozenset[str] = frozenset()
        self._make: Callable[[BehaviorSpec, PolicyOptions], Policy]
        if not isinstance(source, str | os.PathLike):
            self._open_script(source)
        elif source == "random":
            self._make = lambda spec, options: RandomPolicy(spec, options.seed)
        elif source == "heuristic":
            self._make = lambda spec, options: HeuristicPolicy()
        elif (script := import_policy(os.fspath(source))) is not None:
            self._open_script(script)
        else:
            self._open_model(Path(source).expanduser())

    def policy_for(self, spec: BehaviorSpec, mapping: Mapping[str, str] | None = None) -> Policy:
        """Returns a new policy, with its own memory and random stream."""
        options = self._options if mapping is None else replace(self._options, mapping=mapping)
        return self._make(spec, options)

    def _open_script(self, script: object) -> None:
        check_callable(script)
        self._make = lambda spec, options: ScriptedPolicy(script, spec)

    def _open_model(self, path: Path) -> None:
        # These import onnx and ONNX Runtime, which other policies should not wait for.
        from tickbridge.policy.model import Model
        from tickbridge.policy.model_policy import ModelPolicy
        from tickbridge.policy.sessions import check_runtime_options
        from tickbridge.policy.watching import WatchedPolicy

        check_runtime_options(self._options)
        model = Model(path)
        self.tensor_names = frozenset([*model.inputs, *model.outputs])
        kind = WatchedPolicy if self._options.watch else ModelPolicy
        self._make = lambda spec, options: kind(model, spec, options)
