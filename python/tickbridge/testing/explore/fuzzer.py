"""What the stages and objectives of one worker share: a game, a corpus, and what was found."""

from random import Random

from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.explore.candidates import Candidate, Candidates
from tickbridge.testing.explore.corpus import Entry
from tickbridge.testing.explore.executor import PARAMETER, Execution, Executor
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.plugins import Feedback, Objective, Stage
from tickbridge.testing.explore.settings import ExploreSettings


class Fuzzer:
    """Plug-ins add themselves to its lists.

    Attributes:
        novelty: All that the feedbacks have found new so far.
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
        self._scene = ""

    @property
    def scene(self) -> str:
        """The current scene's file, or the last that was known. It costs a call to the game."""
        self._scene = self.executor.call(f"{PARAMETER}.get_scene") or self._scene
        return self._scene

    def execute(self, *steps: RouteStep) -> Execution:
        """Performs the steps, and shows the outcome to each objective and feedback."""
        return self._evaluate(self.executor.perform(*steps))

    def return_to(self, playthrough: Playthrough) -> bool:
        """Returns whether the game came there."""
        execution = self._evaluate(self.executor.return_to(playthrough))
        return execution.playthrough is playthrough and not execution.is_over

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

    def _evaluate(self, execution: Execution) -> Execution:
        for objective in self.objectives:
            objective.check(execution)
        novelty = sum(feedback.judge(execution) for feedback in self.feedbacks)
        self.novelty += novelty
        if novelty and not self.executor.is_over:
            self.add_entry(novelty)
        return execution
