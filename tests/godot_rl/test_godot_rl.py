"""A game that knows only Godot RL Agents' contract, in real Godot."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import psutil
import pytest

import tickbridge
from processes import started
from tickbridge import Actions
from tickbridge.cli.main import main

GAME = Path(__file__).with_name("game")
REPEAT = 4


@pytest.fixture(scope="module")
def game(godot_project):
    """The project, which a first launch has imported."""
    project = godot_project(GAME)
    tickbridge.launch(project, startup_timeout=170).close()
    return project


@pytest.fixture
def hub(game):
    with tickbridge.launch(game) as hub:
        yield hub
        assert "ERROR" not in hub.output()


def step(hub, move=0.0, echo=((0, 0, 0), (0, 0))):
    """Answers the exchange that is open, and returns the next."""
    hub.send({"walker": Actions([[move]] * 2), "echo": Actions([echo[0]], [echo[1]])})
    return hub.receive(30)


def press_play(godot, game, *flags):
    command = [godot, "--path", game, "--headless", *flags]
    return started(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")


def wait_for(process, text):
    assert any(text in line for line in process.stdout), f"The game ended without {text!r}."


def test_installing_changes_no_scene_and_no_script(game):
    for source in [*GAME.rglob("*.gd"), *GAME.rglob("*.tscn")]:
        assert (game / source.relative_to(GAME)).read_bytes() == source.read_bytes()


def test_each_policy_is_a_behavior_and_a_persons_controller_is_left_alone(hub):
    assert {name: len(batch) for name, batch in hub.receive(30).items()} == {"walker": 2, "echo": 1}
    assert "Sync dials" not in hub.output()


def test_observation_keys_are_sensors_in_the_order_of_their_names(hub):
    obs = hub.receive(30)["echo"].obs
    sensors = [(sensor.name, sensor.shape) for sensor in hub.behaviors["echo"].sensors]
    assert sensors == [("clock", (3,)), ("flags", (3,)), ("gear", (1,)), ("last", (5,))]
    assert (obs["flags"].tolist(), obs["gear"].tolist()) == ([[1, 0, 1]], [[2]])


def test_actions_keep_their_declared_order_and_are_clamped(hub):
    hub.receive(30)
    spec = hub.behaviors["echo"]
    assert (spec.continuous_actions, spec.discrete_branches) == (3, (3, 2))
    assert [key for key, _, _ in spec.action_order] == ["turn", "push", "jump", "aim"]
    batches = step(hub, echo=((0.25, -7, 0.5), (2, 1)))
    assert batches["echo"].obs["last"].tolist() == [[2, 0.25, -1, 1, 0.5]]


def test_an_action_holds_for_action_repeat_ticks_whose_rewards_add_up(hub):
    first = hub.receive(30)["echo"]
    assert (first.first[0], first.reward[0]) == (True, 0)
    tick = first.obs["clock"][0, 0]
    for decision in (1, 2, 3):
        batches = step(hub, move=0.5)
        # The scene's speed_up of 2 gives way to the launcher's own pace.
        assert batches["echo"].obs["clock"].tolist() == [[tick + decision * REPEAT, 60, 1]]
        assert batches["echo"].reward.tolist() == [REPEAT]
        assert batches["walker"].obs["obs"][:, 0] == pytest.approx(decision * REPEAT * 0.5)


def test_done_terminates_an_episode_whose_last_observation_is_the_next_ones_first(hub):
    hub.receive(30)
    for _ in range(2):
        assert not any(len(step(hub, move=1)["walker"].ended) for _ in range(3))
        batch = step(hub, move=1)["walker"]
        ended = batch.ended
        assert (ended.reward.tolist(), ended.episode_return.tolist()) == ([1, 1], [1, 1])
        assert (ended.length.tolist(), ended.truncated.tolist()) == ([4, 4], [False, False])
        assert (batch.first.tolist(), batch.reward.tolist()) == ([True, True], [0, 0])
        np.testing.assert_array_equal(ended.obs["obs"], batch.obs["obs"])


def test_a_reset_restarts_the_game_and_its_seed_repeats(hub):
    def restart(seed):
        step(hub, move=1)
        hub.reset(seed)
        batch = hub.receive(30)["walker"]
        assert batch.first.all()
        assert (len(batch.ended), batch.obs["obs"][:, 0].tolist()) == (0, [0, 0])
        return batch.obs["obs"][:, 1].tolist()

    hub.receive(30)
    assert restart(5) == restart(5) != restart(6)
    assert step(hub)["echo"].reward.tolist() == [REPEAT]


def test_what_the_first_physics_step_sets_off_is_no_part_of_the_first_episode(hub):
    assert hub.receive(30)["walker"].obs["obs"][:, 0].tolist() == [0, 0]
    assert step(hub)["walker"].reward.tolist() == [0, 0]


def test_a_launchs_seed_repeats(game):
    def starts(seed):
        with tickbridge.launch(game, seed=seed) as hub:
            return hub.receive(30)["walker"].obs["obs"][:, 1].tolist()

    assert starts(3) == starts(3) != starts(4)


def test_the_action_repeat_flag_overrides_the_scene(game):
    with tickbridge.launch(game, args=["teams", "--action_repeat=7"]) as hub:
        hub.receive(30)
        assert step(hub)["echo"].reward.tolist() == [7]


def test_a_camera_arrives_as_height_width_channels_and_shows_this_decision(game):
    with tickbridge.launch(game, args=["camera"]) as hub:
        columns = set()
        for _ in range(6):
            obs = hub.receive(60)["shared_policy"].obs
            column = int(obs["cursor"][0, 0])
            expected = np.zeros((1, 6, 12, 3), np.uint8)
            expected[0, 0, 11, 0] = expected[0, 5, column, 1] = 255
            np.testing.assert_array_equal(obs["camera_2d"], expected, strict=True)
            columns.add(column)
            hub.send({"shared_policy": Actions([[0]])})
        assert len(columns) == 6
        assert hub.behaviors["shared_policy"].sensors[0].kind == "image"


def test_a_games_own_sync_keeps_its_exports_and_its_set_up(game):
    with tickbridge.launch(game, args=["extended"]) as hub:
        before = hub.receive(30)["shared_policy"].obs["obs"][0, 0]
        hub.send({"shared_policy": Actions([[0]])})
        assert hub.receive(30)["shared_policy"].obs["obs"].tolist() == [[before + 3]]
    assert hub.output().count("own set-up says hello!") == 1
    assert "Sync " not in hub.output()


def test_a_sync_that_is_started_by_hand_waits_for_that(game):
    with tickbridge.launch(game, args=["by_hand"]) as hub:
        assert hub.receive(30)["shared_policy"].obs["obs"][0, 0].tolist() == [1, 0, 7]
    assert "ERROR" not in hub.output()


@pytest.fixture
def late(game):
    """A game that starts its Sync late, at its first decision."""
    with tickbridge.launch(game, args=["late"]) as hub:
        hub.first = hub.receive(30)["shared_policy"].obs["obs"].tolist()
        hub.rows = {"shared_policy": 1}
        yield hub
        assert "ERROR" not in hub.output()
        assert "Sync " not in hub.output()


def press(hub):
    """Presses every pawn's button, and returns the next exchange."""
    hub.send({name: Actions([[0.5]] * n, [[1]] * n) for name, n in hub.rows.items()})
    batches = hub.receive(30)
    hub.rows = {name: len(batch) for name, batch in batches.items()}
    return batches


