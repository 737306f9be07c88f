"""Brings what Godot derives from a project up to date: its imports, and its C# assembly."""

import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import filelock

from tickbridge.errors import InputError
from tickbridge.running.isolation.import_enclosure import ImportEnclosure
from tickbridge.running.launcher.godot_project import Project
from tickbridge.running.launcher.process import GameProcess

_log = logging.getLogger("tickbridge")

_LIMIT_SECONDS = 1800
_QUIET_SECONDS = 1  # work that takes longer says so
# Runs, builds and settings write files of these kinds, and Godot imports none of them.
_NOT_IMPORTED = {
    *(".onnx", ".toml", ".md", ".py", ".pt", ".npz", ".json", ".xml", ".html", ".log", ".tbrec"),
    *(".so", ".dll", ".dylib", ".cfg", ".tbpolicy", ".gdshader"),
}
_REMAP = re.compile(rb"^(?:importer|type|uid|valid|path[.\w]*)=[^\r\n]*", re.M)
# Texture formats, the importers' options, and the editor plugins, which may be importers.
_IMPORT_SETTING = re.compile(
    r"rendering/textures/(?!canvas_textures/|default_filters/)|\w+/import/"
    r"|editor_plugins/enabled|importer_defaults/"
)


def _import_states(project: Project) -> Iterator[tuple[str, object]]:
    """What an import keeps of each file. A game reads scripts, scenes and settings afresh."""
    scripts = project.outlines()
    bases = {Path(name).name for script in scripts.values() for name in script.base_files}
    for file in sorted(project.listing()):
        name = file.path.rpartition("/")[2]
        suffix = name[name.rfind(".") :]
        if script := scripts.get(file.path):
            yield file.path, (script.class_name or name in bases) and script.declaration
        elif suffix in (".tscn", ".tres"):
            with Path(file.location).open("rb") as opened:
                yield file.path, re.findall(rb'uid="[^"]*"', opened.readline())
        elif suffix == ".godot":
            settings = project.settings.values.items()
            yield file.path, [setting for setting in settings if _IMPORT_SETTING.match(setting[0])]
        elif suffix in (".uid", ".gdextension"):
            yield file.path, Path(file.location).read_bytes()
        elif suffix not in _NOT_IMPORTED:
            yield file.path, (file.modified_ns, file.size)


def _fingerprint(project: Project, godot: Path) -> str:
    states = [(path, state) for path, state in _import_states(project) if state]
    return hashlib.sha256(repr([str(godot), godot.stat().st_mtime_ns, states]).encode()).hexdigest()


def _work(
    command: list[str], notice: str, enclosure: ImportEnclosure | None = None
) -> tuple[int | None, str]:
    """Returns the command's exit status, `None` if it took too long, and its output."""
    environment = enclosure.folder.environment() if enclosure else os.environ
    process = GameProcess(command, environment, enclosure=enclosure)
    try:
        if process.wait(_QUIET_SECONDS) is None:
            _log.info(notice)
        return process.wait(_LIMIT_SECONDS), process.output()
    finally:
        process.stop()


def _editor_settings_folder(environment: Mapping[str, str]) -> Path:
    home = Path(environment.get("HOME", ""))
    if sys.platform == "win32":
        folder = Path(environment.get("APPDATA", ""), "Godot")
    elif sys.platform == "darwin":
        folder = home / "Library/Application Support/Godot"
    else:
        folder = Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "godot")
    return folder


def _imported_files(import_file: bytes) -> list[bytes]:
    """The lines of a `.import` file that a running game goes by."""
    return _REMAP.findall(import_file)


@contextmanager
def _keeping_import_files(project: Project) -> Iterator[None]:
    """A newer Godot adds its options to each `.import` file, and those are the user's files.

    Each is put back, unless the game needs what has changed in it.
    """
    paths = (path for path in project.files() if path.suffix == ".import")
    originals = {path: (path.read_bytes(), path.stat()) for path in paths}
    try:
        yield
    finally:
        for path, (original, status) in originals.items():
            written = path.read_bytes() if path.exists() else original
            if _imported_files(written) == _imported_files(original):
                if not path.exists() or written != original:
                    path.write_bytes(original)
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _import(project: Project, godot: Path) -> None:
    """The editor saves its settings, so it gets a copy of them. They say where Blender is."""
    with ImportEnclosure(project.folder) as enclosure, _keeping_import_files(project):
        copies = _editor_settings_folder(enclosure.folder.environment())
        copies.mkdir(exist_ok=True)
        for settings in _editor_settings_folder(os.environ).glob("editor_settings-*.tres"):
            shutil.copyfile(settings, copies / settings.name)
        status, output = _work(
            [str(godot), "--headless", "--path", str(project.folder), "--import"],
            f"Godot is importing {project.folder}. A large project takes minutes the first time.",
            enclosure,
        )
    # Godot can abort on its way out of an import that went well, so the result is what counts.
    if status is None or not (project.data_folder / "global_script_class_cache.cfg").exists():
        raise InputError(
            f"{godot} could not import {project.folder} (exit status {status}). Check that it is "
            f"Godot 4, and that the project opens in the editor. Its last output:\n{output}"
        )


def _runs_csharp(godot: Path) -> bool:
    return b".mono" in subprocess.run([godot, "--version"], capture_output=True, check=False).stdout


def _find_dotnet() -> str | None:
    root = os.environ.get("DOTNET_ROOT")
    return shutil.which("dotnet") or (shutil.which("dotnet", path=root) if root else None)


def _build_csharp(project: Project, godot: Path) -> None:
    """Runs each time, since only MSBuild knows everything that the assembly depends on."""
    builds = sorted(project.folder.glob("*.csproj"))
    if not builds:
        return
    if not _runs_csharp(godot):
        # Addons, such as Godot RL Agents', bring C# that a GDScript game can do without.
        sources = (project.resource_path(path) for path in project.files() if path.suffix == ".cs")
        if own := next((path for path in sources if not path.startswith("res://addons/")), None):
            _log.warning(
                f"{own} will not run, because {godot} has no C#. Set GODOT to Godot's .NET build."
            )
        return
    dotnet = _find_dotnet()
    if dotnet is None:
        raise InputError(
            f"{project.folder} has C#, which must be built first, and `dotnet` was not found. "
            "Install the .NET SDK, and put it on PATH."
        )
    name = project.settings.get("dotnet/project/assembly_name")
    build = next((path for path in builds if path.stem == name), builds[0])
    status, output = _work(
        [dotnet, "build", str(build), "--configuration", "Debug", "--nologo"],
        f"Building {build}.",
    )
    if status != 0:
        raise InputError(f"{build} does not build, so the game was not started:\n{output}")


def build_project(project: Project, godot: Path) -> None:
    """Builds the project's C#, and imports the project unless nothing in it needs that."""
    stamp = project.data_folder / "tickbridge_import"
    try:
        stamp.parent.mkdir(exist_ok=True)
        with filelock.FileLock(stamp.with_suffix(".lock")):
            _build_csharp(project, godot)  # First, as an import reads global classes from it.
            if not stamp.exists() or stamp.read_text() != _fingerprint(project, godot):
                stamp.unlink(missing_ok=True)
                _import(project, godot)
                stamp.write_text(_fingerprint(project, godot))
    except OSError as error:
        raise InputError(
            f"Cannot import {project.folder}, which must be writable: {error}."
        ) from error
