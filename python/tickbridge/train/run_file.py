"""`run.toml`: a run's settings as `--config` takes them back, and what it was run with."""

import platform
import subprocess
import sys
import tomllib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import tomli_w

from tickbridge.sim.catalog import split_world
from tickbridge.train.settings import RECORD_KEY, RECORD_VERSION, defaults

_PACKAGES = ("tickbridge", "numpy", "onnxruntime")
_GIT_SECONDS = 20
_HEADING = f"""\
# To train like this again: tickbridge train GAME --config THIS_FILE --out ANOTHER_FOLDER
# The keys at the top are its settings. [{RECORD_KEY}] is a record, which --config passes over.

"""


def describe_start(game: str | None, steps: int) -> dict[str, Any]:
    """What a run is started or resumed with, as plain values. A game that attaches is `None`."""
    start: dict[str, Any] = {"started": datetime.now(UTC).isoformat(timespec="seconds")}
    start["from_step"] = steps
    if game is not None:
        start |= _describe_game(game)
    packages = (*_PACKAGES, *(["torch"] if sys.modules.get("torch") else []))
    start["versions"] = {name: metadata.version(name) for name in packages}
    start["versions"] |= {"python": platform.python_version(), "system": platform.platform()}
    return start


def encode(
    chosen: Mapping[str, Any], policies: Mapping[str, str], starts: Sequence[Mapping[str, Any]]
) -> bytes:
    """`starts` are from `describe_start`, the first first."""
    settings = {"seed": 0, **chosen, **({"policies": policies} if policies else {})}
    record = {"version": RECORD_VERSION, **(starts[-1] if starts else {})}
    record["defaults"] = defaults(chosen)
    if earlier := starts[:-1]:
        record["before_resuming"] = earlier
    given = {key: value for key, value in settings.items() if value not in (None, {})}
    return (_HEADING + tomli_w.dumps({**given, RECORD_KEY: record})).encode(errors="replace")


def as_if_here(file: bytes, game: str, chosen: Mapping[str, Any]) -> bytes:
    """A file that a cluster's node wrote, with this machine's paths and the game's commit."""
    start = tomllib.loads(file.decode())[RECORD_KEY] | _describe_game(game)
    return encode(chosen, {}, [start])


def _describe_game(game: str) -> dict[str, Any]:
    if game.startswith("sim:"):
        return {"game": game, **_commit_of(Path(split_world(game.removeprefix("sim:"))[0]))}
    return {"game": str(Path(game).absolute()), **_commit_of(Path(game))}


def _commit_of(path: Path) -> dict[str, Any]:
    """Nothing, unless git is installed and keeps the game."""
    folder = path if path.is_dir() else path.parent

    def git(*words: str) -> str:
        # A repository's own configuration could name a program to run as its monitor.
        command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *words]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, timeout=_GIT_SECONDS, check=True
        )
        return done.stdout.decode(errors="replace").strip()

    try:
        if not (path.exists() and git("ls-files", "--", "." if path.is_dir() else path.name)):
            return {}
        changes = git("status", "--porcelain", "--untracked-files=no", "--", ".")
        return {"commit": git("rev-parse", "HEAD"), "uncommitted_changes": bool(changes)}
    except (OSError, subprocess.SubprocessError):
        return {}
