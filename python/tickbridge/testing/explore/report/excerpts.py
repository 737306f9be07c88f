"""The lines of a script around the one at which it failed."""

from typing import NamedTuple

from tickbridge.running.coverage.code_map import CodeMap
from tickbridge.testing.explore.results import ExploreFinding

_BEFORE, _AFTER = 4, 2  # lines
_MOST_CHARACTERS = 160  # of one line


class SourceLine(NamedTuple):
    number: int
    text: str
    is_failing: bool


def quote_source(finding: ExploreFinding, code_map: CodeMap) -> list[SourceLine]:
    """Empty unless it happened in one of the game's own scripts."""
    script, failing = code_map.scripts.get(finding.file or ""), finding.line
    if not (script and failing):
        return []
    try:
        file = script.file.read_text("utf-8-sig", "replace").split("\n")
    except OSError:
        return []
    first, last = script.file_lines
    lines = [
        SourceLine(number, text.expandtabs(4)[:_MOST_CHARACTERS], number == failing)
        for number, text in enumerate(file[first - 1 : last], 1)
        if failing - _BEFORE <= number <= failing + _AFTER
    ]
    said = [index for index, line in enumerate(lines) if line.text.strip()]
    return lines[said[0] : said[-1] + 1] if said else []
