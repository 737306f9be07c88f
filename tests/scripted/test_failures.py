"""Script errors, the page of a failure, its replay, and the pytest fixture."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tickbridge.testing import GameAssertionError, expect, open_game

SHOP = Path(__file__).with_name("game") / "shop.gd"
LINE = next(n for n, line in enumerate(SHOP.read_text().splitlines(), 1) if "# the error" in line)
GIT = shutil.which("git")  # Some tests take it off the PATH.
PLACE = f"res://shop.gd:{LINE}: "


@pytest.fixture
def no_display(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


def page_of(text):
    return Path(re.search("Steps and pictures: (.*)", text)[1]).read_text(encoding="utf-8")


def replay(text):
    """Runs the command that a failure names, without its window."""
    _, *words, show = shlex.split(re.search("Replay: (.*)", text)[1])
    assert show == "--show"
    command = [sys.executable, "-m", "tickbridge", *words]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )


@pytest.mark.parametrize(
    "cause",
    [
        lambda game: game.get("Break").click(),
        lambda game: game.get("Shop").call("fail"),
        lambda game: game.get("Shop").call("fail_soon"),
    ],
    ids=["click", "call", "deferred by the last step"],
)
def test_a_script_error_fails_the_test_with_its_file_and_line(project, no_display, cause):
    with (
        pytest.raises(GameAssertionError, match=f"res://shop.gd:{LINE}") as failure,
        open_game(project) as game,
    ):
        cause(game)
    assert "could not be drawn" in page_of(str(failure.value))


def test_an_error_at_the_start_fails_unless_it_is_ignored(project, no_display):
    with pytest.raises(GameAssertionError, match=f"As it started.*\n  {PLACE}"):
        open_game(project, parameters={"broken": 1})
    with open_game(project, parameters={"broken": 1}, ignore_errors=["get_name"]) as game:
        game.step(5)


def test_an_error_cuts_a_long_step_short_and_the_replay_comes_to_it(project, no_display):
    with pytest.raises(GameAssertionError, match=PLACE) as failure, open_game(project) as game:
        game.get("Shop")["breaks_in"] = 500
        game.step(10**9)
    assert 500 <= game.tick <= 530
    replayed = replay(str(failure.value))
    assert replayed.returncode == 1
    assert PLACE in replayed.stdout


def test_a_crash_or_an_unexpected_quit_fails_the_test(project, no_display):
    with pytest.raises(GameAssertionError, match="quit"), open_game(project) as game:
        game.get("Quit").click()
    with (
        pytest.raises(GameAssertionError, match=r"step\(200\)") as failure,
        open_game(project) as game,
    ):
        game.get("Shop").call("crash")
        game.step(200)
    assert replay(str(failure.value)).returncode == 1


def test_a_replay_in_which_a_step_cannot_be_done_differs(project, no_display, tmp_path):
    copy = shutil.copytree(project, tmp_path / "project")
    with pytest.raises(GameAssertionError) as failure, open_game(copy) as game:
        game.step(3)
        game.get_by_text("Buy", exact=True).click(timeout=5)
        expect(game.get("Gold")).to_have_text("Gold: 40", timeout=5)
    (copy / "shop.gd").write_text(SHOP.read_text().replace('"Buy"', '"Get"'))
    replayed = replay(str(failure.value))
    assert replayed.returncode == 1
    assert re.search(r"differs at tick \d+, engine 0: a step", replayed.stdout), replayed.stdout


def test_the_page_has_each_step_with_its_picture_and_keeps_text_as_text(project):
    with pytest.raises(GameAssertionError) as failure, open_game(project) as game:
        game.get("NameField").fill("<script>")
        game.get_by_text("Buy").click()
        expect(game.get("Gold")).to_have_text("Gold: 40", timeout=45)
    page = page_of(str(failure.value))
    assert page.count("data:image/webp") == 4
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "Gold: 30" in page
    assert "test_failures.py:" in page
    replayed = replay(str(failure.value))
    assert replayed.returncode == 0, replayed.stdout


def test_the_fixture_fails_the_test_itself_and_leaves_pages_only_for_failures(
    project, no_display, tmp_path
):
    (tmp_path / "test_it.py").write_text(f"""
import pytest

def test_last_step(open_game):
    open_game({str(project)!r}).get("Shop").call("fail_soon")

def test_plain_assert(open_game):
    assert open_game({str(project)!r}).get("Shop")["gold"] == 1

def test_passes(open_game):
    with pytest.raises(AssertionError):
        open_game({str(project)!r}).get("Under").click(timeout=2)
""")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert re.search(r"^2 failed, 1 passed in", output, re.MULTILINE), output
    assert PLACE in output
    pages = sorted(tmp_path.glob("tickbridge-failures/*/index.html"))
    assert [page.parent.name[:-9] for page in pages] == ["test_last_step", "test_plain_assert"]
    assert all(str(page) in output for page in pages)
    subprocess.run([GIT, "init", "--quiet", tmp_path], check=True)
    status = [GIT, "-C", tmp_path, "status", "--porcelain", "tickbridge-failures"]
    assert subprocess.check_output(status) == b""


def test_a_game_that_is_opened_again_is_fresh_and_has_its_latest_files(
    open_game, project, tmp_path, no_display
):
    copy = shutil.copytree(project, tmp_path / "project")
    for _ in range(3):
        with open_game(copy) as game:
            assert (game.tick, game.get("Shop")["gold"]) == (0, 50)
            game.get("Buy").click()
            expect(game.get("Gold")).to_have_text("Gold: 30")
    script = copy / "shop.gd"
    script.write_text(script.read_text().replace("gold := 50", "gold := 70"))
    with open_game(copy) as game:
        assert game.get("Shop")["gold"] == 70
    for _ in range(2):
        with pytest.raises(GameAssertionError, match="As it started"):
            open_game(copy, parameters={"broken": 1})


@pytest.mark.parametrize("ignored", ["null value", "shop.gd"])
def test_an_ignored_error_inside_a_call_does_not_fail_it(project, ignored):
    with open_game(project, ignore_errors=[ignored]) as game:
        assert game.get("Shop").call("complain", ignored) == "went on"
        game.get("Shop").call("fail")
        game.get("Buy").click()
