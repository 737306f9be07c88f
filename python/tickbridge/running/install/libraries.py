"""Gathers the C libraries for an install: those that tickbridge has, and those built on demand."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tickbridge.bridge.transport.native import platform_name
from tickbridge.errors import InputError
from tickbridge.running.install import resources
from tickbridge_build import PLATFORMS, build, source_version


@dataclass(frozen=True)
class Libraries:
    """One library's builds, all of one version.

    Attributes:
        files: Each build's bytes, by "PLATFORM/FILE".
        version: A digest of their sources.
    """

    name: str
    files: dict[str, bytes]
    version: str | None


def system_of(platform: str) -> str:
    """What `--platform` calls it: "web" for "web-wasm32-threads"."""
    return platform.partition("-")[0]


def gather(name: str, systems: Iterable[str] = ()) -> Libraries:
    """Every build at hand, and new ones for those of `systems` that have none."""
    wanted = _platforms_of(name, systems)
    paths = {path.parent.name: path for path in resources.libraries(name)}
    if not paths:
        raise InputError(
            f"This tickbridge has no build of its library {name}. Install it again with pip, or "
            "run `python scripts/build_native.py` in its checkout."
        )
    # In a checkout, other platforms' builds may be left from before the last change to the C.
    version = source_version(paths.get(platform_name()) or next(iter(paths.values())))
    current = {
        platform: path for platform, path in paths.items() if source_version(path) == version
    }
    with tempfile.TemporaryDirectory(prefix="tickbridge-") as scratch:
        for platform in wanted:
            if platform not in current:
                current[platform] = build(name, platform, into=Path(scratch))
        files = {f"{platform}/{path.name}": path.read_bytes() for platform, path in current.items()}
    return Libraries(name, files, version)


def _platforms_of(name: str, systems: Iterable[str]) -> list[str]:
    known = [platform for platform in PLATFORMS if name in PLATFORMS[platform].libraries]
    platforms = []
    for system in systems:
        found = [each for each in known if system.lower() in ("all", each, system_of(each))]
        if not found:
            names = ", ".join(dict.fromkeys(map(system_of, known)))
            raise InputError(f"There is no library for {system!r}. Give all, or one of {names}.")
        platforms += found
    return platforms
