"""The one loop that steps a game, and the commands that reach it between two ticks."""

import copy
import difflib
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import msgspec

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Event
from tickbridge.common.validation import Text, checked
from tickbridge.errors import (
    BridgeError,
    CommandFailedError,
    CommandTimeoutError,
    EngineHungError,
    EngineLostError,
    InputError,
    UnknownCommandError,
)
from tickbridge.recording.recorder import record
from tickbridge.running.launcher import Watch, open_hub
from tickbridge.running.launcher.fork_server import Snapshot
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.route import RouteStep, Target, to_message

if TYPE_CHECKING:
    from PIL import Image

VERSION = 1

_PARAMETER = "tickbridge.driver"  # asks the game for that version of the commands
PREFIX = "tickbridge.driver."
_LEFT_TO_GAME = Actions(game=True)
_DRAWING_SECONDS = 180.0  # The first picture waits for every shader to be compiled.
_MOST_LISTED = 12  # names
_MOST_FAULTS = 1000

# Answers an exchange in which agents decide. Behaviors that it leaves out are left to the game.
Decide = Callable[[Mapping[str, Batch]], Mapping[str, Actions]]


class NoDriverError(InputError):
    """The game is not one that can be operated."""


class StepError(BridgeError):
    """A step or a read cannot be done. The game goes on.

    Attributes:
        refused: The request is wrong, as with an unknown key, and no wait would have helped.
    """

    def __init__(self, text: str, wanted: str, known: list[str], refused: bool) -> None:
        by_lower_case = {name.lower(): name for name in known if name}
        close = difflib.get_close_matches(wanted.lower(), by_lower_case, 5)
        listed = [by_lower_case[name] for name in close] or list(by_lower_case.values())
        names = ", ".join(f'"{name:.80}"' for name in listed[:_MOST_LISTED])
        more = " and more" if len(listed) > _MOST_LISTED else ""
        hint = f" {'Close names' if close else 'There are'}: {names}{more}." if listed else ""
        super().__init__(f"{text}.{hint}")
        self.refused = refused


class NodeInfo(msgspec.Struct, frozen=True):
    """A node as a person sees it.

    Attributes:
        inputs: What it listens for, such as "click", "fill" or "drag".
        point: Where on the screen a click would go.
        obstacle: Why it cannot be clicked now. Empty if it can.
    """

    path: str
    type: str
    text: str
    visible: bool
    enabled: bool
    inputs: list[str]
    point: tuple[float, float] | None
    obstacle: str


class Matches(msgspec.Struct, frozen=True):
    """`nodes` are the first 500 of `count`."""

    count: int
    nodes: list[NodeInfo]


class Screen(Matches, frozen=True):
    """All that shows and that says something or can be operated."""

    scene: str
    size: tuple[float, float]
    pointer: tuple[float, float]
    captured: bool
    actions: list[str] = []  # of the game's own


