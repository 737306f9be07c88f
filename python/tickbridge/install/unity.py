"""Installs the package into a Unity project, as an embedded package."""

import re
from pathlib import Path

from tickbridge.errors import InputError
from tickbridge.install import resources
from tickbridge.install.files import Installation, mirror, read_folder

PROJECT_FILE = "ProjectSettings/ProjectVersion.txt"
PACKAGE_NAME = "com.tickbridge.unity"

_OLDEST_UNITY = (2021, 3)


def install(project: Path) -> Installation:
    """Unity finds a package under Packages by itself, so no file of the game's changes."""
    _refuse_old_unity(project / PROJECT_FILE)
    return write_package(project / "Packages" / PACKAGE_NAME)


def write_package(folder: Path) -> Installation:
    """Makes a folder hold the whole package, with every library that was built, and no more."""
    libraries = resources.libraries("tickbridge")
    if not libraries:
        raise InputError(
            "This tickbridge has no library for Unity. Install it again with pip, or run "
            "`python scripts/build_native.py` in its checkout."
        )
    source = resources.unity_package_dir()
    if folder.resolve() == source.resolve():
        raise InputError(f"{folder} leads to tickbridge's own sources. Remove the link first.")
    platforms = tuple(path.parent.name for path in libraries)

    # Unity warns of a .meta file whose asset is missing.
    def is_wanted(name: str) -> bool:
        top, *below = name.removesuffix(".meta").split("/")
        return top != "Plugins" or not below or below[0] in platforms

    files = {name: content for name, content in read_folder(source).items() if is_wanted(name)}
    files |= {f"Plugins/{path.parent.name}/{path.name}": path.read_bytes() for path in libraries}
    return Installation(folder, platforms, tuple(mirror(files, folder, keep=lambda _: False)))


def _refuse_old_unity(path: Path) -> None:
    found = re.search(rb"m_EditorVersion:\s*(\d{1,9})\.(\d{1,9})", path.read_bytes())
    if found and (int(found[1]), int(found[2])) < _OLDEST_UNITY:
        raise InputError(
            f"{path} is from Unity {int(found[1])}.{int(found[2])}, and tickbridge needs 2021.3 or "
            "newer. Open the project in a newer Unity to convert it, then install again."
        )
