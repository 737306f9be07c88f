"""What the launcher reads from a Godot project's files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tickbridge.errors import InputError

DEFAULT_TICK_RATE = 60
SCENE_SUFFIXES = (".tscn", ".scn")
# TickAgent and the addon's subclasses are found by their files; these are Godot RL Agents'.
_AGENT_CLASSES = {"TickAgent", "AIController2D", "AIController3D"}
_THREADS = re.compile(rb"Thread|_thread|Jolt")
_SINGLE_THREADED_ADDONS = ("res://addons/tickbridge/", "res://addons/godot_rl_agents/")
_CLASS_NAME = re.compile(r"^[^#\n]*?\bclass_name\s+(\w+)", re.M)
_MAKES_CLASS = re.compile(r"\bextends\s+(\w+)|\b(\w+)\.new\b")
_NAMES_FILE = re.compile(r"""["']((?:uid://\w+)|[^"'\n]+\.(?:gd|tscn))["']""")
_CHANGES_SCENE = re.compile(r"change_scene_to_\w+\(.*|^\s*#.*", re.M)


def read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def absolute(path: str) -> Path:
    """Keeps links as they are, since a scene may be linked into its project."""
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


class Project:
    """A folder with a project.godot."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._settings = read_text(folder / "project.godot")

    def setting(self, key: str) -> str | None:
        """The source text of a one-line setting. `key` is without its section."""
        found = re.search(rf"^{re.escape(key)}\s*=\s*([^;\n]*)", self._settings, re.M)
        return found[1].strip() if found else None

    @property
    def tick_rate(self) -> int:
        rate = self.setting("common/physics_ticks_per_second") or ""
        return int(rate) if rate.isdigit() else DEFAULT_TICK_RATE

    @property
    def data_folder(self) -> Path:
        """Where Godot keeps what it has imported."""
        is_visible = self.setting("config/use_hidden_project_data_directory") == "false"
        return self.folder / ("godot" if is_visible else ".godot")

    def files(self) -> Iterator[Path]:
        """Those that Godot sees."""
        data_folder = self.data_folder
        for folder, subfolders, names in os.walk(self.folder, followlinks=True):
            if ".gdignore" in names or Path(folder) == data_folder:
                subfolders.clear()
                continue
            subfolders[:] = [name for name in subfolders if name[0] != "."]
            paths = (Path(folder, name) for name in names if name[0] != ".")
            yield from filter(Path.exists, paths)

    def may_use_threads(self) -> bool:
        """Whether its scripts or settings mention any, or it has code that cannot be read here."""
        for path in self.files():
            name = self.resource_path(path)
            if name.startswith(_SINGLE_THREADED_ADDONS):
                continue
            if path.suffix in (".cs", ".gdextension"):
                return True
            if path.suffix in (".gd", ".tscn", ".godot") and _THREADS.search(path.read_bytes()):
                return True
        return False

    def resource_path(self, file: Path) -> str:
        return f"res://{file.relative_to(self.folder).as_posix()}"

    def find_scene(self, scene: str) -> str:
        """`scene` as Godot names it. It may be a path from the project or from here, too."""
        if scene.startswith("uid://"):
            return scene
        inside = Path(os.path.normpath(self.folder / scene.removeprefix("res://")))
        for file in (inside, absolute(scene)):
            is_scene = file.suffix in SCENE_SUFFIXES and file.is_file()
            if is_scene and file.is_relative_to(self.folder):
                return self.resource_path(file)
        raise InputError(f"{self.folder} has no scene {scene}. {self.scene_hint()}")

    def scene_hint(self) -> str:
        if scenes := self.scenes_with_agents():
            return f"These scenes have agents: {', '.join(scenes)}."
        return "A scene is named like res://level.tscn."

    def scenes_with_agents(self) -> list[str]:
        """Text scenes that hold an agent, or a scene or script that makes one; outermost first.

        It goes by the names in their files, so it misses what a script loads by a computed path.
        """
        texts = {
            self.resource_path(path): _CHANGES_SCENE.sub("", read_text(path))
            for path in self.files()
            if path.suffix in (".gd", ".tscn")
        }
        names = {path: {path, *self._aliases(path, text)} for path, text in texts.items()}
        uses = {path: _names_used(path, text) for path, text in texts.items()}
        agents = set(_AGENT_CLASSES)
        found: list[str] = []
        while more := [path for path in texts if names[path] & agents or uses[path] & agents]:
            for path in sorted(more, reverse=True):
                agents |= names[path]
                found.append(path)
                del texts[path]
        own = (path for path in reversed(found) if not path.startswith("res://addons/"))
        return [path for path in own if path.endswith(".tscn")]

    def _aliases(self, path: str, text: str) -> list[str]:
        if path.endswith(".tscn"):
            return re.findall(r'\A\[gd_scene [^\n]*uid="(uid://\w+)"', text)
        uid_file = self.folder / f"{path.removeprefix('res://')}.uid"
        uids = [read_text(uid_file).strip()] if uid_file.is_file() else []
        return [*uids, *_CLASS_NAME.findall(text)]


def _names_used(path: str, text: str) -> set[str]:
    names = {extended or made for extended, made in _MAKES_CLASS.findall(text)}
    folder = Path(path.removeprefix("res://")).parent
    for name in _NAMES_FILE.findall(text):
        beside = Path(os.path.normpath(folder / name)).as_posix()
        names.add(name if "://" in name else f"res://{beside}")
    return names


def project_around(file: Path) -> Project:
    for folder in file.parents:
        if (folder / "project.godot").is_file():
            return Project(folder)
    raise InputError(f"{file} is in no Godot project: no folder above it has a project.godot.")
