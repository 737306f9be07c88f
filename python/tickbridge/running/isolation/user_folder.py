"""Finds where in a private folder a game will keep its saves."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tickbridge.errors import InputError
from tickbridge.running.isolation.private_folder import CONFIG, DATA, PrivateFolder

_SECONDS = 60


def godot_user_folder(command: Sequence[str]) -> Path:
    """The path of user:// from the top of a private folder.

    Godot itself is asked, since the answer depends on settings that an export may have encrypted.
    It makes user:// just before it refuses an unknown renderer, and has run no script by then.
    """
    with PrivateFolder() as private:
        log = private.path / "godot.log"
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                [*command, "--headless", "--log-file", log, "--rendering-method", "none"],
                env=private.environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )
        folder = private.path / DATA
        while len(inside := [path for path in folder.iterdir() if path.is_dir()]) == 1:
            folder = inside[0]
        if folder == private.path / DATA:
            raise InputError(
                f"Cannot tell where {command[0]} keeps user://, so it cannot be given saves. Check "
                "that it starts, and that no wrapper around it sets XDG_DATA_HOME, APPDATA or HOME."
            )
        return folder.relative_to(private.path)


def unity_user_folder(data_folder: Path) -> Path:
    """The path of `Application.persistentDataPath` from the top of a private folder."""
    names = data_folder / "app.info"
    if sys.platform != "linux" or not names.is_file():
        raise InputError(
            f"Only a Unity player for Linux that has its {names.name} can be given saves. "
            "Leave them out."
        )
    return CONFIG.joinpath("unity3d", *names.read_text("utf-8-sig").splitlines()[:2])
