"""The gRPC service."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from dm_env_rpc.v1 import dm_env_rpc_pb2_grpc

from tickbridge.adapters.rpc.tensors import read_behavior, read_reset_settings
from tickbridge.adapters.rpc.worlds import JoinedAgent, RefusedError, Worlds
from tickbridge.errors import BridgeError, InputError

_LONGEST_ERROR = 4000  # characters; an error may quote a client's text


def _code_of(error: BridgeError) -> grpc.StatusCode:
    if isinstance(error, RefusedError):
        return error.code
    is_input = isinstance(error, InputError)
    return grpc.StatusCode.INVALID_ARGUMENT if is_input else grpc.StatusCode.ABORTED


class _Connection:
    """Has a method for each kind of request, named as the protocol names it."""

    def __init__(self, worlds: Worlds) -> None:
        self._worlds = worlds
        self._agent: JoinedAgent | None = None

    def answer(self, request: Any) -> Any:
        kind = request.WhichOneof("payload")
        try:
            if kind in (None, "extension"):
                message = "This server takes only the protocol's own requests, and no extensions."
                raise RefusedError(message, grpc.StatusCode.UNIMPLEMENTED)
            return pb.EnvironmentResponse(**{kind: getattr(self, kind)(getattr(request, kind))})
        except BridgeError as error:
            status = {"code": _code_of(error).value[0], "message": str(error)[:_LONGEST_ERROR]}
            return pb.EnvironmentResponse(error=status)

    def create_world(self, request: Any) -> Any:
        name = self._worlds.create(read_reset_settings(request.settings))
        return pb.CreateWorldResponse(world_name=name)

    def destroy_world(self, request: Any) -> Any:
        self._worlds.destroy(request.world_name)
        return pb.DestroyWorldResponse()

    def reset_world(self, request: Any) -> Any:
        world = self._worlds.find(request.world_name)
        with world.lock:
            world.reset(read_reset_settings(request.settings), self._agent)
        return pb.ResetWorldResponse()

    def join_world(self, request: Any) -> Any:
        if self._agent:
            raise RefusedError("This connection has joined a world already. Leave that first.")
        self._agent = self._worlds.join(request.world_name, read_behavior(request.settings))
        return pb.JoinWorldResponse(specs=self._agent.layout.specs)

    def leave_world(self, request: Any = None) -> Any:
        if self._agent:
            with self._agent.world.lock:
                self._agent.world.agent = None
            self._agent = None
        return pb.LeaveWorldResponse()

    def reset(self, request: Any) -> Any:
        agent = self._joined()
        with agent.world.lock:
            agent.world.reset(read_reset_settings(request.settings), agent)
        return pb.ResetResponse(specs=agent.layout.specs)

    def step(self, request: Any) -> Any:
        agent = self._joined()
        with agent.world.lock:
            return agent.step(request.actions, request.requested_observations)

    def _joined(self) -> JoinedAgent:
        if self._agent is None:
            raise RefusedError("This connection has joined no world. Send JoinWorld first.")
        return self._agent


class _Service:
    def __init__(self, worlds: Worlds) -> None:
        self._worlds = worlds

    def Process(self, requests: Iterator[Any], context: object) -> Iterator[Any]:  # noqa: N802
        connection = _Connection(self._worlds)
        try:
            yield from map(connection.answer, requests)
        finally:
            connection.leave_world()


@contextmanager
def serving(worlds: Worlds, host: str, port: int, most_connections: int) -> Iterator[str]:
    """Serves on other threads, and gives the address. At the end it destroys the worlds."""
    host = f"[{host}]" if ":" in host and not host.startswith("[") else host
    pool = ThreadPoolExecutor(most_connections)
    # By default gRPC shares a busy port, and clients would land on either server.
    options = [("grpc.so_reuseport", 0)]
    server = grpc.server(pool, options=options, maximum_concurrent_rpcs=most_connections)
    dm_env_rpc_pb2_grpc.add_EnvironmentServicer_to_server(_Service(worlds), server)
    try:
        port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}. Choose a --port that is free (0 picks one), "
            "and a --host of this machine."
        ) from error
    server.start()
    try:
        yield f"{host}:{port}"
    finally:
        server.stop(None).wait()
        pool.shutdown()
        worlds.close()
