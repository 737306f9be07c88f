"""The folder in which one game process keeps all that it would keep in the user's home."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from tickbridge.errors import InputError

# The read returns when the launcher dies. Its tether ends the game during the sleep.
_JANITOR = """
import os, sys, time
os.read(0, 1)
time.sleep(1.2)
import shutil
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""

# From the top of a private folder. Godot makes its user:// below the first, and Unity the second.
DATA = Path("home/Library/Application Support" if sys.platform == "darwin" else "home/data")
CONFIG = Path("home/config")


class PrivateFolder:
    """It is gone after `remove`, or soon after this process dies, kill -9 included.

    Attributes:
        diverted: Takes what the game writes where it may not, each file under its whole path.
    """

    def __init__(self) -> None:
        try:
            self.path = Path(tempfile.mkdtemp(prefix="tickbridge-game-")).resolve()
            self._home = self.path / "home"
            self.diverted = self._home / "diverted"
            for folder in (DATA, CONFIG, "cache", "tmp"):
                (self.path / folder).mkdir(parents=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the game's private folder: {error}. Free some space, or set TMPDIR."
            ) from error
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _JANITOR, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def __enter__(self) -> "PrivateFolder":
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def environment(self, inherited: Mapping[str, str] = os.environ) -> dict[str, str]:
        """`inherited`, with the variables that lead a game here."""
        cache, temporary = self.path / "cache", self.path / "tmp"
        moved: dict[str, object]
        if sys.platform == "win32":
            # LOCALAPPDATA stays, since the game finds its hub through it.
            moved = {"APPDATA": self.path / DATA, "TEMP": temporary, "TMP": temporary}
        elif sys.platform == "darwin":
            moved = {"HOME": self._home, "CFFIXED_USER_HOME": self._home, "TMPDIR": temporary}
        else:
            # The user's own drivers, fonts and cursors can still be read.
            data = inherited.get("XDG_DATA_HOME") or Path("~/.local/share").expanduser()
            config = inherited.get("XDG_CONFIG_HOME") or Path("~/.config").expanduser()
            shared_data = inherited.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
            moved = {
                "XDG_DATA_HOME": self.path / DATA,
                "XDG_CONFIG_HOME": self.path / CONFIG,
                "XDG_CACHE_HOME": cache,
                "TMPDIR": temporary,
                "XDG_DATA_DIRS": f"{data}:{shared_data}",
                "XDG_CONFIG_DIRS": f"{config}:{inherited.get('XDG_CONFIG_DIRS') or '/etc/xdg'}",
            }
        return {**inherited, **{name: str(value) for name, value in moved.items()}}

    def share_trash(self) -> None:
        """Or a real file that the game moves to the trash would be removed with this folder."""
        if sys.platform == "linux":
            trash = user_data_path() / "Trash"
            (self.path / DATA / "Trash").symlink_to(trash)
            with suppress(OSError):  # With no trash, the game's move fails, and loses nothing.
                trash.mkdir(0o700, parents=True, exist_ok=True)

    def keep(self, copy: Path) -> None:
        """Remembers the game's files as they are now in a new folder, for `restore`."""
        shutil.copytree(self._home, copy, symlinks=True)

    def restore(self, copy: Path) -> None:
        """Puts the game's files back as they were at `keep`. The game must stand still."""
        _mirror(copy, self._home)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        if self._janitor.returncode is None:
            self._janitor.kill()
            self._janitor.communicate()


def _mirror(source: Path, target: Path) -> None:
    """Rewrites files in place, since the game may hold one open."""
    kept = {path.name: path for path in source.iterdir()}
    for path in list(target.iterdir()):
        is_folder = path.is_dir() and not path.is_symlink()
        if path.name in kept and kept[path.name].is_dir() == path.is_dir():
            continue
        if is_folder:
            shutil.rmtree(path)
        else:
            path.unlink()
    for name, path in kept.items():
        if path.is_symlink():
            continue
        if path.is_dir():
            (target / name).mkdir(exist_ok=True)
            _mirror(path, target / name)
        else:
            shutil.copyfile(path, target / name)
