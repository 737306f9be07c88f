"""One worker's part of an exploration: it searches and proves by turns, within its budget."""

import logging
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from random import Random
from time import monotonic

from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.explore import kept, seeds, walking
from tickbridge.testing.explore.agent.executor import AgentExecutor
from tickbridge.testing.explore.agent.mashing import Mashing
from tickbridge.testing.explore.candidates import TARGET, Candidate
from tickbridge.testing.explore.corpus import Entry
from tickbridge.testing.explore.dead_ends import DeadEnds
from tickbridge.testing.explore.executor import Executor, OutOfTicks
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.history import History
from tickbridge.testing.explore.input_effect import InputEffect
from tickbridge.testing.explore.leaks import Leaks
from tickbridge.testing.explore.new_code import NewCode
from tickbridge.testing.explore.news import CandidateExchange, News, Standing
from tickbridge.testing.explore.operating.stage import Operating
from tickbridge.testing.explore.playthrough import Playthrough
from tickbridge.testing.explore.progress import FindingSoFar, Progress
from tickbridge.testing.explore.prover import NO_TICKS, Prover
from tickbridge.testing.explore.schedule import Schedule
from tickbridge.testing.explore.settings import DEFAULT_TICKS, ExploreSettings
from tickbridge.testing.explore.team import Mailbox
from tickbridge.testing.explore.troubles import Troubles

CRASHING, QUITTING, TOO_LONG = "crashing", "quitting", "too long"  # the limits
_TURN = 600  # ticks of one stage
_ROUND = 4000  # ticks of each worker between two exchanges of news
_SEARCH_SHARE = 0.85  # of the minutes
_SHORTENING_SHARE = 0.14  # of the ticks, which is the most that the search leaves for that
_MOST_RESERVED = 0.6  # of the ticks, for proofs
_CORPUS_SHARE = 0.4  # of the ticks, for playing the last run's corpus again
_MOST_SHORT_LIVES = 60
_MOST_IDLE_TURNS = 30  # in a row, in which no stage could afford to play
_HISTORY_TICKS = 200
_PROGRESS_SECONDS = 0.25

_log = logging.getLogger("tickbridge")


@dataclass(frozen=True)
class Job:
    """What each worker is given.

    Attributes:
        folder: For the recordings.
        has_driver: Otherwise the game is played through an agent of its own.
        earlier_routes: Reads those of the last run, for a game with that many ticks a second.
        plays: The routes of people.
    """

    run: RunSpec
    settings: ExploreSettings
    folder: Path
    earlier_routes: Callable[[int], list[Candidate]]
    corpus: kept.KeptCorpus | None
    plays: Sequence[Sequence[RouteStep]]
    has_driver: bool = True


