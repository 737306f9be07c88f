"""Hatchling's hook: builds the C libraries and puts them, the plugins and samples in the wheel.

With TICKBRIDGE_PLATFORMS=all the wheel carries every platform's libraries. It always has their
sources, from which `tickbridge install --platform` builds the missing ones.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))

from build_native import ROOT  # which also puts tickbridge_build on the path
from tickbridge_build import LIBRARIES, PLATFORMS, build, host_platform, stamp_of

# tickbridge.running.install.resources knows both columns too.
DATA_FOLDERS = {
    "engine_plugins/godot/addons/tickbridge": "tickbridge/_data/godot_addon",
    "engine_plugins/unity": "tickbridge/_data/unity_package",
    "samples": "tickbridge/_data/samples",
}
GENERATED_FOLDERS = {".godot", "addons", "__pycache__"}


class NativeBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        host = host_platform()
        every_platform = os.environ.get("TICKBRIDGE_PLATFORMS") == "all"
        libraries = [
            build(library, platform)
            for platform in (PLATFORMS if every_platform else [host])
            for library in PLATFORMS[platform].libraries
        ]
        if version == "editable":
            return  # Everything is used where it lies in the checkout.

        if not every_platform:
            build_data["pure_python"] = False
            build_data["tag"] = f"py3-none-{PLATFORMS[host].wheel_tag}"
        included = build_data["force_include"]
        for path in (*libraries, *map(stamp_of, libraries)):
            included[str(path)] = path.relative_to(ROOT / "python").as_posix()
        for path in {path for library in LIBRARIES.values() for path in library.files()}:
            included[str(path)] = f"tickbridge_build/sources/{path.relative_to(ROOT).as_posix()}"
        for source, target in DATA_FOLDERS.items():
            for name in _source_files(ROOT / source):
                included[str(ROOT / source / name)] = f"{target}/{name.as_posix()}"


def _source_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and GENERATED_FOLDERS.isdisjoint(name.parts):
            yield name
