"""A hub that knows its run, and whose games are watched."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Any
from weakref import WeakValueDictionary

from tickbridge.bridge.hub.engine import Process
from tickbridge.bridge.hub.hub import Hub
from tickbridge.bridge.hub.settings import Settings
from tickbridge.bridge.transport.router import Router
from tickbridge.errors import BridgeError
from tickbridge.running.coverage.code_map import no_code_map
from tickbridge.running.coverage.counters import Counters
from tickbridge.running.isolation.enclosure import Enclosure
from tickbridge.running.launcher.game import Launchable, View
from tickbridge.running.launcher.godot_project import SCENE_SUFFIXES, absolute
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.launcher.watch import Watch
from tickbridge.running.run_spec import RunSpec

_MOST_NAMED = 10  # scenes
_OWN_PARAMETERS = "tickbridge."  # the prefix of those that only a plugin reads

# Of this process's hubs, by endpoint. A game may reach any, since each of its forks has another.
_routers: WeakValueDictionary[str, Router] = WeakValueDictionary()
_is_hub = _routers.__contains__


class WatchedHub(Hub):
    """The hub that `open_hub` makes.

    Attributes:
        run: What it was opened from.
        watch: Has its games' script errors, and what they were stopped from doing.
        coverage: What has run in its games. Its map says why, if it counts nothing.
    """

    def __init__(
        self,
        run: RunSpec,
        watch: Watch,
        settings: Settings,
        first_engine: int,
        game: Launchable | None,
        view: View,
        relauncher: Relauncher | None = None,
    ) -> None:
        self.run, self.watch = run, watch
        self._game = game
        self._has_started = False
        counters = self.coverage = Counters((game and game.code_map) or no_code_map(run))
        # The watch's threads must not hold the hub, which closes when it is no longer used.
        key = self._key = object()

        def enclose() -> Enclosure | None:
            if game is None or game.footprint is None:
                return None
            return Enclosure(run, game.footprint, view != "headless", _is_hub, watch.add_stop)

        def start(index: int, variables: Mapping[str, str]) -> Process:
            assert game is not None
            listener = watch.listener(key, first_engine + index)
            variables = {**variables, **counters.begin(index)}
            if relauncher:
                return relauncher.start(game, view, variables, listener, enclose)
            return game.start(view, variables, listener, enclose())

        super().__init__(*((None, settings, start) if game else (run.channel, settings, None)))
        self.launched_with = _launched_with(run, game) if game else {}
        watch.add_hub(key, self._roster.errors.append)
        _routers[self._roster.router.endpoint] = self._roster.router
        try:
            if game:
                self._launch(range(run.instances))
        except BaseException:
            self.close()
            raise
        self._has_started = True
        if relauncher and game:
            relauncher.found = game, view

    def __exit__(self, *exception: object) -> None:
        """A fatal script error goes before other errors, which it may well have caused."""
        self.close()
        fatal, raised = self.watch.fatal, exception[1]
        if fatal and fatal is not raised and (raised is None or isinstance(raised, BridgeError)):
            raise fatal

    def close(self) -> None:
        """Ends the launched engines. Those that attached play on."""
        super().close()
        self.watch.remove_hub(self._key)
        self.warn_of_unread_parameters()

    def _launch(self, indices: Sequence[int]) -> None:
        try:
            super()._launch(indices)
        finally:
            self.coverage.remove_names()

    def describe_missing_agents(self) -> str:
        """Where the agents are, if the game has shown none and is a project that has some."""
        if self.behaviors or not (scenes := self._game and self._game.scenes_with_agents()):
            return ""
        more = f" and {len(scenes) - _MOST_NAMED:,} more" if len(scenes) > _MOST_NAMED else ""
        return (
            f"These scenes have agents: {', '.join(scenes[:_MOST_NAMED])}{more}. Start at one "
            "with --scene, or with `scene` in a scenario or in Python."
        )

    def _describe_silence(self, seconds: float) -> str:
        first, newline, rest = super()._describe_silence(seconds).partition("\n")
        # A wait of 0 only looks, maybe in every frame.
        hint = self.describe_missing_agents() if seconds else ""
        return f"{first} {hint}".rstrip() + newline + rest

    def describe_unread_parameters(self, names: Iterable[str]) -> str:
        """A misspelt parameter has no effect, and only a game that has played can reveal it."""
        read = self._roster.parameters_read
        unread = set(names) - read
        listed = [repr(name) for name in sorted(unread) if not name.startswith(_OWN_PARAMETERS)]
        if not listed:
            return ""
        known = [repr(name) for name in sorted(read) if not name.startswith(_OWN_PARAMETERS)]
        return (
            f"The game never read the parameter {', '.join(listed)}. It read "
            f"{', '.join(known) or 'none'}. Fix the name, or leave it out."
        )

    def warn_of_unread_parameters(self) -> None:
        """Says nothing twice, and nothing before the game has played."""
        exchanges = [engine.exchanges for engine in self.engines]  # none once the games have quit
        if self._has_started and self.behaviors and max(exchanges, default=inf) > 1:
            self.watch.warn_once(self.describe_unread_parameters(self._settings.parameters))


def _launched_with(run: RunSpec, game: Launchable) -> dict[str, Any]:
    """What a recording remembers, so that its replay needs only the project."""
    scene, path = run.scene, absolute(str(run.game))
    if game.project and path.suffix in SCENE_SUFFIXES and path.is_file():
        scene = game.project.resource_path(path)
    elif game.project and scene:
        scene = game.project.find_scene(scene)
    return {"scene": scene, "args": list(map(str, run.args)), "renderer": run.renderer}