class Worker:
    """After `work`, the first worker of a team knows all that the others have found.

    Attributes:
        standings: Of the other workers, by index.
        unplayed: The entries of the last run's corpus that were not played, with their novelty.
        broken_routes: A sentence on each earlier route that no longer leads to its target.
        untried_routes: How many earlier routes and plays the budget did not allow.
    """

    def __init__(
        self, job: Job, mailbox: Mailbox, on_progress: Callable[[Progress], None] | None = None
    ) -> None:
        settings, runs = job.settings, job.corpus.runs if job.corpus else 0
        self.executor = (Executor if job.has_driver else AgentExecutor)(job.run, settings)
        random = Random(f"{job.run.seed or 0} {runs} {mailbox.index}")
        self.fuzzer = Fuzzer(self.executor, settings, random)
        self.effect = InputEffect(self.executor)
        self.standings: dict[int, Standing] = {}
        self.unplayed: dict[Playthrough, float] = {}
        self.broken_routes: list[str] = []
        self.untried_routes = 0
        self.is_interrupted = False
        self.started = monotonic()
        self._began = self.started  # The minutes count from the first tick.
        self.code = NewCode(self.executor.code_map, {})
        self.history = History(self.executor.code_map)
        self._job, self._mailbox, self._on_progress = job, mailbox, on_progress
        self._operating = (Operating if job.has_driver else Mashing)(self.fuzzer, self.effect)
        self._troubles = Troubles(self.fuzzer)
        self.fuzzer.objectives.append(self._troubles)
        trimmer = None
        if isinstance(self._operating, Operating):
            trimmer = self._operating.trimmer
            DeadEnds(self.fuzzer, self._operating)
            Leaks(self.fuzzer, self._operating)
        walking.plug_in(self.fuzzer, self.effect, job.has_driver)
        self._schedule = Schedule(self.fuzzer.stages)
        letter = "" if mailbox.size == 1 else f"_{mailbox.index + 1}"
        self._prover = Prover(self.fuzzer, job.folder, letter, trimmer)
        self._exchange = CandidateExchange(self.fuzzer.candidates, mailbox.index)
        ticks = settings.ticks or (inf if settings.minutes else DEFAULT_TICKS)
        self._budget = ticks if ticks == inf else ticks // mailbox.size
        self._seconds = 60 * settings.minutes if settings.minutes else inf
        self._deadline = inf  # in seconds since the start
        self._doing = ""
        self._shown_at = 0.0
        self._rounds = 0
        self._reserved_for = 0  # candidates
        self._noted_at = 0  # ticks
        self._shared_entries = 0
        self._foreign_entries: set[Entry] = set()

    @property
    def standing(self) -> Standing:
        executor = self.executor
        limits = {
            CRASHING: self._troubles.keeps_crashing,
            QUITTING: executor.short_lives >= _MOST_SHORT_LIVES,
            TOO_LONG: self.fuzzer.has_long_playthrough,
        }
        return Standing(
            executor.ticks,
            executor.counts,
            executor.stopped,
            executor.skipped | set(executor.setup.left_out),
            executor.log.ignored_sources,
            {path.name: why for path, why in executor.unwritten.items()},
            executor.unread_parameters,
            self.fuzzer.candidates.overflows,
            {name for name, is_met in limits.items() if is_met},
            self.effect.is_shown,
        )

    def work(self) -> None:
        """Ctrl-C ends the search, and what it has found is still confirmed."""
        with closing(self.executor):
            self._open()
            try:
                self._try_earlier()
                while self._search() and self._prove():
                    pass
                self._prove()
                self._end_exchange()
            except KeyboardInterrupt:
                self.is_interrupted = True
                _log.info("Confirming what was found. Press Ctrl-C again to skip that.")
                with suppress(KeyboardInterrupt):
                    self._prove_in_haste()
        self._note_history()

    def _open(self) -> None:
        executor, corpus = self.executor, self._job.corpus
        executor.limit = self._budget
        executor.restart()
        executor.heartbeat, self._began = self._beat, monotonic()
        self.history = History(executor.code_map)
        self.code = NewCode(executor.code_map, corpus.digests if corpus else {})
        self.fuzzer.feedbacks.append(self.code)
        self.fuzzer.add_entry(1)
        pressed, left_out = executor.setup.pressed, executor.setup.left_out
        if self._job.has_driver:
            _log.info("Pressing: %s.", ", ".join([*pressed, "keys, and all that is on the screen"]))
        if left_out:
            _log.info("Leaving out: %s.", ", ".join(left_out))

    def _try_earlier(self) -> None:
        """The first worker tries the routes and plays, and the last one the corpus."""
        job, fuzzer, mailbox = self._job, self.fuzzer, self._mailbox
        self._doing, self._deadline = "trying earlier routes", _SEARCH_SHARE * self._seconds
        routes = job.earlier_routes(self.executor.tick_rate)
        fuzzer.is_repeat = bool(routes or job.corpus)
        plays = list(job.plays)
        # A long route to a target may pass others on its way.
        for earlier in sorted(routes, key=lambda each: (each.kind != TARGET, -each.tick)):
            known = fuzzer.candidates.get(earlier.kind, earlier.cause)
            if mailbox.index or (known and known.confirmed):
                continue
            earlier.confirmed, earlier.recording, earlier.count = False, "", 1
            fuzzer.candidates.replace(earlier)
            self.broken_routes += filter(None, [self._prover.try_earlier(earlier)])
            self._troubles.collect(only_new=True)
            self.untried_routes += earlier.doubt == NO_TICKS
            if earlier.kind == TARGET and not earlier.confirmed and earlier.doubt != NO_TICKS:
                plays.append(earlier.route or ())
        for play in () if mailbox.index else plays:
            self._leave_reserve()
            self.untried_routes += not seeds.follow_route(fuzzer, play)
        if job.corpus and mailbox.index == mailbox.size - 1 and not self._is_sated:
            self._leave_reserve()
            ticks = _CORPUS_SHARE * min(self._budget, 10 * DEFAULT_TICKS)
            self.unplayed = seeds.follow_corpus(fuzzer, job.corpus, ticks)
            self._operating.adopt(self.unplayed)

    def _search(self) -> bool:
        """Returns whether it played at all."""
        executor, fuzzer = self.executor, self.fuzzer
        self._doing, self._deadline = "exploring", _SEARCH_SHARE * self._seconds
        began, idle_turns = executor.ticks, 0
        while idle_turns < _MOST_IDLE_TURNS and self._goes_on():
            self._leave_reserve()
            # A run that would have ended by now only lacks a sample that shows input to work.
            stage = self._operating if self._is_sated else self._schedule.choose()
            ticks, novelty, progress = executor.ticks, fuzzer.novelty, 0.0
            with suppress(OutOfTicks):
                progress = stage.run(_TURN)
            self._schedule.note(stage, executor.ticks - ticks, progress + fuzzer.novelty - novelty)
            with suppress(OutOfTicks):
                self.effect.compare()
            idle_turns = idle_turns + 1 if executor.ticks == ticks else 0
            self._note_history()
            while self._mailbox.size > 1 and executor.ticks >= (self._rounds + 1) * _ROUND:
                self._exchange_news()
        executor.end()
        self._troubles.collect()
        return executor.ticks > began

    def _prove(self, *, shortens: bool = True) -> bool:
        """Returns whether the search may go on, as for a target whose route has failed."""
        executor, candidates = self.executor, self.fuzzer.candidates
        self._doing, self._deadline = "confirming", self._seconds
        executor.limit = self._budget
        while unproven := candidates.unproven:
            findings = [each for each in unproven if each.kind != TARGET]
            candidate = min(findings, key=_length) if findings else max(unproven, key=_length)
            spare = self._budget - executor.ticks - sum(map(self._prover.cost, unproven))
            wanted = max(sum(map(self._prover.shortening_cost, unproven)), 1)
            share = min(spare, 2 * wanted) * self._prover.shortening_cost(candidate) / wanted
            self._prover.prove(candidate, share if shortens else -inf)
            self._troubles.collect(only_new=True)
        return self._goes_on()

    def _prove_in_haste(self) -> None:
        """After an interruption, which may have come in the midst of anything."""
        self._mailbox.interrupt()
        self.executor.close()
        self._troubles.collect()
        for candidate in self.fuzzer.candidates:
            if not (candidate.confirmed or candidate.doubt or self._exchange.is_foreign(candidate)):
                candidate.is_settled = False
        self._prove(shortens=False)
        self._end_exchange()

    @property
    def _is_sated(self) -> bool:
        return any(stage.is_sated for stage in self.fuzzer.stages)

    def _goes_on(self) -> bool:
        standing = self.standing
        has_effect = any(each.has_shown_effect for each in (standing, *self.standings.values()))
        if (self._is_sated and has_effect) or standing.limits & {CRASHING, QUITTING}:
            return False
        return monotonic() - self._began < _SEARCH_SHARE * self._seconds

    def _leave_reserve(self) -> None:
        """Keeps the ticks that it takes to prove all that has been found."""
        unproven, self._reserved_for = self.fuzzer.candidates.unproven, len(self.fuzzer.candidates)
        reserve: float = sum(map(self._prover.cost, unproven))
        if self._budget != inf:
            shortening = sum(map(self._prover.shortening_cost, unproven))
            reserve += min(shortening, _SHORTENING_SHARE * self._budget)
            self.executor.limit = self._budget - min(reserve, _MOST_RESERVED * self._budget)

    def _exchange_news(self) -> None:
        self._mailbox.send(self._rounds, self._gather_news())
        for news in self._mailbox.receive(self._rounds - 1, self._beat_while_waiting):
            self._absorb(news)
        self._rounds += 1

    def _end_exchange(self) -> None:
        self.executor.end()
        if self._mailbox.size == 1:
            return
        if not self.fuzzer.is_ending:
            self.fuzzer.is_ending = True
            self._mailbox.send(inf, self._gather_news())
        for news in () if self._mailbox.index else self._mailbox.receive(inf, self._show_progress):
            self._absorb(news)

    def _gather_news(self) -> News:
        entries = self.fuzzer.corpus[self._shared_entries :]
        self._shared_entries += len(entries)
        novelties = {e.playthrough: e.novelty for e in entries if e not in self._foreign_entries}
        return News(
            self._mailbox.index,
            self.standing,
            kept.to_parts(
                novelties | (self.unplayed if self.fuzzer.is_ending else {}), self.code.firsts
            ),
            self._exchange.share(),
            [stage.share() for stage in self.fuzzer.stages],
        )

    def _absorb(self, news: News) -> None:
        self.standings[news.sender] = news.standing
        self.code.absorb(news.standing.counts)
        self._exchange.absorb(news.sender, news.candidates)
        novelties = {}
        for part, playthrough in zip(news.entries, kept.to_playthroughs(news.entries), strict=True):
            self.code.firsts[playthrough] = set(part.functions)
            if part.novelty:
                novelties[playthrough] = part.novelty
        entries = [Entry(playthrough, "", novelty) for playthrough, novelty in novelties.items()]
        self.fuzzer.corpus += entries
        self._foreign_entries.update(entries)
        self._operating.adopt(novelties)
        for stage, shared in zip(self.fuzzer.stages, news.stages, strict=True):
            if shared is not None:
                stage.absorb(shared)

    def _beat(self) -> None:
        self._beat_while_waiting()
        if len(self.fuzzer.candidates) != self._reserved_for and self._doing == "exploring":
            self._leave_reserve()
        if self.executor.ticks - self._noted_at > _HISTORY_TICKS:
            self._note_history()
        # Shortening ends with the minutes, but what has been found is always proved.
        is_proof = self._doing == "confirming" and self.executor.is_recording
        if monotonic() - self._began > self._deadline and not is_proof:
            raise OutOfTicks

    def _beat_while_waiting(self) -> None:
        if self._mailbox.is_interrupted and not self.is_interrupted:
            raise KeyboardInterrupt
        self._show_progress()

    def _tally(self) -> Mapping[str, int]:
        return ChainMap(*(dict(stage.tally()) for stage in self.fuzzer.stages))

    def _note_history(self) -> int:
        """Returns the ticks of all workers."""
        others, self._noted_at = self.standings.values(), self.executor.ticks
        ticks = self.executor.ticks + sum(each.ticks for each in others)
        counts = sum((each.counts for each in others), self.executor.counts)
        self.history.note(ticks, counts, self._tally())
        return ticks

    def _show_progress(self) -> None:
        now = monotonic()
        if self._on_progress is None or now - self._shown_at < _PROGRESS_SECONDS:
            return
        self._shown_at, seconds = now, now - self._began
        findings = self.fuzzer.candidates.findings
        progress = Progress(
            self._doing,
            self._note_history(),
            seconds,
            findings=tuple(FindingSoFar(each.kind, each.message, each.scene) for each in findings),
            share=min(max(self.executor.ticks / max(self._budget, 1), seconds / self._seconds), 1),
            coverage=self.history.coverage,
            **self._tally(),
        )
        self._on_progress(progress)


def _length(candidate: Candidate) -> int:
    return candidate.tick
