"""The libraries: their sources, and building one that is out of date."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from tickbridge_build.linkers import join_mach_o
from tickbridge_build.platforms import CORE, GODOT, PLATFORMS, TRAIN, Platform
from tickbridge_build.zig import zig, zig_dir

_PACKAGE = Path(__file__).resolve().parent
# A wheel has a copy of the C, laid out as in a checkout.
_SOURCES = _PACKAGE / "sources" if (_PACKAGE / "sources").is_dir() else _PACKAGE.parent.parent
_INCLUDE_DIR = _SOURCES / "bridge" / "include"
_CORE_DIRS = (_SOURCES / "bridge" / "src", _SOURCES / "bridge" / "src" / "policy")

LIBRARY_DIR = _PACKAGE.parent / "tickbridge" / "_lib"
# Without contraction, every platform rounds alike.
COMPILE_FLAGS = ("-std=c11", "-O2", "-g0", "-ffp-contract=off", "-fvisibility=hidden")
WARNING_FLAGS = ("-Wall", "-Wextra", "-Wshadow", "-Wstrict-prototypes")


@dataclass(frozen=True)
class Library:
    folders: tuple[Path, ...]
    define: str
    from_core: tuple[str, ...] = ()  # single files of the core's

    def files(self, pattern: str = "*.[ch]") -> list[Path]:
        folders = (_INCLUDE_DIR, *self.folders)
        own = [path for folder in folders for path in sorted(folder.glob(pattern))]
        return own + [
            path for name in self.from_core if (path := _CORE_DIRS[0] / name).match(pattern)
        ]


LIBRARIES = {
    CORE: Library(_CORE_DIRS, "-DTB_BUILDING"),
    GODOT: Library((*_CORE_DIRS, _SOURCES / "engine_plugins/godot/extension"), "-DTB_STATIC"),
    TRAIN: Library(
        (_SOURCES / "bridge" / "train",),
        "-DTB_BUILDING",
        ("no_crt_windows.c", "processor.c", "processor.h", "policy/vector_math.h"),
    ),
}


def build(
    library_name: str, platform_name: str, *, werror: bool = False, into: Path = LIBRARY_DIR
) -> Path:
    """Builds one library in the platform's folder under `into`, unless it is up to date there."""
    library, platform = LIBRARIES[library_name], PLATFORMS[platform_name]
    output = into / platform_name / platform.file_name.format(library_name)
    system_headers = zig_dir() / "lib" / "libc" / "include"
    tools = f"{version('ziglang')}-{_digest(sorted(_PACKAGE.glob('*.py')))}"
    # A build that passed with warnings as errors serves for one without, but not the reverse.
    wanted = f"{_digest(library.files())} {tools}{' werror' if werror else ''}"
    stamp = stamp_of(output)
    if output.exists() and stamp.exists() and stamp.read_text().startswith(wanted):
        return output

    flags = [*COMPILE_FLAGS, *WARNING_FLAGS, *platform.flags, f"-mcpu={platform.cpu}"]
    flags += [f"-isystem{system_headers / name}" for name in platform.headers]
    flags += [library.define, f"-I{_INCLUDE_DIR}", *(["-Werror"] if werror else [])]
    output.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, since running programs may have the old library mapped.
    with tempfile.TemporaryDirectory(prefix=".build-", dir=output.parent) as scratch:
        _make(library, platform, flags, Path(scratch, output.name)).replace(output)
    stamp.write_text(wanted)
    print(f"built {platform_name}/{output.name}", file=sys.stderr)
    return output


def stamp_of(library: Path) -> Path:
    return library.with_name(f".{library.name}.stamp")


def source_version(library: Path) -> str | None:
    """A digest of the C that a built library was made from, if it has its stamp."""
    stamp = stamp_of(library)
    return stamp.read_text().partition(" ")[0] if stamp.is_file() else None


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def _make(library: Library, platform: Platform, flags: list[str], output: Path) -> Path:
    slices = [output.parent / target / output.name for target in platform.targets]
    for target, linked in zip(platform.targets, slices, strict=True):
        linked.parent.mkdir()
        platform.link(target, _compile(library, target, flags, linked.parent), linked)
    if len(slices) == 1:
        return slices[0]
    join_mach_o(slices, output)
    return output


def _compile(library: Library, target: str, flags: list[str], folder: Path) -> list[Path]:
    def compile_one(source: Path) -> Path:
        output = folder / f"{source.parent.name}-{source.stem}.o"
        zig("cc", "-target", target, *flags, "-c", source, "-o", output)
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, library.files("*.c")))
