"""Real Godot at its normal speed, with hubs that are slow, stopped, killed and started again.

The budgets are long or the bounds one-sided, so that a loaded machine changes no outcome.
"""

import contextlib
import itertools
import json
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

import tickbridge
from processes import eventually, posix_only, started
from tickbridge import Actions

HEURISTIC = -1
NEVER_MS = 600_000
PATIENCE = 60


class GameLog:
    """What game/player.gd has printed. A file takes it, since a full pipe would stall the game."""

    def __init__(self, log):
        self._log = log

    def events(self, key):
        lines = self._log.read_text(encoding="utf-8").split("\n")[:-1]
        return [json.loads(line) for line in lines if f'"{key}":' in line]

    def actions(self):
        return [(event["tick"], event["action"]) for event in self.events("action")]

    def wait_for_tick(self, tick):
        eventually(lambda: any(event["tick"] >= tick for event in self.events("ticks")), PATIENCE)

    def wait_until_it_gives_up_on(self, tick):
        events = partial(self.events, "gave_up_on")
        eventually(lambda: tick in [event["gave_up_on"] for event in events()], PATIENCE)

    def wait_for_action(self, action):
        """Waits for a new one."""
        known = len(self.actions())
        eventually(lambda: action in [value for _, value in self.actions()[known:]], PATIENCE)


@pytest.fixture(scope="module")
def project(godot_project):
    """The project, which a first launch has imported."""
    project = godot_project(Path(__file__).with_name("game"))
    tickbridge.launch(project, startup_timeout=170).close()
    return project


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def press_play(godot, project, tmp_path, stack):
    """`press_play(budget_ms=5)` starts the game as the editor does, with those settings."""

    def start(**settings):
        copy = shutil.copytree(project, tmp_path / "game")
        lines = [f"real_time/{name}={json.dumps(value)}" for name, value in settings.items()]
        (copy / "override.cfg").write_text("\n".join(["[tickbridge]", *lines, ""]))
        log = tmp_path / "game.log"
        output = stack.enter_context(log.open("wb"))
        stack.enter_context(started(godot, "--headless", "--path", copy, stdout=output))
        return GameLog(log)

    return start


@pytest.fixture
def serve(tmp_path, stack):
    """`serve(code)` starts `tickbridge serve` with a policy whose action is that expression."""
    numbers = itertools.count()

    def start(expression):
        policy = tmp_path / f"policy{next(numbers)}.py"
        policy.write_text(
            f"def policy(batch):\n    tick = batch.obs['vector'].item()\n"
            f"    return [[{expression}]]\n"
        )
        command = [sys.executable, "-m", "tickbridge", "serve", "--policy", policy]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return stack.enter_context(started(*command, **pipes))

    return start


def ask(hub):
    """Returns the tick of the next decision."""
    return int(hub.receive(PATIENCE)["player"].obs["vector"].item())


def answer(hub, action):
    hub.send({"player": Actions([[action]])})


def test_an_answer_within_the_budget_is_applied_in_the_tick_that_asked(press_play):
    with tickbridge.listen() as hub:
        game = press_play(budget_ms=NEVER_MS, fallback_ms=NEVER_MS)
        for _ in range(10):
            answer(hub, tick := ask(hub))
        ask(hub)
        assert game.actions() == [(asked, asked) for asked in range(tick - 9, tick + 1)]
        assert (hub.engines[0].late_answers, hub.engines[0].fallback_decisions) == (0, 0)


def test_all_the_ticks_of_a_frame_share_one_budget(press_play, tmp_path):
    budget = 0.25
    with tickbridge.listen() as hub:
        game = press_play(budget_ms=budget * 1000, fallback_ms=NEVER_MS, gate=tmp_path.as_posix())

        def has_shared_it():
            """No answer comes in time, so a budget for each tick would allow no such frame."""
            game.wait_until_it_gives_up_on(tick := ask(hub))
            answer(hub, 1)
            (tmp_path / str(tick)).touch()
            return any(
                frame["asks"] > 2 and frame["frame_seconds"] < (frame["asks"] - 1) * budget
                for frame in game.events("asks")
            )

        # Slow frames make Godot catch up, with several ticks in each.
        eventually(has_shared_it, PATIENCE)
        assert hub.engines[0].longest_wait_seconds >= budget


def test_a_late_answer_is_applied_when_it_comes_and_counted(press_play):
    with tickbridge.listen() as hub:
        game = press_play(fallback_ms=NEVER_MS)
        asked = ask(hub)
        game.wait_for_tick(asked + 10)
        assert game.actions() == []
        answer(hub, 3)
        batch = hub.receive(PATIENCE)["player"]
        ((tick, action),) = game.actions()
        assert (action, tick > asked + 10) == (3, True)
        assert batch.reward[0] >= tick - asked, "what was earned meanwhile is not lost"
        assert (hub.engines[0].late_answers, hub.engines[0].fallback_decisions) == (1, 0)


def test_agents_fall_back_to_their_heuristic_after_the_set_time_and_come_back(press_play):
    with tickbridge.listen() as hub:
        game = press_play(fallback_ms=1500)
        ask(hub)
        # The game cannot ask again before this answer, so its clock starts later than ours.
        before = time.monotonic()
        answer(hub, 2)
        ask(hub)
        game.wait_for_action(HEURISTIC)
        assert time.monotonic() - before >= 1.5
        answer(hub, 3)
        ask(hub)
        assert 3 in [action for _, action in game.actions()]
        assert hub.engines[0].fallback_decisions > 0


@posix_only
@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_the_game_plays_on_when_its_hub_ends_and_finds_the_next(press_play, serve, how):
    game = press_play()
    game.wait_for_action(HEURISTIC)
    hub = serve("1")
    game.wait_for_action(1)
    hub.send_signal(getattr(signal, how))
    summary, _ = hub.communicate(timeout=PATIENCE)
    assert ("late answers" in summary) == (how != "SIGKILL")
    game.wait_for_action(HEURISTIC)
    serve("2")
    game.wait_for_action(2)


@posix_only
def test_the_game_plays_on_while_its_hub_is_suspended(press_play, serve):
    hub = serve("1")
    game = press_play()
    game.wait_for_action(1)
    hub.send_signal(signal.SIGSTOP)
    for _ in range(3):
        game.wait_for_action(HEURISTIC)
    hub.send_signal(signal.SIGCONT)
    for _ in range(3):
        game.wait_for_action(1)


@pytest.mark.parametrize("failure", ["1 / 0", "float('nan')"])
def test_a_policy_that_fails_leaves_those_decisions_to_the_heuristic(press_play, serve, failure):
    serve(f"tick if tick % 2 else {failure}")
    game = press_play(budget_ms=NEVER_MS, fallback_ms=NEVER_MS)
    eventually(lambda: sum(action != HEURISTIC for _, action in game.actions()) >= 5, PATIENCE)
    for tick, action in game.actions()[-8:]:
        assert action == (tick if tick % 2 else HEURISTIC)
