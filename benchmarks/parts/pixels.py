"""RGBA bytes to float (h, w, 3), beside the plain loop and a memcpy of the output."""

import ctypes
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, Table, race
from tickbridge.bridge.transport.native import load_core

SIDE = 84
REPEATS = 50
ROOT = Path(__file__).parents[2]


def run(bench: Bench) -> list[Table]:
    library = bench.scratch / "pixels.so"
    flags = ["-O2", "-fno-vectorize", "-fno-slp-vectorize", f"-I{ROOT / 'bridge/include'}"]
    compile_ = [sys.executable, "-m", "ziglang", "cc", "-shared", *flags]
    subprocess.run([*compile_, ROOT / "benchmarks/c/pixels.c", "-o", library], check=True)
    loops = ctypes.CDLL(str(library))

    source = np.random.default_rng(0).integers(256, size=(SIDE, SIDE, 4), dtype=np.uint8)
    outputs = np.zeros((3, SIDE, SIDE, 3), np.float32)
    rgba, ours, plain, copy = (ctypes.c_void_p(a.ctypes.data) for a in (source, *outputs))
    write_image = load_core().tb_write_image
    timings = race(
        {
            "tickbridge": lambda: loops.repeat_core(write_image, rgba, ours, SIDE, REPEATS),
            "plain loop": lambda: loops.repeat_plain_loop(rgba, plain, SIDE, REPEATS),
            "memcpy": lambda: loops.repeat_memcpy(plain, copy, SIDE, REPEATS),
        },
        bench.seconds / 2,
    )
    assert outputs[0].tobytes() == outputs[1].tobytes()
    table = Table(f"One {SIDE} x {SIDE} image. Target: a third of the loop, or 1.5 times a memcpy.")
    for way, timing in timings.items():
        relative = timing.seconds / timings["tickbridge"].seconds
        table.rows.append({"way": way, "µs": timing.seconds / REPEATS * 1e6, "relative": relative})
    return [table]
