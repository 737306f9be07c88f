"""`explore`: opens the engines, runs a session, and keeps what it found."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from math import dist
from pathlib import Path
from time import monotonic

import msgspec

from tickbridge.common.text import command_line, counted
from tickbridge.errors import InputError
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore import routes
from tickbridge.testing.explore.game import Game
from tickbridge.testing.explore.leads import MAX_FINDINGS_OF_A_KIND, MAX_TARGETS, Lead
from tickbridge.testing.explore.results import Exploration, Finding, Target
from tickbridge.testing.explore.session import Progress, Session
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.explore.walk import Place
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
            earlier run left there are tried first, and its other results are replaced.

    Raises:
        InputError: The game cannot be launched, or it is not clear which node is the player.
    """
    if settings.ticks and settings.minutes:
        raise InputError("Give either ticks or minutes to explore for, not both.")
    saved = routes.read_routes(out / "routes.json")
    recordings = out / "recordings"
    try:
        recordings.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {recordings}: {error.strerror}.") from error
    games = [Game(run, settings) for _ in range(run.instances)]
    heat: dict[int, Heat] = defaultdict(Heat)  # by stage
    with ExitStack() as stack:
        _log.addFilter(_is_news)
        stack.callback(_log.removeFilter, _is_news)
        for game in games:
            stack.callback(game.close)
            game.open()
        _announce_actions(games[0])
        _remove_earlier_results(out)
        session = Session(
            games, settings, recordings, lambda stage, place: heat[stage].add(place), on_progress
        )
        interrupted = False
        try:
            if not (saved and _try_earlier(session, saved, games[0])):
                session.explore()
        except KeyboardInterrupt:
            interrupted = True
            _log.info("Confirming what was found. Press Ctrl-C again to skip that.")
            with suppress(KeyboardInterrupt):
                session.prove_in_haste()
        level = None
        is_drawable = games[0].has_added_agent and session.search.first_sight is not None
        if is_drawable and not interrupted:
            level = recordings / "0-level.tbrec"
            session.record_level(level)
    result = _gather(session, games, settings, heat, level, interrupted)
    (out / "results.json").write_text(json.dumps(result.to_json(), indent=1), encoding="utf-8")
    _save_routes(out / "routes.json", session, games[0], saved if interrupted else None)
    return result


def _is_news(record: logging.LogRecord) -> bool:
    """Each proof starts an engine, which is nothing to tell of."""
    return record.levelno > logging.INFO or record.module != "roster"


def _announce_actions(game: Game) -> None:
    if game.has_added_agent:
        _log.info("Pressing: %s.", ", ".join([*game.pressed, "buttons on the screen"]))
    if game.left_out:
        _log.info(
            "Leaving out: %s. Choose with --action or --skip-action.", ", ".join(game.left_out)
        )


