"""The files that a cluster's nodes need: the game, its saves and its policies.

On a node they lie as they do here, counted from the working folder. So a relative path means the
same on every machine, also in a message.
"""

import dataclasses
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from tickbridge.errors import InputError
from tickbridge.running.launcher.godot_project import SCENE_SUFFIXES, project_around
from tickbridge.running.run_spec import RunSpec
from tickbridge.sim.catalog import split_world

MAX_BYTES = 500 * 2**20  # Ray takes a working folder of 512 MiB at most.
_TOP = "files"
_LEFT_OUT = {".git", ".godot", ".tickbridge", "__pycache__"}  # Each node imports a project itself.

_Run = TypeVar("_Run", bound=RunSpec)


class Layout(NamedTuple):
    """Of a packed shipment. Both count from the folder that it is unpacked in."""

    working_folder: str
    executables: list[str]


class Shipment:
    """Each method that takes a name adds what that leads to, and returns its name on a node.

    Attributes:
        runs: What the nodes must be able to launch.
    """

    def __init__(self) -> None:
        self.runs: list[RunSpec] = []
        self._paths: set[Path] = set()

    def run(self, run: _Run) -> _Run:
        assert run.game is not None
        if run.show:
            raise InputError("A game on a cluster has no window. Leave out --show.")
        sent = dataclasses.replace(
            run, game=self.game(run.game), saves=run.saves and self.path(run.saves)
        )
        if all(each.game != sent.game for each in self.runs):
            self.runs.append(RunSpec(sent.game, scene=sent.scene, allow=sent.allow))
        return sent

    def game(self, game: str) -> str:
        if game.startswith("sim:"):
            text = game.removeprefix("sim:")
            world, _ = split_world(text)
            return f"sim:{self._script(world)}{text[len(world) :]}" if ".py" in world else game
        path = Path(game).expanduser().resolve()
        if path.suffix in SCENE_SUFFIXES and path.is_file():
            self.path(project_around(path).folder)
        elif path.is_file():  # An exported game has its data beside it.
            self.path(path.parent)
        return self.path(path)

    def policy(self, source: str) -> str:
        """One that is not a file, such as `random` or `package.module:name`, stays as it is."""
        file, colon, name = source.rpartition(":") if ".py:" in source else (source, "", "")
        if not os.path.isfile(file):  # noqa: PTH113 - never raises
            return source
        return (self._script if file.endswith(".py") else self.path)(file) + colon + name

    def path(self, name: str | Path) -> str:
        path = Path(name).expanduser().resolve()
        if not path.exists():
            raise InputError(f"{name} does not exist. Check the path.")
        self._paths.add(path)
        try:
            return Path(os.path.relpath(path)).as_posix()
        except ValueError:
            raise InputError(f"{path} is on another drive. Run the command from there.") from None

    def pack(self, archive: Path) -> Layout:
        here = Path.cwd().resolve()
        top = Path(os.path.commonpath([here, *(path.parent for path in self._paths)]))

        def name_of(path: Path) -> str:
            return (_TOP / path.relative_to(top)).as_posix()

        files = sorted({file for path in self._paths for file in _files_of(path)})
        if sum(file.stat().st_size for file in files) > MAX_BYTES:
            largest = max(files, key=lambda file: file.stat().st_size)
            raise InputError(
                f"The game has more than {MAX_BYTES >> 20} MB of files, which Ray cannot send to "
                f"its nodes. Use a copy without what it does not need. The largest is {largest}."
            )
        with zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed:
            packed.writestr(zipfile.ZipInfo("README"), "What tickbridge has sent to this node.\n")
            for file in files:
                packed.write(file, name_of(file), zipfile.ZIP_DEFLATED, compresslevel=1)
        return Layout(name_of(here), [name_of(f) for f in files if os.access(f, os.X_OK)])

    def _script(self, name: str) -> str:
        """With the Python files beside it, which it may import."""
        self._paths.update(Path(name).resolve().parent.glob("*.py"))
        return self.path(name)


def _files_of(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, unless one leads back to a folder above it."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for each in path.iterdir():
            if each.name not in _LEFT_OUT:
                yield from _files_of(each, (*above, real))
