"""Finds the files that ship with tickbridge, in a wheel or in a checkout."""

import shutil
from pathlib import Path

from tickbridge_build import PLATFORMS

_PACKAGE = Path(__file__).resolve().parents[2]


def godot_addon_dir() -> Path:
    """The addon's scripts, without its libraries."""
    return _find("godot_addon", "engine_plugins/godot/addons/tickbridge")


def unity_package_dir() -> Path:
    """The package's sources, without its libraries."""
    return _find("unity_package", "engine_plugins/unity")


def sample_dir(name: str) -> Path:
    """A sample such as "godot/balance". It may be read-only: see `copy_sample`."""
    return _find("samples", "samples") / name


def libraries(name: str) -> list[Path]:
    """Every platform's build of a C library. Each lies in a folder named after its platform."""
    paths = (path for platform in PLATFORMS for path in _PACKAGE.glob(f"_lib/{platform}/*"))
    return sorted(path for path in paths if is_library(path, name))


def is_library(path: Path, name: str) -> bool:
    return any(path.name == platform.file_name.format(name) for platform in PLATFORMS.values())


def copy_sample(name: str, destination: Path) -> Path:
    """Copies a sample, less any addon and import cache, to `destination`, and returns that."""
    generated = shutil.ignore_patterns(".godot", "addons")
    return shutil.copytree(sample_dir(name), destination, ignore=generated, dirs_exist_ok=True)


def _find(in_wheel: str, in_checkout: str) -> Path:
    data = _PACKAGE / "_data"
    return data / in_wheel if data.is_dir() else _PACKAGE.parent.parent / in_checkout