def test_a_late_sync_is_taken_over_with_its_button_and_nested_observations(late):
    assert late.first == [[[1, 0, 1], [0, 5, 6]]]
    assert late.behaviors["shared_policy"].discrete_branches == (2,)
    assert press(late)["shared_policy"].obs["obs"].tolist() == [[[1, 1, 1], [0.5, 5, 6]]]


def test_controllers_come_and_go_during_play(late):
    pawn, person = late.call("spawn", 0, ""), late.call("spawn", 1, "")
    late.call("finish", person)
    assert press(late)["shared_policy"].first.tolist() == [False, True]
    assert press(late)["shared_policy"].obs["obs"][:, 0].tolist() == [[1, 1, 1]] * 2
    assert not late.call("is_done", person)
    late.call("remove", pawn)
    assert press(late)["shared_policy"].ended.gone.tolist() == [True]
    assert len(press(late)["shared_policy"]) == 1


def test_a_level_with_a_new_sync_replaces_the_old_one(late, caplog):
    late.call("next_level")
    assert press(late)["shared_policy"].ended.gone.tolist() == [True]
    assert press(late)["shared_policy"].obs["obs"][:, 0].tolist() == [[1, 0, 2]]
    assert not caplog.text


def test_a_controller_with_its_own_model_is_a_behavior_of_its_own(late, game):
    for model in ("res://rival.onnx", "rival.onnx", "old\\rival.onnx"):
        late.call("spawn", 3, model)
    press(late)
    assert late.rows == {"shared_policy": 1, "shared_policy_rival": 2, "shared_policy_rival_2": 1}
    models = [Path(spec.model) for spec in late.behaviors.values() if not spec.trainable]
    assert sorted(models) == [game / "old/rival.onnx", game / "rival.onnx"]


