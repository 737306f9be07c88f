"""Unity ML-Agents' exports: version 2 from TensorFlow or PyTorch, and version 3."""

import logging
import re
from collections.abc import Collection

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.policy import roles
from tickbridge.policy.conventions.base import Convention
from tickbridge.policy.model import Model
from tickbridge.policy.sensors import ImageLayout

_OBSERVATION = re.compile(r"vector_observation|(visual_observation|obs)_(\d+)")
_ACTION_OUTPUTS = (
    "continuous_actions",
    "discrete_actions",
    "deterministic_continuous_actions",
    "deterministic_discrete_actions",
    "action",
)
_log = logging.getLogger("tickbridge")


class MlAgents(Convention):
    name = "ml-agents"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._tensorflow = any(name.endswith(":0") for name in model.inputs)
        version = model.constant("version_number")
        self._version = int(version[0]) if version else None

    @staticmethod
    def claims(model: Model) -> bool:
        observes = any(_OBSERVATION.fullmatch(tensor.stem) for tensor in model.inputs.values())
        versioned = model.constant("version_number") is not None
        return bool(model.output_named(*_ACTION_OUTPUTS)) and (observes or versioned)

    def title(self) -> str:
        version = f" version {self._version}" if self._version else ""
        return f"ML-Agents{version} ({'TensorFlow' if self._tensorflow else 'PyTorch'})"

    def input_roles(self) -> dict[str, str]:
        known = {
            "action_masks": roles.MASK,
            "epsilon": roles.NOISE,
            "prev_action": roles.PREVIOUS_ACTION,
            "sequence_length": roles.ONES,
        }
        # The tensors decide, because `memory_size` can say 0 in a recurrent model.
        for suffix in ("", "_h", "_c"):
            if output := self.model.output_named(f"recurrent_out{suffix}"):
                known[f"recurrent_in{suffix}"] = roles.MEMORY + output
        return self._inputs_by_stem(known)

    def output_roles(self, deterministic: bool) -> dict[str, str]:
        discrete = roles.LOGITS if self._version == 2 else roles.DISCRETE
        found = {}
        for stem, role in (
            ("continuous_actions", roles.CONTINUOUS),
            ("discrete_actions", discrete),
        ):
            choices = (stem, f"deterministic_{stem}")
            if output := self.model.output_named(*(choices[::-1] if deterministic else choices)):
                found[output] = role
        if found:
            return found
        output = self.model.output_named("action")
        is_continuous = self.model.constant("is_continuous_control")
        if output and is_continuous:
            return {output: roles.CONTINUOUS if is_continuous[0] else discrete}
        return {}

    def image_layout(self) -> ImageLayout:
        return "hwc" if self._tensorflow else "chw"

    def proposed_sensors(self, spec: BehaviorSpec) -> dict[str, tuple[SensorSpec, ...]]:
        images = tuple(sensor for sensor in spec.sensors if len(sensor.shape) == 3)
        proposed = {}
        for tensor in self.model.inputs.values():
            if not (match := _OBSERVATION.fullmatch(tensor.stem)):
                continue
            if match[1] is None:
                proposed[tensor.name] = tuple(s for s in spec.sensors if len(s.shape) == 1)
            else:
                numbered = spec.sensors if match[1] == "obs" else images
                proposed[tensor.name] = numbered[int(match[2]) :][:1]
        return proposed

    def check(self, spec: BehaviorSpec, mapped: Collection[str]) -> None:
        if self._version not in (None, 2, 3):
            raise roles.MisfitError(
                f"it has ML-Agents' model version {self._version}, and tickbridge reads 2 and 3."
            )
        declared = self.model.constant("discrete_action_output_shape") or []
        branches = [int(size) for size in declared if size]
        # Version 2 may record only the sum.
        summed = self._version == 2 and branches == [sum(spec.discrete_branches)]
        if not branches or summed or branches == list(spec.discrete_branches):
            return
        if not self._tensors_contradict(branches):
            raise roles.MisfitError(
                f"it was trained with discrete branches {branches}, and the behavior has "
                f"{list(spec.discrete_branches)}."
            )
        _log.warning(
            "%s records the discrete branches %s, which its own tensors contradict. That record "
            "is ignored, and the model plays the branches %s of '%s' if its tensors fit them.",
            *(self.model.path, branches, list(spec.discrete_branches), spec.name),
        )

    def _tensors_contradict(self, branches: list[int]) -> bool:
        """Returns whether the recorded branches are stale, as in some of ML-Agents' examples."""
        model = self.model
        outputs = {n: r for n, r in self.output_roles(False).items() if r != roles.CONTINUOUS}
        widths = [
            (model.outputs[name], sum(branches) if role == roles.LOGITS else len(branches))
            for name, role in outputs.items()
        ]
        if mask := model.input_named("action_masks"):
            widths.append((model.inputs[mask], sum(branches)))
        return not widths or any(
            tensor.dims and isinstance(tensor.dims[-1], int) and tensor.dims[-1] != width
            for tensor, width in widths
        )
