"""Worlds, each one launched engine, and the seat in each that a connection can take."""

import itertools
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from grpc import StatusCode

from tickbridge.adapters.instances import Instances
from tickbridge.adapters.rounds import Rounds, Turn
from tickbridge.adapters.rpc.tensors import Layout, ResetSettings
from tickbridge.errors import InputError


class RefusedError(InputError):
    """A request that is well formed, but cannot be granted now."""

    def __init__(self, message: str, code: StatusCode = StatusCode.FAILED_PRECONDITION) -> None:
        super().__init__(message)
        self.code = code


class Seat:
    """Controls a behavior's first agent. Hold the world's lock to use it."""

    def __init__(self, world: "World", behavior: str | None) -> None:
        self.world = world
        self._rounds = Rounds(world.instances, [] if behavior is None else [behavior])
        self.layout = Layout(self._rounds.keep_to_first_agent())
        (self._name,) = self._rounds.roster
        self._turn: Turn | None = None  # while a sequence runs
        self._interrupted = False

    def end_sequence(self, by_another: bool) -> None:
        """A connection that did not ask for the end hears of it in its next step."""
        self._interrupted = by_another and self._turn is not None
        if not self._interrupted:
            self._turn = None

    def step(self, actions: Mapping[int, Any], observations: Iterable[int]) -> Any:
        wanted = self.layout.check_observations(observations)
        if self._turn is None:
            settings, self.world.next_reset = self.world.next_reset, ResetSettings()
            options = {"parameters": settings.parameters}
            turn = self._rounds.reset(settings.seed, options)[self._name]
        elif self._interrupted:
            turn = self._turn._replace(reward=0.0, truncated=True)
        else:
            checked = self.layout.read_actions(actions, self._turn.mask)
            self._turn = None  # If the game fails, the next step starts afresh.
            turn = self._rounds.step({self._name: checked}, lambda *_: checked)[self._name]
        self._turn, self._interrupted = turn if turn.decides else None, False
        state = pb.RUNNING if turn.decides else pb.INTERRUPTED if turn.truncated else pb.TERMINATED
        return pb.StepResponse(state=state, observations=self.layout.pack(turn, wanted))


class World:
    """Connections run on different threads, so `lock` guards everything here."""

    def __init__(self, instances: Instances) -> None:
        self.instances = instances
        self.lock = threading.Lock()
        self.seat: Seat | None = None
        self.next_reset = ResetSettings()

    def reset(self, settings: ResetSettings, asker: Seat | None) -> None:
        """Takes effect at the next step, which starts a sequence."""
        if settings.seed is not None:
            self.next_reset.seed = settings.seed
        self.next_reset.parameters |= settings.parameters
        if self.seat:
            self.seat.end_sequence(by_another=asker is not self.seat)


class Worlds:
    """All of a server's worlds, by name. They outlive the connections that made them."""

    def __init__(self, launch: Callable[[ResetSettings], Instances], most: int) -> None:
        self._launch = launch
        self._most = most
        self._room = threading.BoundedSemaphore(most)
        self._numbers = itertools.count()
        self._worlds: dict[str, World] = {}

    def create(self, settings: ResetSettings) -> str:
        if not self._room.acquire(blocking=False):
            raise RefusedError(
                f"The server has its {self._most} worlds: {list(self._worlds)}. "
                "Destroy one, or raise --max-worlds.",
                StatusCode.RESOURCE_EXHAUSTED,
            )
        try:
            world = World(self._launch(settings))
        except BaseException:
            self._room.release()
            raise
        name = f"world_{next(self._numbers)}"
        self._worlds[name] = world
        return name

    def find(self, name: str) -> World:
        if (world := self._worlds.get(name)) is None:
            message = f"There is no world {name!r}. There are {list(self._worlds)}."
            raise RefusedError(message, StatusCode.NOT_FOUND)
        return world

    def join(self, name: str, behavior: str | None) -> Seat:
        world = self.find(name)
        with world.lock:
            self._check_vacant(name, "Create a world for each connection.")
            world.seat = Seat(world, behavior)
            return world.seat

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
        if self.find(name).seat:
            raise RefusedError(f"A connection has joined {name!r}. {cure}")
