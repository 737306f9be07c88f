"""Judges the calls that write, make, move or remove a file."""

import errno
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from tickbridge.running.isolation.file_limits import FileLimits
from tickbridge.running.isolation.linux.processes import GameProcesses
from tickbridge.running.isolation.linux.seccomp import Answer, Call

_CURRENT_FOLDER = -100  # AT_FDCWD
# For each path that a call changes, the argument with its folder, and the one with its name.
_PATHS: dict[str, tuple[tuple[int | None, int], ...]] = {
    **dict.fromkeys(("open", "creat", "truncate", "mkdir", "unlink", "rmdir"), ((None, 0),)),
    **dict.fromkeys(("chmod", "chown", "setxattr", "removexattr"), ((None, 0),)),
    **dict.fromkeys(("openat", "mkdirat", "unlinkat", "utimensat"), ((0, 1),)),
    **dict.fromkeys(("fchmodat", "fchmodat2", "fchownat"), ((0, 1),)),
    **dict.fromkeys(("rename", "link"), ((None, 0), (None, 1))),
    **dict.fromkeys(("renameat", "renameat2", "linkat"), ((0, 1), (2, 3))),
    "symlink": ((None, 1),),
    "symlinkat": ((1, 2),),
}
_OPENS, _MAKES = ("open", "openat", "creat"), ("mkdir", "mkdirat")
_REMOVES, _MOVES = ("unlink", "unlinkat", "rmdir"), ("rename", "renameat", "renameat2")
_LINKS = ("link", "linkat", "symlink", "symlinkat")
# Devices, and what sound libraries share with their servers.
_NOT_FILES = re.compile(
    r"/(proc|sys)/|/dev/(?!shm/)|/dev/shm/(pulse|jack|sem\.)|/run/user/\d+/pulse"
)
# Libraries keep these up by themselves, so they are held but not listed.
_LIBRARIES_OWN = re.compile(r"/\.?fontconfig(/|$)|/\.nv(/|$)|/\.pulse|^/tmp/\.dotnet|/\.uuid")


class FileJudge:
    """What the game may not write goes to `limits.diverted`, so that it need not expect a failure.

    Its reads are not held, and still find the real files.
    """

    CALLS = tuple(_PATHS)

    def __init__(
        self, limits: FileLimits, processes: GameProcesses, on_stop: Callable[[str], None]
    ) -> None:
        self._limits = limits
        self._processes = processes
        self._on_stop = on_stop

    def __call__(self, call: Call) -> Answer | None:
        follows_link = call.name not in (*_REMOVES, *_MOVES, *_LINKS)
        named = [_path_of(call, *place) for place in _PATHS[call.name] if call.arguments[place[1]]]
        if any(_NOT_FILES.match(os.path.normpath(path)) for path in named):
            return None
        paths = [p.resolve() if follows_link else p.parent.resolve() / p.name for p in named]
        held = [path for path in paths if not self._limits.allows(path)]
        if not held or not self._processes.is_game(call.thread):
            return None
        if _changes_nothing(call, paths[0], self._limits.stand_in(paths[0])):
            return None
        if not _LIBRARIES_OWN.search(str(held[-1])):
            self._on_stop(self._limits.name(held[-1]))
        return self._divert(
            call, [self._limits.stand_in(p) if p in held else p for p in paths], held
        )

    def _divert(self, call: Call, paths: list[Path], held: list[Path]) -> Answer:
        """Makes the call on the stand-ins. A real file is never moved or removed, even in show."""
        if held[-1].parent.is_dir():
            self._limits.stand_in(held[-1]).parent.mkdir(parents=True, exist_ok=True)
        if call.name in _OPENS:
            return _open(call, held[0], paths[0])
        if call.name in _MAKES:
            paths[0].mkdir()
        elif call.name in _LINKS or not paths[0].exists():
            return Answer(error=errno.EACCES)
        elif call.name in _MOVES and paths[0].is_file() and not paths[1].is_dir():
            shutil.move(paths[0], paths[1])  # which may be to another disk
        elif call.name in _MOVES:
            paths[0].replace(paths[1])
        elif call.name in _REMOVES:
            (paths[0].rmdir if paths[0].is_dir() else paths[0].unlink)()
        return Answer()


def _path_of(call: Call, folder_at: int | None, name_at: int) -> Path:
    folder = _CURRENT_FOLDER if folder_at is None else call.integer(folder_at)
    name = Path(call.text(call.arguments[name_at]))
    if name.is_absolute():
        return name
    link = "cwd" if folder == _CURRENT_FOLDER else f"fd/{folder}"
    return Path(f"/proc/{call.thread}/{link}").readlink() / name


def _changes_nothing(call: Call, path: Path, stand_in: Path) -> bool:
    """Godot makes each folder on the way to a new one, for example, and expects most to exist."""
    if call.name in _MAKES:
        return path.exists()
    if call.name in _OPENS:
        return path.exists() and not path.is_file()
    return call.name not in _LINKS and not os.path.lexists(path) and not stand_in.exists()


def _open(call: Call, real: Path, stand_in: Path) -> Answer:
    if call.name == "creat":
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    else:
        flags = call.integer(1 if call.name == "open" else 2)
    if real.exists() and not stand_in.exists():
        if flags & os.O_TRUNC:
            stand_in.touch()
        else:
            shutil.copyfile(real, stand_in)
    file = os.open(stand_in, flags, 0o600)
    try:
        return call.give(file, bool(flags & os.O_CLOEXEC))
    finally:
        os.close(file)
