"""Runs plans on the stage project, whose stage.gd explains them."""

import contextlib
import functools
import re
import subprocess

import pytest

import tickbridge
from benchmarks.exporting import export_release, release_template
from godot.stage_tools import plan
from tickbridge.running.launcher.display import VirtualDisplay, has_display

STAGE = "tests/godot/stage"


@pytest.fixture(scope="session")
def stage(godot_project):
    """The project, which a first launch has imported."""
    project = godot_project(STAGE)
    # As in a project that an earlier version was installed into, the bridge is the last autoload.
    settings = project / "project.godot"
    text = settings.read_text()
    bridge = re.search(r"TickBridge=.*\n", text)[0]
    settings.write_text(re.sub(r"EditorCheck=.*\n", rf"\g<0>{bridge}", text.replace(bridge, "")))
    tickbridge.launch(project, args=[plan([])], startup_timeout=170).close()
    return project


@pytest.fixture(scope="session")
def export(godot, tmp_path_factory):
    """`export(project)` is the executable of its release export."""
    if not release_template(godot).exists():
        pytest.skip("there is no godot-template-release beside Godot")

    @functools.cache
    def export(project, embed=False):
        folder = tmp_path_factory.mktemp("exported") / "Öga 游戏 1.0"
        return export_release(godot, project, folder, embed=embed)

    return export


@pytest.fixture(scope="module")
def display():
    """A display for shown games: the real one, or else a virtual one."""
    if has_display():
        yield
        return
    virtual = VirtualDisplay()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in virtual.environment.items():
            patch.setenv(name, value)
        yield
    virtual.stop()


@pytest.fixture
def launch(stage):
    """`launch(nodes, cues)` is the hub of a launched game. Script errors fail it by default."""
    with contextlib.ExitStack() as stack:
        hubs = []

        def start(nodes, cues=None, game=stage, script_errors=False, **options):
            hub = tickbridge.launch(game, args=[plan(nodes, cues)], **options)
            stack.enter_context(hub)
            if not script_errors:
                hubs.append(hub)
            return hub

        yield start
        for hub in hubs:
            assert "SCRIPT ERROR" not in hub.output()


@pytest.fixture
def press_play(godot, stage):
    """`press_play(nodes, cues)` starts the game as the editor does, and returns its process."""
    processes = []

    def start(nodes, cues=None, flags=("--max-fps", "200"), executable=None):
        game = [executable] if executable else [godot, "--path", stage]
        command = [*game, "--headless", *flags, "--", plan(nodes, cues)]
        processes.append(
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
            )
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def play_alone(press_play):
    """`play_alone(nodes, cues)` is the output of ten ticks with no hub."""

    def play(nodes, cues=None, executable=None):
        process = press_play(nodes, cues, ("--fixed-fps", "49", "--quit-after", "10"), executable)
        output, _ = process.communicate(timeout=60)
        assert process.returncode == 0, output
        assert "SCRIPT ERROR" not in output, output
        return output

    return play
