"""A command replaces only what it wrote, and Godot imports none of it."""

import io
import json

import pytest
from PIL import Image

from tickbridge import InputError
from tickbridge.common.files import read_folder
from tickbridge.common.output_folder import OutputFolder
from tickbridge.running.launcher.godot_build import build_project
from tickbridge.running.launcher.godot_project import Project


def publish(path, files, **options):
    with OutputFolder(path, "test", **options) as folder:
        for name, content in files.items():
            folder.write(folder.free_name(name), content)
        folder.publish()


def visible(path):
    return {name: data for name, data in read_folder(path).items() if not name.startswith(".")}


def test_a_second_run_replaces_the_first_and_leaves_the_users_files(tmp_path):
    (tmp_path / "map.png").write_bytes(b"mine")
    publish(tmp_path, {"map.png": b"1", "runs/a": b"1", "runs/b": b"1"})
    (tmp_path / "runs/b").write_bytes(b"changed")
    publish(tmp_path, {"map.png": b"2"})
    assert visible(tmp_path) == {"map.png": b"mine", "map-2.png": b"2", "runs/b": b"changed"}


def test_a_run_that_fails_leaves_the_earlier_results(tmp_path):
    publish(tmp_path, {"a": b"1"})
    before = read_folder(tmp_path)
    with OutputFolder(tmp_path, "test") as folder:
        folder.write("a", b"2")
    assert read_folder(tmp_path) == before


def test_a_file_that_comes_during_the_run_is_not_replaced(tmp_path):
    with OutputFolder(tmp_path, "test") as folder:
        folder.require_free("a")
        folder.write("a", b"result")
        (tmp_path / "a").write_bytes(b"mine")
        with pytest.raises(InputError, match="a is in the way"):
            folder.publish()
    assert visible(tmp_path) == {"a": b"mine"}


def test_files_are_known_by_their_content_only_where_the_manifest_is_silent(tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(b"old")
    publish(tmp_path, {"a": b"1", "b": b"1"}, recognised="abc")
    assert visible(tmp_path) == {"a": b"1", "b": b"1"}
    for name in "ab":
        (tmp_path / name).write_bytes(b"changed")
    publish(tmp_path, {"a": b"2", "b": b"2"}, recognised="ab", editable="b")
    assert visible(tmp_path) == {"a": b"changed", "a-2": b"2", "b": b"2"}


def test_a_manifest_reaches_no_file_outside_its_folder(tmp_path):
    out = tmp_path / "out"
    publish(out, {"a": b"1"})
    (tmp_path / "a").write_bytes(b"1")
    manifest = out / ".tickbridge/test.json"
    files = {"../a": json.loads(manifest.read_text())["files"]["a"]}
    manifest.write_text(json.dumps({"version": 1, "files": files}))
    publish(out, {})
    assert (tmp_path / "a").exists()


def test_two_runs_do_not_share_a_folder(tmp_path):
    with OutputFolder(tmp_path, "test"), pytest.raises(InputError, match="Another run"):
        publish(tmp_path, {})


def test_godot_imports_the_users_pictures_and_no_result(tmp_path, godot):
    picture = io.BytesIO()
    Image.new("RGB", (2, 2)).save(picture, "PNG")
    (tmp_path / "project.godot").write_text("config_version=5\n")
    for folder in ("new", "later_used"):
        publish(tmp_path / folder, {"map.png": picture.getvalue()})
    (tmp_path / "art").mkdir()
    for name in ("icon.png", "art/hero.png", "later_used/tree.png"):
        (tmp_path / name).write_bytes(picture.getvalue())
    for folder in (".", "art", "later_used"):
        publish(tmp_path / folder, {"map.png": picture.getvalue()})
    build_project(Project(tmp_path), godot)
    imported = {path.name.partition("-")[0] for path in tmp_path.glob(".godot/imported/*.ctex")}
    assert imported == {"icon.png", "hero.png", "tree.png"}
