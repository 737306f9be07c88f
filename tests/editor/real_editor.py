"""Starts Godot's editor, asks it questions through the probe, and clicks in it."""

import json
import os
import shutil
import subprocess
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tickbridge.running.install.godot_settings import GodotSettings

PATIENCE = 170  # seconds
_SETTINGS = """[gd_resource type="EditorSettings" format=3]

[resource]
interface/editor/display_scale = 2
interface/editor/editor_language = "en"
interface/editor/low_processor_mode_sleep_usec = 50000
interface/editor/unfocused_low_processor_mode_sleep_usec = 50000
network/connection/network_mode = 0
text_editor/appearance/caret/caret_blink = false
"""


def add_probe(project):
    shutil.copytree(Path(__file__).parent / "probe", project / "addons/probe", dirs_exist_ok=True)
    settings = GodotSettings(project / "project.godot")
    settings.add_to_list("editor_plugins", "enabled", '"res://addons/probe/plugin.cfg"')
    settings.path.write_bytes(settings.to_bytes())


def start_editor(godot, project, home, environment, size=(1280, 800)):
    """It draws if the environment has a DISPLAY. Its own files and its log go into `home`."""
    settings = home / "config/godot/editor_settings-4.tres"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(_SETTINGS)
    drawn = ["--rendering-driver", "vulkan", "--rendering-method", "mobile", "--single-window"]
    drawn += [
        "--resolution",
        "{}x{}".format(*size),
        "--position",
        "0,0",
        "--windowed",
        "--audio-driver",
        "Dummy",
    ]
    flags = drawn if "DISPLAY" in environment else ["--headless"]
    folders = {"XDG_CONFIG_HOME": str(home / "config"), "XDG_DATA_HOME": str(home / "data")}
    with (home / "log").open("wb") as log:
        return subprocess.Popen(
            [godot, "--editor", "--path", project, *flags, "--", f"--probe={home}"],
            env=environment | folders,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
        )


@contextmanager
def open_editor(godot, project, home, **variables):
    add_probe(project)
    inherited = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    if "DISPLAY" in variables:  # A drawn editor would draw a frame for each file that it scans.
        folders = {"XDG_CONFIG_HOME": str(home / "config"), "XDG_DATA_HOME": str(home / "data")}
        command = [godot, "--headless", "--path", project, "--import"]
        subprocess.run(command, env=inherited | folders, capture_output=True, check=True)
    process = start_editor(godot, project, home, inherited | variables)
    try:
        editor = Editor(home, process.pid, variables.get("DISPLAY"))
        editor.wait_for("await has_started()")
        yield editor
    finally:
        process.kill()
        process.wait()


class Editor:
    def __init__(self, home, pid, display=None):
        self.home, self.process, self.display = home, psutil.Process(pid), display

    @property
    def log(self):
        return (self.home / "log").read_text("utf-8", "replace")

    def run(self, code):
        """Runs the body of a GDScript function, which may call those of probe/question.gd."""
        body = textwrap.indent(textwrap.dedent(code).strip().replace("    ", "\t"), "\t")
        head = '@tool\nextends "res://addons/probe/question.gd"\nfunc answer():\n'
        (self.home / "asking").write_text(f"{head}{body}\n", "utf-8")
        (self.home / "asking").replace(self.home / "question.gd")
        answer, deadline = self.home / "answer.json", time.monotonic() + PATIENCE
        while not answer.exists():
            assert time.monotonic() < deadline, self.log
            assert self.process.status() != psutil.STATUS_ZOMBIE, self.log
            time.sleep(0.02)
        said = json.loads(answer.read_text("utf-8"))
        answer.unlink()
        assert "value" in said, self.log
        return said["value"]

    def ask(self, expression):
        return self.run(f"return {expression}")

    def wait_for(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not (value := self.ask(expression)):
            assert time.monotonic() < deadline, f"{expression}\n{self.panel_text()}\n{self.log}"
            time.sleep(0.3)
        return value

    def panel_text(self):
        return self.ask("text_of(panel())")

    def wait_for_text(self, text):
        self.wait_for(f"{json.dumps(text)} in text_of(panel())")
        return self.panel_text()

    def press(self, text):
        """Without a pointer, for an editor that does not draw."""
        self.wait_for(f"button({json.dumps(text)}) != null")
        self.run(f"button({json.dumps(text)}).pressed.emit()")

    def xdotool(self, *words):
        environment = os.environ | {"DISPLAY": self.display}
        subprocess.run(["xdotool", *map(str, words)], env=environment, check=True)

    def click(self, text, button=1):
        """With the real pointer, on a button, a tab, a menu's item or a row."""
        self.wait_for(f"locate({json.dumps(text)})")
        place = self.ask(f"locate({json.dumps(text)})")  # now that it has been laid out
        if "menu" in place:
            self._point_at_item(*place["menu"], place["index"])
        else:
            self.xdotool("mousemove", *place["point"])
        self.ask("0")
        self.xdotool("click", button)
        self.ask("0")

    def _point_at_item(self, x, y, index):
        """A menu does not say where its items are, only which one is under the pointer."""
        for _ in range(60):
            self.xdotool("mousemove", x, y)
            self.ask("0")
            hovered = self.ask("hovered_item()")
            if hovered == index:
                return
            y += -7 if hovered < 0 else 13 * (index - hovered)
        raise AssertionError(f"the menu's item {index} was never under the pointer")

    def screenshot(self):
        from PIL import ImageGrab

        return ImageGrab.grab(xdisplay=self.display)
