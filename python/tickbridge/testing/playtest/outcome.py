"""What came of one scenario."""

from array import array
from bisect import insort
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from tickbridge.bridge.hub.info import EngineInfo
from tickbridge.errors import BridgeError, InputError
from tickbridge.running.coverage.counters import Counters
from tickbridge.running.isolation.stops import Stop
from tickbridge.running.serving import Episode
from tickbridge.testing.coverage.summary import Coverage
from tickbridge.testing.playtest.samples import Samples

if TYPE_CHECKING:
    from tickbridge.testing.explore.results import Exploration
    from tickbridge.testing.playtest.scenario import Scenario

RUN = "run"  # the title of each outcome's first check
WORST_KEPT = 5

# An error is bad input, which says nothing about the game.
Verdict = Literal["passed", "failed", "error", "skipped"]


class Check(NamedTuple):
    title: str
    verdict: Verdict
    text: str = ""


class RecordingPlace(NamedTuple):
    """A recording is written as a `draft`, and lies there until the results are published."""

    path: Path
    draft: Path


class Ending(NamedTuple):
    """An episode, and the exchange that brought its end."""

    episode: Episode
    exchange: int


class Failure(NamedTuple):
    """One moment of the run at which something went wrong, for a report to show."""

    text: str
    engine: int
    exchange: int
    agent_id: int | None = None
    position: tuple[float, ...] | None = None


class Episodes:
    """One behavior's episodes that count. `worst` has those of least return, worst first."""

    def __init__(self) -> None:
        self.returns = array("d")
        self.lengths = array("i")
        self.truncated = array("b")
        self.worst: list[Ending] = []

    def __len__(self) -> int:
        return len(self.returns)

    def add(self, episode: Episode, exchange: int) -> None:
        self.returns.append(episode.episode_return)
        self.lengths.append(episode.length)
        self.truncated.append(episode.truncated)
        insort(self.worst, Ending(episode, exchange), key=lambda e: e.episode.episode_return)
        del self.worst[WORST_KEPT:]


@dataclass
class Outcome:
    """The checks, and the figures behind them.

    Attributes:
        scenario: `None` if its file could not be used.
        scene: The one that was played, of a scenario with several.
        failures: The first episodes that broke a bound, the game's own failed checks, and its
            script errors.
        more_failures: How many there were besides those.
        stats: The samples of the judged episodes, or of the whole run if no stat is judged.
        stat_names: All that the game reported.
        cut_off: How many judged episodes ended only because the game quit or its recording ended.
        stopped: What the game tried, and was kept from doing.
        output: The last lines that the game printed.
        recording: Where the run was recorded, if that file was kept.
        lacks_saves: The saves were too large for that recording to keep.
        exploration: The results of a scenario that explores.
        coverage: What ran in its games, once they have been launched.
    """

    path: Path
    scenario: "Scenario | None" = None
    scene: str | None = None
    checks: list[Check] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    episodes: dict[str, Episodes] = field(default_factory=dict)
    stats: dict[str, Samples] = field(default_factory=dict)
    stat_names: list[str] = field(default_factory=list)
    more_failures: int = 0
    cut_off: int = 0
    stopped: list[Stop] = field(default_factory=list)
    engines: list[EngineInfo] = field(default_factory=list)
    agent_steps: int = 0
    seconds: float = 0.0
    output: str = ""
    recording: RecordingPlace | None = None
    lacks_saves: bool = False
    exploration: "Exploration | None" = None
    coverage: Counters | Coverage | None = None

    @property
    def title(self) -> str:
        return f"{self.path.as_posix()} [{self.scene}]" if self.scene else self.path.as_posix()

    @property
    def episode_count(self) -> int:
        return sum(map(len, self.episodes.values()))

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        return "error" if "error" in verdicts else "failed" if "failed" in verdicts else "passed"

    @property
    def exit_status(self) -> int:
        statuses = {"error": InputError.exit_status, "failed": BridgeError.exit_status}
        return statuses.get(self.verdict, 0)
