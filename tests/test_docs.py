"""The docs' links lead somewhere, and the examples that stand alone run."""

import json
import re
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

import tickbridge
from benchmarks.exporting import linux_options, release_template, write_preset
from tickbridge.cli.main import main
from tickbridge.cli.parser import make_parser
from tickbridge.running.serving import Server
from tickbridge.testing import open_game

ROOT = Path(__file__).parent.parent
PAGES = sorted(
    [
        *ROOT.glob("*.md"),
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("samples/*/*/README.md"),
        *ROOT.glob("tests/*/README.md"),
    ]
)


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_python_example_plays_whole_episodes(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(examples("docs/python.md")[0], {})
    returns = [float(line) for line in capsys.readouterr().out.split()]
    assert max(returns) > 90


def test_the_readmes_scripted_test_passes(godot_project):
    example = {}
    exec(examples("README.md")[0], example)
    with ExitStack() as games:
        example["test_a_carrot_pays"](
            lambda path: games.enter_context(open_game(godot_project(path)))
        )


def test_the_simulator_example_can_be_won(tmp_path):
    world, sensor_test = examples("docs/simulator.md")
    exec(sensor_test, {})
    (tmp_path / "walk.py").write_text(world)

    def walk_right(spec):
        return tickbridge.load_policy(lambda b: tickbridge.Actions(discrete=[[1]] * len(b)), spec)

    episodes = []
    with tickbridge.launch(f"sim:{tmp_path}/walk.py?count=3") as hub:
        Server(hub, walk_right, episodes=6, on_episode=episodes.append).run()
    assert [episode.episode_return for episode in episodes] == [1] * 6


@pytest.mark.timeout(600)
def test_the_agent_tutorial_works_word_for_word(godot, tmp_path, monkeypatch, capsys):
    if not release_template(godot).exists():
        pytest.skip("there is no godot-template-release beside Godot")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/agent-tutorial.md").read_text("utf-8")
    commands = {}
    for name, language, body in re.findall(r"(?s)(?:`([\w/.]+)`:\n\n)?```(\w+)\n(.*?)```", text):
        if language != "sh":
            Path(name).parent.mkdir(exist_ok=True)
            with Path(name).open("a", encoding="utf-8") as file:
                file.write(body)
            continue
        program, *arguments = shlex.split(body)
        if program == "tickbridge":
            commands[arguments[0]] = arguments
            assert main(arguments) == 0, body
        else:
            if program == "godot":
                write_preset(Path("seeker"), "Linux", linux_options(godot))
            subprocess.run([godot if program == "godot" else program, *arguments], check=True)
    assert list(commands) == ["install", "inspect", "train", "serve", "playtest"]

    shipped = ["serve", "--launch", "./seeker.x86_64", "--policy", "game", "--episodes", "100"]
    capsys.readouterr()
    assert main([*shipped, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["behaviors"]["seeker"]["mean_return"] >= 0.9

    scenario = Path("winnable.toml")
    scenario.write_text(scenario.read_text().replace("speed = 8", "speed = 1"))
    assert main(commands["playtest"]) == 1
    assert "tickbridge replay" in Path("report.html").read_text("utf-8")


def test_the_tutorials_commands_for_ci_are_valid():
    block = re.search(r"(?s)```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"))[1]
    runs = [make_parser().parse_args(shlex.split(line)[1:]).run for line in block.splitlines()]
    assert len(set(runs)) == 4
