"""The mark of Stable-Baselines3's on-policy networks, whatever their tensors are called."""

from tickbridge.policy.model import Model
from tickbridge.policy.rewriting import names_read

_HEAD = "action_net"
_BODIES = ("mlp_extractor", "policy_net", "value_net", "features_extractor")
_BOUNDING = ("Clip", "Min", "Max", "Tanh")


def needs_clipping(model: Model) -> bool:
    """Whether it is such a network, and leaves it to `predict` to keep its actions in bounds."""
    graph = model.proto.graph
    modules = {tensor.name: tensor.name.split(".") for tensor in graph.initializer}
    if not any(body in path for path in modules.values() for body in _BODIES):
        return False
    after_head = {name for name, path in modules.items() if _HEAD in path}
    for node in graph.node:
        if not after_head.isdisjoint(names_read(node)):
            if node.op_type in _BOUNDING:
                return False
            after_head.update(node.output)
    return bool(after_head)
