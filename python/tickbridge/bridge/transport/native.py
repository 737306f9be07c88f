"""Finds and loads the C libraries."""

import ctypes
import functools
import os
import platform
import sys
import sysconfig
from pathlib import Path

from tickbridge.errors import BridgeError

LIBRARY_DIR = Path(__file__).parents[2] / "_lib"
_FILE_NAMES = {"win32": "{}.dll", "darwin": "lib{}.dylib"}


def platform_name() -> str:
    """The name of this platform's folder of libraries, such as `linux-x86_64`."""
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    if system == "macos":
        return "macos-universal"
    # On Windows, `platform` names the processor, which may be emulating this Python's.
    machine = sysconfig.get_platform() if system == "windows" else platform.machine()
    return f"{system}-{'arm64' if machine.endswith(('arm64', 'aarch64')) else 'x86_64'}"


def load_core() -> ctypes.CDLL:
    return load_library("tickbridge")


@functools.cache
def load_library(name: str) -> ctypes.CDLL:
    """The package's build of it, or the one that a variable such as `TICKBRIDGE_LIBRARY` names."""
    built = LIBRARY_DIR / platform_name() / _FILE_NAMES.get(sys.platform, "lib{}.so").format(name)
    path = os.environ.get(f"{name.upper()}_LIBRARY") or built
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise BridgeError(
            f"Cannot load tickbridge's C core: {error}. Install the package again; "
            "in a checkout, run scripts/build_native.py."
        ) from error
