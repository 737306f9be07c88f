"""What an exploration found."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from tickbridge.running.isolation.stops import Stop, stops_json
from tickbridge.testing.explore.walk import Place
from tickbridge.testing.maps import Heat

VERSION = 2  # of results.json


@dataclass(frozen=True)
class Target:
    """Something that the player should be able to reach.

    Attributes:
        reached, confirmed: A fresh game reached it, by the recording.
        tick: How many ticks had been played when the search first came to it.
        message: How hard the search tried, or why its route did not repeat.
        command: Shows the recording.
    """

    name: str
    position: Place | None
    reached: bool
    confirmed: bool = False
    tick: int | None = None
    message: str = ""
    recording: Path | None = None
    command: str = ""


@dataclass(frozen=True)
class ExploreFinding:
    """One cause of trouble.

    Attributes:
        kind: `script_error`, `crash`, `out_of_world`, `stuck`, `failed`, or `incomplete` for a
            run that is no evidence.
        position: `None` where there was no player.
        count: How often the search ran into it.
        confirmed: It happened again in a fresh game, by the recording.
        scene: The file of the one in which it happened, if the engine tells.
        likely_cause: Of its not being confirmed.
        exchange: Of the recording, at which it happens.
        trail: The player's places on the way there.
    """

    kind: str
    message: str
    position: Place | None = None
    count: int = 1
    confirmed: bool = True
    recording: Path | None = None
    command: str = ""
    scene: str | None = None
    likely_cause: str = ""
    exchange: int | None = None
    trail: tuple[Place, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Exploration:
    """The result of `explore`.

    Attributes:
        ticks: All that were played: searching, returning, shortening and confirming.
        places: How many cells of the level the player was in.
        pressed: The game's actions that were pressed; empty if the game has an agent of its own.
        unconfirmed: The findings that no fresh game has repeated. They fail the run too.
        broken_routes: What became of each route of an earlier run that no longer works.
        unmatched: The names to reach that nothing in the game ever had.
        stopped: What the game was kept from doing.
        unsaved: Why the results could not be written to their folder, if so.
        heat: Where the player went in the first scene that has one.
        level: A recording that ends in that scene, for an engine that can draw it.
        elsewhere: The targets of other scenes.
    """

    game: str
    ticks: int
    seconds: float
    places: int
    player: str | None
    pressed: list[str]
    left_out: list[str]
    targets: list[Target]
    findings: list[ExploreFinding]
    unconfirmed: list[ExploreFinding]
    broken_routes: list[str]
    unmatched: list[str]
    notes: list[str]
    stopped: list[Stop]
    interrupted: bool
    heat: Heat = field(repr=False)
    level: Path | None = field(repr=False)
    elsewhere: frozenset[str] = field(repr=False)
    unsaved: str = field(default="", repr=False)

    @property
    def passed(self) -> bool:
        reached = all(target.reached for target in self.targets)
        return reached and not (
            self.findings or self.unconfirmed or self.unmatched or self.interrupted
        )

    def to_json(self) -> dict[str, Any]:
        """Plain values, without what only the picture needs."""
        lists = {
            "targets": list(map(_plain, self.targets)),
            "findings": list(map(_plain, self.findings)),
            "unconfirmed": list(map(_plain, self.unconfirmed)),
            "stopped": stops_json(self.stopped),
        }
        return {"version": VERSION} | _shown(self) | lists | {"passed": self.passed}


def _shown(item: Exploration | Target | ExploreFinding) -> dict[str, Any]:
    return {each.name: getattr(item, each.name) for each in fields(item) if each.repr}


def _plain(item: Target | ExploreFinding) -> dict[str, Any]:
    return _shown(item) | {
        "position": item.position and [round(number, 2) for number in item.position],
        "recording": item.recording and str(item.recording),
    }
