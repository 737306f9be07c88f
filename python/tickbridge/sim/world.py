"""The simulator's engine: a loop of ticks over the C core."""

import ctypes
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from tickbridge.bridge.c_specs import to_c_behavior
from tickbridge.bridge.transport.values import Handle
from tickbridge.errors import InputError
from tickbridge.sim import tasks
from tickbridge.sim.commands import Commands
from tickbridge.sim.core import CEvent, Task, TaskKind, core

if TYPE_CHECKING:
    from tickbridge.policy.exported import PolicyFile
    from tickbridge.sim.agents import Agents

_MODES: tuple[Literal["offline", "lockstep", "realtime"], ...] = ("offline", "lockstep", "realtime")
_LAST_AGENT_TASK = int(TaskKind.HEURISTIC)


class World:
    """One engine. It connects to its hub when it is made, or later as it runs.

    Args:
        channel: `TICKBRIDGE_CHANNEL` overrides it.
        budget: Real time: the seconds that a tick waits for its actions.
        fallback: Real time: the seconds after which agents use their heuristic.

    Attributes:
        rng: Seeded by the hub, at the start and at each seeded reset.
        ticks: How many have been completed.
        tick_rate: Ticks a second, when `run` keeps to real time.
        on_tick: Functions to call in each tick, after every `Agents.tick`.
        on_reset: Functions to call at a reset, before the agents begin their episodes.
    """

    def __init__(
        self, channel: str = "default", *, budget: float = 0.001, fallback: float = 0.25
    ) -> None:
        config = core.tb_default_config()
        config.engine, config.channel = b"simulator", channel.encode()
        config.budget_us, config.fallback_ms = round(budget * 1e6), round(fallback * 1e3)
        self._bridge: int = core.tb_create(ctypes.byref(config))
        self._task = Task()
        self._task_address = ctypes.addressof(self._task)
        self._populations: dict[int, Agents] = {}
        self._policies: dict[Path, PolicyFile] = {}
        self._commands = Commands(self._bridge)
        self._running = True
        seed = ctypes.c_uint64()
        seeded = core.tb_get_seed(self._bridge, ctypes.byref(seed))
        self.rng = np.random.default_rng(seed.value if seeded else None)
        self.ticks = 0
        self.tick_rate = 60.0
        self.on_tick: list[Callable[[], None]] = []
        self.on_reset: list[Callable[[], None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        # A world that failed says no goodbye, so that the hub reports it as dead.
        if kind is None or not issubclass(kind, Exception):
            self.close()

    def close(self) -> None:
        """Says goodbye. Neither the world nor its agents may be used afterwards."""
        core.tb_destroy(self._bridge)
        self._bridge = 0
        self._running = False

    @property
    def mode(self) -> Literal["offline", "lockstep", "realtime"]:
        return _MODES[int(core.tb_get_mode(self._bridge))]

    def parameter(self, name: str, default: float) -> float:
        """The value that the hub has set, or the default."""
        return float(core.tb_parameter(self._bridge, name.encode(), default))

    def report_stat(self, name: str, value: float) -> None:
        """Adds a sample of the whole game. `Agents.report_stat` adds one to an agent's episode."""
        core.tb_report_stat(self._bridge, name.encode(), value)

    def report_event(
        self, kind: str, text: str, source: str = "", position: Sequence[float] = ()
    ) -> None:
        """Tells the hub of something that happened, at a position of 2 or 3 numbers or at none."""
        if len(position) not in (0, 2, 3):
            raise InputError(f"An event's position has 2 or 3 numbers, not {len(position)}.")
        texts = (kind.encode(), text.encode(), source.encode())
        event = CEvent(*texts, tuple(position), len(position))
        core.tb_report_event(self._bridge, ctypes.byref(event))

    def fail(self, text: str, position: Sequence[float] = ()) -> None:
        """Reports that one of the game's own checks has failed."""
        self.report_event("failed", text, position=position)

    def add_command(
        self, name: str, function: Callable[..., Any], on: Handle | None = None
    ) -> None:
        """Lets the hub call the function. It may raise `ArgumentError` to refuse its arguments."""
        self._commands.add(name, function, on)

    def add_object(self, target: Any) -> Handle:
        """Returns a handle to any value, which a command can return and be given back."""
        return self._commands.add_object(target)

    def get_object(self, handle: Handle) -> Any:
        return self._commands.get_object(handle)

    def remove_object(self, handle: Handle) -> None:
        self._commands.remove_object(handle)

    def quit(self) -> None:
        """Makes `run` return after this tick."""
        self._running = False

    def step(self) -> None:
        """One tick."""
        core.tb_tick_open(self._bridge, self.ticks)
        self._carry_out_tasks()
        for population in list(self._populations.values()):
            population.tick()
        for function in self.on_tick:
            function()
        core.tb_tick_close(self._bridge)
        self._carry_out_tasks()
        self.ticks += 1

    def run(self) -> None:
        """Steps until `quit`, or until the hub that launched it is gone.

        In lockstep that is as fast as it can, and otherwise at `tick_rate`.
        """
        shown = bool(os.environ.get("TICKBRIDGE_SHOW"))
        due = 0.0
        while self._running:
            self.step()
            paced = self.mode != "lockstep" or (shown and not self.parameter("tickbridge.hurry", 0))
            if self._running and paced:
                now = time.monotonic()
                due = max(due + 1 / self.tick_rate, now)
                time.sleep(due - now)

    def _load_policy(self, path: str | os.PathLike[str]) -> "PolicyFile":
        """Agents that name one file share it, and so run as one batch, until the file changes."""
        # Few worlds have a policy, and the others start sooner without these.
        from tickbridge.policy.exported import PolicyFile
        from tickbridge.policy.files import file_stamp

        file = Path(path).expanduser().absolute()
        if file not in self._policies or self._policies[file].stamp != file_stamp(file):
            self._policies[file] = PolicyFile(file)
        return self._policies[file]

    def _register(self, population: "Agents") -> int:
        spec = ctypes.byref(to_c_behavior(population.spec))
        behavior: int = core.tb_behavior_add(self._bridge, spec, type(population).__name__.encode())
        if behavior < 0:
            raise InputError(core.tb_last_error(self._bridge).decode(errors="replace"))
        if behavior in self._populations:
            raise InputError(
                f"Behavior '{population.spec.name}' has its Agents already; spawn in those."
            )
        self._populations[behavior] = population
        return behavior

    def _carry_out_tasks(self) -> None:
        task = self._task
        while core.tb_next_task(self._bridge, self._task_address):
            if task.kind <= _LAST_AGENT_TASK:
                tasks.carry_out(self._bridge, task, self._populations[task.behavior])
            elif task.kind == TaskKind.COMMAND:
                self._commands.carry_out(task)
            elif task.kind == TaskKind.RESET:
                if task.has_seed:
                    # In place, since the world's code may hold on to the generator.
                    self.rng.bit_generator.state = np.random.PCG64(task.seed).state
                for function in self.on_reset:
                    function()
            elif task.kind == TaskKind.QUIT:
                self._running = False
            elif task.kind in (TaskKind.WARNING, TaskKind.ERROR):
                sys.stderr.write(f"tickbridge: {task.text.decode(errors='replace')}\n")
