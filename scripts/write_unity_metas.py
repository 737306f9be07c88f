"""Writes the .meta files that the Unity package lacks, in place of Unity's editor.

One that exists is never changed, since games refer to its GUID. Move it along with its asset.
"""

import uuid
from collections.abc import Iterator
from pathlib import Path

from build_native import PLATFORMS, ROOT

PACKAGE = ROOT / "engine_plugins" / "unity"
IMPORTERS = {
    ".cs": "Mono",
    ".asmdef": "AssemblyDefinition",
    ".json": "PackageManifest",
    ".shader": "Shader",
}
# Unity's names for the build target, the editor's system and the processor. Unity's desktop players
# and editors for Linux are x86-64 only, and two libraries of one name would collide in one target.
TARGETS = {
    "linux-x86_64": ("Standalone: Linux64", "Linux", "x86_64"),
    "linux-arm64": ("EmbeddedLinux: EmbeddedLinux", None, "ARM64"),
    "windows-x86_64": ("Standalone: Win64", "Windows", "x86_64"),
    "macos-universal": ("Standalone: OSXUniversal", "OSX", "AnyCPU"),
    "android-arm64": ("Android: Android", None, "ARM64"),
    "ios-arm64": ("iPhone: iOS", None, "ARM64"),
    "web-static": ("WebGL: WebGL", None, "AnyCPU"),
}
FOLDER = "folderAsset: yes\nDefaultImporter:\n  externalObjects: {}\n"
PLUGIN = """\
PluginImporter:
  externalObjects: {{}}
  serializedVersion: 2
  isPreloaded: 0
  platformData:
  - first:
      Any:
    second:
      enabled: 0
      settings: {{}}
  - first:
      Editor: Editor
    second:
      enabled: {in_editor}
      settings:
        CPU: {cpu}
        DefaultValueInitialized: true
        OS: {system}
  - first:
      {target}
    second:
      enabled: 1
      settings:
        CPU: {cpu}
"""
# Unity warns of a library without this mark, which Google Play asks for.
ANDROID = "        Is16KbAligned: true\n"


def assets() -> Iterator[tuple[Path, str]]:
    """Each asset and its import settings, with the libraries that only an installation has."""
    for platform, (target, system, cpu) in TARGETS.items():
        folder = PACKAGE / "Plugins" / platform
        folder.mkdir(parents=True, exist_ok=True)
        yield (
            folder / PLATFORMS[platform].file_name.format("tickbridge"),
            PLUGIN.format(
                target=target, cpu=cpu, system=system or "AnyOS", in_editor=int(bool(system))
            )
            + (ANDROID if platform == "android-arm64" else ""),
        )
    for path in sorted(PACKAGE.rglob("*")):
        if path.suffix == ".meta" or path.name == "Samples~" or "Console~" in path.parts:
            continue
        importer = f"{IMPORTERS.get(path.suffix, 'Default')}Importer:\n  externalObjects: {{}}\n"
        version = "  serializedVersion: 2\n" if path.suffix == ".cs" else ""
        yield path, FOLDER if path.is_dir() else importer + version


def main() -> None:
    for asset, settings in assets():
        meta = asset.with_name(f"{asset.name}.meta")
        if not meta.exists():
            meta.write_bytes(f"fileFormatVersion: 2\nguid: {uuid.uuid4().hex}\n{settings}".encode())
            print(f"wrote {meta.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
