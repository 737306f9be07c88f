"""Models for Embark's cervo: noise through `epsilon`, and states that share a name in and out.

Observations and the action output have free names, so they are matched like a plain model's.
"""

from tickbridge.policy import roles
from tickbridge.policy.conventions.base import Convention, paired_memories
from tickbridge.policy.model import Model


class Cervo(Convention):
    name = "cervo"

    @staticmethod
    def claims(model: Model) -> bool:
        return bool(model.input_named("epsilon")) or model.proto.producer_name == "emote"

    def title(self) -> str:
        return "cervo"

    def input_roles(self) -> dict[str, str]:
        return self._inputs_by_stem({"epsilon": roles.NOISE}) | paired_memories(self.model)
