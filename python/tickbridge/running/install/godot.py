"""Installs the addon into a Godot 4 project."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tickbridge.common.files import read_folder, write_if_different
from tickbridge.errors import InputError
from tickbridge.running.install import resources
from tickbridge.running.install.godot_settings import GodotSettings
from tickbridge.running.install.installation import Installation
from tickbridge.running.install.libraries import gather
from tickbridge.running.install.plugin_folder import Layout, update_plugin

PROJECT_FILE = "project.godot"

_ADDON = "addons/tickbridge"
_AUTOLOAD_NAME = "TickBridge"
_AUTOLOAD_SCRIPT = "tick_bridge.gd"
_PLUGIN = f'"res://{_ADDON}/plugin.cfg"'
_EXTENSION = f"res://{_ADDON}/tickbridge.gdextension".encode()
_GODOT_4_CONFIG_VERSION = 5
_LAYOUT = Layout("godot", library_folder="bin", sidecars=(".uid", ".import"))


def install(project: Path, platforms: Iterable[str] = ()) -> Installation:
    addon = project / _ADDON
    # The settings are checked first and written last, so they never name a file that is missing.
    settings = GodotSettings(project / PROJECT_FILE)
    _refuse_old_godot(settings)
    _add_autoload(settings, addon)
    settings.add_to_list("editor_plugins", "enabled", _PLUGIN)
    notes = []
    if settings.move_to_top("autoload", _AUTOLOAD_NAME):
        notes.append(
            f"{_AUTOLOAD_NAME} is now the first autoload, so the others get the hub's seed."
        )

    files = read_folder(resources.godot_addon_dir())
    sources = {name: data for name, data in files.items() if not name.endswith(_LAYOUT.sidecars)}
    prefixed = _warn_of_prefixed_members(addon / "tick_agent.gd")
    done = update_plugin(project, addon, _LAYOUT, sources, gather("tickbridge_godot", platforms))
    if done.changed:
        # This cache holds scenes as they were converted with the earlier scripts.
        shutil.rmtree(_data_dir(settings) / "exported", ignore_errors=True)
    changed, added = list(done.changed), list(done.added)
    # Once written, a sidecar is Godot's: it adds to it, and the game's scenes refer to its id.
    for name in sorted(files.keys() - sources.keys()):
        if not (addon / name).exists():
            write_if_different(addon / name, files[name])
            changed.append(addon / name)
            added.append(addon / name)
    extension_list = _data_dir(settings) / "extension_list.cfg"
    if not extension_list.exists():
        added.append(extension_list)
    if _list_extension(extension_list):
        changed.append(extension_list)
    if write_if_different(settings.path, settings.to_bytes()):
        changed.append(settings.path)
    warnings = (*done.warnings, *prefixed)
    return replace(
        done, changed=tuple(changed), added=tuple(added), notes=tuple(notes), warnings=warnings
    )


def _warn_of_prefixed_members(installed_agent: Path) -> list[str]:
    """An earlier `install` put a prefix on each member of TickAgent whose name the game used."""
    script = installed_agent.read_bytes() if installed_agent.is_file() else b""
    names = re.findall(rb"^(?:@export var|func) tickbridge_(\w+)", script, re.MULTILINE)
    return [
        f"TickAgent's `tickbridge_{name}` is now `{name}`. Godot refuses an agent that declares a "
        f"`{name}` of its own, so rename yours, in your scripts and in the scenes that set it. "
        f"Then write `{name}` for `tickbridge_{name}` in your scripts."
        for name in map(bytes.decode, names)
    ]


def _refuse_old_godot(settings: GodotSettings) -> None:
    version = settings.get("", "config_version") or ""
    if version.isdecimal() and int(version) < _GODOT_4_CONFIG_VERSION:
        raise InputError(
            f"{settings.path} is from Godot 3 or older (config_version={version}), and tickbridge "
            "needs Godot 4. Open the project in Godot 4 to convert it, then install again."
        )


def _add_autoload(settings: GodotSettings, addon: Path) -> None:
    wanted = f'"*res://{_ADDON}/{_AUTOLOAD_SCRIPT}"'  # The star makes the name a global.
    present = settings.get("autoload", _AUTOLOAD_NAME)
    # The editor may have replaced the path with the script's id.
    uid_file = addon / f"{_AUTOLOAD_SCRIPT}.uid"
    uid = uid_file.read_text("utf-8-sig").strip() if uid_file.is_file() else None
    if uid and present == f'"*{uid}"':
        return
    target = (present or wanted).strip('"').removeprefix("*")
    # An id means nothing once its script is gone, as when the addon's folder was deleted.
    is_our_id = target == uid or (target.startswith("uid://") and _is_enabled(settings))
    if not (target.startswith(f"res://{_ADDON}/") or is_our_id):
        raise InputError(
            f"{settings.path} already has an autoload named {_AUTOLOAD_NAME} ({target}), and the "
            "addon needs that name. Rename yours in Project Settings > Globals, then install again."
        )
    settings.set("autoload", _AUTOLOAD_NAME, wanted)


def _is_enabled(settings: GodotSettings) -> bool:
    return _PLUGIN in (settings.get("editor_plugins", "enabled") or "")


def _data_dir(settings: GodotSettings) -> Path:
    hidden = settings.get("application", "config/use_hidden_project_data_directory") != "false"
    return settings.path.parent / (".godot" if hidden else "godot")


def _list_extension(path: Path) -> bool:
    """Godot aborts at the end of a headless import that finds an extension not yet on this list."""
    lines = path.read_bytes().splitlines() if path.is_file() else []
    if _EXTENSION in lines:
        return False
    return write_if_different(path, b"\n".join([*lines, _EXTENSION, b""]))
