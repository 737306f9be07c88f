"""All that stands around one game process."""

import json
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import get_args

from tickbridge.bridge.transport.channel import channel_folder
from tickbridge.bridge.transport.shared_memory import segment_folder
from tickbridge.errors import InputError
from tickbridge.running.isolation.consequences import signs_of
from tickbridge.running.isolation.file_limits import FileLimits
from tickbridge.running.isolation.footprint import Footprint, shared_shader_cache
from tickbridge.running.isolation.private_folder import PrivateFolder
from tickbridge.running.isolation.saves import SHADER_CACHES, copy_saves, find_saves
from tickbridge.running.run_spec import Permission, RunSpec

_ELF_32 = b"\x7fELF\x01"
_DRIVER_CACHES = ("MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH")


def _held(run: RunSpec) -> list[Permission]:
    return [kind for kind in get_args(Permission) if kind not in run.allow]


def why_unguarded(executable: Path) -> str | None:
    """Why the system cannot hold this program, or `None` if it can."""
    if sys.platform != "linux":
        return "only Linux can hold a whole program"
    from tickbridge.running.isolation.linux.supervisor import why_unavailable

    with suppress(OSError), executable.open("rb") as file:
        if file.read(len(_ELF_32)) == _ELF_32:
            return "only a 64-bit program can be held as a whole"
    return why_unavailable()


def require_hold(run: RunSpec, footprint: Footprint) -> None:
    """Refuses an unattended run of a game that could do what the user has not allowed."""
    if not (run.unattended and (held := _held(run))):
        return
    unguarded = why_unguarded(footprint.executable)
    if unguarded and (not_rewritten := footprint.why_not_rewritten()):
        harms = {
            "network": "reaching the network",
            "programs": "starting programs",
            "files": "changing your files",
        }
        raise InputError(
            f"{run.game} was not started. It would get input that nobody chose, and nothing here "
            f"can keep it from {' or '.join(harms[kind] for kind in held)}: {not_rewritten}, and "
            f"{unguarded}. If none of its controls can do harm, or this machine has nothing to "
            f"lose, pass {' '.join(f'--allow {kind}' for kind in held)}."
        )


class Enclosure:
    """Make it before the process starts, and close it once that has ended.

    Args:
        draws: The game will compile shaders.
        is_hub: Tells a hub's ZeroMQ endpoint.
        on_stop: Gets what the system's guard stops, on another thread.
    """

    def __init__(
        self,
        run: RunSpec,
        footprint: Footprint,
        draws: bool,
        is_hub: Callable[[str], bool],
        on_stop: Callable[[Permission, str], None],
    ) -> None:
        self._is_hub, self._on_stop = is_hub, on_stop
        self._held = _held(run)
        self._is_guarded = bool(self._held) and why_unguarded(footprint.executable) is None
        with ExitStack() as stack:
            self.folder = stack.enter_context(PrivateFolder())
            if run.saves is not None:
                copy_saves(find_saves(run.saves), self.folder.path / footprint.user_folder())
            if "files" in run.allow:
                self.folder.share_trash()
            self._shaders = self._keep_shaders(footprint) if draws else None
            self._limits = self._limit_files(run, footprint)
            self._dead_end = _bind_dead_end(stack)
            self._stack = stack.pop_all()

    def _keep_shaders(self, footprint: Footprint) -> Path:
        """Compiling them anew would take seconds at each start, but is no reason to fail."""
        cache = footprint.shader_cache or shared_shader_cache()
        with suppress(OSError, InputError):
            cache.mkdir(parents=True, exist_ok=True)
            for name in SHADER_CACHES if footprint.shader_cache else ():
                user = self.folder.path / footprint.user_folder()
                user.mkdir(parents=True, exist_ok=True)
                (cache / name).mkdir(exist_ok=True)
                _link_folder(user / name, cache / name)
        return cache.resolve()

    def _limit_files(self, run: RunSpec, footprint: Footprint) -> FileLimits:
        folders = (channel_folder(), segment_folder(channel_folder()))
        writable = [(folder.resolve() / "tickbridge-").as_posix() for folder in folders]
        if self._shaders:
            writable.append(f"{self._shaders.as_posix()}/")
        protected = footprint.protected_folders() + ([find_saves(run.saves)] if run.saves else [])
        return FileLimits(
            self.folder.path,
            self.folder.diverted,
            tuple(writable),
            tuple({*protected, *map(Path.resolve, protected)}),
            elsewhere=not run.unattended,
            project=footprint.folder.resolve()
            if footprint.folder and footprint.is_project
            else None,
        )

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """`inherited`, with the private folder, and with what the addon's isolation/ reads."""
        limits = self._limits
        settings = {
            "held": self._held,
            "is_guarded": self._is_guarded,
            "dead_end": self._dead_end,
            "signs": [sign for kind in self._held for sign in signs_of(kind)],
            "diverted": limits.diverted.as_posix(),
            "writable": [f"{limits.private.as_posix()}/", *limits.writable],
            "protected": [f"{folder.as_posix().rstrip('/')}/" for folder in limits.protected],
            "elsewhere": limits.elsewhere,
        }
        caches = dict.fromkeys(_DRIVER_CACHES, str(self._shaders)) if self._shaders else {}
        environment = self.folder.environment(inherited)
        if sys.platform == "linux" and "programs" in self._held:
            # Its portals open links, and with no address its library would start a server.
            environment["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
        return environment | caches | {"TICKBRIDGE_ISOLATION": json.dumps(settings)}

    def start(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        spawn: Callable[..., subprocess.Popen[bytes]],
    ) -> subprocess.Popen[bytes]:
        """`spawn` starts the command, and takes more of `Popen`'s keywords."""
        if sys.platform != "linux" or not self._is_guarded:
            return spawn()
        from tickbridge.running.isolation.linux.guard import make_guard

        def may_reach(endpoint: str) -> bool:
            return self._is_hub(endpoint) or endpoint == f"tcp://127.0.0.1:{self._dead_end}"

        guard = make_guard(self._held, command, environment, may_reach, self._limits, self._on_stop)
        self._stack.callback(guard.close)
        return guard.start(spawn)

    def close(self) -> None:
        self._stack.close()


def _link_folder(link: Path, target: Path) -> None:
    if sys.platform == "win32":  # A symbolic link would need a privilege.
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    else:
        link.symlink_to(target)


def _bind_dead_end(stack: ExitStack) -> int:
    """A loopback port that nothing answers on, by TCP or UDP, until the stack closes."""
    while True:
        refusing = stack.enter_context(socket.socket())
        silent = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        try:
            refusing.bind(("127.0.0.1", 0))
        except OSError:  # Without a loopback device, nothing answers on any port.
            return 1
        with suppress(OSError):
            silent.bind(refusing.getsockname())
            return int(refusing.getsockname()[1])
