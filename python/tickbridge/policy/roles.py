"""The words in which conventions, and users' mappings, say what each tensor is for.

An input that reads sensors has no word here: its role is `SENSOR[+SENSOR...][:OPTION...]`.
"""

from collections.abc import Mapping

from tickbridge.errors import InputError

MASK = "@mask"
NOISE = "@noise"
ZEROS = "@zeros"
ONES = "@ones"
PREVIOUS_ACTION = "@previous_action"
MEMORY = "@memory:"  # Followed by the output that gives the next value.
INPUT_ROLES = (MASK, NOISE, ZEROS, ONES, PREVIOUS_ACTION)

CONTINUOUS = "@continuous"
DISCRETE = "@discrete"  # Indices, or logits where only those fit.
LOGITS = "@logits"
ACTIONS = "@actions"  # Every action in one output, in the order that the game declares them.
SORTED_ACTIONS = "@sorted_actions"  # The same, in the order of their names.
OUTPUT_ROLES = (CONTINUOUS, DISCRETE, LOGITS, ACTIONS, SORTED_ACTIONS)


class MisfitError(InputError):
    """A model and a behavior do not fit. `plan.make_plan` adds both sides to the message."""


def memories(input_roles: Mapping[str, str]) -> dict[str, str]:
    """Returns, for each recurrent input, the output that gives its next value."""
    return {
        name: role.removeprefix(MEMORY)
        for name, role in input_roles.items()
        if role.startswith(MEMORY)
    }
