"""The one description of how a game is run. Flags and scenario keys are made from its fields."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Annotated, Literal

from msgspec import Meta

from tickbridge.common.validation import Parameters, Seconds, Seed, Text, Texts, setting, whole

HEADLESS_TIMEOUT = 60.0  # seconds
MAX_INSTANCES = 64
MAX_ATTACHED = 16  # games that a command takes, of those that start by themselves

Renderer = Literal["project", "compatibility"]
Permission = Literal["network", "programs", "files"]
Permissions = Annotated[
    Sequence[Permission], Meta(description='a list with any of "network", "programs" and "files"')
]


def automatic_instances() -> int:
    """One for each core that this process may use. The hub works while an engine waits for it."""
    cores = os.cpu_count() or 1
    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
    return min(cores, MAX_INSTANCES)


@dataclass(frozen=True)
class RunSpec:
    """`launcher.open_hub` opens it.

    Attributes:
        game: `None` waits on `channel` for games that start by themselves.
        instances: Without a game, the most that may attach.
        seed: `None` leaves the game unseeded.
        timeout: `None` is the default that its help gives, and `inf` is never.
        startup_timeout: The same, until the first tick. By default `timeout`, or else 60 s.
        unattended: Nobody chose its input, so the game may write only in its private folder, and
            is refused if something that is not allowed cannot be stopped.
        coverage: Count what runs, in `hub.coverage`. The game plays as it does without.
    """

    game: Text | None = None
    channel: Text = setting("default", "the name under which games find this hub", metavar="NAME")
    scene: Text | None = setting(
        None, "start this scene in place of the main one, such as res://level.tscn", metavar="SCENE"
    )
    args: Texts = setting((), "an argument for the game's own command line", flag="--arg")
    parameters: Parameters = setting(dict, "set a number that the game reads", flag="--parameter")
    seed: Seed | None = setting(0, "seeds the game and the policy")
    instances: Annotated[int, whole(1, MAX_INSTANCES)] = setting(
        1,
        "copies of the game to launch; auto is one for each core",
        metavar="N|auto",
        auto=automatic_instances,
    )
    show: bool = setting(False, "launch with a window, at normal speed")
    mode: Literal["lockstep", "realtime"] | None = setting(
        None,
        "whether the game waits for every answer (default: lockstep for a launched game, otherwise "
        "realtime)",
    )
    wait: Literal["auto", "zmq"] = setting("auto", "zmq always sleeps and never spins")
    timeout: Seconds | None = setting(
        None,
        "give up on a game that does not start, hangs or asks for no decision for this long "
        f"(default: {HEADLESS_TIMEOUT:g} for a launched game without a window, otherwise never)",
        metavar="SECONDS",
    )
    startup_timeout: Seconds | None = None
    renderer: Renderer = setting(
        "project", "what draws for cameras; compatibility is faster, but its pixels differ"
    )
    ignore_errors: Texts = setting(
        (), "do not count a script error that contains this text", flag="--ignore-error"
    )
    game_output: bool = setting(False, "show what the game prints")
    saves: Text | None = setting(
        None, "the game's private user:// begins as a copy of this folder", metavar="DIR"
    )
    allow: Permissions = setting(
        (),
        "let the game reach the network, start programs, or write files anywhere",
    )
    unattended: bool = False
    coverage: bool = False
    covered_addons: Texts = setting(
        (),
        "count this folder of res://addons/ in the coverage",
        flag="--cover-addon",
        metavar="NAME",
    )

    @property
    def lockstep(self) -> bool:
        return self.game is not None if self.mode is None else self.mode == "lockstep"

    @property
    def silence_limit(self) -> float | None:
        """Seconds that the game may take to finish a tick, or to ask for a decision."""
        if self.timeout is None:
            return HEADLESS_TIMEOUT if self.game is not None and not self.show else None
        return None if self.timeout == inf else self.timeout

    @property
    def startup_limit(self) -> float | None:
        """Seconds that a launched game may take to open its first tick."""
        seconds = self.startup_timeout or self.timeout or HEADLESS_TIMEOUT
        return None if seconds == inf else seconds


# These mean nothing for a game that starts by itself.
LAUNCH_ONLY = ("scene", "args", "instances", "show", "renderer", "game_output", "saves", "allow")
