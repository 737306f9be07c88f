"""The docs' links lead somewhere, and the examples that stand alone run."""

import re
import shlex
from pathlib import Path

import pytest

import tickbridge
from tickbridge.cli.main import main
from tickbridge.serving import Server

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("samples/*/*/README.md")])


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
def test_the_tutorial_works_word_for_word(godot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/tutorial.md").read_text("utf-8")
    commands = []
    for name, language, body in re.findall(r"(?s)(?:`([\w/.]+)`:\n\n)?```(\w+)\n(.*?)```", text):
        if language == "sh":
            commands.append(shlex.split(body)[1:])
            assert main(commands[-1]) == 0, body
        else:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(body, "utf-8")
    assert [words[0] for words in commands] == ["install", "inspect", "train", "serve", "playtest"]
    scenario = Path("winnable.toml")
    scenario.write_text(scenario.read_text().replace("speed = 8", "speed = 1"))
    assert main(commands[-1]) == 1
    assert "tickbridge replay" in Path("report.html").read_text("utf-8")
