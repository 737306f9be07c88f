"""The balance sample plays its own policy, with no hub and no Python, wherever it is exported."""

import shutil
import subprocess
from pathlib import Path

import pytest

from benchmarks.exporting import export, export_release
from shipping.browser import read_console
from tickbridge.running.install import install
from tickbridge.running.install.resources import copy_sample
from tickbridge_build import build

pytestmark = pytest.mark.timeout(600)

# A dropped ball takes its agent's score back to 0.
NO_BALL_DROPPED = "lowest score of 16 agents: 10"
WEB = {"variant/extensions_support": True, "variant/thread_support": False}


@pytest.fixture(scope="module")
def balance(tmp_path_factory):
    project = copy_sample("godot/balance", tmp_path_factory.mktemp("shipping") / "balance")
    shutil.copy(Path(__file__).with_name("watcher.gd"), project)
    with (project / "project.godot").open("a") as settings:
        settings.write('\n[autoload]\nWatcher="*res://watcher.gd"\n')
    build("tickbridge_godot", "web-wasm32")
    install(project)
    return project


def test_on_the_desktop(godot, linux_template, balance, tmp_path):
    game = export_release(godot, balance, tmp_path)
    command = [game, "--headless", "--fixed-fps", "50"]
    environment = {"HOME": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert NO_BALL_DROPPED in done.stdout
    assert not done.stderr


def test_in_chromium(godot, web_template, program, balance, tmp_path):
    page = tmp_path / "index.html"
    options = WEB | {"custom_template/debug": str(web_template)}
    assert "tickbridge" not in export(godot, balance, "Web", page, options, "debug")
    # Drawing in software is slow, and the browser would pace the ticks.
    arguments = ["--disable-render-loop", "--fixed-fps", "1"]
    console = read_console(program("chromium"), page, "lowest score", arguments)
    assert console[-1] == NO_BALL_DROPPED
    assert not [line for line in console if "error" in line.lower()]


def test_a_web_preset_without_extensions_is_warned_of(godot, balance, tmp_path):
    options = WEB | {"variant/extensions_support": False}
    messages = export(godot, balance, "Web", tmp_path / "game.pck", options, "pack")
    assert "Turn on Variant > Extensions Support" in messages
