"""What the stages and objectives of one worker share: a game, a corpus, and what was found."""

from collections.abc import Callable
from random import Random

from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.explore.candidates import Candidate, Candidates
from tickbridge.testing.explore.corpus import Entry
from tickbridge.testing.explore.executor import PARAMETER, Execution, Executor, OutOfTicks
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.plugins import Feedback, Objective, Stage
from tickbridge.testing.explore.settings import ExploreSettings

MOST_MINUTES = 10  # of one playthrough
_LEAST_STAY = 100  # ticks
_MARGIN = 200  # ticks, for what a proof plays after its route


class Fuzzer:
    """Plug-ins add themselves to its lists.

    Attributes:
        novelty: All that the feedbacks have found new so far.
        is_repeat: An earlier run has left routes or a corpus.
        is_ending: The next `Stage.share` is the last.
        locate_player: Gives the player's place in the running game, for a finding there.
    """

    def __init__(self, executor: Executor, settings: ExploreSettings, random: Random) -> None:
        self.executor = executor
        self.settings = settings
        self.random = random
        self.feedbacks: list[Feedback] = []
        self.stages: list[Stage] = []
        self.objectives: list[Objective] = []
        self.corpus: list[Entry] = []
        self.candidates = Candidates()
        self.novelty = 0.0
        self.is_repeat = False
        self.is_ending = False
        self.has_long_playthrough = False
        self.locate_player: Callable[[], tuple[float, ...] | None] = lambda: None
        self._scene = ""

    @property
    def scene(self) -> str:
        """The current scene's file, or the last that was known. It costs a call to the game."""
        self._scene = self.executor.call(f"{PARAMETER}.get_scene") or self._scene
        return self._scene

    def execute(self, *steps: RouteStep) -> Execution:
        """Performs the steps, and adds the outcome to the corpus if it is new."""
        execution, novelty = self.attempt(*steps)
        if novelty and not self.executor.is_over:
            self.add_entry(novelty)
        return execution

    def attempt(self, *steps: RouteStep) -> tuple[Execution, float]:
        """Performs the steps, shows the outcome to each objective, and returns its novelty too.

        Raises:
            OutOfTicks: Also where too few would be left to prove what the steps might find.
        """
        executor = self.executor
        if executor.tick > MOST_MINUTES * 60 * executor.tick_rate:
            self.has_long_playthrough = True
            raise OutOfTicks
        if not self.can_afford(executor.playthrough, 0):
            raise OutOfTicks
        execution = executor.perform(*steps)
        return execution, self._evaluate(execution)

    def can_afford(self, playthrough: Playthrough, stay: float = _LEAST_STAY) -> bool:
        """Whether there are ticks to return there, to stay, and to prove what is found there."""
        executor = self.executor
        proof = min(playthrough.tick + _MARGIN + stay, executor.limit / 2 + stay / 10)
        return executor.ticks + executor.cost_of_return(playthrough) + proof < executor.limit

    def return_to(self, playthrough: Playthrough) -> bool:
        """Returns whether the game came there."""
        if not self.can_afford(playthrough):
            raise OutOfTicks
        execution = self.executor.return_to(playthrough)
        if (novelty := self._evaluate(execution)) and not self.executor.is_over:
            self.add_entry(novelty)
        return execution.playthrough is playthrough and not self.executor.is_over

    def report(self, candidate: Candidate, playthrough: Playthrough) -> Candidate | None:
        """Merges it with any of the same kind and cause, which keeps the shorter route."""
        candidate.found_at = self.executor.ticks
        kept = self.candidates.add(candidate)
        if kept is not None and kept.offer(playthrough) and kept is not candidate:
            for name in ("message", "scene", "position", "trail", "details"):
                setattr(kept, name, getattr(candidate, name))
        return kept

    def add_entry(self, novelty: float) -> Entry:
        """Adds the running game's playthrough to the corpus."""
        entry = Entry(self.executor.playthrough, self.scene, novelty)
        self.corpus.append(entry)
        for stage in self.stages:
            stage.notice(entry)
        return entry

    def _evaluate(self, execution: Execution) -> float:
        for objective in self.objectives:
            objective.check(execution)
        novelty = sum(feedback.judge(execution) for feedback in self.feedbacks)
        self.novelty += novelty
        return novelty
