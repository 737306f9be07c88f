"""What a GAME is, and how each kind is started."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Literal

from tickbridge.errors import InputError
from tickbridge.running.coverage.code_map import CodeMap
from tickbridge.running.isolation.enclosure import Enclosure, require_hold
from tickbridge.running.isolation.footprint import Footprint, shared_shader_cache
from tickbridge.running.isolation.rules import RULES
from tickbridge.running.isolation.saves import find_saves
from tickbridge.running.isolation.user_folder import godot_user_folder, unity_user_folder
from tickbridge.running.launcher import godot
from tickbridge.running.launcher.display import VirtualDisplay, has_display, require_display
from tickbridge.running.launcher.godot_export import find_pack, read_settings
from tickbridge.running.launcher.godot_project import (
    SCENE_SUFFIXES,
    Project,
    absolute,
    project_around,
    tick_rate_of,
)
from tickbridge.running.launcher.process import GameProcess
from tickbridge.running.rewriting.overlay import Overlay
from tickbridge.running.run_spec import RunSpec
from tickbridge.sim.catalog import find_world

# "drawn" is unthrottled like "headless", but with a renderer, for cameras.
View = Literal["headless", "drawn", "shown"]

_WHAT_A_GAME_IS = (
    "A game is a folder with a project.godot, a scene in one, an exported Godot or Unity "
    "executable, or sim:NAME."
)


@dataclass(frozen=True)
class Launchable:
    """A game that is ready to be started.

    Attributes:
        footprint: `None` for the simulator, which is the user's own Python and is not enclosed.
        code_map: Only for a Godot project, in a run with coverage.
    """

    commands: Mapping[View, list[str]]
    environment: Mapping[str, str] = field(default_factory=dict)
    draws: bool = True
    project: Project | None = None
    suits_one_core: bool = False  # when it is headless
    footprint: Footprint | None = None
    code_map: CodeMap | None = None

    def start(
        self,
        view: View,
        variables: Mapping[str, str],
        on_line: Callable[[str], None] | None,
        enclosure: Enclosure | None,
    ) -> GameProcess:
        """Starts one engine, with `variables` in its environment, and a display if it needs one.

        The process closes `enclosure` when it stops, or cannot be started.
        """
        environment = {**os.environ, **self.environment, **variables}
        environment.pop("TICKBRIDGE_SHOW", None)
        if view == "shown":
            environment["TICKBRIDGE_SHOW"] = "1"
        else:  # Godot would look for gamepads in every frame.
            environment.setdefault("SDL_AUTO_UPDATE_JOYSTICKS", "0")
        if self.suits_one_core and view == "headless":
            environment.setdefault("TICKBRIDGE_ONE_CORE", "1")
        with ExitStack() as surroundings:
            if enclosure:
                surroundings.callback(enclosure.close)
                environment = enclosure.environment(environment)
            if self.draws and view == "shown":
                require_display()
            elif self.draws and view == "drawn" and not has_display():
                display = VirtualDisplay()
                surroundings.callback(display.stop)
                environment |= display.environment
            after_stop = surroundings.pop_all().close
        return GameProcess(self.commands[view], environment, on_line, after_stop, enclosure)

    def scenes_with_agents(self) -> list[str]:
        """Empty unless the game is a Godot project."""
        return self.project.scenes_with_agents() if self.project else []


def _same_for_every_view(command: list[str]) -> dict[View, list[str]]:
    return {"headless": command, "drawn": command, "shown": command}


def _refuse_scene(run: RunSpec) -> None:
    if run.scene is not None:
        raise InputError(
            f"Only a Godot game can start at a scene, and {run.game} is not one. Drop the scene, "
            "or give the game an argument that it reads."
        )


def _simulator(name: str, run: RunSpec) -> Launchable:
    find_world(name)
    _refuse_scene(run)
    if run.saves is not None:
        raise InputError(f"{run.game} is a simulator, which has no user://. Leave the saves out.")
    command = [sys.executable, "-P", "-u", "-m", "tickbridge.sim", name, *run.args]
    # numpy's worker threads would only take the hub's core.
    environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    return Launchable(_same_for_every_view(command), environment, draws=False)


def _godot_commands(command: list[str], tick_rate: int, run: RunSpec) -> dict[View, list[str]]:
    one_tick_a_frame = ["--fixed-fps", str(tick_rate)]
    args = godot.game_arguments(command[0], run.args)
    compatibility = ["--rendering-method", "gl_compatibility", "--rendering-driver", "opengl3"]
    renderer = compatibility if run.renderer == "compatibility" else []
    unseen = ["--audio-driver", "Dummy", "--disable-vsync", "--windowed"]
    return {
        "headless": [*command, "--headless", *one_tick_a_frame, *args],
        "drawn": [*command, *renderer, *unseen, *one_tick_a_frame, *args],
        "shown": [*command, *renderer, *(one_tick_a_frame if run.lockstep else []), *args],
    }


def _why_not_rewritten(project: Project, overlay: Overlay) -> str | None:
    """Names code of the project's that runs without the rules of isolation."""
    for path, reason in overlay.untouched.items():
        return f"{path} runs without the rewrite of scripts ({reason})"
    paths = [file.path for file in project.listing()]
    builds_csharp = any(path.endswith(".csproj") for path in paths)
    for path in paths:
        if path.endswith(".cs") and (builds_csharp or not path.startswith("res://addons/")):
            return f"{path} is C#"
        if path.endswith(".gdextension") and not path.startswith("res://addons/tickbridge/"):
            return f"{path} is native code"
    return None