def _remove_earlier_results(out: Path) -> None:
    """Only the files that the earlier results name, so that nobody else's are lost."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = json.loads((out / "results.json").read_text("utf-8"))
        for each in earlier["targets"] + earlier["findings"]:
            if each["recording"]:
                (out / "recordings" / Path(each["recording"]).name).unlink(missing_ok=True)
        (out / "results.json").unlink()


def _try_earlier(session: Session, saved: routes.SavedRoutes, game: Game) -> bool:
    if (saved.scene, saved.seed) != (game.run.scene or "", game.run.seed):
        _log.info("The earlier routes are for another scene or seed, so they are not tried.")
        return False
    session.search.archive.size = max(saved.cell_size, 0)
    return session.try_earlier(routes.fitting_routes(saved, game.pressed, game.controls))


def _save_routes(
    path: Path, session: Session, game: Game, untried: routes.SavedRoutes | None
) -> None:
    found = [routes.route_of(lead) for lead in session.leads if lead.confirmed]
    if untried and len(untried.routes) > len(found):
        return
    saved = routes.SavedRoutes(
        routes.VERSION,
        game.run.scene or "",
        game.run.seed or 0,
        game.pressed,
        game.controls.sizes,
        session.search.archive.size,
        found,
    )
    path.write_bytes(msgspec.json.encode(saved))


def _gather(
    session: Session,
    games: list[Game],
    settings: ExploreSettings,
    heat: dict[int, Heat],
    level: Path | None,
    interrupted: bool,
) -> Exploration:
    game, leads = games[0], session.leads
    ignored = set().union(*(each.ignored_sources for each in games))
    # The map shows the first scene in which there was a player.
    stage = session.search.first_stage
    level_heat = heat[stage]
    for lead in leads.targets.values():
        if lead.stage == stage:
            level_heat.add([place for place in lead.trail if place])
    return Exploration(
        game=game.run.game or "",
        ticks=session.ticks,
        seconds=round(monotonic() - session.started, 1),
        places=sum(len(spot) > 1 for spot in session.search.archive.visits),
        player=session.player,
        pressed=game.pressed,
        left_out=game.left_out,
        targets=[_target(lead, session, game.run) for lead in leads.targets.values()],
        findings=[_finding(lead, game.run) for lead in leads.findings if lead.cause not in ignored],
        broken_routes=session.broken_routes,
        unmatched=[name for name in settings.reach if name not in leads.matched],
        notes=_notes(session, settings, game),
        interrupted=interrupted,
        heat=level_heat,
        level=level,
        elsewhere=frozenset(lead.text for lead in leads.targets.values() if lead.stage != stage),
    )


def _notes(session: Session, settings: ExploreSettings, game: Game) -> list[str]:
    notes = [
        f"Nothing in the game matched '{name}', as a name, a path, a group or a class."
        for name in settings.reach
        if name not in session.leads.matched
    ]
    if session.search.first_sight is None and settings.player not in (None, "none"):
        notes.append(session.describe_missing_player())
    elif session.search.first_sight is None:
        candidates = ", ".join(session.candidates[:20])
        notes.append(
            "No player was seen, so the game got random input and clicks."
            + (f" Candidates for --player: {candidates}." if candidates else "")
        )
    elif not session.search.archive.size:
        notes.append("The player hardly moved. Check that it is the right node, and the actions.")
    if session.keeps_crashing:
        notes.append("The search ended early, since the game kept crashing or hanging.")
    for kind in sorted(session.leads.overflows):
        most = MAX_TARGETS if kind == "target" else MAX_FINDINGS_OF_A_KIND
        notes.append(f"Only the first {most:,} of the kind '{kind}' are listed.")
    return notes + [game.unread_parameters] * bool(game.unread_parameters)


def _target(lead: Lead, session: Session, run: RunSpec) -> Target:
    if lead.tick is None:
        message = _describe_effort(lead, session)
    elif lead.confirmed:
        message = ""
    else:
        message = "It was reached, but that was not repeated in a fresh game."
    reached = lead.tick is not None
    return Target(
        lead.text,
        lead.position,
        reached,
        lead.confirmed,
        lead.tick,
        message,
        lead.recording,
        _command(lead, run),
    )


def _describe_effort(lead: Lead, session: Session) -> str:
    text = f"Not reached in {counted(session.ticks, 'tick')}"
    goal: Place = lead.position or ()
    cells = [
        (dist(cell.place, goal), cell.tries)
        for cell in session.search.archive.cells.values()
        if cell.place and cell.spot[0] == lead.stage and len(cell.place) == len(goal)
    ]
    if cells:
        nearest = min(cells)[0]
        near = nearest + 8 * session.search.archive.size
        tries = sum(tries for distance, tries in cells if distance <= near)
        text += f". The player came within {nearest:,.1f} of it"
        text += f", and tried {counted(tries, 'time')} from there" if tries else ""
    return f"{text}. There may still be a way."


def _finding(lead: Lead, run: RunSpec) -> Finding:
    trail = tuple(place for place in lead.trail if place)
    if lead.kind == "out_of_world":
        trail = trail[-100:]
    return Finding(
        lead.kind,
        lead.text,
        lead.position,
        lead.count,
        lead.confirmed,
        lead.recording,
        _command(lead, run),
        lead.exchange,
        trail,
    )


def _command(lead: Lead, run: RunSpec) -> str:
    if lead.recording is None:
        return ""
    words = ["tickbridge", "replay", str(lead.recording), "--launch", run.game or "", "--show"]
    return command_line(words)
