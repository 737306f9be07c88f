"""Launches the lab project, whose main.gd builds what a test describes."""

import contextlib
import json
import shutil

import pytest

import tickbridge
from sensors_godot.lab_tools import Lab, Space


@pytest.fixture(scope="session")
def lab_project(godot_project):
    project = godot_project("tests/sensors_godot/lab")
    tickbridge.launch(project, startup_timeout=170).close()
    return project


@pytest.fixture
def launch(lab_project):
    """`launch(nodes...)` is a lab of the test's own, which starts with these nodes."""
    with contextlib.ExitStack() as stack:

        def start(*nodes, **options):
            hub = tickbridge.launch(lab_project, args=[json.dumps(nodes)], **options)
            return Lab(stack.enter_context(hub))

        yield start


@pytest.fixture(scope="module")
def shared_labs(lab_project, tmp_path_factory):
    """`shared_labs(kind)` is the module's "headless", "jolt" or "drawn" lab."""
    labs = {}

    def get(kind):
        if kind not in labs:
            project = lab_project
            if kind == "jolt":
                project = shutil.copytree(project, tmp_path_factory.mktemp("jolt") / "lab")
                (project / "override.cfg").write_text(
                    '[physics]\n3d/physics_engine="Jolt Physics"\n'
                )
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("TICKBRIDGE_RENDER", "1" if kind == "drawn" else "")
                labs[kind] = Lab(stack.enter_context(tickbridge.launch(project)))
        return labs[kind]

    with contextlib.ExitStack() as stack:
        yield get
        for lab in labs.values():
            assert "ERROR" not in lab.hub.output(), lab.hub.output()


@pytest.fixture(params=["2d", "3d", "3d-jolt"])
def physics(request):
    return request.param


@pytest.fixture
def space(physics):
    return Space(int(physics[0]))


@pytest.fixture
def lab(shared_labs, physics):
    """A headless lab, with each physics engine in turn."""
    return shared_labs("jolt" if physics == "3d-jolt" else "headless")


@pytest.fixture
def plain_lab(shared_labs):
    return shared_labs("headless")


@pytest.fixture
def drawn_lab(shared_labs):
    return shared_labs("drawn")
