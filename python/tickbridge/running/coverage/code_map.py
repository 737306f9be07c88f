"""A project's scripts, functions and scenes, each with the numbers of its counters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace as copy_with

from tickbridge.errors import InputError
from tickbridge.running.rewriting.mentions import Mentions, join_mentions
from tickbridge.running.rewriting.probes import BranchPoint, FunctionKind, number_probes
from tickbridge.running.rewriting.probing import ADDONS, ProbedScript, Probing
from tickbridge.running.rewriting.survey import SourceSurvey
from tickbridge.running.run_spec import RunSpec

_SCENE_SUFFIXES = (".tscn", ".scn", ".escn")


@dataclass(frozen=True)
class Function:
    """Its lines are those that Godot's errors give: a built-in script begins at 1.

    Attributes:
        name: Such as `heal`, `Inner.heal`, `health.set` or `heal.<lambda 1>`.
        kind: Totals count only `"func"`, the functions that a class declares by name.
        digest: Of its text. It changes with the code, but not with comments or its place.
        blocks: Its counters. The first counts its calls.
    """

    script: str
    name: str
    kind: FunctionKind
    line: int
    last_line: int
    digest: str
    blocks: tuple[int, ...]

    @property
    def id(self) -> str:
        """The same in a later run, for as long as the function keeps its name and its script."""
        return f"{self.script}:{self.name}"


@dataclass(frozen=True)
class ScriptMap:
    """One script with probes.

    Attributes:
        path: Such as `res://player.gd`, or `res://level.tscn::GDScript_a1b2c` for a built-in one.
        file_digest: Of the whole file that holds it.
        file_lines: The first and the last line that it has in that file.
        lines: The line of each statement, with the counter of its block.
    """

    path: str
    file: Path
    file_digest: str
    file_lines: tuple[int, int]
    functions: tuple[Function, ...]
    lines: tuple[tuple[int, int], ...]
    decisions: tuple[BranchPoint, ...]
    mentions: Mentions

    def line_in_file(self, line: int) -> int:
        return min(self.file_lines[0] + line - 1, self.file_lines[1])


@dataclass(frozen=True)
class CodeMap:
    """Counters are numbered from 0 to `size`. The numbers hold only until the project changes.

    Attributes:
        scenes: The counter of each, which counts its instances that enter the tree.
        base_scenes: The scene that each inherited one extends.
        unprobed: The reason for each script that runs without probes.
        why_no_code: Why no code is counted at all, as a sentence, or else `None`.
    """

    size: int = 0
    scripts: Mapping[str, ScriptMap] = field(default_factory=dict)
    scenes: Mapping[str, int] = field(default_factory=dict)
    base_scenes: Mapping[str, str] = field(default_factory=dict)
    unprobed: Mapping[str, str] = field(default_factory=dict)
    why_no_code: str | None = None

    @cached_property
    def functions(self) -> dict[str, Function]:
        """By id, with accessors and lambdas."""
        return {each.id: each for script in self.scripts.values() for each in script.functions}

    @cached_property
    def function_of(self) -> dict[int, Function]:
        """By counter. A scene's counter has none."""
        return {block: each for each in self.functions.values() for block in each.blocks}

    @cached_property
    def mentions(self) -> Mentions:
        return join_mentions(script.mentions for script in self.scripts.values())

    @property
    def digests(self) -> dict[str, str]:
        """Store these, to ask a later map for `changed_since`."""
        return {name: function.digest for name, function in self.functions.items()}

    def changed_since(self, digests: Mapping[str, str]) -> list[Function]:
        """The functions that are new, or whose code is no longer the same."""
        return [each for each in self.functions.values() if digests.get(each.id) != each.digest]


def no_code_map(run: RunSpec) -> CodeMap:
    """For a run that launches no project with probes."""
    if not run.coverage:
        return CodeMap(why_no_code="The run did not ask for coverage.")
    if run.game is None:
        return CodeMap(why_no_code="Only a game that tickbridge starts has coverage.")
    return CodeMap(
        why_no_code=f"{run.game} is not a Godot project. Coverage needs the GDScript source, which "
        "an export, a Unity game or a simulator does not have."
    )


def choose_probing(folder: Path, addons: Iterable[str]) -> Probing:
    known = sorted(path.name for path in folder.glob("addons/*/") if path.name != "tickbridge")
    names = sorted(
        {name.removeprefix("res://").removeprefix("addons/").strip("/") for name in addons}
    )
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"{folder} has no addon {unknown[0]!r} to cover. Name a folder in {ADDONS}. It has: "
            f"{', '.join(known) or 'none but tickbridge'}."
        )
    return Probing(tuple(names))


def map_project(
    folder: Path, survey: SourceSurvey, own_paths: Iterable[str], why_no_code: str | None
) -> tuple[CodeMap, SourceSurvey]:
    """Also returns the survey with its probes numbered, which is the one to make an overlay of."""
    files, size = dict(survey.files), 0
    scripts: dict[str, ScriptMap] = {}
    unprobed: dict[str, str] = {}
    base_scenes: dict[str, str] = {}
    for path, report in survey.files.items():
        if (probed := report.probed) is None:
            continue
        file = folder / path.removeprefix("res://")
        for name, script in probed.scripts.items():
            scripts[name] = _map_script(name, file, report.digest.hex(), script, size)
        unprobed |= report.untouched | probed.unprobed
        if probed.base_scene:
            base_scenes[path] = probed.base_scene
        if probed.counters:
            files[path] = copy_with(report, rewritten=number_probes(report.rewritten, size))
            size += probed.counters
    scene_paths = sorted(path for path in own_paths if path.endswith(_SCENE_SUFFIXES))
    scenes = {path: counter for counter, path in enumerate(scene_paths, size)}
    code_map = CodeMap(size + len(scenes), scripts, scenes, base_scenes, unprobed, why_no_code)
    return code_map, SourceSurvey(files)


def _map_script(path: str, file: Path, digest: str, script: ProbedScript, base: int) -> ScriptMap:
    """`base` is the number in the project of the file's first counter."""
    probes = script.probes
    functions = (
        Function(
            path, f.name, f.kind, f.line, f.last_line, f.digest, tuple(base + b for b in f.blocks)
        )
        for f in probes.functions
    )
    decisions = (
        BranchPoint(
            d.line, [base + o for o in d.outcomes], None if d.tries is None else base + d.tries
        )
        for d in probes.decisions
    )
    lines = tuple((line, base + counter) for line, counter in probes.lines)
    return ScriptMap(
        path,
        file,
        digest,
        script.file_lines,
        tuple(functions),
        lines,
        tuple(decisions),
        script.mentions,
    )
