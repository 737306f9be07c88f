"""Records a person who plays a game in a window, with or without agents in it."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from tickbridge.bridge.batch import Actions
from tickbridge.bridge.hub import Event
from tickbridge.errors import EngineLostError, InputError
from tickbridge.policy import load_policy
from tickbridge.recording import record
from tickbridge.recording.recording import PERSON
from tickbridge.running.launcher import open_hub
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.run_spec import RunSpec
from tickbridge.running.serving import Server
from tickbridge.testing.driver.driver import PREFIX, Driver
from tickbridge.testing.driver.route import Advance, AnyStep, RouteStep
from tickbridge.testing.human_play.rehearsal import Unconcerned, View, take_view

_INPUT_AGENT = "tickbridge.input_agent"  # the parameter that adds one
_INPUT_BEHAVIOR = "player"  # its own, which no agent of the game can share
_TICKS_FOR_AGENTS = 60  # to appear, before a game counts as having none
_HEURISTIC = Actions(heuristic=True)
_INVITATION = "Recording. Close the window or press Ctrl-C to stop."
_NOTHING = "The game was stopped before anything was played."

_log = logging.getLogger("tickbridge")


@dataclass
class Play:
    """What a person did. It ended with a `loss` of the game, or else showed `last_view`."""

    steps: list[RouteStep] = field(default_factory=list)
    ticks: int = 0
    last_view: View | None = None
    loss: EngineLostError | None = None
    has_errors: bool = False


def record_input(run: RunSpec, out: Path, say: Callable[[str], None]) -> Play:
    """Returns when the window is closed or the game is lost, or on Ctrl-C.

    Raises:
        NoDriverError: Only `record_agents` can record this game.
    """
    parameters = {**run.parameters, PERSON: 1, **({_INPUT_AGENT: 1} if _lacks_agent(run) else {})}
    shown = replace(run, show=True, parameters=parameters)
    play, ear = Play(), _Ear()
    with Driver(shown, recording=out, listener=ear) as driver, _deferring_interrupt(ear.stop):
        say(_INVITATION)
        try:
            while not ear.is_stopped:
                driver.answer_exchange(_HEURISTIC)
                play.ticks += 1
                if heard := ear.take():
                    play.steps += heard
                    driver.perform(*heard)
            play.last_view = take_view(driver)
        except EngineLostError as loss:
            play.loss = loss
    play.has_errors = ear.has_errors
    if play.ticks < 2:
        raise play.loss or InputError(_NOTHING)
    return play


def record_agents(run: RunSpec, out: Path, say: Callable[[str], None]) -> None:
    """For a game without a driver, whose agents' heuristics read the person's keys."""
    _log.warning("%s has no driver, so only what its agents decide is recorded.", run.game)
    losses: list[EngineLostError] = []
    with open_hub(replace(run, show=True)) as hub, record(hub, out), suppress(KeyboardInterrupt):
        server = Server(hub, lambda spec: load_policy("heuristic", spec), on_loss=losses.append)
        say(_INVITATION)
        server.run()
    if losses and not losses[0].quit:
        raise losses[0]
    if server.agent_steps < 2:
        raise InputError(_NOTHING)


def _lacks_agent(run: RunSpec) -> bool:
    """Whether a scenario needs an added agent, to count the play's steps and to know its place."""
    with Driver(run, listener=Unconcerned(), quiet=True) as driver, suppress(EngineLostError):
        while not driver.hub.behaviors and driver.tick < _TICKS_FOR_AGENTS:
            driver.perform(Advance(ticks=_TICKS_FOR_AGENTS // 4))
    # Only a TickInputAgent and the controllers of Godot RL Agents name their actions.
    specs = driver.hub.behaviors
    reads_input = not specs or any(each.action_order for each in specs.values())
    return reads_input and _INPUT_BEHAVIOR not in specs


class _Ear:
    """A `GameListener` for what the game tells of the real devices."""

    def __init__(self) -> None:
        self.is_stopped = self.has_errors = False
        self._heard: list[RouteStep] = []
        self._decoder = msgspec.json.Decoder(AnyStep)

    def stop(self) -> None:
        self.is_stopped = True

    def take(self) -> list[RouteStep]:
        heard, self._heard = self._heard, []
        return heard

    def hear_error(self, engine: int, error: ScriptError) -> None:
        self.has_errors = True

    def hear_event(self, event: Event) -> None:
        if event.kind == PREFIX + "heard":
            try:
                self._heard.append(self._decoder.decode(event.text))
            except msgspec.DecodeError as error:
                _log.warning("An input is left out: %s.", error)
        self.is_stopped |= event.kind == PREFIX + "closed"
        self.has_errors |= event.kind == "failed"


@contextmanager
def _deferring_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C only calls `stop`, so that the play ends between two ticks."""

    def note(*signal_and_frame: object) -> None:
        stack.close()
        stop()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, note))
        yield
