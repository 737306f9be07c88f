"""The four-in-a-row sample: its rules, its script, its bots, and a person's game."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import tickbridge
from tickbridge.policy import load_policy
from tickbridge.running.launcher.godot import prepare_project

PERSON = Path(__file__).with_name("four_in_a_row_person.gd")


@pytest.fixture(scope="module")
def game(godot_project):
    return godot_project("samples/godot/four_in_a_row")


@pytest.fixture(scope="module")
def findings(game):
    command = [*prepare_project(game), "--headless", "--fixed-fps", "60", "--script", PERSON]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert "ERROR" not in done.stderr
    return json.loads(re.search(r"^\{.*", done.stdout, re.M)[0])


def share_won(game, bot):
    options = {"deterministic": bot == "hard", "seed": 1}
    with tickbridge.launch(game, parameters={"against_script": 1}) as hub:
        policy, returns = None, []
        while len(returns) < 300:
            batch = hub.receive(timeout=60)["player"]
            policy = policy or load_policy(
                game / f"bots/{bot}.tbpolicy", hub.behaviors["player"], **options
            )
            returns += batch.ended.episode_return.tolist()
            hub.send({"player": policy.act(batch)} if len(batch) else {})
    return returns.count(1) / len(returns)


def test_the_bots_grow_stronger_and_the_hard_one_beats_the_script(game):
    easy, medium, hard = (share_won(game, bot) for bot in ("easy", "medium", "hard"))
    assert easy + 0.1 < medium < hard - 0.1
    assert hard >= 0.9


def test_four_in_any_direction_win_and_none_wrap_round(findings):
    assert findings["wins"] == [True, True, True, True, False]


def test_the_script_wins_before_it_blocks(findings):
    assert findings["script"] == {"blocks": 0, "wins": 6}


def test_with_no_hub_a_person_who_stacks_one_column_loses_to_the_hard_bot(findings):
    assert findings["endings"] == ["The bot wins", "The bot wins"]
