"""What an exploration found."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from tickbridge.running.isolation.stops import Stop, stops_json
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.coverage.summary import Coverage
from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.maps import Heat

VERSION = 2  # of results.json

Place = tuple[float, ...]  # 2 or 3 numbers
Route = Sequence[RouteStep]  # each with the tick at which it begins


class CoverageSample(NamedTuple):
    """How many of each had been come to when so many ticks had been played."""

    ticks: int
    functions: int
    lines: int
    scenes: int
    screens: int
    places: int


@dataclass(frozen=True)
class ControlUse:
    """`obstacle` is "disabled" or "skipped" for one that could never be operated."""

    name: str
    operated: int
    obstacle: str = ""


@dataclass(frozen=True)
class SeenScreen:
    """A scene with one set of things to operate.

    Attributes:
        name: A few words that tell it from the scene's other screens.
        route: The shortest that is known. The screen shows at its end, at the game's `tick`.
        ticks: How many the search spent on it.
    """

    scene: str
    name: str
    route: Route
    tick: int
    ticks: int
    controls: Sequence[ControlUse]


@dataclass(frozen=True)
class Transition:
    """A way between two screens, by their indices. With no `step`, time alone led there."""

    source: int
    destination: int
    step: RouteStep | None
    count: int


@dataclass(frozen=True)
class Level:
    """A scene in which a player walked.

    Attributes:
        route: It shows at this route's end, at the game's `tick`. `None` without the driver.
    """

    scene: str
    heat: Heat
    route: Route | None = ()
    tick: int = 0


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
    scene: str | None = None


@dataclass(frozen=True)
class Contribution:
    """A stage's part of the results.

    Attributes:
        targets: Every one, reached or not. The recording and the command of one that has a
            confirmed candidate, with its name as the cause, are filled in.
        gaps: Why the run is no evidence. Each becomes a finding of the kind `incomplete`.
    """

    places: int = 0
    player: str | None = None
    targets: Sequence[Target] = ()
    unmatched: Sequence[str] = ()
    levels: Sequence[Level] = ()
    screens: Sequence[SeenScreen] = ()
    transitions: Sequence[Transition] = ()
    notes: Sequence[str] = ()
    gaps: Sequence[str] = ()


@dataclass(frozen=True)
class ExploreFinding:
    """One cause of trouble.

    Attributes:
        kind: `script_error`, `crash`, `out_of_world`, `stuck`, `failed`, `dead_end`, `leak`,
            or `incomplete` for a run that is no evidence.
        position: `None` where there was no player.
        count: How often the search ran into it.
        confirmed: It happened again in a fresh game, by the recording.
        scene: The file of the one in which it happened, if the engine tells.
        likely_cause: Of its not being confirmed.
        exchange: Of the recording, at which it happens.
        trail: The player's places on the way there.
        steps: Sentences that tell a person how to get there.
        test: A pytest file that fails until it is fixed.
        file, line: Of a script error.
        route: It happens at this route's end, at the game's `tick`. `None` without the driver.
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
    steps: Sequence[str] = ()
    test: Path | None = None
    route: Route | None = field(default=None, repr=False)
    tick: int | None = None
    file: str | None = None
    line: int | None = None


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
        run: How each game was launched, so that a plain driver of it repeats any route.
        coverage: `None` where the game was explored through its own agent.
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
    unsaved: str = field(default="", repr=False)
    run: RunSpec = field(default=RunSpec(), repr=False)
    tick_rate: int = field(default=60, repr=False)
    coverage: Coverage | None = field(default=None, repr=False)
    history: Sequence[CoverageSample] = field(default=(), repr=False)
    screens: Sequence[SeenScreen] = field(default=(), repr=False)
    transitions: Sequence[Transition] = field(default=(), repr=False)
    levels: Sequence[Level] = field(default=(), repr=False)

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
            "coverage": self.coverage.totals if self.coverage else {},
        }
        return {"version": VERSION} | _shown(self) | lists | {"passed": self.passed}


def _shown(item: Exploration | Target | ExploreFinding) -> dict[str, Any]:
    return {each.name: getattr(item, each.name) for each in fields(item) if each.repr}


def _plain(item: Target | ExploreFinding) -> dict[str, Any]:
    test = {"test": item.test and str(item.test)} if isinstance(item, ExploreFinding) else {}
    return (
        _shown(item)
        | test
        | {
            "position": item.position and [round(number, 2) for number in item.position],
            "recording": item.recording and str(item.recording),
        }
    )
