"""Where a tick's time goes."""

from dataclasses import dataclass

from tickbridge.bridge.hub import EngineInfo

# The first exchanges lay the segment out, load the policy and fill the caches.
_WARM_UP_EXCHANGES = 5


@dataclass(frozen=True)
class TickTime:
    """Seconds of a mean tick, ticks without a decision included. `sensors` is by behavior."""

    ticks: int
    game: float
    sensors: dict[str, dict[str, float]]
    transport: float
    policy: float


class Stopwatch:
    """Splits one engine's time, from its own totals and the hub's share of its waits."""

    def __init__(self) -> None:
        self._exchanges = 0
        self._start: EngineInfo | None = None
        self._latest: EngineInfo | None = None
        self._held = self._policy = 0.0
        self._unreported = (0.0, 0.0)

    def add(self, engine: EngineInfo, held_seconds: float, policy_seconds: float) -> None:
        """Takes the totals as an exchange began, and how long the hub and its policy then took."""
        self._exchanges += 1
        self._latest = engine
        if self._start is None or self._exchanges == _WARM_UP_EXCHANGES:
            self._start, self._held, self._policy = engine, 0.0, 0.0
        else:
            # The engine's totals have only now come to include its previous wait.
            self._held += self._unreported[0]
            self._policy += self._unreported[1]
        self._unreported = (held_seconds, policy_seconds)

    def tick_time(self) -> TickTime | None:
        """None until the engine has finished a tick."""
        start, latest = self._start, self._latest
        if start is None or latest is None or (ticks := latest.ticks - start.ticks) <= 0:
            return None
        sensors = {
            behavior: {
                name: (seconds - start.sensor_seconds.get(behavior, {}).get(name, 0.0)) / ticks
                for name, seconds in by_sensor.items()
            }
            for behavior, by_sensor in latest.sensor_seconds.items()
        }
        sensing = sum(sum(by_sensor.values()) for by_sensor in sensors.values())
        game = (latest.busy_seconds - start.busy_seconds) / ticks - sensing
        transport = (latest.wait_seconds - start.wait_seconds - self._held) / ticks
        return TickTime(ticks, max(game, 0.0), sensors, max(transport, 0.0), self._policy / ticks)
