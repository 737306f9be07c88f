"""Writes a Stable-Baselines3 model as a policy that acts as its `predict` does."""

import copy
import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor, nn

from tickbridge.adapters import spaces
from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.common.files import write_if_different
from tickbridge.errors import InputError
from tickbridge.export import export_policy
from tickbridge.policy.files import POLICY_SUFFIX
from tickbridge.policy.metadata import write_metadata

_OPSET = 17
_FORBIDDEN = -1e30


def write(model: BaseAlgorithm, env: Any, path: Path) -> None:
    if path.suffix not in (POLICY_SUFFIX, ".onnx"):
        raise InputError(f"The file's name must end in {POLICY_SUFFIX} or .onnx, unlike {path}.")
    spec, normaliser = _unwrap(env)
    actor = _Actor(model, spec, normaliser or model.get_vec_normalize_env()).eval()
    inputs = {s.name: torch.from_numpy(np.zeros((2, *s.shape), s.dtype)) for s in spec.sensors}
    if spec.discrete_branches:
        inputs["action_mask"] = torch.ones(2, sum(spec.discrete_branches))
    file = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # that tracing is deprecated
        torch.onnx.export(
            actor,
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(actor.decide(*inputs.values())),
            dynamic_axes={name: {0: "batch"} for name in inputs},
            opset_version=_OPSET,
            dynamo=False,
        )
    proto = onnx.load_from_string(file.getvalue())
    write_metadata(proto, spec)
    is_onnx = path.suffix == ".onnx"
    write_if_different(path, proto.SerializeToString() if is_onnx else export_policy(proto, spec))


def _unwrap(env: Any) -> tuple[BehaviorSpec, VecNormalize | None]:
    """Looks through SB3's wrappers and Gymnasium's."""
    normaliser = None
    while env is not None and "behavior_spec" not in dir(type(env)):
        normaliser = env if isinstance(env, VecNormalize) else normaliser
        held = vars(env) if hasattr(env, "__dict__") else {}
        env = held.get("venv") or held.get("env") or held.get("envs", [None])[0]
    if env is None:
        raise InputError("export_sb3 needs the environment that make_sb3_env or make_env made.")
    return env.behavior_spec, normaliser


class _Actor(nn.Module):
    """From the game's sensors and mask to the outputs of a plain model."""

    def __init__(
        self, model: BaseAlgorithm, spec: BehaviorSpec, normaliser: VecNormalize | None
    ) -> None:
        super().__init__()
        policy: Any = model.policy
        known = any(hasattr(policy, part) for part in ("action_net", "actor", "q_net"))
        if not known or hasattr(policy, "lstm_actor"):
            raise InputError(
                f"{type(model).__name__} cannot be exported. PPO, A2C, SAC, TD3, DDPG and DQN can."
            )
        self._spec, self._normaliser = spec, normaliser
        self._channels_first = {s.name: _is_transposed(model, spec, s) for s in spec.sensors}
        _check_actions(model, spec)
        # Its exploration noise, which is no leaf of a graph, cannot be copied.
        self.policy = type(policy)(**policy._get_constructor_parameters())
        self.policy.load_state_dict(copy.deepcopy(policy.state_dict()))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.decide(*inputs).values())

    def decide(self, *inputs: Tensor) -> dict[str, Tensor]:
        spec, policy = self._spec, self.policy
        seen = {s.name: self._prepare(s, x) for s, x in zip(spec.sensors, inputs, strict=False)}
        obs = spaces.observation(seen)  # type: ignore[arg-type]
        if hasattr(policy, "q_net"):
            return {"discrete": self._choose_best(policy.q_net(obs), inputs[-1])}
        mean, log_std, bound = self._distribution(obs)
        if not spec.continuous_actions:
            return {"discrete": mean}  # logits, which are masked and sampled as any model's
        variants = {"": mean}
        if log_std is not None:
            variants["sampled_"] = mean + log_std.exp() * torch.randn_like(mean)
        outputs = {}
        for prefix, unbounded in variants.items():
            actions = bound(unbounded)
            outputs[f"{prefix}continuous"] = actions[:, : spec.continuous_actions]
            if spec.discrete_branches:
                scores = actions[:, spec.continuous_actions :]
                outputs[f"{prefix}discrete"] = self._choose_best(scores, inputs[-1])
        return outputs

    def _prepare(self, sensor: SensorSpec, values: Tensor) -> Tensor:
        values = values.float()
        statistics: Any = (
            self._normaliser and self._normaliser.norm_obs and self._normaliser.obs_rms
        )
        if isinstance(statistics, dict):
            statistics = statistics.get(sensor.name)
        if statistics and self._normaliser:
            mean = torch.tensor(statistics.mean, dtype=torch.float32)
            deviation = np.sqrt(statistics.var + self._normaliser.epsilon)
            limit = self._normaliser.clip_obs
            values = (values - mean) / torch.tensor(deviation, dtype=torch.float32)
            values = values.clamp(-limit, limit)
        return values.permute(0, 3, 1, 2) if self._channels_first[sensor.name] else values

    def _distribution(self, obs: Any) -> tuple[Tensor, Tensor | None, Any]:
        """Returns the mean or the logits, any log deviation, and what keeps actions within ±1."""
        policy = self.policy
        if hasattr(policy, "action_net"):
            features = policy.extract_features(obs)
            features = features[0] if isinstance(features, tuple) else features
            mean = policy.action_net(policy.mlp_extractor.forward_actor(features))
            log_std = (
                None if getattr(policy, "use_sde", False) else getattr(policy, "log_std", None)
            )
            return mean, log_std, torch.tanh if policy.squash_output else _clip
        if hasattr(policy.actor, "get_action_dist_params"):
            mean, log_std, _ = policy.actor.get_action_dist_params(obs)
            return mean, None if policy.actor.use_sde else log_std, torch.tanh
        return policy.actor(obs), None, _clip

    def _choose_best(self, scores: Tensor, mask: Tensor) -> Tensor:
        allowed = torch.where(mask > 0, scores, _FORBIDDEN)
        branches = allowed.split(list(self._spec.discrete_branches), dim=1)  # type: ignore[no-untyped-call]
        return torch.stack([branch.argmax(1) for branch in branches], dim=1)


def _clip(actions: Tensor) -> Tensor:
    return actions.clamp(-1, 1)


def _is_transposed(model: BaseAlgorithm, spec: BehaviorSpec, sensor: SensorSpec) -> bool:
    space: Any = model.observation_space
    if len(spec.sensors) > 1:
        space = getattr(space, "spaces", {}).get(sensor.name)
    shape = getattr(space, "shape", None)
    if shape != sensor.shape and shape != (sensor.shape[-1], *sensor.shape[:-1]):
        raise InputError(
            f"The model observes {model.observation_space}, and the game has {spec}. Of the "
            "wrappers that change observations, only VecNormalize can be exported. In place of "
            "VecFrameStack, set the sensor's `stack` in the game."
        )
    return bool(shape != sensor.shape)


def _check_actions(model: BaseAlgorithm, spec: BehaviorSpec) -> None:
    if model.action_space != spaces.flat_action_space(spec):
        raise InputError(
            f"The model acts in {model.action_space}, and the game in "
            f"{spaces.flat_action_space(spec)}. Train it with no wrapper that changes actions."
        )
