"""What games report beside their rows: events, episodes' stats, groups' totals and decisions."""

import logging
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from tickbridge.bridge.batch import Batch, Decider, Decisions, Ended, GroupTotal
from tickbridge.bridge.hub.engine import Engine, LeftRows
from tickbridge.bridge.hub.info import Event, Stat, add_sample, add_stats
from tickbridge.bridge.hub.observer import Observer
from tickbridge.bridge.hub.settings import Settings
from tickbridge.bridge.transport.messages import Message, ProtocolViolation, bounded, field, records

_SAMPLE = np.dtype([("episode", "<i8"), ("stat", "<u8"), ("value", "<f8")])
_GROUP_TOTAL = np.dtype([("episode", "<i8"), ("total", "<f8"), ("group", "<i4"), ("ended", "<u4")])
_MOST_LOGGED = 50  # different events

_log = logging.getLogger("tickbridge")


class Journal:
    """Holds each report back until the `receive` that it belongs with.

    Attributes:
        has_news: `turn_over` has something to do.
        groups: These and `decisions` are of the last `receive`.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.observer: Observer | None = None
        self.has_news = settings.episode_stats
        self.groups: list[GroupTotal] = []
        self.decisions: list[Decisions] = []
        self._next_groups: list[GroupTotal] = []
        self._next_decisions: list[Decisions] = []
        self._ended_stats: dict[tuple[int, int], dict[str, Stat]] = {}
        self._untied: dict[int, dict[str, Stat]] = defaultdict(dict)  # by engine
        self._logged: set[tuple[str, str]] = set()

    def hear_event(self, engine: Engine, message: Message) -> None:
        position = field(message, "position", list)
        if len(position) not in (0, 2, 3) or not all(isinstance(x, float | int) for x in position):
            raise ProtocolViolation("an event's position is not 0, 2 or 3 numbers")
        event = Event(
            kind=field(message, "kind", str),
            text=field(message, "text", str),
            source=field(message, "source", str),
            position=tuple(map(float, position)),
            in_callback=field(message, "in_callback", bool),
            count=bounded(message.get("count"), "an event's count", 1, 2**32),
            engine=engine.index,
            tick=field(message, "tick", int),
        )
        (self._settings.on_event or self._log_once)(event)

    def hear_samples(self, engine: Engine, message: Message) -> None:
        untied = self._untied[engine.index]
        for episode, stat, value in records(message, _SAMPLE):
            bounded(stat, "a sample's stat", 0, len(engine.stat_names) - 1)
            totals = engine.episode_stats.setdefault(episode, {}) if episode else untied
            add_sample(totals, engine.stat_names[stat], value)

    def hear_groups(self, engine: Engine, message: Message) -> None:
        engine.group_totals += [
            GroupTotal(engine.index, group, episode, total, bool(ended))
            for episode, total, group, ended in records(message, _GROUP_TOTAL)
        ]

    def collect(self, engine: Engine, is_current: bool = True) -> None:
        """Call it once the engine has rung again. What came before a reset is not current."""
        self.has_news = True
        if is_current:
            self._next_groups += engine.group_totals
        for left in engine.left_rows:
            decisions = _read_decisions(left)
            self._next_decisions.append(decisions)
            if self.observer:
                self.observer.decided(left.rows, decisions)
        engine.group_totals, engine.left_rows = [], []

    def part_with(self, engine: Engine) -> None:
        self.collect(engine)
        if not self._settings.episode_stats:
            add_stats(self._untied[engine.index], engine.stats())

    def forget_episodes(self, engines: list[Engine]) -> None:
        self._next_groups = []
        for engine in engines:
            engine.episode_stats.clear()

    def turn_over(self, engines: Mapping[int, Engine], batches: Mapping[str, Batch]) -> None:
        self.groups, self._next_groups = self._next_groups, []
        self.decisions, self._next_decisions = self._next_decisions, []
        self.has_news = bool(self.groups or self.decisions or self._settings.episode_stats)
        if self._settings.episode_stats:
            self._ended_stats = {
                (index, episode): engines[index].episode_stats.pop(episode, {})
                for batch in batches.values()
                for index, episode in _episodes_of(batch.ended)
                if index in engines
            }

    def stats_of(self, ended: Ended) -> list[dict[str, Stat]]:
        return [dict(self._ended_stats.get(key, {})) for key in _episodes_of(ended)]

    def untied_stats(self, engines: Mapping[int, Engine]) -> dict[int, dict[str, Stat]]:
        totals = {index: dict(stats) for index, stats in self._untied.items()}
        if not self._settings.episode_stats:
            for index, engine in engines.items():
                add_stats(totals.setdefault(index, {}), engine.stats())
        return totals

    def _log_once(self, event: Event) -> None:
        key = (event.kind, event.source or event.text)
        if key in self._logged or len(self._logged) > _MOST_LOGGED:
            return
        self._logged.add(key)
        if len(self._logged) > _MOST_LOGGED:
            _log.warning(
                "The game has reported over %d different events, and no more are logged. In "
                "Python, hub.on_event gets them all.",
                _MOST_LOGGED,
            )
        else:
            _log.warning("Engine %d, %s: %s", event.engine, event.kind.replace("_", " "), event)


def _episodes_of(ended: Ended) -> list[tuple[int, int]]:
    return list(zip(ended.engine.tolist(), ended.episode.tolist(), strict=True))


def _read_decisions(left: LeftRows) -> Decisions:
    rows, places = left.rows, left.places
    decider = np.minimum(rows.decider[places], np.uint8(Decider.NOBODY.value))
    continuous, discrete = rows.continuous[places], rows.discrete[places]
    continuous[decider == Decider.NOBODY.value] = discrete[decider == Decider.NOBODY.value] = 0
    table = rows.table
    return Decisions(table.name, table.engine, left.agent_id, decider, continuous, discrete)
