import pytest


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
