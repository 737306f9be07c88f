"""Records a person who plays a game in a window, with or without agents in it."""

import logging
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from tickbridge.bridge.batch import Actions, Batch, Decider
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import EngineLostError, InputError, NoBatchError
from tickbridge.policy import Policy, load_policy
from tickbridge.recording import Recording, record
from tickbridge.running.launcher import Watch, open_hub
from tickbridge.running.launcher.display import has_display
from tickbridge.running.run_spec import RunSpec
from tickbridge.running.serving import Server

_INPUT_AGENT = "tickbridge.input_agent"  # the parameter that adds one
_INPUT_BEHAVIOR = "player"
_TICKS_FOR_AGENTS = 60  # to appear, before a game counts as having none
_SAME_PLACE = 0.01  # in pixels or metres

_log = logging.getLogger("tickbridge")


def record_person(spec: RunSpec, out: Path, say: Callable[[str], None]) -> Recording:
    """Returns when the window is closed, or on Ctrl-C.

    Raises:
        EngineLostError: The game crashed. The recording then leads up to that.
    """
    if not has_display():
        raise InputError("There is no display to play the game on. Set DISPLAY.")
    records_keys = _reads_keys_itself(spec)
    if records_keys:
        spec = replace(spec, parameters={**spec.parameters, _INPUT_AGENT: 1})
    losses: list[EngineLostError] = []
    with open_hub(replace(spec, show=True)) as hub, record(hub, out), suppress(KeyboardInterrupt):
        server = Server(hub, _heuristic, on_loss=losses.append)
        say("Recording. Close the window or press Ctrl-C to stop.")
        server.run()
    has_played = server.agent_steps >= 2
    if records_keys and has_played:
        say("Checking it in a fresh game.")
        _record_as_sent(spec, out)
    if losses and not losses[0].quit:
        raise losses[0]
    if not has_played:
        raise InputError("The game was stopped before anything was played.")
    return Recording(out)


def _heuristic(behavior: BehaviorSpec) -> Policy:
    return load_policy("heuristic", behavior)


def _reads_keys_itself(spec: RunSpec) -> bool:
    """Otherwise the heuristics of the game's agents read them, and tell what they choose."""

    with open_hub(spec, Watch(spec, strict=False, quiet=True)) as hub:
        is_godot = hub.engines[0].name.startswith("Godot")
        while is_godot and not hub.behaviors and hub.engines[0].ticks < _TICKS_FOR_AGENTS:
            with suppress(NoBatchError):
                hub.receive(0.05)
        # Only a TickInputAgent and the controllers of Godot RL Agents name their actions.
        specs = hub.behaviors.values()
        return is_godot and (not specs or any(each.action_order for each in specs))


def _record_as_sent(spec: RunSpec, out: Path) -> None:
    """Presses the same keys in a fresh game, and keeps that recording in place of the person's.

    A key is noted in the tick in which it acts, but a hub must send it one tick before that.
    """
    played = Recording(out).arrays(_INPUT_BEHAVIOR)
    keys = played["discrete"][played["decider"] == Decider.HEURISTIC.value]
    places: list[np.ndarray] = []

    class Keys:
        def act(self, batch: Batch) -> Actions:
            places.extend(batch.place.copy())
            if len(places) >= len(played["place"]):
                server.stop()
            return Actions(discrete=keys[[min(len(places), len(keys) - 1)] * len(batch)])

    def policy_for(behavior: BehaviorSpec) -> Policy:
        return Keys() if behavior.name == _INPUT_BEHAVIOR else _heuristic(behavior)

    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        sent = Path(folder, out.name)
        with open_hub(spec, Watch(spec, strict=False, quiet=True)) as hub, record(hub, sent):
            server = Server(hub, policy_for, timeout=spec.silence_limit)
            server.run()
        sent.replace(out)
    distance = np.linalg.norm(np.nan_to_num(places[-1] - played["place"][-1]))
    if distance > _SAME_PLACE:
        _log.warning(
            "With the same keys, the player ended %.4g away from where you did. Only the Input "
            "Map's actions are recorded, as pressed or not: neither the mouse's place nor how far "
            "a stick leans. Or the game goes by the clock or by unseeded random numbers.",
            distance,
        )
