"""The file by which engines find a hub."""

import os
import re
import secrets
import stat
import sys
from pathlib import Path

import filelock
import msgpack

from tickbridge.bridge.transport.messages import PROTOCOL_VERSION
from tickbridge.errors import InputError


def channel_folder() -> Path:
    """The user's private folder, as the core finds it too.

    It does not follow TMPDIR or XDG_RUNTIME_DIR, which an editor and a terminal may not share.
    """
    if moved := os.environ.get("TICKBRIDGE_DIR"):
        folder = Path(moved).absolute()
    elif sys.platform == "win32":
        folder = Path(os.environ["LOCALAPPDATA"], "tickbridge")
    else:
        folder = Path(f"/tmp/tickbridge-{os.geteuid()}")
    cure = "Set TICKBRIDGE_DIR, for the hub and the game, to a folder of your own."
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder for channel files: {error}. {cure}") from error
    if sys.platform != "win32":
        status = folder.stat()
        if status.st_uid != os.geteuid() or status.st_mode & stat.S_IWOTH:
            raise InputError(f"Other users can write to {folder}. {cure}")
    return folder


class Channel:
    """Holds a channel's name from creation until `close`.

    Attributes:
        hub_id: Starts the name of every other file that this hub makes.
        token: What an engine must repeat, to show that it could read the file.
    """

    def __init__(self, name: str | None) -> None:
        """Takes the named channel, or with `None` one that nobody else knows."""
        if name is not None and not re.fullmatch(r"\w[\w.-]{0,59}", name):
            raise InputError(
                f"'{name}' cannot be a channel's name. Use up to 60 letters, digits, '_', '.' "
                "and '-', starting with a letter or digit."
            )
        self.hub_id = f"tickbridge-{secrets.token_hex(6)}"
        self.token = secrets.token_hex(16)
        self.name = name or self.hub_id
        self.folder = channel_folder()
        self._path = self.folder / f"{self.name}.channel"
        # The system drops this lock when its holder dies, so a stale file troubles nobody.
        self._lock = filelock.FileLock(self.folder / f"{self.name}.lock", thread_local=False)
        try:
            if name is not None:
                self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"Another hub is already listening on channel '{name}'. Stop it, or choose "
                "another channel with --channel, and TICKBRIDGE_CHANNEL for the game."
            ) from None

    def publish(self, endpoint: str) -> None:
        fields = {"protocol": PROTOCOL_VERSION, "endpoint": endpoint, "token": self.token}
        unfinished = self.folder / f"{self.hub_id}.unfinished"
        try:
            unfinished.touch(mode=0o600)
            unfinished.write_bytes(msgpack.packb(fields))
            unfinished.replace(self._path)
        except OSError as error:
            raise InputError(
                f"Cannot write the channel file {self._path}, which needs 200 bytes: "
                f"{error.strerror}. Free some space, or set TICKBRIDGE_DIR."
            ) from error

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        self._lock.release()
