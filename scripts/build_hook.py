"""Hatchling's hook: builds the C libraries and puts them, the plugins and samples in the wheel.

With TICKBRIDGE_PLATFORMS=all the wheel carries every platform's libraries, so that games can be
exported for other systems than the one that it is installed on.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))

import build_native
from build_native import ROOT

# tickbridge.install.resources knows both columns too.
DATA_FOLDERS = {
    "engine_plugins/godot/addons/tickbridge": "tickbridge/_data/godot_addon",
    "engine_plugins/unity": "tickbridge/_data/unity_package",
    "samples": "tickbridge/_data/samples",
}
GENERATED_FOLDERS = {".godot", "addons", "__pycache__"}


class NativeBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        host = build_native.host_platform()
        every_platform = os.environ.get("TICKBRIDGE_PLATFORMS") == "all"
        libraries = [
            build_native.build(library, platform)
            for platform in (build_native.PLATFORMS if every_platform else [host])
            for library in build_native.LIBRARIES
        ]
        if version == "editable":
            return  # Everything is used where it lies in the checkout.

        if not every_platform:
            build_data["pure_python"] = False
            build_data["tag"] = f"py3-none-{build_native.PLATFORMS[host].wheel_tag}"
        included = build_data["force_include"]
        for path in libraries:
            included[str(path)] = path.relative_to(ROOT / "python").as_posix()
        for source, target in DATA_FOLDERS.items():
            for name in _source_files(ROOT / source):
                included[str(ROOT / source / name)] = f"{target}/{name.as_posix()}"


def _source_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and GENERATED_FOLDERS.isdisjoint(name.parts):
            yield name
