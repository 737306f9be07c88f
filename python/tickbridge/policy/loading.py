"""From a policy's source to a policy."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tickbridge.bridge.batch import Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.validation import Fraction, checked
from tickbridge.errors import InputError
from tickbridge.policy.base import Policy
from tickbridge.policy.builtin import GamePolicy, HeuristicPolicy, RandomPolicy
from tickbridge.policy.files import is_exported
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.scripted import ScriptedPolicy, check_callable, import_policy
from tickbridge.policy.watching import Reloadable, WatchedPolicy

if TYPE_CHECKING:
    from tickbridge.policy.exported import PolicyFile
    from tickbridge.policy.model import Model

_File = TypeVar("_File", "Model", "PolicyFile")
Source = str | os.PathLike[str] | Policy | Callable[[Batch], Any] | type


def load_policy(
    source: Source,
    spec: BehaviorSpec,
    *,
    deterministic: bool = False,
    skill: float = 1.0,
    seed: int | None = None,
    mapping: Mapping[str, str] | None = None,
    providers: Sequence[str] = (),
    threads: int = 1,
    watch: bool = False,
) -> Policy:
    """Returns a policy for one behavior.

    Args:
        source: An ONNX or .tbpolicy file, "random", "heuristic", "game" (what the game does with
            no hub), a function of a batch, an object with `act(batch)`, a class of such objects,
            or `FILE.py:NAME` or `MODULE:NAME` for one of the last three.
        spec: The behavior, from `Hub.behaviors`.
        deterministic: A model takes its most likely action instead of sampling.
        skill: From 0 to 1, as an agent's `skill`. It weakens a .tbpolicy file; an ONNX model is
            refused below 1.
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
        skill=checked(Fraction, skill, "skill"),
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
        elif source == "game":
            self._make = lambda spec, options: GamePolicy()
        elif (script := import_policy(os.fspath(source))) is not None:
            self._open_script(script)
        elif is_exported(path := Path(source).expanduser()):
            self._open_exported(path)
        elif options.skill < 1:
            raise InputError(
                f"Only a .tbpolicy file has a skill, and {source} is not one. `train` writes one "
                "beside each model, and `tickbridge export` makes one from any other."
            )
        else:
            self._open_model(path)

    def policy_for(self, spec: BehaviorSpec, mapping: Mapping[str, str] | None = None) -> Policy:
        """Returns a new policy, with its own memory and random stream."""
        options = self._options if mapping is None else replace(self._options, mapping=mapping)
        return self._make(spec, options)

    def _open_script(self, script: object) -> None:
        check_callable(script)
        self._make = lambda spec, options: ScriptedPolicy(script, spec)

    def _open_exported(self, path: Path) -> None:
        from tickbridge.policy.exported import ExportedPolicy, PolicyFile

        self._open_file(PolicyFile(path), PolicyFile, ExportedPolicy)

    def _open_model(self, path: Path) -> None:
        # These import onnx and ONNX Runtime, which other policies should not wait for.
        from tickbridge.policy.model import Model
        from tickbridge.policy.model_policy import ModelPolicy
        from tickbridge.policy.sessions import check_runtime_options

        check_runtime_options(self._options)
        model = Model(path)
        self.tensor_names = frozenset([*model.inputs, *model.outputs])
        self._open_file(model, Model, ModelPolicy)

    def _open_file(
        self,
        file: _File,
        read: Callable[[Path], _File],
        play: Callable[[_File, BehaviorSpec, PolicyOptions], Reloadable],
    ) -> None:
        def make(spec: BehaviorSpec, options: PolicyOptions) -> Policy:
            policy, path = play(file, spec, options), file.path
            if not options.watch:
                return policy
            return WatchedPolicy(
                policy, path, file.stamp, lambda: play(read(path), spec, options), spec.name
            )

        self._make = make
