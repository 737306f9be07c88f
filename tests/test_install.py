import os
import shutil
import subprocess
import sys

import pytest

from tickbridge.common.files import read_folder
from tickbridge.errors import InputError
from tickbridge.running.install import install, resources

AUTOLOAD = 'TickBridge="*res://addons/tickbridge/tick_bridge.gd"'
PLUGIN = '"res://addons/tickbridge/plugin.cfg"'
EMPTY = "config_version=5\n"

# The text between « and » is what the installer must add. All else must stay as it is.
BUSY = f"""\
; It's "best" edited in the editor (really.
config_version=5

[application]

config/name="Spiel für 二人"
config/description="Not a section:
[autoload]
TickBridge=\\"mine\\" ; nor a comment (
[editor_plugins]
"

[autoload]

«{AUTOLOAD}
»Music="*res://music.gd" ; loud

[editor_plugins]

enabled=PackedStringArray(
    "res://addons/a (1)/plugin.cfg"«, {PLUGIN}» ; {PLUGIN}
)

[input]

jump={{
"deadzone": 0.5,
"events": [Object(InputEventKey,"keycode":32)
]
}}
"odd = key"=1
"""
PROJECTS = {
    "busy": BUSY,
    "bare": f"{EMPTY}«\n[autoload]\n\n{AUTOLOAD}\n\n[editor_plugins]\n\n"
    f"enabled=PackedStringArray({PLUGIN})\n»",
    "empty sections": f"{EMPTY}[editor_plugins]«\n\nenabled=PackedStringArray({PLUGIN})»\n"
    f"[autoload]«\n\n{AUTOLOAD}»\n",
    "empty list": f"[autoload]\n{AUTOLOAD}\n[editor_plugins]\n"
    f"enabled = PackedStringArray(«{PLUGIN}» )\n",
    "switched off": f'[autoload]\nTickBridge="«*»res://addons/tickbridge/tick_bridge.gd"\n'
    f'[editor_plugins]\nenabled=["a",« {PLUGIN}»]\n',
}
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "no final newline": lambda text: text.removesuffix("\n").encode(),
    "stray latin-1": lambda text: b"; caf\xe9\n" + text.encode(),
}


@pytest.fixture
def game(tmp_path):
    folder = tmp_path / "mein Spiel [ü]"
    folder.mkdir()
    (folder / "project.godot").write_text(EMPTY)
    return folder


def before_and_after(marked):
    pieces = marked.replace("»", "«").split("«")
    return "".join(pieces[::2]), "".join(pieces)


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("project", PROJECTS)
def test_every_other_byte_of_the_settings_is_kept(game, project, saved_as):
    before, after = map(SAVED_AS[saved_as], before_and_after(PROJECTS[project]))
    (game / "project.godot").write_bytes(before)
    install(game)
    assert (game / "project.godot").read_bytes() == after
    assert install(game).changed == ()


def test_the_addon_and_its_libraries_are_copied(game):
    done = install(game)
    installed = read_folder(game / "addons/tickbridge")
    assert read_folder(resources.godot_addon_dir()).items() <= installed.items()
    assert done.platforms
    for platform in done.platforms:
        (library,) = (name for name in installed if name.startswith(f"bin/{platform}/"))
        assert library.encode() in installed["tickbridge.gdextension"]


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_an_autoload_that_comes_later_moves_to_the_top(game, saved_as):
    start = f"[editor_plugins]\nenabled=[{PLUGIN}]\n[autoload]\n\n"
    music, ours = 'Music="*res://music.gd" ; loud\n', f"{AUTOLOAD} ; ours\n"
    (game / "project.godot").write_bytes(SAVED_AS[saved_as](start + music + ours))
    assert "first autoload" in install(game).notes[0]
    assert (game / "project.godot").read_bytes() == SAVED_AS[saved_as](start + ours + music)
    assert install(game).notes == ()


def test_an_autoload_that_the_editor_saved_by_id_is_kept_while_the_id_holds(game):
    addon = install(game).plugin_dir
    settings = game / "project.godot"
    by_path = settings.read_text()
    settings.write_text(by_path.replace(AUTOLOAD, 'TickBridge="*uid://abc"'))
    (addon / "tick_bridge.gd.uid").write_text("uid://abc\n")
    assert install(game).changed == ()
    shutil.rmtree(addon)
    install(game)
    assert settings.read_text() == by_path


def test_other_extensions_stay_listed(game):
    (game / ".godot").mkdir()
    (game / ".godot/extension_list.cfg").write_text("res://other.gdextension")
    install(game)
    assert (game / ".godot/extension_list.cfg").read_text().split() == [
        "res://other.gdextension",
        "res://addons/tickbridge/tickbridge.gdextension",
    ]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")
def test_linked_settings_stay_linked_and_keep_their_permissions(game, tmp_path):
    real = (game / "project.godot").replace(tmp_path / "real.godot")
    real.chmod(0o640)
    (game / "project.godot").symlink_to(real)
    install(game)
    assert AUTOLOAD in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"config_version=4\n", "Godot 3"),
        (b'[autoload]\nTickBridge="*res://mine.gd"\n', "res://mine.gd"),
        (b'[autoload]\nTickBridge="*uid://mine"\n', "already has an autoload"),
        (b'a=1\nname="open\n', "line 2"),
        (b"a=1\n\nlist=[1,\n", "line 3"),
        (b"a=1\n<<<<<<< HEAD\na=2\n", "line 2"),
        (b"[editor_plugins]\nenabled=true\n", "not a list"),
        (b"[editor_plugins]\nenabled=\n\n[physics]\n", "line 2: the value is missing"),
        (b"; old Mac\rconfig_version=5\r", "CR alone"),
        (EMPTY.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_settings_that_cannot_be_edited_are_refused_and_nothing_changes(game, content, message):
    (game / "project.godot").write_bytes(content)
    with pytest.raises(InputError, match=message):
        install(game)
    assert read_folder(game) == {"project.godot": content}


@pytest.mark.parametrize(
    ("path", "message"),
    [("..", "has no project.godot"), ("absent", "does not exist"), ("project.godot", "a folder")],
)
def test_what_is_not_a_game_is_refused(game, path, message):
    with pytest.raises(InputError, match=message):
        install(game / path)


def test_settings_are_left_alone_when_the_addon_cannot_be_written(game):
    (game / "addons").write_text("a file in the way")
    with pytest.raises(InputError, match="Cannot install"):
        install(game)
    assert (game / "project.godot").read_text() == EMPTY


def test_the_command_says_what_it_did(game):
    def run(folder):
        command = [sys.executable, "-X", "utf8", "-m", "tickbridge", "install", folder]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    assert f"Installed {game}" in run(game).stdout
    assert "up to date" in run(game).stdout
    refused = run(game.parent)
    assert refused.returncode == 2
    assert "is not a game" in refused.stderr


@pytest.mark.parametrize("hidden", ["true", "false"])
def test_godot_imports_and_runs_a_freshly_installed_project(godot, game, hidden):
    (game / "project.godot").write_text(
        f"{EMPTY}[application]\nconfig/use_hidden_project_data_directory={hidden}\n"
    )
    (game / "probe.gd").write_text(
        'extends SceneTree\nfunc _process(_delta):\n\tprint("found ", root.has_node("TickBridge"))'
        "\n\treturn true\n"
    )
    install(game)
    for arguments in (["--import"], ["--script", "probe.gd"]):
        command = [godot, "--headless", "--path", game, *arguments]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
        assert "ERROR" not in result.stderr
    assert "found true" in result.stdout
    assert install(game).changed == ()
