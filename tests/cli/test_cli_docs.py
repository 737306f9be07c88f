"""The command line's pages keep up with its commands, and their examples run."""

import pkgutil
import re
from pathlib import Path

import pytest

from tickbridge.cli import commands

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]


def read(page):
    return (DOCS / page).read_text("utf-8")


def example(page):
    return re.search(r"```python\n(.*?)```", read(page), re.DOTALL)[1]


def test_every_command_links_to_its_section():
    assert sorted(re.findall(r"^\| \[`(.*?)`\]\(", read("cli.md"), re.MULTILINE)) == sorted(
        COMMANDS
    )


@pytest.mark.parametrize(
    ("command", "page"),
    [
        *((command, "cli.md") for command in ("demo", "describe", "serve", "test")),
        ("playtest", "playtests.md"),
        ("replay", "recordings.md"),
    ],
)
def test_every_flag_is_documented(cli, command, page):
    flags = set(re.findall(r"^  (--[\w-]+)", cli(command, "--help").out, re.MULTILINE))
    assert flags
    assert flags <= set(re.findall(r"--[\w-]+", read(page)))


def test_the_recording_example_prints_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("recordings.md"), {})
    assert capsys.readouterr().out == "(1600, 8) (1600, 2)\nNone\n"


def test_the_fixture_example_passes(launch_game):
    defined = {}
    exec(example("playtests.md"), defined)
    defined["test_a_ball_starts_above_its_board"](launch_game)
