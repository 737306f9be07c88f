"""The core as C programs use it, some of them under sanitizers."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tickbridge
from core import policies
from threaded import PATIENCE
from tickbridge.bridge.batch import Decider

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses gcc and its sanitizers")

HERE = Path(__file__).parent
BRIDGE = HERE.parents[1] / "bridge"
CORE = sorted((BRIDGE / "src").rglob("*.c"))
FLAGS = ["-O1", "-g", "-Wall", "-Wextra", "-Werror", f"-I{BRIDGE}/include"]
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
COUNT_ALLOCATIONS = "-Wl,--wrap=calloc,--wrap=realloc"


@pytest.fixture(autouse=True)
def _own_sanitizers(monkeypatch):
    """These programs bring their own, which cannot share a process with a preloaded one."""
    for name in ("LD_PRELOAD", "ASAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.delenv(name, raising=False)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False, **options)
    assert done.returncode == 0, os.fsdecode(done.stdout + done.stderr)
    return done.stdout.decode()


@pytest.fixture(scope="module")
def sanitized_core(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    run("gcc", "-std=c11", *FLAGS, *SANITIZE, "-c", *CORE, cwd=folder)
    return sorted(folder.glob("*.o"))


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_a_warm_exchange_allocates_nothing_and_nothing_leaks(compiler, sanitized_core, tmp_path):
    engine = tmp_path / "engine"
    run(
        compiler,
        *FLAGS,
        *SANITIZE,
        COUNT_ALLOCATIONS,
        HERE / "c/engine.c",
        *sanitized_core,
        "-lm",
        "-o",
        engine,
    )
    allocations = []
    sensors = (tickbridge.SensorSpec("vector", (2,), stack=2),)
    (policy := tmp_path / "echo.tbpolicy").write_bytes(policies.counting(1, sensors))
    with tickbridge.launch(engine, args=[str(policy)]) as hub:
        for step in range(1, 1100):
            batch = hub.receive(PATIENCE)["echo"]
            assert (batch.obs["vector"][~batch.first, 1] == step - 1).all()
            assert (batch.obs["vector"][batch.first, 0] == 0).all()
            allocations.append(hub.stats["allocations"].last)
            hub.send({"echo": tickbridge.Actions(np.full((len(batch), 1), step))})
        for _ in range(1100):
            hub.receive(PATIENCE)
            allocations.append(hub.stats["allocations"].last)
            hub.send({"echo": tickbridge.Actions(game=True)})
        assert set(hub.decisions[0].decider) >= {Decider.POLICY, Decider.HEURISTIC}
    assert 0 < allocations[50] == allocations[1098]
    assert allocations[1150] == allocations[-1]
    assert hub.output() == ""


def test_the_readers_survive_mutated_conversations(sanitized_core, tmp_path):
    fuzz = tmp_path / "fuzz"
    sources = [f"-I{BRIDGE}/src", HERE / "c/fuzz.c", *sanitized_core]
    run("gcc", *FLAGS, *SANITIZE, *sources, "-lm", "-o", fuzz)
    messages, tensors, calls = map(int, run(fuzz, 1, 200_000).split())
    assert min(messages, tensors, calls) > 10_000  # so it does get past the greeting


def test_the_doorbell_has_no_race_and_loses_no_wake(tmp_path):
    program = tmp_path / "doorbell"
    sources = [
        HERE / "c/doorbell.c",
        *(
            BRIDGE / "src" / name
            for name in (
                "doorbell.c",
                "platform_posix.c",
                "link.c",
                "buffer.c",
                "msgpack_read.c",
                "msgpack_write.c",
            )
        ),
    ]
    run("gcc", *FLAGS, "-fsanitize=thread", f"-I{BRIDGE}/src", *sources, "-o", program)
    # Older ThreadSanitizers cannot start under newer kernels' wider address randomisation.
    assert run("setarch", "-R", program, 20_000, timeout=120) == "20000 exchanges\n"
