"""The assertions with which `explore` ends the test of a dead end or a leak."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import msgspec

from tickbridge.testing.driver import census, route
from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.scripted.game import Game
from tickbridge.testing.scripted.session import GameSession
from tickbridge.testing.scripted.writing import _literal, _spell_steps

__tracebackhide__ = True

PATIENCE = 120  # seconds, in which a screen may end by itself
_USUAL_KEYS = ("Escape", "Enter", "Space")
_HOLDING_SECONDS = 2
_PAUSE_TICKS = 20
_LOOKS = 24  # during the wait


def list_ways_out(
    points: Sequence[tuple[float, float]], actions: Sequence[str], keys: Sequence[str], rate: int
) -> Iterator[list[RouteStep]]:
    """What a person would try: each point, action and key, long presses, and waiting."""
    controls: list[tuple[route.Device, str]] = [("action", action) for action in actions]
    controls += [("key", key) for key in dict.fromkeys([*_USUAL_KEYS, *keys])]
    pause, held = route.Advance(ticks=_PAUSE_TICKS), _HOLDING_SECONDS * rate
    clicks = (
        route.Click(position=point, button=button)
        for button in ("left", "right")
        for point in points
    )
    presses = (route.Hold(device=device, name=name, ticks=2) for device, name in controls)
    holds = (route.Hold(device="key", name=key, ticks=held) for key in _USUAL_KEYS)
    long_click = route.Click(position=points[-1], ticks=held)
    yield from ([step, pause] for step in chain(clicks, presses, holds, [long_click]))
    for _ in range(_LOOKS):
        yield [route.Advance(ticks=PATIENCE * rate // _LOOKS)]


def expect_way_out(game: Game, *, actions: Sequence[str] = (), keys: Sequence[str] = ()) -> None:
    """Fails unless a click, an action, a key or time leads to another screen, or quits the game."""
    session, screen = _session_of(game), game.screen()
    points = [node.point for node in screen.nodes if node.inputs and node.point]
    points += [(1.0, 1.0), (screen.size[0] / 2, screen.size[1] / 2)]
    before = _identify_screen(session)
    session.awaits_quit = True
    with session.grouping("expect_way_out()"):
        for steps in list_ways_out(points, actions, keys, session.driver.tick_rate):
            session.driver.perform(*steps)
            if _identify_screen(session) != before:
                return
    if not session.loss:
        raise session.fail(
            f"expect_way_out(): no click, action or key left this screen, nor did {PATIENCE} s "
            "of waiting."
        )


def expect_no_leak(game: Game, repeat: Callable[[], None]) -> None:
    """Calls `repeat` for two minutes of play, and fails if nodes grow all that time."""
    session = _session_of(game)
    with session.grouping("expect_no_leak()"):
        growth = _measure_growth(game, repeat)
    if growth:
        raise session.fail(f"expect_no_leak(): {growth.describe(census.SECONDS)}")


def spell_way_out(actions: Sequence[str], keys: Sequence[str]) -> list[str]:
    """The last lines of a test, as for `with_ending`."""
    given = {"actions": list(actions), "keys": [key for key in keys if key not in _USUAL_KEYS]}
    options = "".join(f", {key}={_literal(names)}" for key, names in given.items() if names)
    return [f"expect_way_out(game{options})"]


def spell_no_leak(loop: Sequence[RouteStep]) -> list[str]:
    """The same. The steps follow one another at once."""
    body = [f"    {line}" for line in _spell_steps(loop, quits=False)]
    return ["", "def repeat():", *body, "", "expect_no_leak(game, repeat)"]


def with_ending(source: str, ending: Sequence[str]) -> str:
    """Adds lines to the test that `spell_test` has written. The last calls an assertion of here."""
    if not ending:
        return source
    head, start, body = source.partition("\n\ndef test_")
    lines = "".join(f"    {line}".rstrip() + "\n" for line in ending)
    return f"{head}\nfrom {__name__} import {ending[-1].partition('(')[0]}\n{start}{body}{lines}"


def _measure_growth(game: Game, repeat: Callable[[], None]) -> census.Growth | None:
    session, growth = _session_of(game), None
    repeat()
    began, censuses = game.tick, [_take_census(session, marks=True)]
    ticks = census.SECONDS * session.driver.tick_rate
    for window in range(1, census.WINDOWS + 1):
        while (tick := game.tick) < began + ticks * window // census.WINDOWS:
            repeat()
            if game.tick == tick:
                game.step()
        censuses.append(_take_census(session))
        if (growth := census.find_growth(censuses)) is None:
            break
    return growth


def _session_of(game: Game) -> GameSession:
    return game._session


def _take_census(session: GameSession, marks: bool = False) -> census.Census:
    return msgspec.convert(session.driver.call(census.COMMAND, marks), census.Census)


def _identify_screen(session: GameSession) -> object:
    screen = session.driver.list_screen()
    usable = {node.path for node in screen.nodes if node.inputs and not node.obstacle}
    return screen.scene, screen.captured, _take_census(session).paused, usable
