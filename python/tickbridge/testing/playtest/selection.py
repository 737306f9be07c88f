"""Chooses the episodes that a scenario judges, and the samples of stats that go with them.

The episodes that have ended by some moment are mostly short ones. So episodes are chosen as they
start, when their length is still unknown, and are then followed to their end.
"""

import sys
from collections.abc import Callable, Mapping

from tickbridge.bridge.batch import Batch
from tickbridge.bridge.hub import Hub
from tickbridge.bridge.hub.info import Stat, add_stats
from tickbridge.errors import EngineLostError
from tickbridge.running.serving import Episode
from tickbridge.running.serving.tally import Tally
from tickbridge.testing.playtest.samples import Samples, without
from tickbridge.testing.playtest.scenario import Scenario


class _Chosen(Tally):
    """A tally whose limit can be set during the run."""

    @property
    def running(self) -> Mapping[int, int]:
        """The engine of each agent whose episode is chosen and under way."""
        return self._running

    def close(self, *, waits: bool) -> None:
        """Takes no more episodes. Unless it `waits`, those under way are given up too."""
        if not waits:
            self._running.clear()
        self._limit, self.enrolling = self.episodes + len(self._running), False


class JudgedEpisodes:
    """Each behavior's first `episodes` to start, or all that start within the first `steps`.

    Args:
        on_episode: Gets each chosen episode when it has ended.

    Attributes:
        passed_over: How many were under way at `steps`, and were not waited for because no
            expectation depends on them.
    """

    def __init__(self, scenario: Scenario, hub: Hub, on_episode: Callable[[Episode], None]) -> None:
        self.passed_over = 0
        self._scenario, self._hub, self._on_episode = scenario, hub, on_episode
        self._tallies: dict[str, _Chosen] = {}
        # A recording has nothing more to play after its steps.
        self._steps_left = None if scenario.recording else scenario.steps
        self._stats_at_steps: dict[str, Stat] | None = None
        self._continuing: set[str] = set()  # behaviors that ended no episode within the steps
        self._tied: dict[str, Stat] = {}
        self._removed: dict[int, int] = {}  # by engine: chosen agents gone since its last decision
        # By engine, its samples of no episode: up to the start of the first episode that is not
        # chosen, and up to the end of the last one that is.
        self._untied_before_others: dict[int, dict[str, Stat]] = {}
        self._untied_at_last_end: dict[int, dict[str, Stat]] = {}

    @property
    def is_past_steps(self) -> bool:
        return self._stats_at_steps is not None

    @property
    def under_way(self) -> int:
        return sum(len(tally.running) for tally in self._tallies.values())

    def follow(self, batches: Mapping[str, Batch]) -> None:
        """Call it for each exchange, before the answer."""
        if self._removed:
            for batch in batches.values():
                for engine in batch.engine.tolist():
                    self._removed.pop(engine, None)
        for name, batch in batches.items():
            tally = self._tallies.get(name) or self._add_tally(name)
            if len(batch.ended):
                has_stats = self._scenario.judges_stats
                tally.finish(batch.ended, self._hub.stats_of(batch.ended) if has_stats else ())
            if 1 in batch.first.tobytes():
                self._enrol(tally, batch)
        if self._steps_left is not None and not self.is_past_steps:
            self._steps_left -= sum(map(len, batches.values()))
            if self._steps_left <= 0:
                self._close()

    def forget_engine(self, error: EngineLostError) -> None:
        for tally in self._tallies.values():
            tally.forget_engine(error.engine)

    def count_cut_off(self) -> int:
        """How many chosen episodes ended only because their game quit. Ask after the run."""
        return sum(count for engine, count in self._removed.items() if self._has_quit(engine))

    def samples(self) -> dict[str, Samples]:
        """By stat. The hub must tie stats to episodes."""
        certain, doubtful = dict(self._tied), dict[str, Stat]()
        for engine, untied in self._hub.untied_stats.items():
            before = self._untied_before_others.get(engine, untied)
            add_stats(certain, before)
            add_stats(doubtful, without(self._untied_at_last_end.get(engine, {}), before))
        at_steps = self._stats_at_steps or {}
        if self._continuing:  # With no episodes to go by, their samples are those of the steps.
            certain = at_steps | certain
        return {
            name: Samples(
                certain.get(name), doubtful.get(name), at_steps.get(name), self.is_past_steps
            )
            for name in {**certain, **doubtful}
        }

    def _add_tally(self, name: str) -> _Chosen:
        limit = 0 if self.is_past_steps else self._scenario.episodes or sys.maxsize
        self._tallies[name] = _Chosen(name, limit, self._add_episode)
        return self._tallies[name]

    def _add_episode(self, episode: Episode) -> None:
        engine = episode.engine
        add_stats(self._tied, episode.stats)
        if engine in self._untied_before_others:
            self._untied_at_last_end[engine] = self._hub.untied_stats.get(engine, {})
        if episode.gone and episode.truncated:
            self._removed[engine] = self._removed.get(engine, 0) + 1
        self._on_episode(episode)

    def _enrol(self, tally: _Chosen, batch: Batch) -> None:
        if tally.enrolling:
            tally.enrol(batch)
        if tally.enrolling or not self._scenario.judges_stats:
            return
        agents, engines = batch.agent_id[batch.first], batch.engine[batch.first]
        for agent, engine in zip(agents.tolist(), engines.tolist(), strict=True):
            if agent not in tally.running and engine not in self._untied_before_others:
                self._untied_before_others[engine] = self._hub.untied_stats.get(engine, {})

    def _close(self) -> None:
        self._stats_at_steps = self._hub.stats
        for name, tally in self._tallies.items():
            has_episodes = tally.episodes > 0
            is_judged = name in self._scenario.judged_behaviors
            waits = is_judged or (self._scenario.judges_stats and has_episodes)
            if not waits:
                self.passed_over += len(tally.running)
            if not (waits or has_episodes):
                self._continuing.add(name)
            tally.close(waits=waits)

    def _has_quit(self, engine: int) -> bool:
        """Its last rows come before its goodbye."""
        if all(each.index != engine for each in self._hub.engines):
            return True
        try:
            self._hub.commands(engine=engine)
        except EngineLostError:
            return True
        return False
