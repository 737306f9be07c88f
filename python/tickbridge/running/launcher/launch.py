"""Opens a hub from the description of a run: with its engines, and the watch on them."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import inf
from typing import Any

from tickbridge.bridge.hub.hub import Hub
from tickbridge.bridge.hub.roster import NeedsDisplayError
from tickbridge.bridge.hub.settings import Mode, Settings, Wait
from tickbridge.common.validation import check_table
from tickbridge.running.launcher.game import find_game
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.launcher.watch import Watch
from tickbridge.running.launcher.watched_hub import WatchedHub
from tickbridge.running.run_spec import MAX_ATTACHED, Permission, Renderer, RunSpec

_DRAWING_STARTUP_SECONDS = 300.0  # A game's first start compiles shaders, slowly without a GPU.


def open_hub(
    run: RunSpec,
    watch: Watch | None = None,
    *,
    profile: bool = False,
    drawn: bool = False,
    first_engine: int = 0,
    episode_stats: bool = False,
    relauncher: Relauncher | None = None,
) -> WatchedHub:
    """Launches the run's game and waits for each engine's first tick, or listens for games.

    Use the hub in a `with` block, whose end raises a fatal script error that came too late for
    `receive`.

    Args:
        watch: By default a strict one.
        profile: Time each sensor, for `Hub.engines`.
        drawn: Give a game that is not shown a renderer, even if it has no cameras.
        first_engine: The watch counts this hub's engines from here, where several hubs share it.
        episode_stats: Tie stats to their episodes, for `Hub.stats_of`.
        relauncher: Makes this launch quicker if it has served the same run, of one instance.

    Raises:
        InputError: It is not a game, cannot be started, or never connected.
        EngineLostError: It died before its first tick.
    """
    watch = watch or Watch(run)
    settings = Settings(
        run.mode or ("lockstep" if run.lockstep else "realtime"),
        run.wait,
        run.instances,
        run.seed,
        dict(run.parameters),
        profile,
        run.startup_limit,
        run.silence_limit,
        episode_stats=episode_stats,
        on_event=partial(watch.hear_event, first_engine),
    )
    open_as = partial(WatchedHub, run, watch, settings, first_engine, relauncher=relauncher)
    if run.game is None:
        return open_as(None, "headless")
    assert relauncher is None or run.instances == 1
    game, view = (relauncher and relauncher.found) or (find_game(run), "headless")
    if view == "headless" and not (run.show or drawn or os.environ.get("TICKBRIDGE_RENDER")):
        # Only the running game knows whether it has cameras, and it tells within its first tick.
        try:
            return open_as(game, "headless")
        except NeedsDisplayError:
            pass
    if run.startup_timeout is None and run.timeout is None:
        settings.startup_timeout = _DRAWING_STARTUP_SECONDS
    return open_as(game, "shown" if run.show else "drawn")


def launch(
    game: str | os.PathLike[str],
    instances: int = 1,
    seed: int | None = 0,
    *,
    scene: str | None = None,
    show: bool = False,
    mode: Mode = "lockstep",
    wait: Wait = "auto",
    parameters: Mapping[str, float] | None = None,
    args: Sequence[str] = (),
    renderer: Renderer = "project",
    ignore_errors: Sequence[str] = (),
    game_output: bool = False,
    saves: str | os.PathLike[str] | None = None,
    allow: Sequence[Permission] = (),
    startup_timeout: float | None = 60.0,
    timeout: float | None = 60.0,
    profile: bool = False,
    on_output: Callable[[int, str], None] | None = None,
) -> WatchedHub:
    """Starts a game, and returns its hub once every engine has opened its first tick.

    The game's script errors go to the logger "tickbridge", each once.

    Args:
        game: A Godot project's folder or one of its scenes, an executable, `sim:NAME` or
            `sim:FILE.py`.
        instances: How many engines run it. Engine `i` gets `seed + i`.
        seed: `None` leaves the game unseeded.
        scene: The one to start in place of the main scene, such as `res://level.tscn`.
        show: Play in a window at normal speed, rather than headless and unthrottled.
        mode: In lockstep an engine waits for its actions; in real time only for its budget.
        wait: `"zmq"` never spins.
        parameters: Numbers that the game reads by name.
        args: For the game's own command line.
        renderer: What draws for cameras. `"compatibility"` is faster, but its pixels differ.
        ignore_errors: A script error that contains one of these texts is not logged.
        game_output: Log each line that the game prints.
        saves: A folder. The game's private `user://` begins as a copy of it, or else empty.
        allow: What the game may do: reach the `"network"`, start `"programs"`, or write `"files"`
            in its own folder. `hub.watch.stopped` lists what it was kept from.
        startup_timeout: Seconds until the first tick.
        timeout: Seconds after which an engine that finishes no tick is stopped.
        profile: Time each sensor, for `Hub.engines`.
        on_output: Gets an engine's index and each line that it prints, on another thread.

    Raises:
        InputError: It is not a game, cannot be started, or never connected.
        EngineLostError: It died before its first tick.
    """
    run = describe_launch(
        game,
        instances=instances,
        seed=seed,
        scene=scene,
        show=show,
        mode=mode,
        wait=wait,
        parameters=parameters,
        args=args,
        renderer=renderer,
        ignore_errors=ignore_errors,
        game_output=game_output,
        saves=saves,
        allow=allow,
        startup_timeout=startup_timeout,
        timeout=timeout,
    )
    return open_hub(run, Watch(run, strict=False, on_output=on_output), profile=profile)


def describe_launch(game: str | os.PathLike[str], **options: Any) -> RunSpec:
    """The run that `launch`'s arguments describe. The hub checks those that it passes on."""
    if isinstance(options["saves"], os.PathLike):
        options["saves"] = os.fspath(options["saves"])
    checked = ("renderer", "ignore_errors", "saves", "allow")
    check_table(RunSpec, {key: options[key] for key in checked}, "launch")
    options |= {key: inf for key in ("timeout", "startup_timeout") if options[key] is None}
    options["parameters"] = dict(options["parameters"] or {})
    options["scene"] = options["scene"] and os.fspath(options["scene"])
    return RunSpec(os.fspath(game), **options)


def listen(
    channel: str = "default",
    *,
    seed: int | None = None,
    mode: Mode = "realtime",
    wait: Wait = "auto",
    parameters: Mapping[str, float] | None = None,
    max_engines: int = MAX_ATTACHED,
    profile: bool = False,
    ignore_errors: Sequence[str] = (),
) -> Hub:
    """Makes a hub for games that start by themselves, such as by Play in the editor.

    Either side may start first. The arguments are as for `launch`.
    """
    check_table(RunSpec, {"ignore_errors": ignore_errors}, "listen")
    run = RunSpec(
        channel=channel,
        parameters=dict(parameters or {}),
        seed=seed,
        instances=max_engines,
        mode=mode,
        wait=wait,
        ignore_errors=ignore_errors,
    )
    return open_hub(run, Watch(run, strict=False), profile=profile)
