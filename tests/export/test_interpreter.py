"""The interpreter in C programs: under sanitizers, and on other processors."""

import functools
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="uses gcc and qemu-user"
)

HERE = Path(__file__).parent
SOURCE = HERE.parents[1] / "bridge" / "src"
STORED = [HERE / "version1.tbpolicy", HERE / "version2.tbpolicy"]
INTERPRETER = [*sorted((SOURCE / "policy").glob("*.c")), SOURCE / "buffer.c"]
FLAGS = ["-std=c11", "-ffp-contract=off", "-DTB_STATIC", f"-I{SOURCE.parent}/include"]
SANITIZE = [
    "-O1",
    "-g",
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover",
]
BARE = ["-O2", "-g0", "-fno-stack-protector", "-fno-builtin-bcmp"]
ZIG = [sys.executable, "-m", "ziglang"]
# Each has its compiler's flags, its linker, and what runs its programs.
PROCESSORS = {
    "x86-64": (["--target=x86_64-linux-musl", "-mcpu=baseline"], "ld.lld", []),
    "arm64": (["--target=aarch64-linux-musl", "-mcpu=baseline"], "ld.lld", ["qemu-aarch64"]),
    "wasm": (
        ["--target=wasm32-wasi", "-mcpu=mvp+simd128+sign_ext+nontrapping_fptoint"],
        "wasm-ld",
        ["node", HERE / "c/wasi.mjs"],
    ),
    "wasm-mvp": (["--target=wasm32-wasi", "-mcpu=mvp"], "wasm-ld", ["node", HERE / "c/wasi.mjs"]),
}


def run(*command, **options):
    # These programs bring their own sanitizers, which cannot share a process with preloaded ones.
    own = {k: v for k, v in os.environ.items() if k != "LD_PRELOAD" and "SAN_OPTIONS" not in k}
    done = subprocess.run(
        [*map(str, command)], capture_output=True, env=own, check=False, **options
    )
    assert done.returncode == 0, os.fsdecode(done.stderr)
    return done.stdout


@pytest.fixture(scope="module")
def play(policy_files, tmp_path_factory):
    """`play(processor, mode)` gives, for each policy, a hash and the failures: at three batch
    sizes, and then at a low skill.
    """
    folder = tmp_path_factory.mktemp("play")
    files = b"".join(map(Path.read_bytes, [*STORED, *policy_files.values()]))

    @functools.cache
    def build(processor):
        target, linker, runner = PROCESSORS[processor]
        if runner and not shutil.which(runner[0]):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{runner[0]} was not found")
        sources = [HERE / "c/play.c", HERE / "c/bare.c", *INTERPRETER]
        objects = [folder / f"{processor}-{source.stem}.o" for source in sources]
        for source, made in zip(sources, objects, strict=True):
            run(*ZIG, "cc", *target, *FLAGS, *BARE, "-c", source, "-o", made)
        run(*ZIG, linker, *objects, "-o", folder / processor)
        return [*runner, folder / processor]

    def hashes(processor, mode):
        (folder / "input").write_bytes(mode + files)
        with (folder / "input").open("rb") as stdin:
            return np.frombuffer(run(*build(processor), stdin=stdin), "<u8").reshape(-1, 4, 2)

    return hashes


def test_the_bits_are_the_same_at_any_batch_size_and_in_every_release(play, policy_files):
    hashes, failures = np.moveaxis(play("x86-64", b"B"), -1, 0)
    assert len(set(hashes[len(STORED) :, 0])) == len(policy_files)
    assert (hashes[:, :3] == hashes[:, :1]).all()
    assert (hashes[:, 3] != hashes[:, 0]).all()
    assert not failures.any()
    # Replays and other players' machines rely on it, so a change here needs a new version.
    assert hashes[: len(STORED), 0].tolist() == [0x5A4583F108B6E24B, 0x9671017554FB0AC5]
    # Stored calibrations rely on what a handicap does.
    assert hashes[: len(STORED), 3].tolist() == [0x9710B8B6F2C8B2A9, 0xD5A4BADCF7D8A1CF]


@pytest.mark.parametrize(
    ("processor", "mode"),
    [
        ("x86-64", b"A"),
        ("x86-64", b"W"),
        ("x86-64", b"F"),
        ("arm64", b"B"),
        ("wasm", b"B"),
        ("wasm-mvp", b"B"),
    ],
)
def test_the_bits_are_the_same_on_any_processor_and_in_any_mode(play, processor, mode):
    needed = {b"A": "avx2", b"W": "avx512_vnni"}.get(mode, "sse2")
    if needed not in Path("/proc/cpuinfo").read_text(encoding="utf-8").split():
        pytest.skip(f"this processor has no {needed}")
    assert play(processor, mode).tolist() == play("x86-64", b"B").tolist()


def test_whatever_loads_runs_within_its_memory_and_allocates_nothing(policy_files, tmp_path):
    sources = [HERE / "c/fuzz.c", *INTERPRETER, SOURCE / "processor.c"]
    wrap = "-Wl,--wrap=calloc,--wrap=realloc,--wrap=tb_widest_vectors"
    run("gcc", *FLAGS, *SANITIZE, wrap, *sources, "-lm", "-o", tmp_path / "fuzz")
    counts = run(tmp_path / "fuzz", 1, 1000, *policy_files.values())
    refused, ran, allocations = map(int, counts.split())
    assert min(refused, ran) > 1000
    assert allocations == 0
