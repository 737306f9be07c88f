"""Exports a Godot project with the release template that scripts/install-godot puts beside it."""

import json
import platform
import subprocess
from pathlib import Path

PRESET = """\
[preset.0]
name="Linux"
platform="Linux"
export_filter="all_resources"
include_filter=""
exclude_filter=""

[preset.0.options]
custom_template/release={template}
binary_format/architecture="{architecture}"
binary_format/embed_pck={embed}
"""


def release_template(godot: Path) -> Path:
    """It may not exist."""
    return godot.with_name("godot-template-release")


def export_release(godot: Path, project: Path, folder: Path, *, embed: bool = False) -> Path:
    """Returns the executable in `folder`. With `embed`, the game's pack is inside it."""
    architecture = "arm64" if platform.machine() == "aarch64" else "x86_64"
    template = json.dumps(str(release_template(godot)), ensure_ascii=False)
    preset = PRESET.format(template=template, architecture=architecture, embed=json.dumps(embed))
    game = folder / f"{project.name}.{architecture}"
    folder.mkdir(parents=True, exist_ok=True)
    presets = project / "export_presets.cfg"
    presets.write_text(preset, encoding="utf-8")
    try:
        command: list[str | Path] = [godot, "--headless", "--path", project]
        command += ["--export-release", "Linux", game]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    finally:
        presets.unlink()  # or the launcher would see a change, and import the project again
    if not game.exists():
        raise RuntimeError(f"Godot could not export {project}:\n{done.stderr}")
    return game