def _godot_project(project: Project, scene: str | None, run: RunSpec) -> Launchable:
    # The rewrite is first, as the import reads what it found.
    if run.coverage:
        overlay, code_map = godot.rewrite_with_probes(project, RULES, run.covered_addons)
    else:
        overlay, code_map = godot.rewrite_scripts(project, RULES), None
    command = godot.prepare_project(project, scene)
    commands = _godot_commands(command, project.tick_rate, run)
    one_core = run.lockstep and not project.may_use_threads()
    footprint = Footprint(
        Path(command[0]),
        project.folder,
        is_project=True,
        user_folder=cache(partial(godot_user_folder, command)),
        shader_cache=project.data_folder / "tickbridge_shaders",
        why_not_rewritten=partial(_why_not_rewritten, project, overlay),
    )
    return Launchable(
        commands,
        {**godot.game_variables(project.tick_rate), **overlay.environment},
        project=project,
        suits_one_core=one_core,
        code_map=code_map,
        footprint=footprint,
    )


def _godot_export(executable: Path, pack: Path, run: RunSpec) -> Launchable:
    # Export templates refuse a scene on their command line, so the addon starts it.
    footprint = Footprint(
        executable,
        executable.parent,
        user_folder=cache(partial(godot_user_folder, [str(executable)])),
        shader_cache=shared_shader_cache() / executable.stem,
        why_not_rewritten=lambda: "the scripts of an exported game cannot be rewritten",
    )
    tick_rate = tick_rate_of(read_settings(executable, pack))
    commands = _godot_commands([str(executable)], tick_rate, run)
    return Launchable(commands, godot.game_variables(tick_rate, run.scene), footprint=footprint)


def _unity(executable: Path, data_folder: Path, run: RunSpec) -> Launchable:
    command = [str(executable), "-logFile", "-", *run.args]
    return Launchable(
        {
            "headless": [*command, "-batchmode", "-nographics"],
            "drawn": [*command, "-batchmode"],
            "shown": command,
        },
        footprint=Footprint(
            executable, executable.parent, user_folder=partial(unity_user_folder, data_folder)
        ),
    )


def _executable(path: Path, run: RunSpec) -> Launchable:
    if not os.access(path, os.X_OK):
        raise InputError(f"{path} is not executable. {_WHAT_A_GAME_IS}")
    if pack := find_pack(path):
        return _godot_export(path, pack, run)
    _refuse_scene(run)
    for data_folder in (path.with_name(f"{path.stem}_Data"), path.parent.parent / "Resources/Data"):
        if data_folder.is_dir():
            return _unity(path, data_folder, run)
    return Launchable(
        _same_for_every_view([str(path), *run.args]), draws=False, footprint=Footprint(path)
    )


def find_game(run: RunSpec) -> Launchable:
    """Also imports and builds a Godot project that needs it, and refuses an unsafe run."""
    game = _find_game(run)
    if game.footprint:
        require_hold(run, game.footprint)
    return game


def _find_game(run: RunSpec) -> Launchable:
    assert run.game is not None
    if run.game.startswith("sim:"):
        return _simulator(run.game.removeprefix("sim:"), run)
    if run.saves is not None:
        find_saves(run.saves)
    path = absolute(run.game)
    if path.name == "project.godot":
        path = path.parent
    if (path / "project.godot").is_file():
        return _godot_project(Project(path), run.scene, run)
    if path.suffix in SCENE_SUFFIXES and path.is_file():
        project = project_around(path)
        scene = project.resource_path(path)
        if run.scene is not None and project.find_scene(run.scene) != scene:
            raise InputError(f"{run.game} is a scene, and so is {run.scene}. Give one of them.")
        return _godot_project(project, scene, run)
    if inside := godot.bundle_executable(path):
        return _executable(inside, run)
    if path.is_file():
        return _executable(path, run)
    if (path / "ProjectSettings").is_dir():
        raise InputError(
            f"{run.game} is a Unity project. Build a player and launch that, or press Play."
        )
    problem = "is not a game: it has no project.godot" if path.exists() else "does not exist"
    raise InputError(f"{run.game} {problem}. {_WHAT_A_GAME_IS}")
