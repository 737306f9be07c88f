"""Godot and its hub die, hang and stand still. `python -m benchmarks faults` has the timings."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import pytest

import tickbridge
from godot.stage_tools import plan, probe, wait_for, watch, zeros
from processes import eventually, is_over, posix_only, started
from tickbridge import EngineLostError, InputError, NoBatchError

DIE = ['print("last words")', "os.kill(os.get_process_id())"]
HANG = ['print("last words")', "os.delay_msec(600000)"]
SERVE = (sys.executable, "-m", "tickbridge", "serve", "--policy", "random")
PATIENCE = 60

pytestmark = posix_only


@pytest.fixture
def leftovers(tmp_path_factory, monkeypatch):
    """The folder of this test's channel files and segments."""
    folder = tmp_path_factory.mktemp("tb")
    monkeypatch.setenv("TICKBRIDGE_DIR", str(folder))
    monkeypatch.setenv("TICKBRIDGE_SHM_DIR", str(folder))
    return folder


@pytest.fixture
def serving(stage, tmp_path):
    """`with serving(cue, then)` is `serve` and all below it, once two games have had that cue."""

    @contextmanager
    def serve(cue, then=()):
        argument = plan([probe("A")], {cue: [f"leave_mark({json.dumps(str(tmp_path))})", *then]})
        command = (*SERVE, "--launch", stage, "--instances", 2, "--steps", 10**12)
        with started(*command, "--arg", argument, stderr=subprocess.PIPE, text=True) as hub:
            eventually(lambda: len(list(tmp_path.iterdir())) == 2, PATIENCE)
            family = psutil.Process(hub.pid).children(recursive=True)
            assert {path.name for path in tmp_path.iterdir()} < {str(p.pid) for p in family}
            yield hub, family

    return serve


@pytest.mark.parametrize("cue", ["A.observe@3", "A.act@3", "3", "A.begin@3"])
def test_a_killed_game_is_reported_with_its_status_and_last_output(launch, cue):
    hub = launch([probe("A", max_steps=3)], {cue: DIE})
    with pytest.raises(EngineLostError, match=r"(?s)died.*status -9, SIGKILL.*last words") as lost:
        watch(hub, until=10)
    assert not lost.value.quit


def test_a_game_that_quits_reports_its_agents_gone_and_is_not_called_dead(launch):
    hub = launch([probe("A")], {2: "get_tree().quit()"})
    watch(hub, until=2)
    batches = hub.receive(PATIENCE)
    assert batches["probe"].ended.gone.tolist() == [True]
    with pytest.raises(EngineLostError, match="quit") as lost:
        hub.send({})
        hub.receive(PATIENCE)
    assert lost.value.quit


def test_other_instances_go_on_and_the_lost_one_can_be_restarted(launch):
    hub = launch([probe("A")], instances=2)
    batches = hub.receive(PATIENCE, all_engines=True)
    old_ids = batches["probe"].agent_id.tolist()
    psutil.Process(hub.engines[1].pid).kill()  # while the hub owns its tables
    hub.send(zeros(hub, batches))
    with pytest.raises(EngineLostError, match="SIGKILL") as lost:
        hub.receive(PATIENCE, all_engines=True)
    assert lost.value.engine == 1
    assert watch(hub, until=3)["A"].ticks == [1, 2, 3]
    hub.restart(1)
    batch = hub.receive(PATIENCE, all_engines=True)["probe"]
    assert batch.obs["vector"][:, 1].tolist() == [4, 0]
    assert [agent in old_ids for agent in batch.agent_id] == [True, False]


def test_a_launched_game_that_hangs_is_stopped(launch):
    hub = launch([probe("A")], {3: HANG}, timeout=3)
    game = psutil.Process(hub.engines[0].pid)
    with pytest.raises(EngineLostError, match=r"(?s)hung.* 3 s.*last words"):
        watch(hub, until=10)
    assert is_over(game)


def test_a_game_without_agents_says_so(launch):
    with pytest.raises(NoBatchError, match="connected, but has no agents"):
        launch([]).receive(0.2)


def test_a_game_that_never_connects_is_reported_with_its_output(launch):
    with pytest.raises(InputError, match=r"(?s)never connected: it exited.*last words"):
        launch([], {"boot": DIE})


@pytest.mark.parametrize(("cue", "then"), [(3, ()), (0, HANG)], ids=["playing", "hung"])
def test_nothing_outlives_a_killed_hub(serving, leftovers, cue, then):
    with serving(cue, then) as (hub, family):
        hub.kill()
        eventually(lambda: all(map(is_over, family)))
    assert not list(leftovers.iterdir())


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
def test_virtual_displays_do_not_outlive_a_killed_hub(serving, leftovers, monkeypatch):
    monkeypatch.setenv("TICKBRIDGE_RENDER", "1")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with serving(3) as (hub, family):
        assert [process.name() for process in family].count("Xvfb") == 2
        hub.kill()
        eventually(lambda: all(map(is_over, family)))
    assert not list(leftovers.iterdir())


