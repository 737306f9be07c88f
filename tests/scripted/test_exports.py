"""A debug export can be tested, and a release export has nothing with which to operate it."""

import re

import pytest

from benchmarks.exporting import export, linux_options, release_template
from tickbridge import InputError
from tickbridge.testing import expect


@pytest.fixture(scope="module")
def exported(godot, project, tmp_path_factory):
    debug_template = godot.with_name("godot-template-debug")
    if not (debug_template.exists() and release_template(godot).exists()):
        pytest.skip("the export templates are not beside Godot")

    def export_as(mode):
        game = tmp_path_factory.mktemp(mode) / "game"
        options = linux_options(godot) | {"custom_template/debug": str(debug_template)}
        export(godot, project, "Linux", game, options, mode)
        pack = game.with_suffix(".pck").read_bytes()
        return game, set(re.findall(rb"addons/tickbridge/(\w+)/\w+\.gdc", pack))

    return export_as


def test_a_debug_export_has_the_driver(exported, open_game):
    path, folders = exported("debug")
    assert b"driver" in folders
    game = open_game(path)
    game.get("NameField").fill("Ada")
    game.get_by_text("Buy").click()
    expect(game.get("Gold")).to_have_text("Gold: 30")


def test_a_release_export_has_none_of_it(exported, open_game):
    path, folders = exported("release")
    assert b"sensors" in folders
    assert not folders & {b"driver", b"search", b"walking", b"editor"}
    with pytest.raises(InputError, match="a release export never does"):
        open_game(path)
