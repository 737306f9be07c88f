"""A person's play, with a real mouse and keyboard on a virtual display, written as a test."""

import ctypes
import re
import runpy
import signal
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from processes import started
from tickbridge.recording import Recording
from tickbridge.testing.driver import route
from tickbridge.testing.driver.recorded_route import read_route
from tickbridge.testing.human_play.gestures import Detail, find_gestures
from tickbridge.testing.playtest.runner import run_scenario

TICKBRIDGE = sys.executable, "-m", "tickbridge"
CLIENT_MESSAGE = 33  # X11's type of event
SCALE, BAR = 1.25, 75  # from the game's units to its window, which has bars above and below


class Person:
    """Keeps to the game's own ticks, however slowly they pass."""

    def __init__(self, process, display):
        self.lines, self._tick, self._display = [], 0, display
        self._news = threading.Condition()
        self.reader = threading.Thread(target=self._read, args=[process.stderr], daemon=True)
        self.reader.start()
        self.wait(5)
        self.window = self.do("search --sync --onlyvisible --name Scripted").split()[0]
        self.do(f"windowfocus --sync {self.window}")

    def do(self, command, ticks=3):
        words = ["xdotool", *command.split()]
        output = subprocess.check_output(words, env=self._display, text=True, timeout=60)
        self.wait(ticks)
        return output

    def move(self, x, y):
        self.do(f"mousemove --window {self.window} {x * SCALE:.0f} {y * SCALE + BAR:.0f}")

    def click(self, x, y, then=15):
        self.move(x, y)
        self.do("mousedown 1")
        self.do("mouseup 1", then)

    def wait(self, ticks):
        with self._news:
            goal = self._tick + ticks
            assert self._news.wait_for(lambda: self._tick >= goal, 120), self.lines[-20:]

    def _read(self, stream):
        for line in stream:
            with self._news:
                if "| tick " in line:
                    self._tick = int(line.split()[-1])
                else:
                    self.lines.append(line)
                self._news.notify_all()


@contextmanager
def playing(project, display, *options, stops=True):
    command = [*TICKBRIDGE, "record", project, "--out", "new/play.tbrec", "--test", "test_play.py"]
    command += ["--game-output", "--parameter", "journal=1", *options]
    with started(*command, env=display, stderr=subprocess.PIPE, encoding="utf-8") as process:
        person = Person(process, display)
        yield person
        if stops:
            process.send_signal(signal.SIGINT)
        status = process.wait(120)
        person.reader.join()
        assert status == 0, person.lines[-20:]
    assert not [line for line in person.lines if line.startswith(("warning", "error"))]


