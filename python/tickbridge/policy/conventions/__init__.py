"""What each exporter means by its inputs and outputs. A new convention is a module listed here."""

from tickbridge.policy.conventions.base import Convention
from tickbridge.policy.conventions.cervo import Cervo
from tickbridge.policy.conventions.godot_rl import GodotRl
from tickbridge.policy.conventions.ml_agents import MlAgents
from tickbridge.policy.conventions.plain import Plain
from tickbridge.policy.model import Model

_CONVENTIONS: tuple[type[Convention], ...] = (Plain, MlAgents, GodotRl, Cervo)


def recognise(model: Model) -> Convention:
    """Returns the first convention that claims the model. One that none claims is plain."""
    return next((kind for kind in _CONVENTIONS if kind.claims(model)), Plain)(model)
