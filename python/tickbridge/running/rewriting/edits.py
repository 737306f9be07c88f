"""Changes to a script that leave every line its number."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tickbridge.running.rewriting.script import Script

_CLOSES, _OPENS, _REPLACES = range(3)


class Edit(NamedTuple):
    """`text` takes the place of the characters from `start` to `end`.

    Attributes:
        order: Among the edits that start at one place, so that those around expressions nest.
    """

    start: int
    order: tuple[int, ...]
    end: int
    text: str


def replace(script: Script, at: int, text: str) -> Edit:
    token = script.tokens[at]
    return Edit(token.start, (_REPLACES,), token.end, text)


def surround(
    script: Script, span: range, before: str, after: str, *, is_argument: bool = False
) -> Iterator[Edit]:
    """Of two that surround the same span, that for an argument is outside, or else the later."""
    start, end = script.tokens[span.start].start, script.tokens[span.stop - 1].end
    yield Edit(start, (_OPENS, -end, -is_argument), start, before)
    yield Edit(end, (_CLOSES, -start, is_argument), end, after)


def append(script: Script, line: str) -> Edit:
    return Edit(len(script.source), (_REPLACES,), len(script.source), f"\n{line}\n")


def apply(source: str, edits: Iterable[Edit]) -> str:
    def position(numbered: tuple[int, Edit]) -> tuple[int, tuple[int, ...], int]:
        number, edit = numbered
        return edit.start, edit.order, -number if edit.order[0] == _OPENS else number

    parts, at = [], 0
    for _, edit in sorted(enumerate(edits), key=position):
        if edit.start >= at:  # Otherwise an earlier rule has replaced this token.
            parts += [source[at : edit.start], edit.text]
            at = edit.end
    return "".join([*parts, source[at:]])