@dataclass
class Turn:
    """One `perform`, with all that another game needs to repeat it.

    Attributes:
        exchanges: How many were answered during it.
        answers: Those of them that were not left to the game, by their number.
    """

    steps: tuple[RouteStep, ...]
    exchanges: int = 0
    answers: dict[int, Mapping[str, Actions]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class SavedGame:
    """A driven game as it once was. It is a process that stands still, until it is closed."""

    run: RunSpec
    tick: int
    tick_rate: int
    route: tuple[RouteStep, ...]
    relauncher: Relauncher
    snapshot: Snapshot

    def close(self) -> None:
        self.relauncher.drop(self.snapshot)


class GameListener(Protocol):
    """As `Watch`'s `on_error` and `on_event`."""

    def hear_error(self, engine: int, error: ScriptError) -> None: ...

    def hear_event(self, event: Event) -> None: ...


class Driver:
    """Launches a game, which then stands still but during `perform`.

    Args:
        drawn: Give a game that is not shown a renderer, for `screenshot`.
        recording: Where to record all that is done, for `tickbridge replay`.
        on_recording_failure: As `record`'s `on_failure`.
        relauncher: As for `open_hub`.
        saved: For `resume`.
        listener: Hears errors and events in place of `faults`, so that none cuts a `perform` short.
        quiet: As for `Watch`, and so is `on_output`.

    Attributes:
        tick: How many the game has run.
        route: The steps so far, each with the tick at which it began.
        faults: The script errors, one for each place, and the game's own failed checks. A new one
            cuts a `perform` short. The list is whole once the driver is closed.

    Raises:
        InputError: The game cannot be launched, or has no driver.
    """

    def __init__(
        self,
        run: RunSpec,
        *,
        drawn: bool = False,
        recording: Path | None = None,
        on_recording_failure: Callable[[BridgeError], None] | None = None,
        relauncher: Relauncher | None = None,
        saved: SavedGame | None = None,
        listener: GameListener | None = None,
        quiet: bool = False,
        on_output: Callable[[int, str], None] | None = None,
    ) -> None:
        if run.instances != 1 or not run.lockstep:
            raise InputError("A driver operates one game in lockstep. Drop `instances` and `mode`.")
        self.run = run
        self.tick = saved.tick if saved else 0
        self.route: list[RouteStep] = list(saved.route) if saved else []
        self._relauncher = None if recording else relauncher
        self.turns: list[Turn] = []
        self._news = news = _News(listener)
        self.faults = news.faults
        run = replace(run, parameters={**run.parameters, _PARAMETER: VERSION})
        watch = Watch(
            run,
            strict=False,
            quiet=quiet,
            on_output=on_output,
            on_error=(listener or news).hear_error,
            on_event=news.hear_event,
        )
        with ExitStack() as stack:
            self.hub = open_hub(run, watch, drawn=drawn, relauncher=relauncher)
            stack.callback(self.hub.close)
            if recording:
                stack.enter_context(record(self.hub, recording, on_failure=on_recording_failure))
            self._batches = self.hub.receive(hold_empty=True)
            hello = {} if saved else self._greet()
            self._stack = stack.pop_all()
        self.tick_rate: int = saved.tick_rate if saved else hello["tick_rate"]
        self.draws: bool = not saved and hello["draws"]

    @classmethod
    def resume(cls, saved: SavedGame, **options: Any) -> Self | None:
        """Plays on in a copy of a saved game, or returns `None` if that has been lost.

        Close its relauncher's last driver first. Coverage, faults and turns begin empty.
        """
        if not saved.relauncher.return_to(saved.snapshot):
            return None
        return cls(saved.run, relauncher=saved.relauncher, saved=saved, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def perform(self, *steps: RouteStep, decide: Decide | None = None) -> Any:
        """Takes the steps in order, with no round trip between them. Returns the last one's result.

        Raises:
            StepError: One could not be done, and those after it were not tried.
            EngineLostError: The game crashed, hung or quit.
        """
        turn, known_faults = Turn(steps), len(self.faults)

        def answer() -> Mapping[str, Actions] | None:
            if len(self.faults) > known_faults and turn.exchanges:
                return None
            if decide is None or not self._batches:
                return {}
            # A policy may write its next actions into the same arrays.
            turn.answers[turn.exchanges] = copy.deepcopy(decide(self._batches))
            return turn.answers[turn.exchanges]

        return self._take_turn(turn, answer)

    def repeat(self, earlier: Turn) -> None:
        """Does what another driver of the same run has done, whatever comes of it."""
        turn = Turn(earlier.steps, answers=earlier.answers)

        def answer() -> Mapping[str, Actions] | None:
            is_over = turn.exchanges == earlier.exchanges
            return None if is_over else earlier.answers.get(turn.exchanges, {})

        with suppress(StepError, CommandFailedError):
            self._take_turn(turn, answer)

    def snapshot(self) -> SavedGame | None:
        """Saves the game, which goes on, in milliseconds.

        Returns `None` unless the relauncher can copy it as it is now, and nothing is recorded.
        """
        if self._relauncher is None:
            return None
        taken = self._relauncher.take_snapshot(partial(self.call, "tickbridge.snapshot"))
        if taken is None:
            return None
        route = tuple(self.route)
        return SavedGame(self.run, self.tick, self.tick_rate, route, self._relauncher, taken)

    def call(self, command: str, *arguments: Any, timeout: float | None = None) -> Any:
        """Any of the game's commands. A game that does not answer in time has hung."""
        try:
            return self.hub.call(command, *arguments, timeout=timeout or self.run.silence_limit)
        except CommandTimeoutError as error:
            raise EngineHungError(f"The game hung: {error}") from error

    def answer_exchange(self, actions: Actions) -> None:
        """Gives every behavior these actions, and lets the game run up to its next exchange."""
        self.hub.send(dict.fromkeys(self._batches, actions))
        self._batches = self.hub.receive(hold_empty=True)

    def name_nodes(self, paths: list[str]) -> list[Target]:
        """For each, a readable target that matches it, and no other node that shows."""
        return msgspec.convert(self._ask("name_nodes", paths), list[Target])

    def find_player(self) -> str:
        """The path of the node that a person steers. Empty if none stands out."""
        return str(self._ask("find_player"))

    def find(self, target: Target) -> Matches:
        return msgspec.convert(self._ask("find", [*map(to_message, target)]), Matches)

    def list_screen(self) -> Screen:
        return msgspec.convert(self._ask("list"), Screen)

    def read(self, target: Target, name: str) -> Any:
        return self._ask("read", [*map(to_message, target)], checked(Text, name, "property"))

    def screenshot(self) -> "Image.Image":
        """Only if the game `draws`."""
        from PIL import Image

        picture = self._ask("screenshot", timeout=_DRAWING_SECONDS)
        return Image.frombytes("RGBA", tuple(picture["size"]), picture["pixels"]).convert("RGB")

    def _greet(self) -> Any:
        try:
            hello = self._call("hello")
        except UnknownCommandError:
            raise NoDriverError(
                f"{self.run.game} cannot be operated: only a Godot project or its debug export has "
                "the driver, and a release export never does. If it is one of the two, run "
                "`tickbridge install` on the project, and export it again."
            ) from None
        if hello["version"] != VERSION:
            raise InputError(
                f"The driver of {self.run.game} has version {hello['version']}, and this "
                f"tickbridge speaks {VERSION}. Run `tickbridge install` on the project."
            )
        return hello

    def _take_turn(self, turn: Turn, answer: Callable[[], Mapping[str, Actions] | None]) -> Any:
        messages = [to_message(step) for step in turn.steps]
        self.turns.append(turn)
        self._news.is_finished = False
        reply = self._call("perform", messages)
        if reply is None:
            try:
                while not self._news.is_finished and (actions := answer()) is not None:
                    self.hub.send({**dict.fromkeys(self._batches, _LEFT_TO_GAME), **actions})
                    turn.exchanges += 1
                    self._batches = self.hub.receive(hold_empty=True)
            except Exception as error:
                if not isinstance(error, EngineLostError):  # The game goes on, as after a policy's.
                    self._note_end(turn, self._call("finish"))
                raise
            reply = self._call("finish")
        self._note_end(turn, reply)
        return _value_of(reply)

    def _note_end(self, turn: Turn, reply: Mapping[str, Any]) -> None:
        self.tick = reply["tick"]
        for step, tick in zip(turn.steps, reply["starts"], strict=False):
            self.route.append(msgspec.structs.replace(step, tick=tick))

    def _ask(self, command: str, *arguments: Any, timeout: float | None = None) -> Any:
        return _value_of(self._call(command, *arguments, timeout=timeout))

    def _call(self, command: str, *arguments: Any, timeout: float | None = None) -> Any:
        return self.call(PREFIX + command, *arguments, timeout=timeout)


class _News:
    """What the watch hears. Its threads must not hold the driver itself."""

    def __init__(self, listener: GameListener | None) -> None:
        self._listener = listener
        self.is_finished = False
        self.faults: list[ScriptError] = []
        self._places: set[object] = set()

    def hear_error(self, engine: int, error: ScriptError) -> None:
        place = (error.file, error.line) if error.file else error.message
        if place not in self._places and len(self.faults) < _MOST_FAULTS:
            self._places.add(place)
            self.faults.append(error)

    def hear_event(self, event: Event) -> None:
        if event.kind == PREFIX + "finished":
            self.is_finished = True
        elif self._listener:
            self._listener.hear_event(event)
        elif event.kind == "failed":
            self.hear_error(event.engine, ScriptError(f"The game's own check failed: {event}"))


def _value_of(reply: Mapping[str, Any]) -> Any:
    if "problem" in reply:
        raise StepError(**reply["problem"])
    return reply["value"]
