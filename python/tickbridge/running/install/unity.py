"""Installs the package into a Unity project, as an embedded package."""

import re
from collections.abc import Iterable
from pathlib import Path

from tickbridge.common.files import read_folder
from tickbridge.errors import InputError
from tickbridge.running.install import resources
from tickbridge.running.install.installation import Installation
from tickbridge.running.install.libraries import gather
from tickbridge.running.install.plugin_folder import Layout, update_plugin

PROJECT_FILE = "ProjectSettings/ProjectVersion.txt"
PACKAGE_NAME = "com.tickbridge.unity"

_OLDEST_UNITY = (2021, 3)
_LAYOUT = Layout("unity", library_folder="Plugins", sidecars=(".meta",))


def install(project: Path, platforms: Iterable[str] = ()) -> Installation:
    """Unity finds a package under Packages by itself, so no file of the game's changes."""
    _refuse_old_unity(project / PROJECT_FILE)
    return _write(project, project / "Packages" / PACKAGE_NAME, platforms)


def write_package(folder: Path) -> Installation:
    """Makes a folder hold the whole package, with every library that was built."""
    return _write(folder.parent, folder, ())


def _write(project: Path, folder: Path, platforms: Iterable[str]) -> Installation:
    source = resources.unity_package_dir()
    if folder.resolve() == source.resolve():
        raise InputError(f"{folder} leads to tickbridge's own sources. Remove the link first.")
    libraries = gather("tickbridge", platforms)
    return update_plugin(project, folder, _LAYOUT, read_folder(source), libraries)


def _refuse_old_unity(path: Path) -> None:
    found = re.search(rb"m_EditorVersion:\s*(\d{1,9})\.(\d{1,9})", path.read_bytes())
    if found and (int(found[1]), int(found[2])) < _OLDEST_UNITY:
        raise InputError(
            f"{path} is from Unity {int(found[1])}.{int(found[2])}, and tickbridge needs 2021.3 or "
            "newer. Open the project in a newer Unity to convert it, then install again."
        )
