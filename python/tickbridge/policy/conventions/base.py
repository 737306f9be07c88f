"""The questions that a convention answers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.policy import roles
from tickbridge.policy.model import Model
from tickbridge.policy.sensors import ImageLayout

# From a state's name as an input to its name as an output.
_NEXT_STATE_NAMES = (
    (r"\.\d+$", ""),  # PyTorch's exporter adds a number when the two are given one name.
    (r"_in(?=$|_|\d)", "_out"),
    (r"^in_", "out_"),
    (r"^", "next_"),
    (r"^", "new_"),
    (r"^([hc]_?)0$", r"\1n"),
)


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
    """Returns the roles of states whose names pair an input with an output."""
    found: dict[str, str] = {}
    for tensor in model.inputs.values():
        for pattern, replacement in _NEXT_STATE_NAMES:
            stem, changed = re.subn(pattern, replacement, tensor.stem)
            if changed and (output := model.output_named(stem)):
                found.setdefault(tensor.name, roles.MEMORY + output)
    return found
