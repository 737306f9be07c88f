"""The C# programs that scripts/build_csharp.py makes."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NO_TOOLS = 2
# Each runtime takes one of the two generations of Unity's API, so that both of each are run.
RUNTIMES = {"mono": "2021", "dotnet": "6"}


@functools.cache
def build_csharp(*arguments):
    """Without Mono and the .NET SDK the test is skipped, or fails in CI."""
    command = [sys.executable, ROOT / "scripts/build_csharp.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == NO_TOOLS and not os.environ.get("CI"):
        pytest.skip(done.stderr)
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)
    return done.stdout.strip()


def program(name, runtime):
    return build_csharp(name, "--runtime", runtime, "--unity", RUNTIMES[runtime])
