"""Reads each of a project's scripts once: what it becomes, what it declares, and what it risks."""

import hashlib
import time
from collections.abc import Iterable, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace as copy_with

from tickbridge.running.rewriting import built_in, edits
from tickbridge.running.rewriting.audit import Notes, audit
from tickbridge.running.rewriting.outline import Outline, outline
from tickbridge.running.rewriting.probing import ProbedFile, Probing, find_base_scene
from tickbridge.running.rewriting.rules import Rule
from tickbridge.running.rewriting.script import Script
from tickbridge.running.rewriting.tokens import UnreadableError

_SUFFIXES = (".gd", ".tscn", ".escn", ".tres")
_ADDON = "res://addons/tickbridge/"
# These are written to be driven by a hub, or are replaced when one drives.
TRUSTED = (_ADDON, "res://addons/godot_rl_agents/")
# A file system's clock may be this coarse, so a younger file may change again under the same time.
_SETTLING_NS = 2_000_000_000


class ProjectFile(NamedTuple):
    path: str  # as Godot names it
    location: str
    size: int
    modified_ns: int


class FileReport(Struct, omit_defaults=True):
    """All but the first three are by a script's resource path, as a scene may hold several.

    Attributes:
        stamp: The size and time at which the file is known to have `digest`.
        rewritten: The whole file, or nothing if it stays as it is.
        own_names: The members of rules that its scripts declare.
        probed: Only for a file that coverage counts. Its probes are still to be numbered.
    """

    digest: bytes
    stamp: tuple[int, int] | None = None
    rewritten: bytes = b""
    own_names: list[str] = field(default_factory=list)
    outlines: dict[str, Outline] = field(default_factory=dict)
    notes: dict[str, Notes] = field(default_factory=dict)
    untouched: dict[str, str] = field(default_factory=dict)
    probed: ProbedFile | None = None


class SourceSurvey(Struct):
    files: dict[str, FileReport] = field(default_factory=dict)

    @property
    def own_names(self) -> set[str]:
        return {name for report in self.files.values() for name in report.own_names}


def file_digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def rewrite_script(
    script: Script, rules: Iterable[Rule], own_names: Set[str], probes: Iterable[edits.Edit] = ()
) -> str:
    fitting = (rule for rule in rules if rule.member in script.names)
    changes = [edit for rule in fitting for edit in rule.edits(script, own_names)]
    return edits.apply(script.source, [*changes, *probes])


def survey_files(
    files: Iterable[ProjectFile],
    rules: Sequence[Rule],
    earlier: SourceSurvey,
    probing: Probing | None = None,
) -> SourceSurvey:
    sources = sorted(file for file in files if file.path.endswith(_SUFFIXES))
    assumed = earlier.own_names
    survey = SourceSurvey(
        {f.path: _report(f, rules, assumed, earlier.files.get(f.path), probing) for f in sources}
    )
    if (own_names := survey.own_names) != assumed:
        disputed = [name.encode() for name in own_names ^ assumed]
        for file in sources:
            if survey.files[file.path].outlines:
                data = Path(file.location).read_bytes()
                if any(name in data for name in disputed):
                    survey.files[file.path] = _report(file, rules, own_names, None, probing)
    return survey


def _report(
    file: ProjectFile,
    rules: Sequence[Rule],
    own_names: Set[str],
    earlier: FileReport | None,
    probing: Probing | None,
) -> FileReport:
    stamp = (file.size, file.modified_ns)
    if earlier and earlier.stamp == stamp:
        return earlier
    is_settled = time.time_ns() - file.modified_ns > _SETTLING_NS
    data = Path(file.location).read_bytes()
    report = FileReport(file_digest(data), stamp if is_settled else None)
    if earlier and earlier.digest == report.digest:
        return copy_with(earlier, stamp=report.stamp)
    if probing and probing.covers(file.path):
        report.probed = ProbedFile(base_scene=find_base_scene(data))

    def read(path: str, source: str, lines: tuple[int, int]) -> str:
        try:
            script = Script(source)
        except UnreadableError as error:
            report.untouched[path] = str(error)
            return source
        report.outlines[path] = outline(script)
        if path.startswith(_ADDON):
            return source
        report.own_names += _own_names(script, rules)
        if not path.startswith(TRUSTED) and (notes := audit(path, script)) != Notes():
            report.notes[path] = notes
        probes = report.probed.add(path, script, lines) if report.probed else []
        return rewrite_script(script, rules, own_names, probes)

    is_script = file.path.endswith(".gd")
    if is_script or built_in.MARK in data:
        text = data.decode(errors="surrogateescape")
        changed = (
            read(file.path, text, (1, text.count("\n") + 1))
            if is_script
            else built_in.rewrite_built_in(file.path, text, read)
        )
        report.rewritten = b"" if changed == text else changed.encode(errors="surrogateescape")
    return report


def _own_names(script: Script, rules: Iterable[Rule]) -> list[str]:
    members = {rule.member for rule in rules} & script.names.keys()
    return sorted(name for name in members if any(map(script.is_declaration, script.find(name))))
