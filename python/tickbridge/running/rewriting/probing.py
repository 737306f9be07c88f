"""Which of a project's files get probes, and what the survey keeps of each."""

import re
from dataclasses import dataclass

from msgspec import Struct, field

from tickbridge.running.rewriting.edits import Edit
from tickbridge.running.rewriting.mentions import Mentions, find_mentions
from tickbridge.running.rewriting.probes import Probes, place_probes
from tickbridge.running.rewriting.script import Script
from tickbridge.running.rewriting.tokens import UnreadableError

ADDONS = "res://addons/"
_ROOT_NODE = re.compile(rb"^\[node .*", re.M)
_INSTANCE = re.compile(rb'\binstance=ExtResource\(\s*("[^"]*"|\d+)')
_PATH = re.compile(rb'\bpath="([^"]*)"')


@dataclass(frozen=True)
class Probing:
    """`addons` names the folders in res://addons/ that count as the game's own."""

    addons: tuple[str, ...] = ()

    def covers(self, path: str) -> bool:
        return not path.startswith(ADDONS) or path.removeprefix(ADDONS).split("/")[0] in self.addons


class ProbedScript(Struct, array_like=True):
    """`file_lines` are the first and the last line that it has in its file."""

    probes: Probes
    mentions: Mentions
    file_lines: tuple[int, int]


class ProbedFile(Struct, omit_defaults=True):
    """Its counters are numbered from 0.

    Attributes:
        unprobed: The reason for each script that has no probes.
        base_scene: The scene that this one inherits.
    """

    scripts: dict[str, ProbedScript] = field(default_factory=dict)
    unprobed: dict[str, str] = field(default_factory=dict)
    base_scene: str | None = None

    @property
    def counters(self) -> int:
        return sum(script.probes.counters for script in self.scripts.values())

    def add(self, path: str, script: Script, file_lines: tuple[int, int]) -> list[Edit]:
        """Returns the edits that put the script's probes in."""
        try:
            probes, edits = place_probes(script, self.counters)
        except UnreadableError as error:
            self.unprobed[path] = str(error)
            return []
        self.scripts[path] = ProbedScript(probes, find_mentions(script), file_lines)
        return edits


def find_base_scene(scene: bytes) -> str | None:
    root = _ROOT_NODE.search(scene)
    if instance := root and _INSTANCE.search(root[0]):
        named = re.search(rb"^\[ext_resource .*\bid=%b.*" % re.escape(instance[1]), scene, re.M)
        if path := named and _PATH.search(named[0]):
            return path[1].decode(errors="replace")
    return None
