import json

import pytest
from PIL import Image

from difficulty import bots


def test_policies_are_ranked_in_a_table_and_a_plot(cli, tmp_path):
    sure, unsure = (bots.write_policy(tmp_path, "choose", each) for each in (20, 1))
    out = tmp_path / "ranks"
    done = cli(
        *("compare", "random", unsure, sure, "heuristic"),
        *("--launch", bots.game("choose"), "--seeds=4", "--out", out),
    )
    rows = [line.split("  ")[0] for line in done.out.splitlines()[1:5]]
    assert (done.status, rows) == (0, ["1", "1", "3", "4"])
    assert f"do not show which is the best of {sure} and heuristic." in done.out
    saved = json.loads((out / "comparison.json").read_text())["policies"]
    assert [each["mean"] for each in saved] == pytest.approx([1, 1, 0.576, 1 / 3], abs=0.03)
    with Image.open(out / "comparison.png") as plot:
        assert len(plot.getcolors(1 << 16)) > 10


def test_agents_that_share_their_luck_are_one_sample_and_the_same_seeds_cancel_it(
    compare, tmp_path
):
    policy = bots.write_policy(tmp_path, "choose")
    found = compare(bots.game("choose", luck=5), policy, "random", policy, "--seeds=10")
    first, twin, random = found["policies"]
    low, high = first["interval"]
    assert (found["seeds"], first["episodes"]) == (10, 320)
    assert low < 1 < high
    assert high - low > 3  # 320 independent episodes would give 1.1.
    assert (twin["rank"], twin["behind_interval"]) == (1, [0, 0])
    assert random["rank"] == 3
    assert random["behind_interval"] == pytest.approx([2 / 3, 2 / 3], abs=0.05)


def test_each_instance_is_a_sample(compare):
    found = compare(bots.game("choose"), "random", "--instances=2", "--episodes=380")
    assert (found["seeds"], found["policies"][0]["episodes"]) == (12, 384)


def test_teams_play_each_other_and_are_rated(compare, tmp_path):
    policy = bots.write_policy(tmp_path, "duel")
    found = compare(bots.game("duel", agents=128), "random", "heuristic", policy, "--seeds=5")
    assert found["measure"] == "elo"
    assert [each["rank"] for each in found["policies"]] == [1, 1, 3]
    # A lead of 16 hits, against noise of 17, wins 82.5% of games.
    assert found["by_name"]["random"]["behind"] == pytest.approx(270, abs=60)


def test_episodes_that_never_end_count_with_what_they_have_earned(cli, tmp_path):
    game = bots.game("choose", endless=1)
    flags = "--max-steps=48", "--seeds=2", "--out", tmp_path, "--json"
    done = cli("compare", "heuristic", "--launch", game, *flags)
    assert json.loads(done.out)["policies"][0]["mean"] == pytest.approx(2)
    assert "64 episodes had not ended after 48 decisions" in done.err


def test_of_several_behaviors_the_one_that_is_not_held_fixed_is_compared(compare):
    game = bots.game("choose", bystander=1)
    found = compare(game, "heuristic", "--policy=bystander=random", "--seeds=2")
    assert (found["behavior"], found["policies"][0]["episodes"]) == ("player", 64)


@pytest.mark.parametrize(
    ("task", "arguments", "message"),
    [
        ("choose", ["a.tbpolicy@hard"], "must be a number from 0 to 1"),
        ("choose", ["missing.tbpolicy", "random"], "does not exist"),
        ("choose", ["random", "--skill=0.5"], "--skill needs a .tbpolicy"),
        ("choose", ["random", "--seeds=1"], "from 2"),
        ("choose", ["random", "--policy=heuristic"], "--policy BEHAVIOR=SOURCE"),
        ("choose", ["random", "--seeds=2", "--policy=typo=random"], "'typo' never appeared"),
        ("choose&bystander=1", ["random"], "Say with --behavior"),
        ("duel", ["random"], "Add another to compare it with"),
    ],
)
def test_bad_input_is_refused_with_its_cure(cli, tmp_path, task, arguments, message):
    done = cli("compare", *arguments, "--launch", bots.game(task), "--out", tmp_path)
    assert (done.status, message in done.err) == (2, True), done.err
