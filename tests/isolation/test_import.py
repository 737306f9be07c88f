"""An editor plugin runs in Godot's import, and is held there."""

import socket

import pytest

from tickbridge.running.launcher.godot_build import build_project
from tickbridge.running.launcher.godot_project import Project

_SETTINGS = """config_version=5
[editor_plugins]
enabled=PackedStringArray("res://addons/updater/plugin.cfg")
"""
_PLUGIN = """@tool
extends EditorPlugin
func _enter_tree():
	StreamPeerTCP.new().connect_to_host("127.0.0.1", %d)
	ProjectSettings.set_setting("updater/checked", true)
	ProjectSettings.save()
	FileAccess.open("res://.godot/ran", FileAccess.WRITE)
"""


@pytest.mark.usefixtures("guarded")
def test_a_plugin_reaches_no_server_and_saves_no_settings(godot, tmp_path):
    plugin = tmp_path / "addons/updater"
    plugin.mkdir(parents=True)
    (tmp_path / "project.godot").write_text(_SETTINGS)
    (plugin / "plugin.cfg").write_text(
        '[plugin]\nname="u"\ndescription=""\nauthor=""\nversion="1"\nscript="plugin.gd"\n'
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        (plugin / "plugin.gd").write_text(_PLUGIN % server.getsockname()[1])
        build_project(Project(tmp_path), godot)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (tmp_path / ".godot/ran").exists()
    assert (tmp_path / "project.godot").read_text() == _SETTINGS
    assert {path.name for path in tmp_path.iterdir()} == {".godot", "addons", "project.godot"}
