"""Fills the corpus from plays that are known: an earlier run's, a person's and broken routes."""

from collections.abc import Sequence
from contextlib import suppress

from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.explore.executor import OutOfTicks
from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.kept import KeptCorpus, to_playthroughs
from tickbridge.testing.explore.playthrough import START, Playthrough, least_end
from tickbridge.testing.explore.shortening import ending_at

_PIECE = 60  # ticks of a route that are judged at once
_ENTRY_EVERY = 600  # ticks of a route, whether or not anything in them is new
_END_OF_A_ROUTE = 20.0  # its novelty


def follow_route(fuzzer: Fuzzer, route: Sequence[RouteStep]) -> bool:
    """Returns False if the budget did not allow all of it."""
    pieces: list[list[RouteStep]] = []
    for step in route:
        if not pieces or step.tick - pieces[-1][0].tick >= _PIECE:
            pieces.append([])
        pieces[-1].append(step)
    executor, entered_at = fuzzer.executor, 0
    try:
        fuzzer.return_to(START)
        for piece in pieces:
            if fuzzer.execute(*piece).is_over:
                return True
            if executor.tick - entered_at >= _ENTRY_EVERY:
                entered_at = fuzzer.add_entry(1).playthrough.tick
        fuzzer.execute(*ending_at([], least_end(route) + _PIECE))
    except OutOfTicks:
        return False
    if not executor.is_over:
        fuzzer.add_entry(_END_OF_A_ROUTE)
    return True


def follow_corpus(fuzzer: Fuzzer, kept: KeptCorpus, ticks: float) -> dict[Playthrough, float]:
    """Plays it again for at most so many ticks, changed code first.

    Returns the entries that were left, each with its novelty.
    """
    executor = fuzzer.executor
    deadline = executor.ticks + ticks
    changed = executor.code_map.changed_since(kept.digests)
    functions, scripts = {each.id for each in changed}, {each.script for each in changed}
    earlier = dict(zip(to_playthroughs(kept.parts), kept.parts, strict=True))

    def urgency(playthrough: Playthrough) -> tuple[bool, bool, float]:
        part = earlier[playthrough]
        is_near = any(name.rpartition(":")[0] in scripts for name in part.functions)
        return not functions.isdisjoint(part.functions), is_near, part.novelty

    # By the earlier playthrough: the same in today's game, or None where that has broken.
    played: dict[Playthrough, Playthrough | None] = {START: START}
    entries = sorted((each for each in earlier if earlier[each].novelty), key=urgency, reverse=True)
    for entry in entries:
        way = [entry]
        while way[-1] not in played:
            way.append(way[-1].before or START)
        base = played[way[-1]]
        if len(way) == 1 or base is None:
            continue
        if executor.ticks + executor.cost_of_return(base) + entry.tick - way[-1].tick > deadline:
            continue
        with suppress(OutOfTicks):
            is_there = fuzzer.return_to(base)
            for part in reversed(way[:-1]):
                is_there = is_there and _follow(fuzzer, part, earlier[part].novelty)
                played[part] = executor.playthrough if is_there else None
    return {each: earlier[each].novelty for each in entries if each not in played}


def _follow(fuzzer: Fuzzer, part: Playthrough, novelty: float) -> bool:
    execution, found = fuzzer.attempt(*ending_at(part.steps, part.tick))
    if not execution.is_over and (found or (novelty and not execution.failed)):
        fuzzer.add_entry(found or 1)
    fuzzer.executor.keep()
    return not (execution.is_over or execution.failed)
