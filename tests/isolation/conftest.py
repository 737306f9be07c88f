"""One game that tries every way out, under each of the things that can hold it."""

import sys

import pytest

from benchmarks.exporting import export_release, release_template
from tickbridge.running.isolation import enclosure


@pytest.fixture(scope="session")
def project(godot_project):
    return godot_project("tests/isolation/outgoing")


@pytest.fixture(scope="session")
def exported(godot, project, tmp_path_factory):
    if not release_template(godot).exists():
        pytest.skip("there is no godot-template-release beside Godot")
    return export_release(godot, project, tmp_path_factory.mktemp("exported"), embed=True)


@pytest.fixture
def unguarded(monkeypatch):
    """As on Windows and macOS."""
    monkeypatch.setattr(enclosure, "why_unguarded", lambda executable: "this is a test")


@pytest.fixture
def guarded():
    if sys.platform != "linux":
        pytest.skip("only Linux has the system's guard")


@pytest.fixture(params=["project", "export", "rewrite_alone"])
def game(request):
    request.getfixturevalue("unguarded" if request.param == "rewrite_alone" else "guarded")
    return request.getfixturevalue("exported" if request.param == "export" else "project")
