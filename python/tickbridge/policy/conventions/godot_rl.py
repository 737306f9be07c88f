"""Godot RL Agents' exports from SB3, CleanRL and RLlib: every action in one `output`."""

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.policy import roles
from tickbridge.policy.conventions.base import Convention
from tickbridge.policy.model import Model
from tickbridge.policy.sensors import ImageLayout


class GodotRl(Convention):
    name = "godot-rl"

    @staticmethod
    def claims(model: Model) -> bool:
        # An exporter may fold the unused `state_ins` away, or leave `state_outs` with no node.
        declared = {*model.inputs, *model.outputs, *model.dangling}
        return "output" in model.outputs and not declared.isdisjoint({"state_ins", "state_outs"})

    def title(self) -> str:
        return "Godot RL Agents"

    def input_roles(self) -> dict[str, str]:
        # Despite its name `state_ins` carries no state: the addon always passes 1.
        return self._inputs_by_stem({"state_ins": roles.ONES, "seq_lens": roles.ONES})

    def proposed_sensors(self, spec: BehaviorSpec) -> dict[str, tuple[SensorSpec, ...]]:
        # A trainer that flattens several observation keys into `obs` sorts them first.
        return {"obs": tuple(sorted(spec.sensors, key=lambda sensor: sensor.name))}

    def output_roles(self, deterministic: bool) -> dict[str, str]:
        return {"output": roles.ACTIONS}

    def image_layout(self) -> ImageLayout:
        # The trainer reshapes interleaved pixels to (c, h, w) without moving them, and the
        # network has learned them that way.
        return "reshaped"
