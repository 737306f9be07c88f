"""RLlib's MultiAgentEnv."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from tickbridge.adapters import spaces
from tickbridge.adapters.episodes import MultiAgentEpisodes
from tickbridge.adapters.instances import Instances
from tickbridge.adapters.multi_agent import ByAgent, MultiAgent, StepResult
from tickbridge.bridge.hub.settings import checked_seed
from tickbridge.errors import InputError

# RLlib must know every agent's name before an episode starts. Names that go unused cost little.
_LEAST_NAMES = 256


def _spread(seed: int | None, *place: int) -> int | None:
    """RLlib gives its runners consecutive seeds, as `Instances` does its engines. Added up, they
    would make two engines play the same game."""
    if (seed := checked_seed(seed)) is None:
        return None
    return int(np.random.SeedSequence([seed, *place]).generate_state(1)[0])


def arguments_from(config: Mapping[str, Any]) -> dict[str, Any]:
    """`make_rllib_env`'s arguments for one runner's `env_config`."""
    if "game" not in config:
        raise InputError(f"env_config needs a 'game', but has only {list(config)}.")
    place = (getattr(config, "worker_index", 0), getattr(config, "vector_index", 0))
    return {**config, "seed": _spread(config.get("seed"), *place)}


class GameMultiAgentEnv(MultiAgent, MultiAgentEnv):
    """Every agent of a game. `make_rllib_env` makes one.

    A step has observations only for the agents that are to decide or have just finished.
    """

    observation_spaces: ByAgent
    action_spaces: ByAgent
    _seen_key, _mask_dtype = "observations", np.float32

    def __init__(
        self,
        instances: Instances,
        behaviors: Sequence[str],
        max_agents: int | None,
        mask_in_observation: bool,
    ) -> None:
        with instances.closing_on_error():
            episodes = MultiAgentEpisodes(instances, behaviors)
            enough = max(_LEAST_NAMES, *episodes.first_counts.values())
            episodes.limit(enough if max_agents is None else max_agents)
        MultiAgentEnv.__init__(self)  # type: ignore[no-untyped-call]
        MultiAgent.__init__(self, instances, episodes, mask_in_observation)
        self._any_terminated = False  # in this episode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        obs, _, _, _, infos = self._show(self._episodes.reset(_spread(seed), options))
        MultiAgentEnv.reset(self, seed=None if seed is None else int(seed))
        self.agents, self._any_terminated = self._episodes.playing, False
        return obs, infos

    def step(self, action_dict: ByAgent) -> StepResult:  # type: ignore[override]
        steps = self._episodes.step(action_dict, spaces.read_action)
        obs, rewards, terminated, truncated, infos = self._show(steps)
        playing = self._episodes.playing
        # RLlib expects an agent to be listed in the step in which it finishes.
        self.agents = list(dict.fromkeys([*playing, *steps]))
        self._any_terminated |= any(terminated.values())
        # It applies "__all__" to this step's agents, and a truncated one must not be terminated.
        is_cut = not playing and any(truncated.values())
        if is_cut and self._any_terminated:
            # Once every agent has a flag of its own and one of those is "terminated", RLlib marks
            # this step's agents terminated, whatever "__all__" says, and would not bootstrap.
            truncated = dict.fromkeys(truncated, False)
        truncated["__all__"], terminated["__all__"] = is_cut, not (playing or is_cut)
        return obs, rewards, terminated, truncated, infos
