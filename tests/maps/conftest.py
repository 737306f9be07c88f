import shutil

import pytest

import tickbridge


@pytest.fixture(scope="session")
def game(godot_project):
    project = godot_project("tests/maps/game")
    tickbridge.launch(project, startup_timeout=170).close()
    return project


@pytest.fixture
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "Xvfb" else which(name))
