"""`routes.json`: the routes of one run, which the next run tries first."""

import hashlib
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from tickbridge.common.files import read_folder
from tickbridge.errors import InputError
from tickbridge.running.isolation.saves import copy_saves, find_saves
from tickbridge.testing.explore.agent.leads import Lead
from tickbridge.testing.explore.agent.pilot import Controls

VERSION = 2

_log = logging.getLogger("tickbridge")


class SavedRoute(msgspec.Struct):
    """`kind` is "target" or a finding's, and `trail` has the place after each number of inputs."""

    kind: str
    cause: str
    inputs: list[tuple[int, ...]]
    trail: list[tuple[float, ...] | None]


class SavedRoutes(msgspec.Struct):
    """Inputs mean the same only with the same `actions` and `controls`, and in the same `scene`.

    `saves` is from `digest_saves`. Version 1 did not have it.
    """

    version: int
    scene: str
    seed: int
    actions: list[str]
    controls: tuple[int, ...]
    cell_size: float
    routes: list[SavedRoute]
    saves: str = ""


class _Versioned(msgspec.Struct):
    version: int


def read_routes(path: Path) -> SavedRoutes | None:
    """Raises an `InputError` rather than let a file that it cannot read be replaced."""
    if not path.is_file():
        return None
    try:
        text = path.read_text("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
            raise InputError(f"{path} has version {version}. Update tickbridge to read it.")
        return msgspec.json.decode(text, type=SavedRoutes)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(
            f"{path} does not hold an exploration's routes: {error}. Move it, or choose another "
            "folder for the results."
        ) from None


def digest_saves(saves: str | None) -> str:
    """Stands for the files that a game begins with, wherever they lie. Empty if there are none."""
    if saves is None:
        return ""
    with TemporaryDirectory(prefix="tickbridge-saves-") as copy:
        copy_saves(find_saves(saves), Path(copy))
        files = read_folder(Path(copy))
    return hashlib.sha256(msgspec.msgpack.encode(files)).hexdigest() if files else ""


def fitting_routes(saved: SavedRoutes, actions: list[str], controls: Controls) -> list[SavedRoute]:
    """The routes in today's controls. An action that is new is never pressed."""
    if not actions:
        columns: list[int | None] = list(range(len(saved.controls)))
    else:
        old = {action: column for column, action in enumerate(saved.actions)}
        columns = [*map(old.get, actions), len(saved.actions)]
    if len(columns) != len(controls.sizes):
        _log.warning("The agent's actions have changed, so the earlier routes are not tried.")
        return []

    def translate(pressed: tuple[int, ...]) -> tuple[int, ...]:
        choices = (0 if c is None or c >= len(pressed) else pressed[c] for c in columns)
        return tuple(
            c if 0 <= c < size else 0 for c, size in zip(choices, controls.sizes, strict=True)
        )

    return [
        msgspec.structs.replace(route, inputs=list(map(translate, route.inputs)))
        for route in saved.routes
    ]


def route_of(lead: Lead) -> SavedRoute:
    trail = [place and tuple(round(number, 2) for number in place) for place in lead.trail]
    return SavedRoute(lead.kind, lead.cause, lead.inputs or [], trail)
