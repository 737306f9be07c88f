import os
import shutil
import sys
from pathlib import Path

import pytest

from editor.real_editor import open_editor


@pytest.fixture(scope="module")
def project(godot_project, tmp_path_factory):
    """Its path has a space, as many users' have."""
    copy = tmp_path_factory.mktemp("editor") / "my game"
    return shutil.copytree(godot_project("tests/editor/game"), copy)


@pytest.fixture(scope="module")
def start(godot, project, tmp_path_factory):
    """`start(**variables)` opens the editor, with this Python's `tickbridge` first on PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    home = tmp_path_factory.mktemp("home")
    return lambda **variables: open_editor(godot, project, home, PATH=path, **variables)
