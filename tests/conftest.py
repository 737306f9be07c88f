"""Fixtures that every test folder shares."""

import functools
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from tickbridge.running.install import install
from tickbridge.running.launcher.godot_build import build_project
from tickbridge.running.launcher.godot_project import Project

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session", autouse=True)
def _private_channels():
    """Keeps the tests away from the user's own hubs and games."""
    # Not under pytest's own folder, whose long name may not fit in a Unix socket's address.
    with (
        tempfile.TemporaryDirectory(prefix="tb-", ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("TICKBRIDGE_DIR", folder)
        patch.delenv("TICKBRIDGE_CHANNEL", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _heed_ctrl_c():
    """A background job ignores SIGINT, nohup ignores SIGHUP, and children would inherit both."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session")
def godot():
    """The path of Godot 4. Without one the test is skipped, or fails in CI."""
    found = shutil.which(os.environ.get("GODOT") or "godot")
    if found is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Godot 4 was not found: set GODOT, or run scripts/test")
    return Path(found)


@pytest.fixture(scope="session")
def imported_addon(godot, tmp_path_factory):
    """An empty project that has the addon, and that Godot has imported.

    An import takes seconds, so all workers and later runs copy the one in `build`.
    """
    kept = ROOT / "build" / "imported-addon"
    kept.mkdir(parents=True, exist_ok=True)
    with FileLock(kept.with_suffix(".lock")):
        if not (kept / "project.godot").exists():
            (kept / "project.godot").write_text("config_version=5\n")
        install(kept)
        build_project(Project(kept), godot)
        return shutil.copytree(kept, tmp_path_factory.mktemp("imported"), dirs_exist_ok=True)


@pytest.fixture(scope="session")
def godot_project(godot, imported_addon, tmp_path_factory):
    """`godot_project(folder)` is the session's copy of that project, with the addon installed.

    A relative folder counts from the repository's root. The copy starts with the addon's import,
    so the launcher imports it only if it has classes or assets of its own.
    """

    @functools.cache
    def copy(source):
        project = tmp_path_factory.mktemp("godot") / source.name
        shutil.copytree(source, project, ignore=shutil.ignore_patterns(".godot"))
        install(project)
        for imported in (".godot", "addons"):
            shutil.copytree(imported_addon / imported, project / imported, dirs_exist_ok=True)
        build_project(Project(project), godot)
        return project

    return lambda folder: copy((ROOT / folder).resolve())


@pytest.fixture(scope="session")
def shared_model():
    """`shared_model("ml-agents/NAME.onnx")` is someone else's model, kept beside the repository.

    Without it the test is skipped, or fails in a CI that has that folder.
    """
    shared = ROOT.parent / "shared"

    def find(relative):
        path = shared / "models" / relative
        if not path.is_file():
            give_up = pytest.fail if os.environ.get("CI") and shared.is_dir() else pytest.skip
            give_up(f"the model {relative} is not in ../shared/models")
        return path

    return find
