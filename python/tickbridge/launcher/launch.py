"""`launch`: a hub together with its engines."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tickbridge.hub.hub import Hub
from tickbridge.hub.roster import NeedsDisplayError
from tickbridge.hub.settings import Mode, Settings, Wait
from tickbridge.launcher.display import VirtualDisplay, has_display, require_display
from tickbridge.launcher.game import Game, View, find_game
from tickbridge.launcher.process import GameProcess


def launch(
    game: str | os.PathLike[str],
    instances: int = 1,
    seed: int | None = 0,
    *,
    show: bool = False,
    mode: Mode = "lockstep",
    wait: Wait = "auto",
    parameters: Mapping[str, float] | None = None,
    args: Sequence[str] = (),
    startup_timeout: float | None = 60.0,
    hang_timeout: float | None = 60.0,
    profile: bool = False,
    on_output: Callable[[int, str], None] | None = None,
) -> Hub:
    """Starts a game, and returns its hub once every engine has opened its first tick.

    Args:
        game: A Godot project's folder, an executable, `sim:NAME` or `sim:FILE.py`.
        instances: How many engines run it. Engine `i` gets `seed + i`.
        seed: `None` leaves the game unseeded.
        show: Play in a window at normal speed, rather than headless and unthrottled.
        mode: In lockstep an engine waits for its actions; in real time only for its budget.
        wait: `"zmq"` never spins.
        parameters: Numbers that the game reads by name.
        args: For the game's own command line.
        startup_timeout: Seconds until the first tick.
        hang_timeout: Seconds after which an engine that finishes no tick is stopped.
        profile: Time each sensor, for `Hub.engines`.
        on_output: Gets an engine's index and each line that it prints, on another thread.

    Raises:
        InputError: It is not a game, cannot be started, or never connected.
        EngineLostError: It died before its first tick.
    """
    settings = Settings(
        mode, wait, instances, seed, dict(parameters or {}), profile, startup_timeout, hang_timeout
    )
    found = find_game(os.fspath(game), list(args))

    def launch_as(view: View) -> Hub:
        hub = Hub(None, settings, partial(_start, found, view, on_output))
        try:
            hub._launch(range(instances))
        except BaseException:
            hub.close()
            raise
        return hub

    if show:
        return launch_as("shown")
    if not os.environ.get("TICKBRIDGE_RENDER"):
        # Only the running game knows whether it has cameras, and it tells within its first tick.
        try:
            return launch_as("headless")
        except NeedsDisplayError:
            pass
    return launch_as("drawn")


def _start(
    game: Game,
    view: View,
    on_output: Callable[[int, str], None] | None,
    index: int,
    variables: Mapping[str, str],
) -> GameProcess:
    environment = {**os.environ, **game.environment, **variables}
    environment.pop("TICKBRIDGE_SHOW", None)
    if view == "shown":
        environment["TICKBRIDGE_SHOW"] = "1"
    else:  # Godot would look for gamepads in every frame.
        environment.setdefault("SDL_AUTO_UPDATE_JOYSTICKS", "0")
    display = None
    if game.draws and view == "shown":
        require_display()
    elif game.draws and view == "drawn" and not has_display():
        display = VirtualDisplay()
        environment |= display.environment
    on_line = partial(on_output, index) if on_output else None
    return GameProcess(game.commands[view], environment, on_line, display.stop if display else None)