@pytest.fixture
def right(tmp_path):
    """A model of the walker that always goes right."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        right (float[B, 2] obs, float[B] state_ins) => (float[B, 1] output, float[B] state_outs)
        <float[2, 1] weights = {0, 0}, float bias = {3}> {
            weighted = MatMul(obs, weights)
            output = Add(weighted, bias)
            state_outs = Identity(state_ins)
        }""")
    onnx.save(model, tmp_path / "right.onnx")
    return tmp_path / "right.onnx"


def test_a_tbpolicy_plays_controllers_with_no_hub(godot, game, right):
    out = game / "right.tbpolicy"
    command = ["export", str(right), f"--out={out}", f"--launch={game}", "--behavior=walker"]
    assert main([*command, "--no-calibrate"]) == 0
    flags = ["--fixed-fps", "60", "--quit-after", "100", "--", "shipped"]
    with press_play(godot, game, *flags) as process:
        output = process.communicate(timeout=60)[0]
    assert output.count("Walker reaches the end at 1") >= 3
    assert "Person is human" in output
    assert "Sync " not in output
    assert "ERROR" not in output

    scene, script = (game / "scenes/shipped.tscn").read_text(), 'script = ExtResource("1")\n'
    clumsy = scene.replace(script, f"{script}metadata/tickbridge_skill = 0.0\n")
    (game / "scenes/clumsy.tscn").write_text(clumsy)
    with press_play(godot, game, *flags[:-1], "clumsy") as process:
        weakened = process.communicate(timeout=60)[0]
    assert weakened.count("reaches the end at 1") < output.count("reaches the end at 1")
    assert "ERROR" not in weakened


def test_serve_plays_each_policy_with_its_own_source(game, right, capsys):
    policies = ["--policy", f"walker={right}", "--policy", "echo=random"]
    assert main(["serve", "--launch", str(game), *policies, "--steps", "63", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["behaviors"] == {
        "walker": {"episodes": 10, "mean_return": 1},
        "echo": {"episodes": 0, "mean_return": None},
    }


def test_with_no_hub_the_game_plays_as_it_did_before_the_install(godot, game, tmp_path):
    def output_of(project):
        with press_play(godot, project, "--fixed-fps", "60", "--quit-after", "80") as process:
            return process.communicate(timeout=60)[0]

    before = shutil.copytree(game, tmp_path / "before")
    shutil.copy(GAME / "project.godot", before)
    output = output_of(game)
    assert output == output_of(before)
    assert "Sync loads a model through C# for Echo" in output
    assert "Person is human" in output


def test_a_running_game_is_taken_over_by_a_hub_and_given_back(godot, game):
    with press_play(godot, game) as process:
        wait_for(process, "Person is human")
        with tickbridge.listen(mode="lockstep") as hub:
            assert hub.receive(30)["echo"].obs["clock"][0, 1:].tolist() == [60, 1]
            step(hub, echo=((1, 1, 1), (2, 1)))
            wait_for(process, "Echo is model with [2.0, 1.0, 1.0, 1.0, 1.0]")
        wait_for(process, "Echo is human with [0.0, 0.0, 0.0, 0.0, 0.0]")
        with tickbridge.listen(mode="lockstep") as hub:
            hub.receive(30)
            assert step(hub)["echo"].obs["flags"][0, 2] == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("space", "the observation 'obs' is"),
        ("action", "the action 'move' is"),
        ("missing_key", "get_obs.. gave Nil for 'obs'"),
        ("vector", "get_obs.. gave Vector2 among the values of 'obs'"),
        ("reward", "get_reward.. returned <null>"),
    ],
)
def test_a_broken_contract_is_an_error_that_names_the_controller(game, fault, message):
    def play():
        with tickbridge.launch(game, args=["faulty", fault]) as hub:
            for _ in range(3):
                hub.receive(30)
                hub.send({"shared_policy": Actions([[0]])})

    with pytest.raises(tickbridge.InputError, match=f"Level/Faulty: {message}"):
        play()


