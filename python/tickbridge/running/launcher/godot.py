"""Finds Godot, gets a project ready to run, and words Godot's command line."""

import logging
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tickbridge.errors import InputError
from tickbridge.running.coverage.code_map import CodeMap
from tickbridge.running.launcher.godot_build import build_project
from tickbridge.running.launcher.godot_coverage import survey_with_probes
from tickbridge.running.launcher.godot_project import Project
from tickbridge.running.rewriting.overlay import Overlay, build_overlay
from tickbridge.running.rewriting.rules import Rule

_log = logging.getLogger("tickbridge")

_APPLICATIONS = ("/Applications", "~/Applications")
# Godot takes a word with one of these endings for the scene or the project to run.
_RUNNABLE = (".tscn", ".scn", ".escn", ".res", ".tres", "project.godot")


def bundle_executable(path: Path) -> Path | None:
    """The program inside a macOS application, if `path` is one."""
    return min(path.glob("Contents/MacOS/*"), default=None) if path.suffix == ".app" else None


def find_godot() -> Path | None:
    """The executable or application that `GODOT` names, or one on `PATH` or in Applications."""
    if named := os.environ.get("GODOT"):
        if not (found := shutil.which(bundle_executable(Path(named).expanduser()) or named)):
            raise InputError(
                f"GODOT is '{named}', which is not an executable. Set it to Godot 4's."
            )
        return Path(found).absolute()
    if on_path := shutil.which("godot") or shutil.which("godot4"):
        return Path(on_path)
    folders = (Path(folder).expanduser() for folder in _APPLICATIONS)
    bundles = (bundle for folder in folders for bundle in sorted(folder.glob("Godot*.app")))
    return next(filter(None, map(bundle_executable, bundles)), None)


def _require_addon(project: Project) -> None:
    folder = project.folder
    has_addon = (folder / "addons/tickbridge/tickbridge.gdextension").is_file()
    if not has_addon or project.settings.get("autoload/TickBridge") is None:
        raise InputError(f'{folder} lacks the tickbridge addon. Run: tickbridge install "{folder}"')


def prepare_project(game: Project | Path, scene: str | None = None) -> list[str]:
    """Imports and builds the project if it needs that, and returns the command that runs it."""
    project = game if isinstance(game, Project) else Project(game)
    folder = project.folder
    _require_addon(project)
    if scene is None and not project.settings.get("application/run/main_scene"):
        raise InputError(
            f"{folder} has no main scene. Choose one in Project Settings, under Run, or give "
            f"--scene. {project.scene_hint()}"
        )
    start = [] if scene is None else [project.find_scene(scene)]
    godot = find_godot()
    if godot is None:
        raise InputError(
            "Godot was not found. Set GODOT to the Godot 4 executable, or put `godot` on PATH."
        )
    build_project(project, godot)
    return [str(godot), "--path", str(folder), *start]


def rewrite_scripts(project: Project, rules: Sequence[Rule] = ()) -> Overlay:
    """Applies `rules`, beside those of every launch, and names each script that it cannot read."""
    _require_addon(project)
    if not (project.folder / "addons/tickbridge/launched/overlay.gd").is_file():
        cure = f'its tickbridge addon is too old. Run: tickbridge install "{project.folder}"'
        overlay = Overlay(untouched={"res://": cure})
    else:
        overlay = build_overlay(project.survey(rules), project.rewrite_cache)
    for path, reason in overlay.untouched.items():
        _log.warning(f"{path} runs without the rewrite, so it may not repeat: {reason}")
    return overlay


def rewrite_with_probes(
    project: Project, rules: Sequence[Rule], addons: Sequence[str]
) -> tuple[Overlay, CodeMap]:
    """As `rewrite_scripts`, for a run with coverage of the game's own code and these addons."""
    _require_addon(project)
    code_map, survey = survey_with_probes(project, rules, addons)
    for path, reason in code_map.unprobed.items():
        _log.warning(f"{path} is left out of the coverage: {reason}")
    return build_overlay(survey, project.rewrite_cache, code_map.scenes), code_map


def game_variables(tick_rate: int, scene: str | None = None) -> dict[str, str]:
    """What the addon reads from the environment. Only an export is told its scene this way."""
    return {
        "TICKBRIDGE_FIXED_FPS": str(tick_rate),
        "TICKBRIDGE_SCENE": scene or "",
        **Overlay().environment,
    }


def game_arguments(executable: str, args: Sequence[str]) -> list[str]:
    """The end of a command line that gives `args` to the game, and to the game alone.

    Those after `--` are `OS.get_cmdline_user_args()`. Many games read `OS.get_cmdline_args()`,
    which has only what comes before, so each one that Godot would not act on stands there too.
    """
    if not args:
        return []
    reserved = {"--", "++"}
    if any(arg.startswith("-") and "=" not in arg for arg in args):
        usage = subprocess.run([executable, "--help"], capture_output=True, check=False).stdout
        reserved.update(re.findall(r"(?<!-)--?[a-z][\w-]*", usage.decode(errors="replace")))
    shared = [
        arg
        for arg in args
        if arg.strip() not in reserved
        and (arg.startswith("-") or not (arg.endswith(_RUNNABLE) or arg.startswith("uid://")))
        and not arg.endswith("project.godot")
    ]
    return [*shared, "--", *args]
