"""The version is set in pyproject.toml, and everything that shows one agrees with it."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from tickbridge.cli.parser import make_parser

ROOT = Path(__file__).parents[1]


def read(name):
    return (ROOT / name).read_text("utf-8")


VERSION = tomllib.loads(read("pyproject.toml"))["project"]["version"]


def test_the_command_shows_it(capsys):
    with pytest.raises(SystemExit):
        make_parser().parse_args(["--version"])
    assert capsys.readouterr().out == f"tickbridge {VERSION}\n", "Install the checkout again."


def test_both_plugins_have_it():
    godot = re.search(r'version="(.*)"', read("engine_plugins/godot/addons/tickbridge/plugin.cfg"))
    unity = json.loads(read("engine_plugins/unity/package.json"))
    assert godot[1] == unity["version"] == VERSION, "Run scripts/write_version.py."


def test_the_changelog_begins_with_it():
    assert re.search(r"^## (\S+)", read("CHANGELOG.md"), re.MULTILINE)[1] == VERSION
