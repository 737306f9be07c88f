"""Worlds, each one launched engine, and the agent in each that a connection can join as."""

import itertools
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from grpc import StatusCode

from tickbridge.adapters.episodes import AgentStep, MultiAgentEpisodes
from tickbridge.adapters.instances import Instances
from tickbridge.adapters.rpc.tensors import ResetSettings, TensorSpecs
from tickbridge.errors import InputError


class RefusedError(InputError):
    """A request that is well formed, but cannot be granted now."""

    def __init__(self, message: str, code: StatusCode = StatusCode.FAILED_PRECONDITION) -> None:
        super().__init__(message)
        self.code = code


class JoinedAgent:
    """Controls a behavior's first agent. Hold the world's lock to use it."""

    def __init__(self, world: "HostedWorld", behavior: str | None) -> None:
        self.world = world
        self._episodes = MultiAgentEpisodes(world.instances, [] if behavior is None else [behavior])
        self.layout = TensorSpecs(self._episodes.keep_to_first_agent())
        (self._name,) = self._episodes.agent_specs
        self._last_step: AgentStep | None = None  # while a sequence runs
        self._interrupted = False

    def end_sequence(self, by_another: bool) -> None:
        """A connection that did not ask for the end hears of it in its next step."""
        self._interrupted = by_another and self._last_step is not None
        if not self._interrupted:
            self._last_step = None

    def step(self, actions: Mapping[int, Any], observations: Iterable[int]) -> Any:
        wanted = self.layout.check_observations(observations)
        if self._last_step is None:
            settings, self.world.next_reset = self.world.next_reset, ResetSettings()
            options = {"parameters": settings.parameters}
            step = self._episodes.reset(settings.seed, options)[self._name]
        elif self._interrupted:
            step = self._last_step._replace(reward=0.0, truncated=True)
        else:
            checked = self.layout.read_actions(actions, self._last_step.mask)
            self._last_step = None  # If the game fails, the next step starts afresh.
            step = self._episodes.step({self._name: checked}, lambda *_: checked)[self._name]
        self._last_step, self._interrupted = step if step.decides else None, False
        state = pb.RUNNING if step.decides else pb.INTERRUPTED if step.truncated else pb.TERMINATED
        return pb.StepResponse(state=state, observations=self.layout.pack(step, wanted))


class HostedWorld:
    """Connections run on different threads, so `lock` guards everything here."""

    def __init__(self, instances: Instances) -> None:
        self.instances = instances
        self.lock = threading.Lock()
        self.agent: JoinedAgent | None = None
        self.next_reset = ResetSettings()

    def reset(self, settings: ResetSettings, asker: JoinedAgent | None) -> None:
        """Takes effect at the next step, which starts a sequence."""
        if settings.seed is not None:
            self.next_reset.seed = settings.seed
        self.next_reset.parameters |= settings.parameters
        if self.agent:
            self.agent.end_sequence(by_another=asker is not self.agent)


class Worlds:
    """All of a server's worlds, by name. They outlive the connections that made them."""

    def __init__(self, launch: Callable[[ResetSettings], Instances], most: int) -> None:
        self._launch = launch
        self._most = most
        self._room = threading.BoundedSemaphore(most)
        self._numbers = itertools.count()
        self._worlds: dict[str, HostedWorld] = {}

    def create(self, settings: ResetSettings) -> str:
        if not self._room.acquire(blocking=False):
            raise RefusedError(
                f"The server has its {self._most} worlds: {list(self._worlds)}. "
                "Destroy one, or raise --max-worlds.",
                StatusCode.RESOURCE_EXHAUSTED,
            )
        try:
            world = HostedWorld(self._launch(settings))
        except BaseException:
            self._room.release()
            raise
        name = f"world_{next(self._numbers)}"
        self._worlds[name] = world
        return name

    def find(self, name: str) -> HostedWorld:
        if (world := self._worlds.get(name)) is None:
            message = f"There is no world {name!r}. There are {list(self._worlds)}."
            raise RefusedError(message, StatusCode.NOT_FOUND)
        return world

    def join(self, name: str, behavior: str | None) -> JoinedAgent:
        world = self.find(name)
        with world.lock:
            self._check_vacant(name, "Create a world for each connection.")
            world.agent = JoinedAgent(world, behavior)
            return world.agent

    def destroy(self, name: str) -> None:
        world = self.find(name)
        with world.lock:
            self._check_vacant(name, "It must leave before the world is destroyed.")
            del self._worlds[name]
            world.instances.close()
        self._room.release()

    def close(self) -> None:
        """Call it when no connection is served any more."""
        while self._worlds:
            self._worlds.popitem()[1].instances.close()

    def _check_vacant(self, name: str, cure: str) -> None:
        # Found anew, since the world may have been destroyed while its lock was waited for.
        if self.find(name).agent:
            raise RefusedError(f"A connection has joined {name!r}. {cure}")
