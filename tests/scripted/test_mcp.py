"""`tickbridge mcp`, through the SDK's own client."""

import base64
import io
import os
import runpy
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from PIL import Image

from tickbridge.cli.main import main
from tickbridge.testing import GameAssertionError


class Assistant:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client
        self.tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}

    def result(self, tool, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def __call__(self, tool, fails=False, **arguments):
        result = self.result(tool, **arguments)
        assert bool(result.is_error) == fails, result
        return result.content[-1].text


@contextmanager
def connected(project):
    words = ["-m", "tickbridge", "mcp", str(project), "--game-output"]
    server = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield Assistant(portal, client)


@pytest.fixture(scope="module")
def server(project):
    with connected(project) as assistant:
        yield assistant


@pytest.fixture
def do(server):
    server("restart")
    return server


def test_the_screen_lists_what_can_be_operated_and_what_is_in_the_way(do):
    lines = do("screen").splitlines()
    assert lines[0] == "tick 2, res://shop.tscn"
    assert "actions: jump, shoot, dash, lean, save, unbound" in lines
    assert 'Gold (Label) "Gold: 50"' in lines
    assert 'Buy (Button) "Buy" [click] at 50,56' in lines
    assert 'Under (Button) "Under" [click] at 350,56 - covered by Shade (ColorRect)' in lines
    assert not any("Secret" in line for line in lines)
    assert do("find", name="Secret").endswith("- hidden")
    assert all(tool.description for tool in do.tools.values())


def test_what_was_done_is_saved_as_a_test_that_passes(do, open_game, tmp_path):
    do("click", target="Buy")
    do("expect", target="Gold", text="Gold: 30")
    assert "covered by Shade" in do("click", target="Under", fails=True)
    do("fill", target="NameField", text='A"da')
    do("select", target="Level", option="Hard")
    do("drag", target="Strike", to="Slot")
    do("press", action=["jump", "dash"], ticks=4)
    do("click", target=[50, 56])
    do("write", target="Shop", property="spot", value=[1, 2])
    assert do("call", target="Shop", method="stats.heal", arguments=[3]) == "8"
    assert do("read", target="Slot", property="dropped") == '"Strike"'
    do("expect", target="Shop", property="gold", value=10)
    tick = int(do("step", ticks=5).split()[1].rstrip(","))
    file = tmp_path / "test_saved.py"
    assert 'game.get("Buy").click()' in do("save_test", path=str(file))
    games = []

    def open_beside(game, **options):
        games.append(open_game(tmp_path / game, **options))
        return games[0]

    runpy.run_path(file)["test_saved"](open_beside)
    assert games[0].tick == tick
    assert games[0].get("NameField").text() == 'A"da'
    assert games[0].get("Ear")["just_pressed"] == {"jump": 1, "dash": 1}
    file.write_text("mine = 1\n")
    assert "did not write it" in do("save_test", path=str(file), fails=True)
    assert file.read_text() == "mine = 1\n"


def test_bad_requests_get_errors_and_the_game_goes_on(do):
    assert '"Buy"' in do("click", target="Byu", fails=True)
    assert '"Enter"' in do("key", key="Entr", fails=True)
    assert "36,000" in do("step", ticks=10**8, fails=True)
    for tool, arguments in [
        ("step", {"ticks": -1}),
        ("step", {"ticks": "soon"}),
        ("click", {"target": ""}),
        ("press", {"action": ["jump", "fly"]}),
        ("write", {"target": "Shop", "property": "spot", "value": "far"}),
    ]:
        do(tool, fails=True, **arguments)
    do("step", ticks=10)
    assert do("read", target="Ear", property="held") == "{}"
    assert "0 errors" in do("errors")


def test_a_script_error_is_told_once_and_fails_the_saved_test(do, open_game, tmp_path):
    assert "res://shop.gd:" in do("click", target="Break").splitlines()[0]
    assert "ERROR" not in do("step", ticks=3)
    assert "res://shop.gd:" in do("errors")
    assert "fails until" in do("save_test", path=str(tmp_path / "test_bug.py"))
    with pytest.raises(GameAssertionError, match=r"shop\.gd"):
        runpy.run_path(tmp_path / "test_bug.py")["test_bug"](open_game)


def test_a_game_that_has_quit_can_be_restarted(do):
    assert "has quit" in do("click", target="Quit")
    assert "restart" in do("screen", fails=True)
    assert "Buy" in do("restart")


def test_a_screenshot_shows_the_game(do, display):
    picture, words = do.result("screenshot").content
    assert words.text == "Points run from 0,0 to 640,360."
    image = Image.open(io.BytesIO(base64.b64decode(picture.data)))
    assert image.getpixel((round(250 * image.width / 640), round(155 * image.width / 640))) == (
        (255,) * 3  # the slot
    )


def test_what_is_no_game_is_refused_before_anything_is_served(tmp_path, capsys):
    assert main(["mcp", str(tmp_path)]) == 2
    assert not capsys.readouterr().out
