"""What a scenario whose policy is a recording takes from that, and which episodes it judges."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sized
from dataclasses import replace
from math import inf

from tickbridge.bridge.batch import Batch
from tickbridge.bridge.hub import Hub
from tickbridge.common.text import number
from tickbridge.errors import InputError
from tickbridge.recording.playback import Playback
from tickbridge.recording.recording import PERSON
from tickbridge.recording.replayer import as_recorded
from tickbridge.running.serving import Episode
from tickbridge.testing.driver.recorded_route import read_route, start_route
from tickbridge.testing.playtest.outcome import Check
from tickbridge.testing.playtest.scenario import Scenario


class RecordedPlay:
    """Follows the episodes under way, since the recording may end before they do.

    Attributes:
        scenario: With what it left open taken from the recording.
    """

    def __init__(self, scenario: Scenario, playback: Playback) -> None:
        self._playback = playback
        recording = self.recording = playback.recording
        self._input = read_route(recording) if PERSON in recording.parameters else None
        if self._input is None and next(recording.events(), None):
            raise InputError(
                f"{recording.path} has resets, commands or changes of parameters, which a policy "
                "cannot repeat. Check it with `tickbridge replay`, or make one with `tickbridge "
                "record`."
            )
        scenario = as_recorded(scenario, recording)
        self.scenario = replace(
            scenario,
            seed=(recording.seed or 0) if scenario.seed is None else scenario.seed,
            parameters={**recording.parameters, **scenario.parameters},
            steps=scenario.steps or playback.steps * scenario.instances,
        )
        self._open: dict[int, Episode] = {}  # by agent, so far
        self._recorded_ends: Counter[str] = Counter()
        for step in recording:
            for name, batch in step.batches.items():
                removed = batch.ended.gone & batch.ended.truncated  # as by closing the window
                self._recorded_ends[name] += int((~removed).sum()) * scenario.instances

    def begin(self, hub: Hub) -> None:
        """A person's input reaches the game as it did, beside what the agents made of it."""
        if self._input is not None:
            start_route(hub, self._input)

    def follow(self, batches: Mapping[str, Batch]) -> None:
        for name, batch in batches.items():
            for agent in batch.ended.agent_id.tolist():
                self._open.pop(agent, None)
            columns = (batch.agent_id.tolist(), batch.engine.tolist(), batch.reward.tolist())
            for agent, engine, reward in zip(*columns, strict=True):
                so_far = self._open.get(agent) or Episode(name, agent, engine, 0, 0, True, False)
                self._open[agent] = replace(
                    so_far, episode_return=so_far.episode_return + reward, length=so_far.length + 1
                )

    def overdue(self) -> list[Episode]:
        """Those under way that had ended by now when they were recorded."""
        agents = self._playback.overdue_agents()
        return [episode for agent, episode in self._open.items() if agent in agents]

    def unfinished(self, ended: Mapping[str, Sized]) -> Iterator[Episode]:
        """Those under way that count as truncated: they are overdue, or too few have `ended`.

        Others do not count: a person stops a moment into the episode after the one that mattered.
        """
        limit = self.scenario.episodes or inf
        counts = Counter({name: len(episodes) for name, episodes in ended.items()})
        overdue = {episode.agent_id for episode in self.overdue()}
        for episode in sorted(self._open.values(), key=lambda each: each.agent_id not in overdue):
            recorded = self._recorded_ends[episode.behavior] or inf
            wanted = limit if episode.agent_id in overdue else min(recorded, limit)
            if counts[episode.behavior] < wanted:
                counts[episode.behavior] += 1
                yield episode

    def check_end(self, title: str, within: float) -> Check:
        distance = self._playback.distance_from_end()
        if distance is None:
            return Check(title, "error", "No agent has a place. Give one a place, or drop the key.")
        text = f"{number(distance)} from the recorded end; expected at most {within:g}"
        return Check(title, "passed" if distance <= within else "failed", text)
