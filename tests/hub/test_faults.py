"""Engines and hubs that die, hang or stand still, as real processes."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import tickbridge
from processes import eventually, is_over, posix_only, started, unruly
from threaded import PATIENCE, play, zeros
from tickbridge import EngineLostError, InputError, NoBatchError
from tickbridge.running.install import install

KILLED = "exit status -9, SIGKILL" if os.name == "posix" else "exit status"
HUB = """
import sys, time, tickbridge
with tickbridge.launch(sys.argv[1], 2) as hub:
    print("ready", flush=True)
    while True:
        hub.send({name: tickbridge.Actions(heuristic=True) for name in hub.receive()})
"""


def attached(channel, **options):
    environment = os.environ | {"TICKBRIDGE_CHANNEL": channel}
    return started(sys.executable, "-m", "tickbridge.sim", unruly(**options)[4:], env=environment)


@pytest.mark.parametrize("during", ["observe", "act", "tick"])
def test_a_killed_engine_is_reported_with_its_status_and_last_output(during):
    with tickbridge.launch(unruly(do="kill", during=during)) as hub:
        with pytest.raises(EngineLostError, match=f"(?s)died.*{KILLED}.*last words") as lost:
            play(hub, 10)
        assert not lost.value.quit
        assert "last words" in hub.output(0)
        with pytest.raises(EngineLostError, match="Every engine"):
            hub.receive(PATIENCE)


def test_an_exception_in_a_world_comes_with_its_traceback():
    told = r"(?s)exit status 1.*a bug in the game"
    with tickbridge.launch(unruly(do="raise")) as hub, pytest.raises(EngineLostError, match=told):
        play(hub, 10)


def test_a_launched_engine_does_not_act_on_the_rows_that_its_closed_hub_left():
    with tickbridge.launch(unruly(do="raise", during="act", at=0)) as hub:
        assert len(hub.receive(PATIENCE)["counter"]) == 2
    assert "last words" not in hub.output()


def test_the_last_answer_is_played_even_if_the_goodbye_comes_with_it(monkeypatch):
    monkeypatch.setattr("tickbridge.bridge.hub.hub._QUIT_SECONDS", PATIENCE)
    with tickbridge.launch(unruly(do="raise", during="act", at=0)) as hub:
        batches = hub.receive(PATIENCE)
        engine = psutil.Process(hub.engines[0].pid)
        engine.suspend()
        hub.send(zeros(hub, batches))
        threading.Timer(0.2, engine.resume).start()
    assert "last words" in hub.output()


def test_a_flood_of_output_keeps_its_start_and_its_end():
    flood = ["-c", "print(*range(1000), sep=chr(10))"]
    with pytest.raises(InputError, match=r"(?s)output:\n0\n1\n.*948 lines left out.*999$"):
        tickbridge.launch(sys.executable, args=flood)


def test_an_engine_that_dies_in_a_command_is_reported_by_the_call():
    with tickbridge.launch(unruly()) as hub, pytest.raises(EngineLostError, match="status 3"):
        hub.call("die")


def test_other_instances_go_on_and_the_lost_one_can_be_restarted_with_new_ids():
    with tickbridge.launch(unruly(), 2) as hub:
        batches = hub.receive(PATIENCE, all_engines=True)
        ids = set(batches["counter"].agent_id.tolist())
        draws = set(batches["counter"].obs["vector"][:, 0].tolist())
        psutil.Process(hub.engines[1].pid).kill()  # while the hub owns its tables
        hub.send(zeros(hub, batches))
        with pytest.raises(EngineLostError) as lost:
            hub.receive(PATIENCE, all_engines=True)
        assert lost.value.engine == 1
        assert [rows[0].obs[1] for rows in play(hub, 3, all_engines=True)] == [1, 2, 3]
        hub.restart(1)
        _, _, *new = play(hub, 1, all_engines=True)[0]
        assert [row.kind for row in new] == ["first", "first"]
        assert not ids & {row.id for row in new}
        assert new[0].obs[0] not in draws


def test_a_launched_engine_that_hangs_is_stopped():
    with tickbridge.launch(unruly(do="hang"), timeout=2) as hub:
        engine = psutil.Process(hub.engines[0].pid)
        with pytest.raises(EngineLostError, match=r"(?s)hung.* 2 s.*last words"):
            play(hub, 10)
        assert is_over(engine)


def test_a_hub_that_takes_its_time_does_not_make_an_engine_hung():
    with tickbridge.launch(unruly(), timeout=1) as hub:
        batches = hub.receive(PATIENCE)
        hub._waiter.until(lambda: False, time.monotonic() + 1.5)
        hub.send(zeros(hub, batches))
        assert play(hub, 1)[0][0].obs[1] == 1


def test_never_connected_and_no_agents_are_told_apart():
    silent = ["-c", "print('loading', flush=True); import time; time.sleep(60)"]
    with pytest.raises(InputError, match=r"(?s)never connected in 3 s.*loading"):
        tickbridge.launch(sys.executable, args=silent, startup_timeout=3)
    with pytest.raises(InputError, match=r"(?s)never connected: it exited .*status 4.*no disc"):
        tickbridge.launch(sys.executable, args=["-c", "print('no disc'); exit(4)"])
    with (
        tickbridge.launch(unruly(agents=0)) as hub,
        pytest.raises(NoBatchError, match="connected, but has no agents"),
    ):
        hub.receive(0.2)
    with (
        tickbridge.listen("lonely") as hub,
        pytest.raises(NoBatchError, match="No engine connected to channel 'lonely'"),
    ):
        hub.receive(0.05)


@pytest.mark.parametrize("do", ["", "hang"])
def test_nothing_outlives_a_killed_hub(do, tmp_path):
    environment = os.environ | {
        "TICKBRIDGE_DIR": str(tmp_path),
        "TICKBRIDGE_SHM_DIR": str(tmp_path),
    }
    command = (sys.executable, "-c", HUB, unruly(do=do, at=0, child=True))
    with started(*command, env=environment, stdout=subprocess.PIPE) as hub:
        assert hub.stdout.readline().strip() == b"ready"
        family = psutil.Process(hub.pid).children(recursive=True)
        assert len(family) >= 4
        hub.kill()
        eventually(lambda: all(map(is_over, family)))
    if os.name == "posix":
        assert not list(tmp_path.iterdir())


def test_a_closed_hub_leaves_no_process_and_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TICKBRIDGE_DIR", str(tmp_path))
    monkeypatch.setenv("TICKBRIDGE_SHM_DIR", str(tmp_path))
    before = set(psutil.Process().children(recursive=True))
    with tickbridge.launch(unruly(child=True)) as hub:
        family = set(psutil.Process().children(recursive=True)) - before
        assert {path.suffix for path in tmp_path.iterdir()} <= {".channel", ".socket"}
        play(hub, 1)
    eventually(lambda: all(map(is_over, family)))
    assert not list(tmp_path.iterdir())


def test_an_attached_game_outlives_a_killed_hub_and_finds_the_next():
    script = (
        "import tickbridge as t; h = t.listen('reborn', mode='lockstep'); h.receive(); print(1)"
    )
    with attached("reborn") as game:
        command = (sys.executable, "-u", "-c", f"{script}; input()")
        with started(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
            assert first.stdout.readline().strip() == b"1"
            with pytest.raises(InputError, match="Another hub is already listening"):
                tickbridge.listen("reborn")
        with tickbridge.listen("reborn") as hub:
            assert [row.kind for row in play(hub, 1)[0]] == ["first", "first"]
            game.kill()
            with pytest.raises(EngineLostError, match=r"died \(its connection closed"):
                play(hub, 10_000)


@posix_only
def test_an_attached_engine_at_a_breakpoint_is_not_dead():
    with attached("stopped") as game, tickbridge.listen("stopped", mode="lockstep") as hub:
        batches = hub.receive(PATIENCE)
        tick = batches["counter"].obs["vector"][0, 1]
        game.send_signal(signal.SIGSTOP)
        eventually(lambda: psutil.Process(game.pid).status() == psutil.STATUS_STOPPED)
        hub.send(zeros(hub, batches))
        with pytest.raises(NoBatchError):
            hub.receive(2)
        game.send_signal(signal.SIGCONT)
        assert play(hub, 1)[0][0].obs[1] == tick + 1


def test_twenty_runs_at_once_never_meet_each_others_engines():
    with ExitStack() as stack, ThreadPoolExecutor(20) as pool:
        starting = [pool.submit(tickbridge.launch, unruly(agents=n)) for n in range(1, 21)]
        hubs = [stack.enter_context(start.result()) for start in starting]
        assert [len(play(hub, 2)[1]) for hub in hubs] == list(range(1, 21))
        assert all(len(hub.engines) == 1 for hub in hubs)


@pytest.mark.skipif(sys.platform != "linux", reason="mounts a small tmpfs")
def test_too_little_shared_memory_says_how_much_is_needed(tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True, check=False).returncode:
        pytest.skip("this system allows no private mounts")
    script = 'mount -t tmpfs -o size=1m none "$TICKBRIDGE_SHM_DIR" && exec "$@"'
    serve = ["-m", "tickbridge", "serve", "--policy", "random", "--launch", unruly(size=500_000)]
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", sys.executable, *serve],
        env=os.environ | {"TICKBRIDGE_SHM_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert "needs 3.8 MiB" in done.stderr
    assert "1.0 MiB free" in done.stderr
    assert "--shm-size" in done.stderr


@posix_only
def test_a_folder_that_others_can_write_to_is_not_used(tmp_path, monkeypatch):
    tmp_path.chmod(0o777)
    monkeypatch.setenv("TICKBRIDGE_DIR", str(tmp_path))
    with pytest.raises(InputError, match="Other users can write"):
        tickbridge.listen()


def test_a_project_without_the_addon_or_without_godot_says_so(tmp_path, monkeypatch):
    project = tmp_path / "game"
    sample = Path(__file__).parents[2] / "samples/godot/balance"
    shutil.copytree(sample, project, ignore=shutil.ignore_patterns("addons", ".godot"))
    with pytest.raises(InputError, match=r"lacks the tickbridge addon\. Run: tickbridge install"):
        tickbridge.launch(project)
    install(project)
    monkeypatch.delenv("GODOT", raising=False)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"Godot was not found\. Set GODOT"):
        tickbridge.launch(project)
