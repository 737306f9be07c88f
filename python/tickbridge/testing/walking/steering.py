"""Plays the search's bursts through the driver, whose pilot steers in the game."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from tickbridge.testing.driver.route import Advance, MoveBy, RouteStep, Steer, Switch
from tickbridge.testing.driver.timing import least_ticks
from tickbridge.testing.walking.motion import USUAL_KEYS
from tickbridge.testing.walking.moves import Burst, Control
from tickbridge.testing.walking.trail import DECISIONS_PER_SECOND, Place, Sample, Trail

PREFIX = "tickbridge.walking."  # of the game's commands and events
HELD = f"{PREFIX}held"  # the event of a decision: its tick in the burst, and the controls
ARRIVED = f"{PREFIX}arrived"  # the event at the end of a `WalkTo`
MOST_CONTROLS = 40  # With the keys and the mouse, their bits fit in a double.

_COLUMNS = 10  # of a sample


class _Report(msgspec.Struct):
    scene: str
    dimensions: int
    areas: dict[str, Place]
    first_scene: str | None = None
    begun: int = 0
    has_failed: bool = False
    player: str = ""
    build: str = ""
    size: float = 0.0


def period_of(tick_rate: int) -> int:
    """The ticks of a decision, rounded as Godot does."""
    return max(int(tick_rate / DECISIONS_PER_SECOND + 0.5), 1)


def controls_of(actions: Iterable[str], keys: Iterable[str] = ()) -> list[Control]:
    controls = [Control("action", name) for name in actions] + [Control("key", key) for key in keys]
    return controls[:MOST_CONTROLS]


def usual_keys() -> list[Control]:
    return controls_of((), USUAL_KEYS)


def step_of(burst: Burst, period: int, most_ticks: float) -> Steer:
    ticks = min(burst.most_decisions * period, max(most_ticks, period))
    return Steer(plan=msgspec.json.encode(burst).decode(), ticks=int(ticks))


def read_trail(reply: Sequence[Any] | None, route: Any, tick: int, period: int) -> Trail:
    """From the value of a `Steer`, or of the command "describe". `None` stands for a lost game."""
    if reply is None:
        return Trail([Sample(None)], route, tick, period, is_over=True)
    report = msgspec.json.decode(reply[1], type=_Report)
    dimensions = report.dimensions
    rows = np.frombuffer(reply[0], np.float64).reshape(-1, _COLUMNS).tolist()
    floors = np.frombuffer(reply[2] if len(reply) > 2 else b"", np.float32).reshape(-1, 3)
    return Trail(
        [_read_sample(row, dimensions) for row in rows],
        route,
        tick,
        period,
        scene=report.scene,
        first_scene=report.scene if report.first_scene is None else report.first_scene,
        begun=report.begun,
        has_failed=report.has_failed,
        floors=floors[:, :dimensions].tolist(),
        areas=report.areas,
        player=report.player,
        build=report.build,
        size=report.size,
    )


def as_played(
    controls: Sequence[Control], told: Iterable[str], start: int, end: int | None, period: int
) -> tuple[list[RouteStep], int]:
    """The plain steps that do what the pilot did, and the tick at which they end.

    Args:
        told: The texts of its `HELD` events.
        end: `None` if the game was lost on the way.
    """
    changes = [(start + int(tick), int(bits)) for tick, bits in map(str.split, told)]
    if end is None:
        end = max((tick for tick, _ in changes), default=start) + period
    return [*switches(controls, [*changes, (end, 0)]), Advance(tick=end, ticks=0)], end


def switches(
    controls: Sequence[Control], changes: Iterable[tuple[int, int]]
) -> Iterator[RouteStep]:
    """From each tick on, those controls are held."""
    held = 0
    for tick, bits in changes:
        for index, (device, name) in enumerate(controls):
            if device == "look":
                if bits >> index & 1:
                    yield MoveBy(tick=tick, pixels=(float(name), 0.0), ticks=0)
            elif (bits ^ held) >> index & 1:
                yield Switch(tick=tick, device=device, name=name, down=bool(bits >> index & 1))
        held = bits


def cut_short(steps: Sequence[RouteStep], tick: int, end: int) -> list[RouteStep]:
    """The steps that begin before a tick, and then the release of what they have pressed.

    A step that takes time is not cut. All of them end at `end`.
    """
    kept = [step for step in steps if step.tick < tick]
    if kept and not isinstance(kept[-1], Switch | MoveBy | Advance):
        tick = steps[len(kept)].tick if len(kept) < len(steps) else end
    elif kept:
        tick = max(tick, kept[-1].tick + least_ticks(kept[-1]))
    tick = min(tick, end)
    last = {(step.device, step.name, step.pad): step for step in kept if isinstance(step, Switch)}
    releases = [
        msgspec.structs.replace(step, tick=tick, down=False) for step in last.values() if step.down
    ]
    return [*kept, *releases, Advance(tick=tick, ticks=0)]


def _read_sample(row: list[float], dimensions: int) -> Sample:
    body, camera = row[3:5]
    flags, outside, progress, life, held = map(int, row[5:])
    place = tuple(row[:dimensions]) if flags & 1 else None
    on_floor, is_held, is_captured = bool(flags & 2), bool(flags & 4), bool(flags & 8)
    return Sample(
        place, held, on_floor, outside, progress, life, is_held, is_captured, body, camera
    )
