"""Proposes shorter routes, and tidies one for a person to read."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from tickbridge.testing.driver.route import DEFAULT_TIMEOUT, Advance, RouteStep, Switch
from tickbridge.testing.driver.timing import least_ticks


def ending_at(route: Sequence[RouteStep], tick: int) -> list[RouteStep]:
    """With each run of waits as one, and with a last one up to that tick."""
    steps: list[RouteStep] = []
    for step in route:
        last = steps[-1] if steps else None
        if isinstance(step, Advance) and isinstance(last, Advance):
            end = max(step.tick, last.tick + last.ticks) + step.ticks
            steps[-1] = replace(last, ticks=end - last.tick)
        else:
            steps.append(step)
    if steps and isinstance(steps[-1], Advance):
        return [*steps[:-1], replace(steps[-1], ticks=max(tick - steps[-1].tick, 0))]
    end = steps[-1].tick + least_ticks(steps[-1]) if steps else 0
    return [*steps, Advance(tick=tick, ticks=0)] if tick > end else steps


def without(route: Sequence[RouteStep], left_out: Collection[int]) -> list[RouteStep]:
    """The steps after those with these indices come earlier. No key stays down by it."""
    steps: list[RouteStep] = []
    saved = 0
    held: set[tuple[str, str]] = set()
    for index, step in enumerate(route):
        is_release = isinstance(step, Switch) and not step.down and (step.device, step.name) in held
        if index not in left_out or is_release:
            steps.append(replace(step, tick=max(step.tick - saved, 0)))
            if isinstance(step, Switch):
                (held.add if step.down else held.discard)((step.device, step.name))
        if index in left_out and index + 1 < len(route):
            saved += max(route[index + 1].tick - step.tick, 0)
    return steps


def stretches(route: Sequence[RouteStep]) -> Iterator[range]:
    """The indices to leave out: all but the last steps, and then halves, quarters and so on."""
    length, kept = len(route), 1
    while kept < length / 2:
        yield range(length - kept)
        kept *= 3
    size = length // 2
    while size:
        yield from (range(start, min(start + size, length)) for start in range(0, length, size))
        size //= 2


def as_patient(route: Sequence[RouteStep], tick: int) -> list[RouteStep]:
    """Steps that did not use up their time-out get the usual one, which changes nothing."""
    steps = []
    for step, after in pairwise([*route, Advance(tick=tick, ticks=0)]):
        waited = after.tick - step.tick - least_ticks(step)
        is_early = hasattr(step, "timeout") and waited < step.timeout - 1
        steps.append(replace(step, timeout=DEFAULT_TIMEOUT) if is_early else step)
    return steps
