import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# A formatter would take from these the very forms that they are for.
_UNFORMATTED = {
    "crlf.gd": "\ufeffstatic func spaced(x):\r\n  if x:\r\n    return 1\r\n  return 0",
    "unreadable.gd": 'func broken():\n\tprint("never closed)\n',
    "addons/theirs/tool.gd": "func help():\n\tpass\n",
}


@pytest.fixture(scope="session")
def project(godot_project, tmp_path_factory):
    source = shutil.copytree(HERE / "game", tmp_path_factory.mktemp("source") / "counted")
    shutil.copy(HERE / "forms.gd.txt", source / "forms.gd")
    (source / "addons/theirs").mkdir(parents=True)
    for name, text in _UNFORMATTED.items():
        (source / name).write_bytes(text.encode())
    return godot_project(source)
