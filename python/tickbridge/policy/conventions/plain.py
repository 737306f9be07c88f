"""Plain models: inputs named after sensors, and the outputs `continuous` and `discrete`."""

from collections.abc import Collection

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.policy import metadata, roles
from tickbridge.policy.conventions.base import Convention, paired_memories
from tickbridge.policy.model import Model
from tickbridge.policy.sensors import ImageLayout


class Plain(Convention):
    name = "plain"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._trained_on = metadata.read_metadata(model.metadata)

    @staticmethod
    def claims(model: Model) -> bool:
        return metadata.KEY in model.metadata or bool(model.output_named("continuous", "discrete"))

    def title(self) -> str:
        return "plain, with its game's layout" if self._trained_on else "plain"

    def input_roles(self) -> dict[str, str]:
        known = {"action_mask": roles.MASK, "action_masks": roles.MASK, "epsilon": roles.NOISE}
        return self._inputs_by_stem(known) | paired_memories(self.model)

    def output_roles(self, deterministic: bool) -> dict[str, str]:
        found = {}
        for stem, role in (("continuous", roles.CONTINUOUS), ("discrete", roles.DISCRETE)):
            choices = (stem, f"sampled_{stem}") if deterministic else (f"sampled_{stem}", stem)
            if output := self.model.output_named(*choices):
                found[output] = role
        return found

    def image_layout(self) -> ImageLayout | None:
        return "hwc" if self._trained_on else None

    def check(self, spec: BehaviorSpec, mapped: Collection[str]) -> None:
        if self._trained_on and (
            changes := metadata.layout_changes(self._trained_on, spec, mapped)
        ):
            raise roles.MisfitError(
                f"the game has changed since the model was trained: {'; '.join(changes)}. "
                "Train it again, or undo the change."
            )
