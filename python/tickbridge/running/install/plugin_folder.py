"""Brings a plugin's folder up to date, and loses nothing that the user put or changed there."""

import itertools
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tickbridge.common.files import read_folder, write_if_different
from tickbridge.running.install.installation import Installation
from tickbridge.running.install.libraries import Libraries, system_of
from tickbridge.running.install.manifest import MANIFEST_FILE, Manifest, fingerprint, read_manifest
from tickbridge.running.install.resources import is_library

BACKUP_FOLDER = "tickbridge-backups"


@dataclass(frozen=True)
class Layout:
    """How one engine's plugin is laid out.

    Attributes:
        library_folder: It has a folder for each platform.
        sidecars: The endings of files that the engine keeps beside a file or folder, with its id.
    """

    engine: str
    library_folder: str
    sidecars: tuple[str, ...]

    def platform_of(self, name: str) -> str | None:
        """The platform that a library, its folder or a sidecar of either is for."""
        top, *below = self.subject_of(name).split("/")
        return below[0] if top == self.library_folder and below else None

    def subject_of(self, name: str) -> str:
        """What a sidecar describes. Any other name is its own subject."""
        return name.rpartition(".")[0] if name.endswith(self.sidecars) else name


def update_plugin(
    project: Path, folder: Path, layout: Layout, sources: Mapping[str, bytes], libraries: Libraries
) -> Installation:
    """Writes the plugin's files, and removes those of an earlier install that are obsolete."""
    built = {f"{layout.library_folder}/{name}": data for name, data in libraries.files.items()}
    platforms = {layout.platform_of(name) for name in built}
    # Unity warns of a .meta file whose asset is missing.
    files = {n: data for n, data in sources.items() if layout.platform_of(n) in (None, *platforms)}
    files |= built
    manifest = Manifest(
        {name: fingerprint(content) for name, content in files.items()},
        dict.fromkeys(built, libraries.version),
    )

    # With no manifest nothing is known to be ours, so whatever is replaced is first copied.
    listed = read_manifest(folder / MANIFEST_FILE)
    earlier = listed or Manifest()
    obsolete = []
    for name in earlier.files.keys() - files.keys():
        platform = layout.platform_of(name)
        if not (folder / name).is_file():
            continue
        if platform is None or platform in platforms:
            obsolete.append(name)
        else:  # A teammate, or an install with --platform, put it there.
            manifest.files[name] = earlier.files[name]
            if name in earlier.libraries:
                manifest.libraries[name] = earlier.libraries[name]

    present = {n: (folder / n).read_bytes() for n in [*files, *obsolete] if (folder / n).is_file()}
    outdated = [name for name in present if fingerprint(present[name]) != manifest.files.get(name)]
    edited = [folder / name for name in outdated if not earlier.has_unedited(name, present[name])]
    backups = _back_up(edited, project)
    added = [name for name in files if name not in present]
    written = [*added, *(name for name in outdated if name in files)]
    for name in written:
        write_if_different(folder / name, files[name])
    removed = _remove(folder, layout, obsolete)
    write_if_different(folder / MANIFEST_FILE, manifest.to_bytes())

    current, foreign = _sort_libraries(folder, layout, manifest, libraries)
    warnings = [_warn_of(library, project) for library in foreign]
    if listed is None and (unknown := _unknown_files(folder, layout, manifest)):
        warnings.append(
            f"{folder} had no readable {MANIFEST_FILE}, so these files were kept although this "
            f"version has no use for them: {', '.join(unknown)}. Delete any that are not yours."
        )
    return Installation(
        folder,
        current,
        changed=(*(folder / name for name in written), *removed),
        added=tuple(folder / name for name in added),
        removed=tuple(removed),
        backups=backups,
        warnings=tuple(warnings),
    )


def _unknown_files(folder: Path, layout: Layout, manifest: Manifest) -> list[str]:
    """Libraries are left out, since they have a warning of their own, and so are sidecars."""
    return [
        name
        for name in read_folder(folder)
        if name not in (MANIFEST_FILE, *manifest.files)
        and not (layout.platform_of(name) or name.endswith(layout.sidecars))
    ]


def _back_up(paths: list[Path], project: Path) -> dict[Path, Path]:
    """Copies files to a new numbered folder, where neither engine takes them for scripts."""
    if not paths:
        return {}
    root = project / BACKUP_FOLDER
    write_if_different(root / ".gdignore", b"")
    folder = next(root / str(n) for n in itertools.count(1) if not (root / str(n)).exists())
    copies = {path: folder / path.relative_to(project) for path in paths}
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    return copies


def _remove(folder: Path, layout: Layout, names: list[str]) -> list[Path]:
    """Removes files with their sidecars, and the folders that this empties."""
    removed = []
    for subject in sorted({layout.subject_of(name) for name in names}, reverse=True):
        path = folder / subject
        sidecars = [folder / f"{subject}{ending}" for ending in layout.sidecars]
        if path.exists() and subject not in names:
            continue  # A folder that still holds something keeps its id.
        for file in (path, *sidecars):
            if file.is_file():
                file.unlink()
                removed.append(file)
        for parent in (folder / name for name in Path(subject).parents[:-1]):
            if parent.is_dir() and not parent.is_symlink() and not any(parent.iterdir()):
                parent.rmdir()
    return removed


def _sort_libraries(
    folder: Path, layout: Layout, manifest: Manifest, libraries: Libraries
) -> tuple[tuple[str, ...], list[Path]]:
    """The platforms with a library of this version, and the libraries of any other."""
    current, foreign = [], []
    for path in sorted(folder.glob(f"{layout.library_folder}/*/*")):
        name = path.relative_to(folder).as_posix()
        if not is_library(path, libraries.name):
            continue
        same_version = name in manifest.libraries and manifest.libraries[name] == libraries.version
        if same_version and manifest.has_unedited(name, path.read_bytes()):
            current.append(path.parent.name)
        else:
            foreign.append(path)
    return tuple(current), foreign


def _warn_of(library: Path, project: Path) -> str:
    return (
        f"{library} was kept, but it is from another version of tickbridge and may not work with "
        f'this one. Delete it, or replace it: tickbridge install "{project}" --platform '
        f"{system_of(library.parent.name)}"
    )
