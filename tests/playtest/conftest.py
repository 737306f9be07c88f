import json
import shutil
from pathlib import Path

import pytest

from cli.conftest import cli  # noqa: F401

WORLD = Path(__file__).with_name("world.py")


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    """`scenario(text)` writes a file outside the working folder, with world.py beside it."""
    folder = tmp_path / "my tests é"
    folder.mkdir()
    shutil.copy(WORLD, folder)
    monkeypatch.chdir(tmp_path)

    def write(text="", name="a.toml", world="", game=None, policy='"random"'):
        game = json.dumps(str(game or f"sim:world.py?{world}"))
        (folder / name).write_text(f"game = {game}\npolicy = {policy}\n{text}", "utf-8")
        return (folder / name).relative_to(tmp_path)

    return write


@pytest.fixture(params=["simulator", "godot"])
def game(request):
    """The same small game in each engine, for `scenario`."""
    if request.param == "godot":
        return request.getfixturevalue("godot_project")("tests/playtest/game")
    return "sim:world.py"
