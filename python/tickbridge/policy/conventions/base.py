"""The questions that a convention answers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection

from tickbridge.policy import roles
from tickbridge.policy.model import Model
from tickbridge.policy.sensors import ImageLayout
from tickbridge.specs import BehaviorSpec, SensorSpec


class Convention(ABC):
    """One exporter's habits. Whatever it leaves open is matched by name, then by shape.

    Attributes:
        name: A fixed word for programs.
    """

    name: str

    def __init__(self, model: Model) -> None:
        self.model = model

    @staticmethod
    @abstractmethod
    def claims(model: Model) -> bool:
        """Returns whether the graph bears this exporter's marks."""

    @abstractmethod
    def title(self) -> str:
        """Returns the name for people, with the variant."""

    @abstractmethod
    def input_roles(self) -> dict[str, str]:
        """Returns the roles of the inputs that do not read sensors."""

    def output_roles(self, deterministic: bool) -> dict[str, str]:
        """Returns the roles of the outputs that hold actions."""
        return {}

    def image_layout(self) -> ImageLayout | None:
        """Returns how the exporter lays out images, for when their shape does not tell."""
        return None

    def proposed_sensors(self, spec: BehaviorSpec) -> dict[str, tuple[SensorSpec, ...]]:
        """Returns the sensors that the exporter would feed to each input, joined in order."""
        return {}

    def check(self, spec: BehaviorSpec, mapped: Collection[str]) -> None:
        """Raises MisfitError if what the file says of its game rules this behavior out."""
        return

    def _inputs_by_stem(self, known: dict[str, str]) -> dict[str, str]:
        return {t.name: known[t.stem] for t in self.model.inputs.values() if t.stem in known}


def paired_memories(model: Model) -> dict[str, str]:
    """Returns the roles of states that go in as `X.1` and out as `X`, or as `X_in` and `X_out`.

    PyTorch's exporter adds the number when an input and an output are given one name.
    """
    found = {}
    for tensor in model.inputs.values():
        for pattern, replacement in ((r"\.\d+$", ""), (r"_in$", "_out")):
            stem, changed = re.subn(pattern, replacement, tensor.stem)
            if changed and (output := model.output_named(stem)):
                found[tensor.name] = roles.MEMORY + output
    return found