def scan(game, *args):
    """Each sensor's rows, over 30 decisions."""
    rows = []
    with tickbridge.launch(game, args=["rays", *args]) as hub:
        for _ in range(30):
            obs = hub.receive(30)["shared_policy"].obs
            rows.append({key: values[0].copy() for key, values in obs.items()})
            hub.send({"shared_policy": Actions([[0.0]])})
        assert "ERROR" not in hub.output()
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def test_a_known_ray_loop_runs_natively_with_the_same_values(game):
    native, scripted = scan(game, "known"), scan(game)
    for key in ("flat", "deep", "edited"):
        assert np.array_equal(native[key], scripted[key])
        assert native[f"{key} checks"][:, 0].all()  # as doubles, too
        assert len(np.unique(native[key])) > 30
        assert scripted[f"{key} checks"][-1, 1] > 30
    assert np.unique(native["deep"][:, 1::2]).tolist() == [0, 1]
    script_readings = [native[f"{key} checks"][-1, 1] for key in ("flat", "deep", "edited")]
    assert script_readings == [8, 8, scripted["edited checks"][-1, 1]]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps a game on one core.")
@pytest.mark.parametrize("wanted", [None, "0"])
def test_a_headless_game_keeps_to_one_core(game, monkeypatch, wanted):
    if wanted:
        monkeypatch.setenv("TICKBRIDGE_ONE_CORE", wanted)
    with tickbridge.launch(game) as hub:
        hub.receive(30)
        threads = list(Path(f"/proc/{hub.engines[0].pid}/task").iterdir())
        counts = []
        for _ in range(20):  # It is let go for a moment now and then.
            step(hub)
            counts.append(len(set().union(*(os.sched_getaffinity(int(t.name)) for t in threads))))
        policies = {os.sched_getscheduler(int(thread.name)) for thread in threads}
    assert min(counts) == (len(os.sched_getaffinity(0)) if wanted else 1)
    assert policies == {os.sched_getscheduler(0) if wanted else os.SCHED_BATCH}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps a game on one core.")
def test_one_worker_thread_gives_the_physics_of_many(godot_project, monkeypatch):
    project = godot_project("benchmarks/godot/pushers")
    (project / "override.cfg").write_text("[threading]\nworker_pool/max_threads=4")

    def play(one_core):
        monkeypatch.setenv("TICKBRIDGE_ONE_CORE", one_core)
        with tickbridge.launch(project, seed=1, startup_timeout=170) as hub:
            batch = hub.receive(30)["pusher"]
            threads = [psutil.Process(t.id) for t in psutil.Process(hub.engines[0].pid).threads()]
            workers = [thread for thread in threads if thread.name().startswith("WorkerThread")]
            before = np.array([worker.num_ctx_switches().voluntary for worker in workers])
            for _ in range(20):
                hub.send({"pusher": Actions([[0.3, 0.1]] * len(batch))})
                batch = hub.receive(30)["pusher"]
            wakes = [worker.num_ctx_switches().voluntary for worker in workers] - before
            return (wakes > 10).sum(), batch.obs["vector"].tolist()

    (one, seen_with_one), (many, seen_with_many) = play("1"), play("0")
    assert (one, many) == (1, 4)
    assert seen_with_one == seen_with_many
