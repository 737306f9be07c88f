"""Opens a game for a scripted test."""

import inspect
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tickbridge.common.validation import Texts, check_keys, checked
from tickbridge.running.launcher.launch import describe_launch, launch
from tickbridge.testing.coverage.collector import Collector
from tickbridge.testing.driver.route import DEFAULT_TIMEOUT, Ticks
from tickbridge.testing.scripted.game import Game
from tickbridge.testing.scripted.session import GameSession
from tickbridge.testing.scripted.warm_start import WarmStart

__tracebackhide__ = True

_FAILURES = "tickbridge-failures"


def open_game(
    game: str | os.PathLike[str],
    *,
    drawn: bool = False,
    wait_ticks: int = DEFAULT_TIMEOUT,
    failures: str | os.PathLike[str] = _FAILURES,
    coverage: str | os.PathLike[str] | None = None,
    covered_addons: Sequence[str] = (),
    **options: Any,
) -> Game:
    """Launches a Godot project, one of its scenes or its debug export, and stops it at tick 0.

    Args:
        drawn: Give it a renderer, so that a screenshot needs no second game.
        wait_ticks: How long an action or `expect` waits, unless it is given a `timeout`.
        failures: The folder in which a failure leaves its page and its recording.
        coverage: An LCOV file, to which the game's coverage is added as it closes.
        covered_addons: The folders of res://addons/ that count in the coverage.
        options: Those of `tickbridge.launch`, such as `seed`, `scene`, `show` and `saves`.

    Raises:
        InputError: The game cannot be launched or operated.
        GameAssertionError: One of its scripts had an error as it started.
    """
    return open_warm(
        None,
        game,
        drawn=drawn,
        wait_ticks=wait_ticks,
        failures=failures,
        coverage=coverage,
        covered_addons=covered_addons,
        **options,
    )


def open_warm(
    warm_start: WarmStart | None,
    game: str | os.PathLike[str],
    *,
    drawn: bool = False,
    wait_ticks: int = DEFAULT_TIMEOUT,
    failures: str | os.PathLike[str] = _FAILURES,
    coverage: str | os.PathLike[str] | None = None,
    covered_addons: Sequence[str] = (),
    **options: Any,
) -> Game:
    """`open_game`, for a caller that outlives its games, and closes `warm_start` after them."""
    _, *keywords = inspect.signature(launch).parameters.values()
    defaults = {keyword.name: keyword.default for keyword in keywords}
    check_keys(
        options,
        [*defaults, "drawn", "wait_ticks", "failures", "coverage", "covered_addons"],
        "open_game",
    )
    options = defaults | options
    del options["profile"]
    on_output = options.pop("on_output")
    addons = checked(Texts, covered_addons, "covered_addons")
    run = replace(describe_launch(game, **options), covered_addons=addons)
    own = None if coverage is None else Collector(coverage)
    collectors = [each for each in (own, Collector.of_tests) if each]
    for collector in collectors:
        run = collector.counting(run)

    def collect() -> None:
        for collector in collectors:
            collector.add(session.driver.hub.coverage)
        if own:
            own.append()

    session = GameSession(
        run,
        drawn=drawn,
        timeout=checked(Ticks, wait_ticks, "wait_ticks"),
        failures=Path(failures),
        on_output=on_output,
        warm_start=None if collectors else warm_start,  # A start is counted for each game.
    )
    session.call_when_closed(collect)
    try:
        session.check_faults("As it started")
    except BaseException as failure:
        session.close(failure)
        raise
    return Game(session)
