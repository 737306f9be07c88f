"""How a bot errs below a skill of 1. These worlds have no hub, as a shipped game has none."""

from pathlib import Path

import numpy as np
import pytest

from difficulty import bots
from difficulty.world import PLACES, spec
from tickbridge import InputError, load_policy
from tickbridge.export.calibration import with_calibration
from tickbridge.policy.exported import PolicyFile
from tickbridge.policy.notes import with_notes
from tickbridge.sim import Agents, World

COUNT = 200
RELEASED = Path(__file__).parents[1] / "export/version1.tbpolicy"


class Watched(Agents):
    """Sees `targets[tick]`, and keeps what it does."""

    def __init__(self, world, task, targets, masks):
        super().__init__(world, spec(task))
        self.targets, self.masks, self.acted = targets, masks, []

    def observe(self, agents):
        return {"vector": np.eye(3)[[self.targets[self.world.ticks]] * len(agents)]}

    def mask(self, agents):
        return None if self.masks is None else self.masks[self.world.ticks]

    def act(self, agents, continuous, discrete):
        self.acted.append((continuous if continuous.size else discrete)[:, 0].copy())


@pytest.fixture
def play(tmp_path):
    """Returns `[tick, agent]`. `skill` is a number, or has one for each tick."""

    def run(task, targets, skill, masks=None, sureness=20.0, max_steps=0, settings=()):
        with World("nobody-listens") as world:
            watched = Watched(world, task, targets, masks)
            policy = bots.write_policy(tmp_path, task, sureness, settings)
            agents = watched.spawn(COUNT, policy=policy, max_steps=max_steps)
            for now in np.broadcast_to(skill, len(targets)):
                watched.set_skill(agents, now)
                world.step()
        return np.array(watched.acted)

    return run


@pytest.mark.parametrize("task", ["aim", "choose", "recall"])
def test_back_at_a_skill_of_1_the_actions_have_the_bits_of_a_bot_that_never_left_it(play, task):
    targets, dip = [0, 1, 2] * 10, [1.0] * 5 + [0.3] * 15 + [1.0] * 10
    whole, dipped = (play(task, targets, skill, sureness=0.2) for skill in (1, dip))
    same = [a.tobytes() == b.tobytes() for a, b in zip(whole, dipped, strict=True)]
    assert same == [skill == 1 for skill in dip]


@pytest.mark.parametrize("task", ["aim", "choose"])
def test_a_weaker_bot_reacts_later(play, task):
    def delay(skill):
        acted = play(task, [0] * 20 + [2] * 30, skill)[20:]
        return np.median((acted > 0 if task == "aim" else acted == 2).argmax(0))

    delays = [delay(skill) for skill in (1, 0.6, 0.2)]
    assert 0 == delays[0] < delays[1] < delays[2] <= 10


@pytest.mark.parametrize("task", ["aim", "choose"])
def test_a_weaker_bot_aims_worse_and_does_not_twitch(play, task):
    misses = []
    for skill in (0.75, 0.5, 0.25, 0):
        acted = play(task, [2] * 100, skill)
        changes = np.abs(np.diff(acted, axis=0)) if task == "aim" else np.diff(acted, axis=0) != 0
        assert changes.mean() < 0.07  # Random play has 0.67 of either.
        misses.append(np.abs(acted - (PLACES[2] if task == "aim" else 2)).mean())
    assert 0 < misses[0] < misses[1] < misses[2] < misses[3]


def test_in_a_game_with_turns_each_move_is_a_matter_of_its_own(play):
    def share_right(*settings):
        targets = np.array([0, 1, 2] * 10)
        acted = play("choose", targets, 0.5, settings=(("decision_period", "0"), *settings))
        return (acted == targets[:, None]).mean()

    assert share_right() == pytest.approx(1 - 0.21 * 2 / 3, abs=0.02)  # of the default handicap
    assert share_right(("action_repeat", "8")) < 0.6


def test_a_forbidden_choice_is_never_held_or_stumbled_on(play):
    masks = np.random.default_rng(0).random((60, COUNT, 3)) < 0.5
    masks[..., 1] |= ~masks.any(2)
    acted = play("choose", [0, 1, 2] * 20, np.linspace(0, 0.9, 60), masks)
    assert np.take_along_axis(masks, acted[..., None], 2).all()


def test_nothing_is_carried_into_the_next_episode(play):
    acted = play("aim", [0] * 10 + [2] * 10, 0.5, max_steps=10)
    assert acted[10].mean() == pytest.approx(-acted[0].mean(), abs=0.05)


def test_errors_repeat_from_run_to_run_and_differ_from_agent_to_agent(play):
    first, second = (play("aim", [1] * 10, 0.5) for _ in range(2))
    assert first.tobytes() == second.tobytes()
    assert len({each.tobytes() for each in first.T}) == COUNT


def test_a_skill_out_of_range_counts_as_its_nearer_end_and_nan_is_an_error(play, capfd):
    for beyond, end in ((7, 1), (-1, 0)):
        assert play("aim", [0] * 3, beyond).tobytes() == play("aim", [0] * 3, end).tobytes()
    assert play("aim", [0] * 3, np.nan).tobytes() == play("aim", [0] * 3, 1).tobytes()
    assert "its skill is NaN" in capfd.readouterr().err


def handicaps(data, deterministic=False):
    file = PolicyFile(Path("a.tbpolicy"), data)
    return [file.handicap_at(skill, deterministic) for skill in (0, 0.125, 0.5, 1)]


def test_a_released_policy_gets_the_default_curve_and_can_take_a_calibration():
    data, knots = RELEASED.read_bytes(), np.linspace(1, 0, 21)
    default = handicaps(data)
    assert 1 == default[0] > default[1] > default[2] > default[3] == 0
    calibrated = with_calibration(data, [*knots * 0.8, *knots * 0.4])
    assert handicaps(calibrated) == pytest.approx([0.8, 0.7, 0.4, 0])
    assert handicaps(calibrated, deterministic=True) == pytest.approx([0.4, 0.35, 0.2, 0])


def test_a_broken_calibration_cannot_break_a_game():
    data = RELEASED.read_bytes()
    assert handicaps(with_notes(data, {"skill": b"short"})) == handicaps(data)
    assert handicaps(with_calibration(data, [np.inf] * 42)) == [1, 1, 1, 0]
    assert handicaps(with_calibration(data, [np.nan] * 42)) == [0, 0, 0, 0]


def test_a_skill_that_would_be_ignored_is_refused(tmp_path):
    (tmp_path / "aim.onnx").write_bytes(bots.model("aim").SerializeToString())
    with pytest.raises(InputError, match=r"Only a \.tbpolicy file has a skill"):
        load_policy(tmp_path / "aim.onnx", spec("aim"), skill=0.5)
    with pytest.raises(InputError, match="from 0 to 1"):
        load_policy(bots.write_policy(tmp_path, "aim"), spec("aim"), skill=50)
