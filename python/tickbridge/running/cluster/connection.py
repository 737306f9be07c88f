"""Joins a running Ray cluster, and finds the nodes that can play a game."""

import logging
import os
import signal
import socket
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent import futures
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from importlib import metadata
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from tickbridge.common.text import counted
from tickbridge.errors import BridgeError, EngineLostError, InputError
from tickbridge.running.cluster import node as on_node
from tickbridge.running.cluster.board import Board, Notices
from tickbridge.running.cluster.shipment import Layout, Shipment
from tickbridge.running.launcher.godot_project import SCENE_SUFFIXES

_CONNECT_SECONDS = 10.0
_LOOK_SECONDS = 1.0  # between looks at which nodes are alive
_CLOSING_SECONDS = 10.0  # that cancelled work gets to tidy up
_NODE_LABEL = "ray.io/node-id"

_T = TypeVar("_T")
_log = logging.getLogger("tickbridge")


class NodeLostError(EngineLostError):
    """A node, or the worker process on it, died with work in hand."""


class Node(NamedTuple):
    id: str
    name: str
    cpus: int


@contextmanager
def connect(address: str, shipment: Shipment) -> Iterator["Cluster"]:
    """Sends the shipment to the nodes. When the block ends, nothing of it runs on any of them.

    It never starts a cluster: Ray's head asks the clouds' metadata addresses where it runs.
    """
    _require_reachable(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError as error:
        raise InputError(
            '--cluster needs Ray. Run `pip install ".[cluster]"` in a checkout, on every node.'
        ) from error
    if ray.is_initialized():
        raise InputError("This program is connected to Ray already. Call ray.shutdown() first.")
    with tempfile.TemporaryDirectory(prefix="tickbridge-cluster-") as folder, ExitStack() as stack:
        layout = shipment.pack(archive := Path(folder, "shipment.zip"))
        stack.callback(ray.shutdown)
        _join(ray, address, archive)
        cluster = Cluster(ray, layout)
        stack.callback(cluster.cancel)
        cluster.find_fit_nodes(shipment)
        yield cluster


def _require_reachable(address: str) -> None:
    """Ray itself would try for minutes."""
    if address == "auto":  # the cluster that `ray start` has joined on this machine
        return
    host, _, port = address.rpartition(":")
    if "://" in address or not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise InputError(
            f"--cluster takes the HOST:PORT of a running Ray cluster's head, or auto, not "
            f"'{address}'. Run the command on one of its nodes."
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"No Ray cluster answers at {address}: {getattr(error, 'strerror', None) or error}. "
            "Check the address, and that `ray start --head` has been run there."
        ) from error


def _join(ray: Any, address: str, archive: Path) -> None:
    # Whatever `log_to_driver` says, Ray would tell of a dead node on stdout, amid a result's JSON.
    ray._private.worker._worker_logs_enabled = False
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(
            address,
            runtime_env={"working_dir": str(archive), "env_vars": {"OMP_NUM_THREADS": "1"}},
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
    except Exception as error:  # Ray raises many kinds, with no common base.
        raise InputError(
            f"Cannot join the Ray cluster at {address}: {str(error).strip().rstrip('.')}. Run the "
            "command on one of its nodes, with its RAY_AUTH_MODE and RAY_AUTH_TOKEN."
        ) from error
    finally:  # Ray's own handler would exit without letting a run save.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


class Cluster:
    """Work is given as functions that the nodes can import. Its result comes from `result`.

    Attributes:
        nodes: Those that can play the games, and were alive when last seen.
    """

    def __init__(self, ray: Any, layout: Layout) -> None:
        self._ray, self._layout = ray, layout
        self._task, self._host = ray.remote(on_node.call), ray.remote(on_node.Host)
        self._tasks: dict[Future[Any], Any] = {}  # under way, each with Ray's reference
        self._said: set[str] = set()
        self._look_at = 0.0
        self.nodes = [
            Node(each["NodeID"], f"{each['NodeManagerHostname']} ({each['NodeName']})", int(cpus))
            for each in sorted(ray.nodes(), key=lambda each: each["NodeName"])
            if each["Alive"] and (cpus := each["Resources"].get("CPU", 0)) >= 1
        ]

    @property
    def cpus(self) -> int:
        return sum(node.cpus for node in self.nodes)

    def submit(
        self, function: Callable[..., Any], *arguments: Any, cpus: int = 1, repeats: bool = True
    ) -> Future[Any]:
        """Runs on a node that has so many cores free.

        Args:
            repeats: If that node dies, Ray runs it again on another.
        """
        if cpus > max((node.cpus for node in self.nodes), default=cpus):
            raise InputError(f"A run needs {cpus} cores, which no node has. Lower `instances`.")
        options = {"num_cpus": cpus, "label_selector": _any_of(self.nodes)}
        return self._start(options | ({} if repeats else {"max_retries": 0}), function, *arguments)

    def count_workers(self, wanted: int | None, most: int) -> int:
        """For work that must all run at once, with a core each. By default all the free cores."""
        free = min(int(self._ray.available_resources().get("CPU", 0)), self.cpus)
        if (wanted or 1) > free:
            raise InputError(
                f"That takes {counted(wanted or 1, 'core')}, and the nodes have {free} free. Ask "
                "for fewer instances, or wait for the cluster's other work."
            )
        return wanted or min(free, most)

    def actor(self) -> "Actor":
        """It takes a core. Actors are spread over the nodes."""
        options = {"num_cpus": 1, "label_selector": _any_of(self.nodes)}
        host = self._host.options(**options, scheduling_strategy="SPREAD")
        return Actor(self._ray, host.remote(self._layout.working_folder))

    def open_board(self, readers: int) -> Board:
        """It lies on this node, and holds a core there for what this process does itself."""
        here = self._ray.get_runtime_context().get_node_id()
        cpus = int(any(node.id == here for node in self.nodes))
        options = self._only_on(here) | {"num_cpus": cpus, "max_concurrency": 2 * readers + 2}
        board = Board(self._ray.remote(Notices).options(**options).remote(readers))
        board.post(None, [])  # Once it answers, it has its core.
        return board

    def wait(self, pending: Collection[Future[_T]]) -> set[Future[_T]]:
        """Returns those that are done, once there is one.

        Raises:
            NodeLostError: No node is left, so Ray would wait for ever.
        """
        while True:
            done = futures.wait(pending, _LOOK_SECONDS, futures.FIRST_COMPLETED).done
            if monotonic() >= self._look_at:
                self._forget_dead_nodes()
            if done:
                return done
            if not self.nodes:
                raise NodeLostError("Every node that could play the game has died.")

    def result(self, future: Future[Any]) -> Any:
        """Waits for it, logs what the work logged, and raises what it raised."""
        if not future.done():
            self.wait([future])
        self._tasks.pop(future, None)
        errors = self._ray.exceptions
        try:
            reply: on_node.Reply = future.result()
        except errors.RayTaskError as error:
            raise BridgeError(f"Work on the cluster has failed: {error}") from error
        except errors.RayError as error:
            raise NodeLostError(
                f"A worker on the cluster has died ({type(error).__name__})."
            ) from error
        for level, text in reply.messages:
            if text not in self._said:  # Every node says the same of the same game.
                self._said.add(text)
                _log.log(level, "%s", text)
        if reply.error:
            raise reply.error
        return reply.value

    def cancel(self) -> None:
        """Interrupts the tasks that are under way, so that they end their games."""
        for reference in self._tasks.values():
            self._ray.cancel(reference)
        futures.wait(self._tasks, _CLOSING_SECONDS)

    def find_fit_nodes(self, shipment: Shipment) -> None:
        """Leaves out, and names, each node that would not play the games as the others do."""
        faults: dict[Node, str] = {}
        ours = metadata.version("tickbridge")
        for node, theirs in self._versions_of_tickbridge().items():
            if theirs != ours:
                has = f"tickbridge {theirs}, and this is {ours}" if theirs else "no tickbridge"
                faults[node] = f"It has {has}. Install the same version there."
        if any(_is_project(str(run.game)) for run in shipment.runs):
            found = self._ask_each(faults, on_node.godot_version)
            usual = Counter(filter(None, found.values())).most_common(1)
            wanted = on_node.godot_version() or (usual and usual[0][0])
            for node, version in found.items():
                if version != wanted:
                    has = f"Godot {version}, and not {wanted}" if version else "no Godot"
                    faults[node] = f"It has {has}. Set GODOT there before `ray start`."
        self._ask_each(faults, on_node.prepare, self._layout, shipment.runs)
        self.nodes = [node for node in self.nodes if node not in faults]
        if not self.nodes:
            each = "".join(f"\n{node.name}: {fault}" for node, fault in faults.items())
            raise InputError(
                f"No node of the cluster can play the game.{each or ' None has a CPU.'}"
            )
        for node, fault in faults.items():
            _log.warning("The node %s is left out. %s", node.name, fault)
        cores, nodes = counted(self.cpus, "core"), counted(len(self.nodes), "node")
        _log.info("The game can use %s on %s.", cores, nodes)

    def _versions_of_tickbridge(self) -> dict[Node, str | None]:
        # Defined here, it travels as code, and so runs where tickbridge is not installed.
        def version() -> str | None:
            try:
                return metadata.version("tickbridge")
            except metadata.PackageNotFoundError:
                return None

        task = self._ray.remote(version)
        asked = {
            node: task.options(**self._only_on(node.id)).remote().future() for node in self.nodes
        }
        found = {}
        for node, future in asked.items():
            try:
                found[node] = future.result()
            except self._ray.exceptions.RayError as error:
                _log.warning("The node %s is left out. Ray cannot use it: %s", node.name, error)
                self.nodes.remove(node)
        return found

    def _ask_each(
        self, faults: dict[Node, str], function: Callable[..., Any], *arguments: Any
    ) -> dict[Node, Any]:
        """The answers of the nodes that have no fault. An error becomes its node's fault."""
        asked = {
            node: self._start(self._only_on(node.id), function, *arguments)
            for node in self.nodes
            if node not in faults
        }
        answers = {}
        for node, future in asked.items():
            try:
                answers[node] = self.result(future)
            except BridgeError as error:
                faults[node] = str(error)
        return answers

    def _only_on(self, node_id: str) -> dict[str, Any]:
        """Unlike a label, this fails the task if the node dies."""
        strategy = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
        return {"num_cpus": 0, "scheduling_strategy": strategy(node_id, soft=False)}

    def _start(self, options: dict[str, Any], *work: Any) -> Future[Any]:
        reference = self._task.options(**options).remote(self._layout.working_folder, *work)
        future: Future[Any] = reference.future()
        self._tasks[future] = reference
        return future

    def _forget_dead_nodes(self) -> None:
        self._look_at = monotonic() + _LOOK_SECONDS
        alive = {each["NodeID"] for each in self._ray.nodes() if each["Alive"]}
        for node in self.nodes:
            if node.id not in alive:
                _log.warning("The node %s has died. Only its work in hand is lost.", node.name)
        self.nodes = [node for node in self.nodes if node.id in alive]


class Actor:
    """An object on a node. Give the futures to `Cluster.result`. It ends with the connection."""

    def __init__(self, ray: Any, handle: Any) -> None:
        self._ray, self._handle = ray, handle

    def end(self) -> None:
        """Frees its core at once."""
        self._ray.kill(self._handle)

    def make(self, factory: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = self._handle.make.remote(factory, *arguments).future()
        return future

    def call(self, method: str, *arguments: Any) -> Future[Any]:
        future: Future[Any] = self._handle.use.remote(method, *arguments).future()
        return future


def _any_of(nodes: Collection[Node]) -> dict[str, str]:
    return {_NODE_LABEL: f"in({','.join(node.id for node in nodes)})"}


def _is_project(game: str) -> bool:
    path = Path(game)
    return path.suffix in (*SCENE_SUFFIXES, ".godot") or (path / "project.godot").is_file()
