"""Installs the addon into a Godot 4 project."""

from pathlib import Path

from tickbridge.errors import InputError
from tickbridge.install import resources
from tickbridge.install.files import Installation, mirror, read_folder, write_if_different
from tickbridge.install.godot_settings import GodotSettings

PROJECT_FILE = "project.godot"

_ADDON = "addons/tickbridge"
_AUTOLOAD_NAME = "TickBridge"
_AUTOLOAD_SCRIPT = "tick_bridge.gd"
_PLUGIN = f'"res://{_ADDON}/plugin.cfg"'
_EXTENSION = f"res://{_ADDON}/tickbridge.gdextension".encode()
_GODOT_4_CONFIG_VERSION = 5
# Godot writes these beside a file, and the game's scenes refer to the ids in them.
_SIDECARS = (".uid", ".import")


def install(project: Path) -> Installation:
    addon = project / _ADDON
    files = read_folder(resources.godot_addon_dir())
    libraries = resources.libraries("tickbridge_godot")
    if not libraries:
        raise InputError(
            "This tickbridge has no library for Godot. Install it again with pip, or run "
            "`python scripts/build_native.py` in its checkout."
        )
    files |= {f"bin/{path.parent.name}/{path.name}": path.read_bytes() for path in libraries}
    files = {
        name: content
        for name, content in files.items()
        if not (name.endswith(_SIDECARS) and (addon / name).exists())
    }

    def is_live_sidecar(name: str) -> bool:
        return name.endswith(_SIDECARS) and name.rpartition(".")[0] in files

    # The settings are checked first and written last, so they never name a file that is missing.
    settings = GodotSettings(project / PROJECT_FILE)
    _refuse_old_godot(settings)
    _add_autoload(settings, addon)
    settings.add_to_list("editor_plugins", "enabled", _PLUGIN)

    changed = mirror(files, addon, keep=is_live_sidecar)
    extension_list = _data_dir(settings) / "extension_list.cfg"
    if _list_extension(extension_list):
        changed.append(extension_list)
    if write_if_different(settings.path, settings.to_bytes()):
        changed.append(settings.path)
    return Installation(addon, tuple(path.parent.name for path in libraries), tuple(changed))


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
