"""The same test, headless, drawn, shown and exported."""

import shutil
import subprocess

import pytest
from PIL import Image

from benchmarks.exporting import export, linux_options, release_template
from tickbridge import InputError
from tickbridge.running.launcher.display import VirtualDisplay
from tickbridge.testing import GameAssertionError, expect


def test_a_headless_game_has_screenshots_that_can_be_compared(game, tmp_path):
    game.stored_screenshots = tmp_path
    game.step(5)
    with pytest.raises(GameAssertionError, match="was missing"):
        expect(game).to_have_screenshot("shop.png")
    expect(game).to_have_screenshot("shop.png")

    game.get("Slot")["color"] = [1, 0, 0, 1]
    game.step()
    with pytest.raises(GameAssertionError, match=r"4,000 pixels differ"):
        expect(game).to_have_screenshot("shop.png")
    expect(game).to_have_screenshot("shop.png", tolerance=0.02)

    game.get("Slot")["color"] = [0, 0, 1, 1]
    game.screenshot("shots/blue.png")
    with Image.open("shots/blue.png") as picture:
        assert picture.size == (800, 450)
        assert picture.getpixel((300, 190)) == (0, 0, 255)
    assert game.tick == 6


def test_a_shown_game_hears_what_a_headless_one_does_and_no_real_device(
    open_game, project, monkeypatch, request
):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("this needs Xvfb and xdotool")
    display = VirtualDisplay()
    request.addfinalizer(display.stop)
    for name, value in display.environment.items():
        monkeypatch.setenv(name, value)

    def play(game, disturb):
        game.get("Level").select_option("Hard")
        game.get("Buy").hover()
        game.key_down("Shift")
        disturb("mousemove", "900", "700", "click", "3", "key", "j", "mousedown", "3")
        game.step(10)
        disturb("mouseup", "3", "mousemove", "5", "5")
        game.mouse.click()
        game.key_up("Shift")
        game.get("Strike").drag_to(game.get("Slot"))
        game.press("jump", ticks=2)
        heard = [game.get("Ear")[name] for name in ("events", "held", "just_pressed", "pointer")]
        heard += [game.tick, game.get("Shop")["pressed"], game.get("Slot")["dropped"]]
        game.close()
        return heard

    headless = play(open_game(project), lambda *words: None)
    shown = play(open_game(project, show=True), lambda *w: subprocess.check_call(["xdotool", *w]))
    assert shown == headless
    assert shown[-2:] == [["Buy"], "Strike"]


def test_only_a_debug_export_has_the_driver(godot, project, open_game, tmp_path):
    debug_template = godot.with_name("godot-template-debug")
    if not (release_template(godot).exists() and debug_template.exists()):
        pytest.skip("there are no export templates beside Godot")
    copy = shutil.copytree(project, tmp_path / "project")
    options = linux_options(godot) | {"custom_template/debug": str(debug_template)}
    games = {mode: tmp_path / mode / "game.x86_64" for mode in ("debug", "release")}
    for mode, path in games.items():
        export(godot, copy, "Linux", path, options, mode)
        has_driver = b"tickbridge/driver/gestures.gd.remap" in path.with_suffix(".pck").read_bytes()
        assert has_driver == (mode == "debug")

    game = open_game(games["debug"])
    game.get_by_text("Buy").click()
    expect(game.get("Gold")).to_have_text("Gold: 30")
    with pytest.raises(InputError, match="release export"):
        open_game(games["release"])