@pytest.mark.parametrize(
    ("cue", "then"), [("A.ready", HANG), (3, ()), (0, HANG)], ids=["loading", "playing", "hung"]
)
def test_ctrl_c_ends_a_run_and_its_games(serving, leftovers, cue, then):
    with serving(cue, then) as (hub, family):
        hub.send_signal(signal.SIGINT)
        _, errors = hub.communicate(timeout=20)
    assert hub.returncode == 130
    assert "Traceback" not in errors
    eventually(lambda: all(map(is_over, family)))
    assert not list(leftovers.iterdir())


@pytest.mark.parametrize("mode", ["lockstep", "realtime"])
def test_an_attached_game_plays_on_after_a_killed_hub_and_finds_the_next(press_play, mode):
    cues = {
        "connected": 'print("driven")',
        "disconnected": 'node("A").set_name("Z")',
        "Z.heuristic": 'print("alone again")',
    }
    with started(*SERVE, "--mode", mode):
        game = press_play([probe("A")], cues)
        wait_for(game, "driven")
        with pytest.raises(InputError, match="Another hub is already listening"):
            tickbridge.listen()
    wait_for(game, "alone again")
    with tickbridge.listen(mode=mode) as hub:
        first = watch(hub, until=0)["A"].decisions[0]
        assert first.first
        assert first.actions > 0
        game.kill()
        with pytest.raises(EngineLostError, match=r"died \(its connection closed"):
            watch(hub, until=10**6)


def test_an_attached_game_at_a_breakpoint_is_not_dead(press_play):
    with tickbridge.listen(mode="lockstep") as hub:
        game = press_play([probe("A")])
        batches = hub.receive(PATIENCE)
        game.send_signal(signal.SIGSTOP)
        eventually(lambda: psutil.Process(game.pid).status() == psutil.STATUS_STOPPED)
        hub.send(zeros(hub, batches))
        with pytest.raises(NoBatchError):
            hub.receive(2)
        game.send_signal(signal.SIGCONT)
        life = watch(hub, until=3)["A"]
        assert (life.ticks, life.first_ticks, life.endings) == ([1, 2, 3], [], [])


def test_twenty_runs_at_once_never_meet_each_others_games(stage):
    def launch(number):
        argument = plan([probe("A", behavior=f"run{number}")])
        return tickbridge.launch(stage, args=[argument], startup_timeout=170)

    with ExitStack() as stack, ThreadPoolExecutor(20) as pool:
        hubs = [stack.enter_context(hub) for hub in pool.map(launch, range(20))]
        for number, hub in enumerate(hubs):
            assert watch(hub, until=2)["A"].ticks == [0, 1, 2]
            assert (list(hub.behaviors), len(hub.engines)) == ([f"run{number}"], 1)


@pytest.mark.skipif(sys.platform != "linux", reason="mounts a small tmpfs")
def test_outgrowing_shared_memory_says_how_much_is_needed(stage, tmp_path, monkeypatch):
    monkeypatch.setenv("TICKBRIDGE_SHM_DIR", str(tmp_path))
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True, check=False).returncode:
        pytest.skip("this system allows no private mounts")
    giant = json.dumps(probe("B", behavior="giant", vector_size=500_000))
    argument = plan([probe("A")], {5: f"spawn({giant}, main)"})
    script = 'mount -t tmpfs -o size=1m none "$TICKBRIDGE_SHM_DIR" && exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", script, "sh", *SERVE, "--launch", stage]
    done = subprocess.run([*command, "--arg", argument], capture_output=True, check=False)
    assert done.returncode == 2
    assert b"needs 1.9 MiB" in done.stderr
    assert b"--shm-size" in done.stderr


def test_paths_may_have_spaces_and_letters_of_any_script(stage, launch, leftovers, monkeypatch):
    folder = leftovers / "Öga 游"
    project = shutil.copytree(stage, folder / "mitt spel, år 1")
    monkeypatch.setenv("TICKBRIDGE_DIR", str(folder))
    monkeypatch.setenv("TICKBRIDGE_SHM_DIR", str(folder))
    monkeypatch.setenv("LC_ALL", "C")
    (folder / "Godot 4 é").symlink_to(shutil.which(os.environ.get("GODOT") or "godot"))
    monkeypatch.setenv("GODOT", str(folder / "Godot 4 é"))
    hub = launch([probe("A", behavior="sökare 游")], game=project)
    assert watch(hub, until=2)["A"].ticks == [0, 1, 2]
    assert list(hub.behaviors) == ["sökare 游"]
