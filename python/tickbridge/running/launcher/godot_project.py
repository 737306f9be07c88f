"""What the launcher reads from a Godot project's files."""

import os
import platform
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tickbridge.errors import InputError
from tickbridge.running.project_settings import ProjectSettings, read_values
from tickbridge.running.rewriting import folders, repeatable
from tickbridge.running.rewriting.outline import Outline
from tickbridge.running.rewriting.overlay import load_survey
from tickbridge.running.rewriting.probing import Probing
from tickbridge.running.rewriting.rules import Rule
from tickbridge.running.rewriting.survey import TRUSTED, ProjectFile, SourceSurvey

DEFAULT_TICK_RATE = 60
SCENE_SUFFIXES = (".tscn", ".scn")
# TickAgent and the addon's subclasses are found by their files; these are Godot RL Agents'.
_AGENT_CLASSES = {"TickAgent", "AIController2D", "AIController3D"}
_THREADS = re.compile(r"Thread|_thread|Jolt")
_SCENE_UID = re.compile(r'\A\[gd_scene [^\n]*uid="(uid://\w+)"')
_EXTERNAL_RESOURCE = re.compile(r"^\[ext_resource .*", re.M)
_PLATFORM_FEATURES = {"win32": ("windows",), "darwin": ("macos",), "linux": ("linux", "linuxbsd")}
_PROCESSOR_FEATURES = {"x86": ("x86", "x86_64", "s3tc", "bptc"), "arm": ("arm", "arm64")}


def machine_features() -> list[str]:
    """The feature tags that every official build of Godot has on this machine."""
    processor = "arm" if platform.machine().lower() in ("arm64", "aarch64") else "x86"
    common = ("pc", "64", "single", "threads", "system_fonts")
    return [*common, *_PLATFORM_FEATURES.get(sys.platform, ()), *_PROCESSOR_FEATURES[processor]]


def tick_rate_of(settings: ProjectSettings) -> int:
    rate = settings.get("physics/common/physics_ticks_per_second")
    return int(rate) if isinstance(rate, int | float) and rate >= 1 else DEFAULT_TICK_RATE


def with_common_rules(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    """The rules for folders come last, so that the others see the paths that the game passed."""
    return (*rules, *repeatable.RULES, *folders.RULES)


def read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def absolute(path: str) -> Path:
    """Keeps links as they are, since a scene may be linked into its project."""
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


class Project:
    """A folder with a project.godot."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        features = [*machine_features(), "editor", "editor_runtime", "debug"]
        self.settings = ProjectSettings(read_values(folder / "project.godot"), folder, features)
        self._survey: SourceSurvey | None = None
        self._surveyed_files: list[ProjectFile] = []

    @property
    def tick_rate(self) -> int:
        return tick_rate_of(self.settings)

    @property
    def data_folder(self) -> Path:
        """Where Godot keeps what it has imported."""
        is_hidden = self.settings.get("application/config/use_hidden_project_data_directory")
        return self.folder / ("godot" if is_hidden is False else ".godot")

    @property
    def rewrite_cache(self) -> Path:
        return self.data_folder / "tickbridge"

    def listing(self) -> Iterator[ProjectFile]:
        """The files that Godot sees. It avoids `Path`, which is slow for a large project."""
        data_folder = str(self.data_folder)
        pending = [(str(self.folder), "res://")]
        while pending:
            folder, prefix = pending.pop()
            if folder == data_folder or not os.access(folder, os.R_OK):
                continue
            entries = list(os.scandir(folder))
            if any(entry.name == ".gdignore" for entry in entries):
                continue
            for entry in entries:
                if entry.name[0] == ".":
                    continue
                with suppress(OSError):  # a link that leads nowhere, or round in a circle
                    if entry.is_dir():
                        pending.append((entry.path, f"{prefix}{entry.name}/"))
                    else:
                        status = entry.stat()
                        path = prefix + entry.name
                        yield ProjectFile(path, entry.path, status.st_size, status.st_mtime_ns)

    def files(self) -> Iterator[Path]:
        return (Path(file.location) for file in self.listing())

    def survey(self, rules: Sequence[Rule] = (), probing: Probing | None = None) -> SourceSurvey:
        """What its scripts are now, and what `rules` and those of every launch make of them."""
        try:
            self._surveyed_files = files = list(self.listing())
            self._survey = load_survey(files, with_common_rules(rules), self.rewrite_cache, probing)
        except OSError as error:
            raise InputError(
                f"Cannot prepare {self.folder}, which must be readable and writable: {error}."
            ) from error
        return self._survey

    def outlines(self) -> dict[str, Outline]:
        """By resource path, as of the latest survey. A built-in script's has `::` in it."""
        reports = (self._survey or self.survey()).files.values()
        return {path: outline for report in reports for path, outline in report.outlines.items()}

    def may_use_threads(self) -> bool:
        """Whether its scripts or settings mention any, or it has code that cannot be read here."""
        scripts = (each for path, each in self.outlines().items() if not path.startswith(TRUSTED))
        own = (file for file in self._surveyed_files if not file.path.startswith(TRUSTED))
        return (
            bool(_THREADS.search(repr(self.settings.values)))
            or any(script.mentions_threads for script in scripts)
            or any(map(_hides_threads, own))
        )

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
        names: dict[str, set[str]] = {}
        uses: dict[str, set[str]] = defaultdict(set)
        for file in self.listing():
            if file.path.endswith(".tscn"):
                text = read_text(Path(file.location))
                names[file.path] = {file.path, *_SCENE_UID.findall(text)}
                named = re.findall(r'"([^"]+)"', "".join(_EXTERNAL_RESOURCE.findall(text)))
                uses[file.path] = _resolve(file.path, named)
        for path, outline in self.outlines().items():
            holder = path.partition("::")[0]
            uses[holder] |= {*outline.classes, *_resolve(holder, outline.files)}
            uid_file = self.folder / f"{holder.removeprefix('res://')}.uid"
            uid = read_text(uid_file).strip() if uid_file.is_file() else path
            names.setdefault(holder, {holder, uid, outline.class_name or path})
        agents = set(_AGENT_CLASSES)
        found: list[str] = []
        while more := [path for path in names if names[path] & agents or uses[path] & agents]:
            for path in sorted(more, reverse=True):
                agents |= names.pop(path)
                found.append(path)
        own = (path for path in reversed(found) if not path.startswith("res://addons/"))
        return [path for path in own if path.endswith(".tscn")]


def _hides_threads(file: ProjectFile) -> bool:
    """A scene may put a node into a thread group."""
    if file.path.endswith(".tscn"):
        return b"process_thread_group" in Path(file.location).read_bytes()
    return file.path.endswith((".cs", ".gdextension"))


def _resolve(user: str, paths: list[str]) -> set[str]:
    folder = posixpath.dirname(user.removeprefix("res://"))
    return {
        path if "://" in path else f"res://{posixpath.normpath(posixpath.join(folder, path))}"
        for path in paths
    }


def project_around(file: Path) -> Project:
    for folder in file.parents:
        if (folder / "project.godot").is_file():
            return Project(folder)
    raise InputError(f"{file} is in no Godot project: no folder above it has a project.godot.")
