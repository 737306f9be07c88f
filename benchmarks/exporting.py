"""Exports a Godot project. scripts/install-godot puts the template for Linux beside Godot."""

import json
import platform
import subprocess
from collections.abc import Mapping
from pathlib import Path

PRESET = {
    "runnable": True,
    "export_filter": "all_resources",
    "include_filter": "",
    "exclude_filter": "",
}


def release_template(godot: Path) -> Path:
    """It may not exist."""
    return godot.with_name("godot-template-release")


def export_release(godot: Path, project: Path, folder: Path, *, embed: bool = False) -> Path:
    """Returns the executable in `folder`. With `embed`, the game's pack is inside it."""
    options = linux_options(godot) | {"binary_format/embed_pck": embed}
    game = folder / f"{project.name}.{options['binary_format/architecture']}"
    export(godot, project, "Linux", game, options)
    return game


def linux_options(godot: Path) -> dict[str, object]:
    return {
        "custom_template/release": str(release_template(godot)),
        "binary_format/architecture": "arm64" if platform.machine() == "aarch64" else "x86_64",
    }


def write_preset(
    project: Path,
    system: str,
    options: Mapping[str, object],
    preset: Mapping[str, object] | None = None,
) -> Path:
    head = {"name": system, "platform": system, **PRESET, **(preset or {})}
    lines = []
    for section, values in (("preset.0", head), ("preset.0.options", options)):
        lines.append(f"[{section}]\n")
        lines += [f"{key}={json.dumps(each, ensure_ascii=False)}\n" for key, each in values.items()]
    presets = project / "export_presets.cfg"
    presets.write_text("".join(lines), encoding="utf-8")
    return presets


def export(
    godot: Path,
    project: Path,
    system: str,
    output: Path,
    options: Mapping[str, object],
    mode: str = "release",
    preset: Mapping[str, object] | None = None,
) -> str:
    """Exports with a preset of these options, and returns the errors and warnings that Godot gave.

    Args:
        system: Godot's name for the platform, such as "Web".
        mode: "release", "debug" or "pack".
        preset: Its own keys, such as "export_filter", where it is not to take all resources.
    """
    output.parent.mkdir(parents=True, exist_ok=True)
    presets = write_preset(project, system, options, preset)
    try:
        command: list[str | Path] = [godot, "--headless", "--path", project]
        command += [f"--export-{mode}", system, output]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    finally:
        presets.unlink()  # or the launcher would see a change, and import the project again
    if done.returncode or not output.exists():
        raise RuntimeError(f"Godot could not export {project}:\n{done.stderr}")
    return done.stderr
