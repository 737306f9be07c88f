import os
import shutil
import sys

import pytest

from tickbridge.running.launcher.display import VirtualDisplay


@pytest.fixture(scope="session")
def project(godot_project):
    return godot_project("tests/scripted/game")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Failures leave their pages in the current folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def game(open_game, project):
    return open_game(project, wait_ticks=90)


@pytest.fixture(scope="session")
def display():
    if not (shutil.which("xdotool") and shutil.which("Xvfb")):
        in_ci = os.environ.get("CI") and sys.platform == "linux"
        (pytest.fail if in_ci else pytest.skip)("xdotool and Xvfb press the keys")
    virtual = VirtualDisplay()
    yield os.environ | virtual.environment
    virtual.stop()
