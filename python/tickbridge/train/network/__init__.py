"""One behavior's networks. Each part computes in PyTorch, and writes itself as ONNX."""

from tickbridge.train.network.actor_critic import Actor, ActorCritic, Critic

__all__ = ["Actor", "ActorCritic", "Critic"]
