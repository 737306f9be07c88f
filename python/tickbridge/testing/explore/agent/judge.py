"""Says what a finished session has shown, and what it has not."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import dist
from pathlib import Path
from time import monotonic

from tickbridge.common.text import command_line, counted
from tickbridge.recording import Recording
from tickbridge.running.isolation.stops import merge_stops
from tickbridge.testing.explore.agent.archive import MAX_CELLS, MAX_ROUTE
from tickbridge.testing.explore.agent.game import ExploredGame
from tickbridge.testing.explore.agent.leads import MAX_FINDINGS, Lead
from tickbridge.testing.explore.agent.session import Session
from tickbridge.testing.explore.agent.walk import DECISIONS_PER_SECOND, Place
from tickbridge.testing.explore.results import Exploration, ExploreFinding, Target
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.maps import Heat

_NO_EFFECT = (
    "Input changed nothing: with it and without it, the game did the same. It may wait for a key, "
    "a text or a drag that explore does not give. Start past that screen with --scene or --saves."
)
_NOT_COMPARED = "The run was too short to show that input changes anything. Raise its budget."
_QUITS = "The game kept quitting as soon as it had started, so the search ended early."
_NOT_TRIED = "The run was interrupted before a fresh game could confirm it."


class Judge:
    """Make it once the games are closed.

    Args:
        heat: By stage.
        level: The recording of the way to the level, if that was made.

    Attributes:
        recordings: Those that are worth keeping.
    """

    def __init__(
        self,
        session: Session,
        games: Sequence[ExploredGame],
        settings: ExploreSettings,
        heat: dict[int, Heat],
        level: Path,
        interrupted: bool,
    ) -> None:
        self._session, self._games, self._settings = session, games, settings
        self._interrupted = interrupted
        self._seconds = round(monotonic() - session.started, 1)
        self._scenes = {stage: file for game in games for stage, file in game.scenes.items()}
        self._unwritten = {path: why for game in games for path, why in game.unwritten.items()}
        ignored = set().union(*(game.ignored_sources for game in games))
        self._findings = [lead for lead in session.leads.findings if lead.cause not in ignored]
        self._targets = list(session.leads.targets.values())
        # The map shows the first scene in which there was a player.
        self._stage = session.search.first_stage
        self._heat = heat[self._stage]
        for lead in self._targets:
            if lead.stage == self._stage:
                self._heat.add([place for place in lead.trail if place])

        leads = [*self._findings, *(lead for lead in self._targets if lead.confirmed)]
        made = {level, *(lead.recording for lead in leads if lead.recording)}
        self.recordings = sorted(path for path in made - self._unwritten.keys() if path.is_file())
        self._level = level

    def result(self, places: Mapping[Path, Path]) -> Exploration:
        """`places` says where each recording is kept."""
        session, game = self._session, self._games[0]
        findings = [self._finding(lead, places) for lead in self._findings]
        incomplete = [ExploreFinding("incomplete", text) for text in self._describe_gaps()]
        return Exploration(
            game=game.run.game or "",
            ticks=session.ticks,
            seconds=self._seconds,
            places=sum(len(spot) > 1 for spot in session.search.archive.visits),
            player=session.player,
            pressed=game.pressed,
            left_out=game.left_out,
            targets=[self._target(lead, places) for lead in self._targets],
            findings=[finding for finding in findings if finding.confirmed] + incomplete,
            unconfirmed=[finding for finding in findings if not finding.confirmed],
            broken_routes=session.broken_routes,
            unmatched=self._unmatched,
            notes=[*self._describe_names(), *self._describe_player(), *self._describe_limits()],
            stopped=merge_stops(stop for each in self._games for stop in each.watch.stopped),
            interrupted=self._interrupted,
            heat=self._heat,
            level=places.get(self._level),
            elsewhere=frozenset(lead.text for lead in self._targets if lead.stage != self._stage),
        )

    @cached_property
    def _recordings_keep_saves(self) -> bool:
        """They do unless the saves are too large. Ask only if there is a recording."""
        return Recording(self.recordings[0]).saves is not None

    @property
    def _unmatched(self) -> list[str]:
        return [name for name in self._settings.reach if name not in self._session.leads.matched]

    def _describe_gaps(self) -> Iterator[str]:
        """The reasons for which the run is no evidence."""
        session, effect = self._session, self._session.search.effect
        for kind in sorted(session.leads.overflows):
            yield f"Only the first {MAX_FINDINGS[kind]:,} findings of the kind '{kind}' were kept."
        # Trouble that took input to come by may be the only effect that input has.
        took_input = any(any(map(any, lead.inputs or ())) for lead in self._findings)
        if self._interrupted or session.keeps_crashing:
            return
        if session.keeps_quitting:
            yield _QUITS
        elif not (effect.is_shown or took_input):
            yield _NO_EFFECT if effect.was_compared else _NOT_COMPARED

    def _describe_names(self) -> Iterator[str]:
        for name in self._unmatched:
            yield f"Nothing in the game matched '{name}', as a name, a path, a group or a class."
        for name in self._settings.skip:
            if not any(name in game.skipped for game in self._games):
                yield f"--skip '{name}' matched nothing that the search saw. Check the name."
        if unjudged := set().union(*(game.unjudged for game in self._games)):
            scenes = ", ".join(sorted({name.partition(":")[0] for name in unjudged}))
            yield (
                f"{counted(len(unjudged), 'target')} in {scenes} did not count, since several "
                "nodes there could be the player. Explore that with --scene and --player."
            )
        if all(game.unread_parameters for game in self._games):
            yield self._games[0].unread_parameters

    def _describe_player(self) -> Iterator[str]:
        session = self._session
        if session.search.first_sight is None and self._settings.player not in (None, "none"):
            yield session.describe_missing_player()
        elif session.search.first_sight is None:
            candidates = session.list_candidates()
            yield "No player was seen, so the game got random input and clicks." + (
                f" Candidates for --player: {candidates}." if candidates else ""
            )
        elif not session.search.archive.size:
            yield "The player hardly moved. Check that it is the right node, and the actions."

    def _describe_limits(self) -> Iterator[str]:
        session = self._session
        if session.keeps_crashing:
            yield "The search ended early, since the game kept crashing or hanging."
        if session.untried_routes:
            yield f"The budget did not allow {counted(session.untried_routes, 'earlier route')}."
        if session.search.archive.has_forgotten:
            yield f"There were more than {MAX_CELLS:,} places, so the best known were forgotten."
        if session.search.has_long_walk:
            minutes = MAX_ROUTE / DECISIONS_PER_SECOND / 60
            yield f"An attempt ends after {minutes:g} minutes of play. Nothing later was explored."
        if self._unwritten:
            reason = next(iter(self._unwritten.values()))
            yield f"The run lost {counted(len(self._unwritten), 'recording')}. {reason}"

    def _target(self, lead: Lead, places: Mapping[Path, Path]) -> Target:
        if lead.confirmed:
            recording = places.get(lead.recording) if lead.recording else None
            command = self._command(recording)
            return Target(lead.text, lead.position, True, True, lead.tick, "", recording, command)
        if lead.tick is None:
            message = self._describe_effort(lead)
        else:
            message = f"The search came to it, which does not count yet. {lead.doubt or _NOT_TRIED}"
        return Target(lead.text, lead.position, False, False, lead.tick, message)

    def _describe_effort(self, lead: Lead) -> str:
        archive = self._session.search.archive
        text = f"Not reached in {counted(self._session.ticks, 'tick')}"
        goal: Place = lead.position or ()
        cells = [
            (dist(cell.place, goal), cell.tries)
            for cell in archive.cells.values()
            if cell.place and cell.spot[0] == lead.stage and len(cell.place) == len(goal)
        ]
        if cells:
            nearest = min(cells)[0]
            near = nearest + 8 * archive.size
            tries = sum(tries for distance, tries in cells if distance <= near)
            text += f". The player came within {nearest:,.1f} of it"
            text += f", and tried {counted(tries, 'time')} from there" if tries else ""
        return f"{text}. There may still be a way."

    def _finding(self, lead: Lead, places: Mapping[Path, Path]) -> ExploreFinding:
        trail = tuple(place for place in lead.trail if place)
        recording = places.get(lead.recording) if lead.recording else None
        return ExploreFinding(
            lead.kind,
            lead.text,
            lead.position,
            lead.count,
            lead.confirmed,
            recording,
            self._command(recording),
            self._scenes.get(lead.stage) or None,
            "" if lead.confirmed else lead.doubt or _NOT_TRIED,
            lead.exchange,
            trail[-100:] if lead.kind == "out_of_world" else trail,
        )

    def _command(self, recording: Path | None) -> str:
        if recording is None:
            return ""
        run = self._games[0].run
        words = ["tickbridge", "replay", str(recording), "--launch", run.game or "", "--show"]
        if run.saves and not self._recordings_keep_saves:
            words.append(f"--saves={run.saves}")
        words += [f"--allow={permission}" for permission in run.allow]
        words += [f"--ignore-error={text}" for text in run.ignore_errors]
        return command_line(words)
