"""For tests that watch real processes."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or files")

_UNRULY = Path(__file__).parent / "hub/worlds/unruly.py"


def unruly(**options):
    return f"sim:{_UNRULY}?" + "&".join(f"{key}={value}" for key, value in options.items())


def eventually(is_true, seconds=20):
    deadline = time.monotonic() + seconds
    while not is_true():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)


def is_over(process: psutil.Process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def started(*command, **options):
    process = subprocess.Popen([str(word) for word in command], **options)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()
