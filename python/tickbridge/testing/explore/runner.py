"""`explore`: opens the engines, runs a session, and keeps what it found."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from tickbridge.common.output_folder import OutputFolder
from tickbridge.errors import InputError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore.agent import routes
from tickbridge.testing.explore.agent.game import ExploredGame
from tickbridge.testing.explore.agent.judge import Judge
from tickbridge.testing.explore.agent.session import Session
from tickbridge.testing.explore.folder import LEVEL, RECORDINGS, RESULTS, ROUTES, open_folder
from tickbridge.testing.explore.progress import Progress
from tickbridge.testing.explore.results import Exploration
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.maps import Heat

_log = logging.getLogger("tickbridge")


def explore(
    run: RunSpec,
    settings: ExploreSettings,
    out: Path,
    on_progress: Callable[[Progress], None] | None = None,
) -> Exploration:
    """Explores on `run.instances` engines. Ctrl-C ends the search, and keeps what it found.

    Args:
        out: The folder for results.json, routes.json and the recordings. The routes that an
            earlier run left there are tried first, and at the end its results are replaced.

    Raises:
        InputError: The game cannot be launched, it is not clear which node is the player, or
            somebody else's file is in the way of the results.
    """
    if settings.ticks and settings.minutes:
        raise InputError("Give either ticks or minutes to explore for, not both.")
    saved = routes.read_routes(out / ROUTES)
    saves = routes.digest_saves(run.saves)
    folder = open_folder(out)
    folder.require_free(RESULTS, ROUTES)
    games = [ExploredGame(run, settings) for _ in range(run.instances)]
    heat: dict[int, Heat] = defaultdict(Heat)  # by stage
    with folder, TemporaryDirectory(prefix="tickbridge-explore-") as scratch:
        with ExitStack() as stack:
            _log.addFilter(_is_news)
            stack.callback(_log.removeFilter, _is_news)
            for game in games:
                stack.callback(game.close)
                game.open()
            _announce_actions(games[0])
            session = Session(
                games, settings, Path(scratch), lambda stage, at: heat[stage].add(at), on_progress
            )
            level = Path(scratch, LEVEL)
            fits = saved and _fits(saved, games[0].run, saves)
            interrupted = _play(session, games[0], saved if fits else None, level)
        judge = Judge(session, games, settings, heat, level, interrupted)
        found = _routes_of(session, games[0], saves)
        is_cut_short = interrupted or session.untried_routes
        kept = saved if saved and is_cut_short and len(saved.routes) > len(found.routes) else found
        try:
            return _save(folder, judge, kept)
        except InputError as error:
            return replace(judge.result({}), unsaved=str(error))


def _is_news(record: logging.LogRecord) -> bool:
    """Each attempt starts an engine, which is nothing to tell of."""
    return record.levelno > logging.INFO or record.module != "roster"


def _announce_actions(game: ExploredGame) -> None:
    if game.has_added_agent:
        _log.info("Pressing: %s.", ", ".join([*game.pressed, "buttons on the screen"]))
    if game.left_out:
        _log.info("Leaving out: %s.", ", ".join(game.left_out))


def _fits(saved: routes.SavedRoutes, run: RunSpec, saves: str) -> bool:
    fits = (saved.scene, saved.seed, saved.saves) == (run.scene or "", run.seed, saves)
    if not fits:
        _log.info("The earlier routes are for another scene, seed or saves, so they are not tried.")
    return fits


def _play(
    session: Session, game: ExploredGame, saved: routes.SavedRoutes | None, level: Path
) -> bool:
    """Returns whether it was interrupted."""
    try:
        if saved:
            session.search.archive.size = max(saved.cell_size, 0)
            session.try_earlier(routes.fitting_routes(saved, game.pressed, game.controls))
        session.explore()
        if game.has_added_agent and session.search.first_sight is not None:
            session.record_level(level)
    except KeyboardInterrupt:
        _log.info("Confirming what was found. Press Ctrl-C again to skip that.")
        with suppress(KeyboardInterrupt):
            session.prove_in_haste()
        return True
    return False


def _routes_of(session: Session, game: ExploredGame, saves: str) -> routes.SavedRoutes:
    return routes.SavedRoutes(
        routes.VERSION,
        game.run.scene or "",
        game.run.seed or 0,
        game.pressed,
        game.controls.sizes,
        session.search.archive.size,
        [routes.route_of(lead) for lead in session.leads if lead.confirmed],
        saves,
    )


def _save(folder: OutputFolder, judge: Judge, found: routes.SavedRoutes) -> Exploration:
    places = {}
    for recording in judge.recordings:
        name = folder.free_name(f"{RECORDINGS}/{recording.name}")
        folder.write(name, recording.read_bytes())
        places[recording] = folder.path / name
    result = judge.result(places)
    folder.write(RESULTS, json.dumps(result.to_json(), indent=1).encode())
    folder.write(ROUTES, msgspec.json.encode(found))
    folder.publish()
    return result