@pytest.fixture
def close_window(display):
    """As a window manager does. Godot heeds that only if these atoms exist when it starts."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    server = ctypes.c_void_p(x11.XOpenDisplay(display["DISPLAY"].encode()))
    kind, wish = (x11.XInternAtom(server, a, 0) for a in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))

    def close(window):
        message = struct.pack("iLiPLLil", CLIENT_MESSAGE, 0, 1, 0, window, kind, 32, wish)
        x11.XSendEvent(server, ctypes.c_ulong(window), 0, ctypes.c_long(0), message.ljust(192))
        x11.XFlush(server)

    yield close
    x11.XCloseDisplay(server)


def journal(lines):
    return [line.strip() for line in lines if "| journal " in line]


def replayed(project, display, *options):
    command = [*TICKBRIDGE, "replay", "new/play.tbrec", "--launch", project, "--game-output"]
    command += options
    done = subprocess.run(command, env=display, capture_output=True, text=True, check=True)
    return journal(done.stderr.splitlines())


def run_written_test(open_game, **parameters):
    games = []

    def open_changed(game, **options):
        games.append(open_game(game, **options | {"parameters": parameters}))
        return games[0]

    runpy.run_path("test_play.py")["test_play"](open_changed)
    return games[0]


def test_a_play_repeats_exactly_and_its_test_survives_moved_buttons(
    project, display, open_game, tmp_path, caplog
):
    with playing(project, display) as person:
        person.click(40, 55, then=45)  # Buy
        person.click(85, 105)  # NameField
        for key in ("BackSpace", "shift+a", "d", "shift+1"):
            person.do(f"key {key}")
        person.move(30, 160)  # Strike
        person.do("mousedown 1")
        person.move(120, 160)
        person.move(250, 155)  # Slot
        person.do("mouseup 1", 15)
        person.click(250, 105)  # Level
        person.click(250, 190)
        person.click(200, 280)  # Inner
        person.move(50, 240)
        person.do("click 5", 15)
    live = journal(person.lines)
    assert any("pressed" in line and "Inner" in line for line in live)
    assert replayed(project, display) == live
    scenario = tmp_path / "kept.toml"
    scenario.write_text(
        f"game = '{project}'\npolicy = 'new/play.tbrec'\nrepeatable = true\ngame_output = true\n"
    )
    outcome = run_scenario(scenario)
    assert outcome.verdict == "passed", outcome.checks
    assert journal(caplog.messages)[: len(live)] == live

    source = (tmp_path / "test_play.py").read_text()
    for line in (
        'game.get("Buy").click()',
        'expect(game.get("Gold")).to_have_text("Gold: 30")',
        'game.type("Ad!")',
        'game.get("Strike").drag_to(game.get("Slot")',
        'game.get("Level").select_option("Hard")',
    ):
        assert line in source
    assert "mouse." not in source
    moved = run_written_test(open_game, moved=28)
    assert moved.get("Shop")["pressed"] == ["Buy", "Inner"]
    assert moved.get("Slot")["dropped"] == "Strike"
    assert moved.get("NameField").text() == "olAd!"
    assert moved.get("Scroll")["scroll_vertical"] > 0


def test_a_shown_replay_hovers_as_the_person_did_wherever_the_real_mouse_is(
    project, display, open_game, tmp_path
):
    with playing(project, display) as person:
        person.click(550, 95)  # Leave
        person.click(50, 30)  # Badge
        person.click(550, 60)  # Inset
        person.move(300, 340)
    live = journal(person.lines)
    assert sum('"entered"' in line for line in live) == 2
    assert replayed(project, display) == live
    assert replayed(project, display, "--show") == live
    assert 'game.get("Badge").click(' in (tmp_path / "test_play.py").read_text()
    assert run_written_test(open_game).get("Node2D").first["picked"] == ["Badge", "Inset"]


def test_a_captured_mouse_is_kept(project, display, close_window, open_game):
    with playing(project, display, "--scene", "res://deep.tscn", stops=False) as person:
        person.move(320, 180)
        person.do("key j", 10)
        for _ in range(3):
            person.do("mousemove_relative -- 41 -20")
        person.do("click 3", 10)
        close_window(int(person.window))
    assert replayed(project, display) == journal(person.lines)
    assert run_written_test(open_game).get("Node3D").first["shot"] == ["Crate"]


def test_a_play_may_end_with_the_games_own_button(project, display, open_game, tmp_path):
    with playing(project, display, stops=False) as person:
        person.click(550, 135, then=0)
    source = (tmp_path / "test_play.py").read_text()
    assert re.search(r'with game.expect_quit\(\):\n.*\n +game.get\("Quit"\).click\(\)', source)
    run_written_test(open_game)


def test_a_failed_tests_recording_is_a_route(game, tmp_path):
    game.key("J", ticks=3)
    with pytest.raises(AssertionError):
        game.get("Under").click()
    steps = read_route(Recording(next(tmp_path.glob("tickbridge-failures/*/test.tbrec"))))
    assert steps == [
        route.Hold(device="key", name="J", ticks=3),
        route.Click(target=(route.ByName("Under"),), timeout=90),
    ]


def test_another_keyboard_layout_reaches_the_game(game):
    game.key_down("Z", physical="J")
    game.key_down("Z", physical="J", text="я")
    game.key_up("Z", physical="J")
    game.step(2)
    heard = [(e["keycode"], e["physical_keycode"], e["unicode"]) for e in game.get("Ear")["events"]]
    assert heard == [(ord("Z"), ord("J"), code) for code in (ord("z"), ord("я"), 0)]
    assert game.get("Ear")["just_pressed"] == {"jump": 1}


def test_fingers_double_clicks_and_held_keys_become_gestures():
    card = route.Place((route.ByName("Card"),), (1, 2))

    def click(tick, double):
        for down in (True, False):
            yield route.Point(tick=tick + 2 * (not down), position=(5, 5), over=card)
            yield route.Switch(
                tick=tick + 2 * (not down), device="mouse", name="left", down=down, double=double
            )

    steps = [
        route.Touch(tick=10, position=(5, 5), over=card),
        route.Touch(tick=12),
        route.Touch(tick=20, position=(50, 5)),
        route.Touch(tick=25, position=(90, 5)),
        route.Touch(tick=30),
        *click(40, False),
        *click(46, True),
        *(route.Switch(tick=tick, device="key", name="D", down=tick < 90) for tick in (60, 80, 90)),
    ]
    assert find_gestures(steps, Detail.GESTURES) == [
        route.Tap(tick=9, target=card.target, position=(1, 2)),
        route.Drag(
            tick=19, position=(50, 5), to=route.Place(position=(90, 5)), touch=True, ticks=5
        ),
        route.Click(tick=39, target=card.target, position=(1, 2), count=2),
        route.Hold(tick=60, device="key", name="D", ticks=30),
    ]
