"""Finds Godot, and gets a project ready to run."""

import hashlib
import os
import re
import shutil
from pathlib import Path

import filelock

from tickbridge.errors import InputError
from tickbridge.launcher.process import GameProcess

DEFAULT_TICK_RATE = 60
_IMPORT_SECONDS = 1800
# Runs write files of these kinds, and Godot imports none of them.
_NOT_IMPORTED = (".onnx", ".toml", ".md", ".py", ".pt", ".json", ".xml", ".html", ".log", ".tbrec")


def find_godot() -> Path | None:
    """The executable that `GODOT` names, or else the one on `PATH`."""
    if named := os.environ.get("GODOT"):
        if not (found := shutil.which(named)):
            raise InputError(
                f"GODOT is '{named}', which is not an executable. Set it to Godot 4's."
            )
        return Path(found).absolute()
    found = shutil.which("godot") or shutil.which("godot4")
    return Path(found) if found else None


def is_export(executable: Path) -> bool:
    """Whether Godot's pack lies beside the executable or at its end."""
    if (
        executable.with_name(executable.name.removesuffix(".console.exe"))
        .with_suffix(".pck")
        .exists()
    ):
        return True
    with executable.open("rb") as file:
        file.seek(max(0, executable.stat().st_size - 4))
        return file.read() == b"GDPC"


def _settings(project: Path) -> str:
    return (project / "project.godot").read_text("utf-8-sig", errors="replace")


def tick_rate(project: Path) -> int:
    found = re.search(r"^common/physics_ticks_per_second\s*=\s*(\d+)", _settings(project), re.M)
    return int(found[1]) if found else DEFAULT_TICK_RATE


def _fingerprint(project: Path, godot: Path) -> str:
    entries = [(str(godot), godot.stat().st_mtime_ns)]
    for folder, subfolders, names in os.walk(project, followlinks=True):
        ignored = ".gdignore" in names
        subfolders[:] = [] if ignored else [name for name in subfolders if name[0] != "."]
        paths = (Path(folder, name) for name in names if not ignored and name[0] != ".")
        entries += [
            (str(path), path.stat().st_mtime_ns)
            for path in paths
            if path.suffix not in _NOT_IMPORTED and path.exists()
        ]
    return hashlib.sha256(repr(sorted(entries)).encode()).hexdigest()


def _import(project: Path, godot: Path) -> None:
    importer = GameProcess(
        [str(godot), "--headless", "--path", str(project), "--import"], os.environ
    )
    try:
        status = importer.wait(_IMPORT_SECONDS)
    finally:
        importer.stop()
    # Godot can abort on its way out of an import that went well, so the result is what counts.
    if status is None or not (project / ".godot/global_script_class_cache.cfg").exists():
        raise InputError(
            f"{godot} could not import {project} (exit status {status}). Check that it is Godot 4, "
            f"and that the project opens in the editor. Its last output:\n{importer.output()}"
        )


def prepare_project(project: Path) -> list[str]:
    """Imports the project if it has changed, and returns the command that runs it."""
    has_addon = (project / "addons/tickbridge/tickbridge.gdextension").is_file()
    if not has_addon or not re.search(r"^TickBridge\s*=", _settings(project), re.M):
        raise InputError(
            f'{project} lacks the tickbridge addon. Run: tickbridge install "{project}"'
        )
    if not re.search(r"^run/main_scene\s*=", _settings(project), re.M):
        raise InputError(f"{project} has no main scene. Choose one in Project Settings, under Run.")
    godot = find_godot()
    if godot is None:
        raise InputError(
            "Godot was not found. Set GODOT to the Godot 4 executable, or put `godot` on PATH."
        )
    stamp = project / ".godot/tickbridge_import"
    try:
        stamp.parent.mkdir(exist_ok=True)
        with filelock.FileLock(stamp.with_suffix(".lock")):
            if not stamp.exists() or stamp.read_text() != _fingerprint(project, godot):
                _import(project, godot)
                stamp.write_text(_fingerprint(project, godot))
    except OSError as error:
        raise InputError(f"Cannot import {project}, which must be writable: {error}.") from error
    return [str(godot), "--path", str(project)]
