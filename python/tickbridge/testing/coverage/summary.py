"""What a set of counts says about a game."""

from collections import Counter
from dataclasses import dataclass

from tickbridge.running.coverage.code_map import CodeMap, Function, ScriptMap
from tickbridge.running.coverage.counters import Counters, Counts
from tickbridge.testing.coverage.lcov import FileCounts, Totals, Tracefile


@dataclass(frozen=True)
class Coverage:
    """`counts` has one number for each counter of `map`. Those of one map may be added up."""

    map: CodeMap
    counts: Counts

    @classmethod
    def of(cls, counters: Counters) -> "Coverage":
        """All that a hub's games have run so far: `Coverage.of(hub.coverage)`."""
        return cls(counters.map, counters.totals())

    @property
    def totals(self) -> Totals:
        """`[hit, all]` for `"functions"`, `"lines"`, `"branches"` and `"scenes"`.

        What is not counted in this game is left out, and `map.why_no_code` says why.
        """
        totals = {} if self.map.why_no_code else self.tracefile().totals
        if scenes := len(self.map.scenes):
            totals["scenes"] = [scenes - len(self.unseen_scenes), scenes]
        return totals

    @property
    def unrun_functions(self) -> list[Function]:
        """Those that `totals` counts, so no accessors or lambdas."""
        named = (each for each in self.map.functions.values() if each.kind == "func")
        return [each for each in named if not self.counts[each.blocks[0]]]

    @property
    def unrun_scripts(self) -> list[str]:
        """Those that have statements, of which none ran."""
        return [
            path
            for path, script in self.map.scripts.items()
            if script.lines and not any(self.counts[counter] for _, counter in script.lines)
        ]

    @property
    def unseen_scenes(self) -> list[str]:
        """Those that never entered the tree, by themselves or as the base of an inherited scene."""
        seen = {path for path, counter in self.map.scenes.items() if self.counts[counter]}
        bases = self.map.base_scenes
        while more := {bases[path] for path in seen if path in bases} - seen:
            seen |= more
        return [path for path in self.map.scenes if path not in seen]

    def tracefile(self) -> Tracefile:
        files = Tracefile()
        counts = self.counts.tolist()
        for script in self.map.scripts.values():
            if script.lines:
                file = files.files.setdefault(script.file, FileCounts(script.file_digest))
                _add_script(file, script, counts)
        return files


def describe_totals(totals: Totals) -> str:
    """Such as `235 of 446 functions (52%), 9 of 31 scenes (29%)`. Only all of them is 100%."""
    parts = [
        f"{hit:,} of {found:,} {kind} ({100 * hit // found}%)"
        for kind, (hit, found) in totals.items()
        if found
    ]
    return ", ".join(parts) or "nothing to count"


def _add_script(file: FileCounts, script: ScriptMap, counts: list[int]) -> None:
    built_in = script.path.partition("::")[2]
    for function in script.functions:
        if function.kind == "func":
            name = f"{built_in}.{function.name}" if built_in else function.name
            file.functions[script.line_in_file(function.line), name] = counts[function.blocks[0]]
    for line, counter in script.lines:
        at = script.line_in_file(line)
        file.lines[at] = max(file.lines[at], counts[counter])
    on_line: Counter[int] = Counter()
    for decision in script.decisions:
        at = script.line_in_file(decision.line)
        taken = [counts[counter] for counter in decision.outcomes]
        if decision.tries is not None:
            taken.append(max(counts[decision.tries] - sum(taken), 0))
        for outcome, count in enumerate(taken):
            file.branches[at, on_line[at], outcome] = count
        on_line[at] += 1
