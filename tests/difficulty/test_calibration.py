import json

import numpy as np
import pytest

from difficulty import bots
from tickbridge.export.skill_curve import CurveFit
from tickbridge.policy.exported import PolicyFile

SKILLS = [0.25, 0.5, 0.75]


@pytest.fixture
def export(cli, tmp_path):
    """Returns the policy's path, and what the command says of its skill."""

    def run(task, *flags, sureness=20.0, **options):
        model = tmp_path / "bot.onnx"
        model.write_bytes(bots.model(task, sureness).SerializeToString())
        done = cli("export", model, "--launch", bots.game(task, **options), "--json", *flags)
        assert done.status == 0, done.err
        return model.with_suffix(".tbpolicy"), json.loads(done.out).get("skill")

    return run


@pytest.fixture
def shares(compare):
    """How far along the way from random play to the whole policy each of the skills lies."""

    def run(game, policy, *flags):
        found = compare(game, "random", policy, "--skill", 1, *SKILLS, "--seeds=2", *flags)
        names = ["random", *(f"{policy}@{skill}" for skill in (1, *SKILLS))]
        random, whole, *weakened = (found["by_name"][name]["mean"] for name in names)
        return [(each - random) / (whole - random) for each in weakened]

    return run


@pytest.mark.parametrize(
    ("task", "measure"),
    [("aim", "return"), ("choose", "return"), ("recall", "return"), ("duel", "elo")],
)
def test_strength_rises_evenly_with_skill(export, shares, task, measure):
    policy, skill = export(task, agents=512)
    assert (skill["calibrated"], skill["measure"]) == (True, measure)
    assert shares(bots.game(task, agents=512), policy) == pytest.approx(SKILLS, abs=0.15)


def test_deterministic_play_has_a_curve_of_its_own(export, shares):
    policy, _ = export("choose", sureness=1.0, agents=256)
    file = PolicyFile(policy)
    assert file.handicap_at(0.5, True) != file.handicap_at(0.5, False)
    found = shares(bots.game("choose"), policy, "--deterministic")
    assert found == pytest.approx(SKILLS, abs=0.15)


def test_with_nothing_to_calibrate_or_no_time_the_default_curve_stays(export):
    for flags, sureness in (([], 0.0), (["--minutes=1e-9"], 20.0)):
        policy, skill = export("choose", *flags, sureness=sureness)
        assert not skill["calibrated"]
        assert "skill" not in PolicyFile(policy).notes
    assert export("choose", "--no-calibrate")[1] is None


@pytest.mark.parametrize(
    "true",
    [
        lambda h: 1 - h,
        lambda h: np.interp(h, [0, 0.16, 0.2, 0.25, 0.3, 1], [1, 0.93, 0.73, 0.19, 0.06, 0]),
        lambda h: (1 - h) / (1 + 30 * h),
        lambda h: 1 - 2 * h,
    ],
    ids=["straight", "cliff", "sudden", "worse than random"],
)
def test_two_dozen_noisy_measurements_find_curves_of_any_shape(true):
    random, fit = np.random.default_rng(0), CurveFit()
    for turn in range(24):
        handicap = float(fit.curve(10, 20).handicaps(SKILLS[(turn + 1) % 3]))
        fit.add(handicap, [10 + 10 * (true(handicap) + 0.1 * random.normal())])
    assert true(fit.curve(10, 20).handicaps(SKILLS)) == pytest.approx(SKILLS, abs=0.1)


def test_luck_that_agents_share_does_not_pass_for_a_better_policy(cli, tmp_path):
    """Training changes nothing here, yet each of its scores has 32 episodes that nearly agree."""
    flags = "--steps=30000", "--rollout=768", "--learning-rate=1e-12", "--no-calibrate"
    said = cli("train", bots.game("choose", luck=5), "--out", tmp_path, *flags).err
    assert "is its policy from step" not in said
    mean, _, margin = said.partition("has a mean return of ")[2].split()[:3]
    assert abs(float(mean) - 1 / 3) < float(margin.rstrip(".")) > 2


def test_train_scores_its_model_honestly_and_keeps_its_calibration(cli, compare, shares, tmp_path):
    game, policy = bots.game("choose"), tmp_path / "run/player.tbpolicy"
    command = "train", game, "--out", tmp_path / "run", "--steps=30000", "--rollout=768"
    said = cli(*command).err
    assert "Skill is calibrated" in said
    score = float(said.partition("has a mean return of ")[2].split()[0])
    assert score == pytest.approx(compare(game, policy)["policies"][0]["mean"], abs=0.05)
    assert shares(game, policy) == pytest.approx(SKILLS, abs=0.15)

    calibrated = policy.read_bytes()
    assert cli(*command, "--resume").status == 0
    assert policy.read_bytes() == calibrated
    assert cli(*command, "--resume", "--steps=32000", "--no-calibrate").status == 0
    assert "skill" not in PolicyFile(policy).notes
