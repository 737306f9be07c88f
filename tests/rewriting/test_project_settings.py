"""The launcher reads a project's settings as Godot does, and Godot itself is the judge."""

import re
import subprocess

import pytest

from tickbridge import InputError
from tickbridge.running.launcher.godot_project import Project

RATE = "common/physics_ticks_per_second"
ASK = (
    'extends SceneTree\nfunc _init():\n\tprint("rate ", Engine.physics_ticks_per_second); quit()\n'
)
CASES = {
    "another section's": (f"[other]\n{RATE}=10\n", "", 60),
    "inside a string": (f'[physics]\nnote="a\n{RATE}=10\n"\n;{RATE}=20\n', "", 60),
    "after a list": (f'[physics]\nlist=[1, ; ]\n{{"a": "]"}}]\n{RATE} = 30 ; slow\n', "", 30),
    "the last of two": (f"[physics]\r\n{RATE}=10\r\n{RATE}=20.0\r\n", "", 20),
    "the first feature": (f"[physics]\n{RATE}.web=9\n{RATE}.debug=70\n{RATE}.pc=80\n", "", 70),
    "any of its features": (f"[physics]\n{RATE}=30\n{RATE}.web.pc=120\n", "", 120),
    "not an export's": (f"[physics]\n{RATE}.template=10\n{RATE}.release=20\n", "", 60),
    "a custom feature": (f'_custom_features="a,b"\n[physics]\n{RATE}.b=15\n', "", 15),
    "override.cfg": (f"[physics]\n{RATE}=30\n", f"[physics]\n{RATE}=90\n", 90),
    "a feature over that": (f"[physics]\n{RATE}.pc=30\n", f"[physics]\n{RATE}=90\n", 30),
}


@pytest.mark.parametrize(("settings", "override", "rate"), CASES.values(), ids=CASES)
def test_the_tick_rate_is_the_one_that_godot_runs_at(godot, tmp_path, settings, override, rate):
    (tmp_path / "project.godot").write_bytes(f"config_version=5\n{settings}".encode())
    (tmp_path / "override.cfg").write_text(override)
    (tmp_path / "ask.gd").write_text(ASK)
    command = [godot, "--headless", "--path", tmp_path, "--log-file", tmp_path / "log"]
    output = subprocess.check_output([*command, "-s", "ask.gd"], text=True, timeout=120)
    assert Project(tmp_path).tick_rate == int(re.search(r"rate (\d+)", output)[1]) == rate


def test_a_file_that_godot_could_not_read_is_refused_with_its_line(tmp_path):
    (tmp_path / "project.godot").write_text('\ufeff[a]\nb=1\nc="open\n')
    with pytest.raises(InputError, match=r"project\.godot, line 3"):
        Project(tmp_path)
