"""What a run keeps for the next: confirmed routes in routes.json, and the rest in corpus.json."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar, cast

import msgspec

from tickbridge.common.files import read_folder
from tickbridge.errors import InputError
from tickbridge.running.isolation.saves import copy_saves, find_saves
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.route import AnyStep
from tickbridge.testing.explore.candidates import Candidate
from tickbridge.testing.explore.playthrough import START, Playthrough, Waypoint

ROUTES_VERSION = 3  # Versions 1 and 2 hold the choices of an agent.
CORPUS_VERSION = 1

_Kept = TypeVar("_Kept", bound="Header")


class Header(msgspec.Struct):
    """Routes lead the same way only from the same beginning. `saves` is from `digest_saves`."""

    version: int
    scene: str
    seed: int
    saves: str = ""

    def fits(self, other: "Header") -> bool:
        return (self.scene, self.seed, self.saves) == (other.scene, other.seed, other.saves)


class KeptRoutes(Header):
    """The confirmed targets and findings."""

    routes: list[Candidate] = []


class _AnyRoutes(Header, kw_only=True):
    routes: list[dict[str, object]]


class KeptPart(msgspec.Struct, omit_defaults=True):
    """A stretch of play.

    Attributes:
        before: The index of the part that it follows, or -1 at the start of the game.
        novelty: As for `Entry`. With 0, it is only on the way to others.
        functions: The ids of those in which it was the first to run a block.
    """

    before: int
    steps: list[AnyStep]
    tick: int
    novelty: float = 0.0
    functions: list[str] = []
    waypoints: list[Waypoint] = []


class KeptCorpus(Header):
    """`digests` has one for each function as it was, and `runs` counts those that added to it."""

    runs: int = 0
    digests: dict[str, str] = {}
    parts: list[KeptPart] = []


def header_of(run: RunSpec) -> Header:
    return Header(0, run.scene or "", run.seed or 0, digest_saves(run.saves))


def digest_saves(saves: str | None) -> str:
    """Stands for the files that a game begins with, wherever they lie. Empty if there are none."""
    if saves is None:
        return ""
    with TemporaryDirectory(prefix="tickbridge-saves-") as copy:
        copy_saves(find_saves(saves), Path(copy))
        files = read_folder(Path(copy))
    return hashlib.sha256(msgspec.msgpack.encode(files)).hexdigest() if files else ""


def read_routes_header(path: Path) -> Header | None:
    """Of a routes.json of any version, once the whole file has proved to be one."""
    header = read_kept(path, _AnyRoutes, ROUTES_VERSION)
    if header and header.version == ROUTES_VERSION:
        return read_kept(path, KeptRoutes, ROUTES_VERSION)
    return header


def read_kept(path: Path, kind: type[_Kept], version: int) -> _Kept | None:
    """Raises an `InputError` rather than let a file that it cannot read be replaced."""
    if not path.is_file():
        return None
    try:
        text = path.read_text("utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Versioned).version) > version:
            raise InputError(f"{path} has version {found}. Update tickbridge to read it.")
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(
            f"{path} does not hold an exploration's routes: {error}. Move it, or choose another "
            "folder for the results."
        ) from None


class _Versioned(msgspec.Struct):
    version: int


def to_parts(
    novelties: Mapping[Playthrough, float], functions: Mapping[Playthrough, Iterable[str]]
) -> list[KeptPart]:
    """These playthroughs, with each stretch that they share told once."""
    children: dict[Playthrough, dict[Playthrough, None]] = {}
    for playthrough in novelties:
        for part in playthrough.lineage():
            if part.before is None or part in children.get(part.before, ()):
                break
            children.setdefault(part.before, {})[part] = None
    parts: list[KeptPart] = []
    pending = [(child, START, -1) for child in children.get(START, ())]
    while pending:
        end, since, before = pending.pop()
        ran = set(functions.get(end, ()))
        while end not in novelties and len(children[end]) == 1:
            (end,) = children[end]
            ran.update(functions.get(end, ()))
        steps = cast("list[AnyStep]", end.route(since))
        novelty, waypoints = novelties.get(end, 0.0), end.waypoints(since)
        parts.append(KeptPart(before, steps, end.tick, novelty, sorted(ran), waypoints))
        pending += [(child, end, len(parts) - 1) for child in children.get(end, ())]
    return parts


def to_playthroughs(parts: Sequence[KeptPart]) -> list[Playthrough]:
    """One for each part."""
    playthroughs: list[Playthrough] = []
    for part in parts:
        before = playthroughs[part.before] if 0 <= part.before < len(playthroughs) else START
        playthroughs.append(Playthrough(before, tuple(part.steps), part.tick, (*part.waypoints,)))
    return playthroughs
