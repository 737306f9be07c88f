"""Answers questions about one script's structure. A place in it is the index of a token."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from tickbridge.running.rewriting.tokens import CLOSING, Token, UnreadableError, line_at, tokenize

_PAIRS = {"(": ")", "[": "]", "{": "}"}
_DECLARING = frozenset(("var", "const", "func", "signal", "class", "enum", "for"))
_IGNORED = re.compile(r"# tickbridge: ignore\s*$")
# Calling these twice does nothing more than calling them once.
_GETTERS = frozenset(("get_viewport", "get_window", "get_tree", "get_parent", "get_node"))
_PAST_THE_END = Token("symbol", "", 0, 0)


class Script:
    """Raises `UnreadableError` for a string or a bracket that does not close."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = tokenize(source)
        self.names: dict[str, list[int]] = defaultdict(list)
        # Both ways between an opening bracket and its closing one.
        self.partner: dict[int, int] = {}
        self._bracket_around: list[int | None] = []
        # Where each line outside all brackets begins, and the heading of the block that it is in.
        self._statements: list[int] = []
        self._heading: dict[int, int | None] = {}
        self._index()

    def _index(self) -> None:
        brackets: list[int] = []
        blocks: list[tuple[int, int]] = []
        for at, (kind, text, _, indent) in enumerate(self.tokens):
            if indent is not None and not brackets:
                while blocks and blocks[-1][0] >= indent:
                    blocks.pop()
                self._heading[at] = blocks[-1][1] if blocks else None
                self._statements.append(at)
                blocks.append((indent if at else 0, at))
            self._bracket_around.append(brackets[-1] if brackets else None)
            if kind in ("name", "keyword"):
                self.names[text].append(at)
            elif text in _PAIRS:
                brackets.append(at)
            elif text in CLOSING:
                if not brackets or _PAIRS[self.text(brackets[-1])] != text:
                    raise UnreadableError(f"the `{text}` on line {self.line(at)} closes nothing")
                self.partner[at] = brackets.pop()
                self.partner[self.partner[at]] = at
        if brackets:
            raise UnreadableError(f"the bracket on line {self.line(brackets[-1])} never closes")

    def token(self, at: int) -> Token:
        return self.tokens[at] if 0 <= at < len(self.tokens) else _PAST_THE_END

    def text(self, at: int) -> str:
        return self.token(at).text

    def line(self, at: int) -> int:
        return line_at(self.source, self.tokens[at].start)

    def find(self, name: str) -> list[int]:
        return self.names.get(name, [])

    def is_ignored(self, at: int) -> bool:
        """Whether its line ends in `# tickbridge: ignore`."""
        start = self.tokens[at].start
        end = self.source.find("\n", start)
        return bool(_IGNORED.search(self.source[start : None if end < 0 else end]))

    def statement(self, at: int) -> range:
        """The line that holds this place, with all that brackets and backslashes join to it."""
        index = bisect_right(self._statements, at)
        end = self._statements[index] if index < len(self._statements) else len(self.tokens)
        return range(self._statements[index - 1], end)

    def headings(self, at: int) -> Iterator[int]:
        """The start of its own statement, and then of each block around that."""
        heading: int | None = self.statement(at).start
        while heading is not None:
            yield heading
            heading = self._heading[heading]

    def brackets(self, at: int) -> Iterator[int]:
        """The opening brackets around it, from the inside out."""
        while (opening := self._bracket_around[at]) is not None:
            yield opening
            at = opening

    def opening_word(self, statement: int) -> int:
        """The place after a statement's annotations."""
        while self.token(statement).kind == "annotation":
            statement = self.partner[statement + 1] if self.is_call(statement) else statement
            statement += 1
        return statement

    def is_within(self, word: str, at: int) -> bool:
        """Whether its statement, or a block around it, opens with `word`, such as `static`."""
        return any(self.text(self.opening_word(each)) == word for each in self.headings(at))

    def is_call(self, at: int) -> bool:
        return self.text(at + 1) == "(" and self.token(at + 1).indent is None

    def is_member(self, at: int) -> bool:
        return self.text(at - 1) == "."

    def last_name(self, end: int) -> str:
        """`b` for an expression that ends here in `a.b` or `a.b()`."""
        return self.text(self.partner[end] - 1 if self.text(end) == ")" else end)

    def is_declaration(self, at: int) -> bool:
        if self.token(at - 1).kind == "keyword" and self.text(at - 1) in _DECLARING:
            return True
        opening = self._bracket_around[at]
        if opening is None or self.text(at - 1) not in ("(", "{", ","):
            return False
        return not {"func", "enum"}.isdisjoint((self.text(opening - 1), self.text(opening - 2)))

    def declaration(self, at: int) -> int | None:
        """Where this script declares the name that stands here, if it does and that is in scope."""
        around = {None, *self.headings(at)}
        for other in reversed(self.find(self.text(at))):
            if self.is_declaration(other):
                start = self.statement(other).start
                is_in_heading = self._bracket_around[other] is not None
                is_in_heading |= self.text(other - 1) == "for"
                scope = start if is_in_heading else self._heading[start]
                if scope in around and (other <= at or scope is None):
                    return other
        return None

    def declared_class(self, at: int) -> str | None:
        """`Some` for a variable that is declared with `: Some`, or as `Some.new()`."""
        declared = self.declaration(at)
        if declared is None:
            return None
        is_made = self.text(declared + 3) == "." and self.text(declared + 4) == "new"
        return self.text(declared + 2) if is_made or self.text(declared + 1) == ":" else None

    def base_class(self) -> str:
        """What the outermost class extends: a name, or a string with its quotes."""
        outer = (at for at in self.find("extends") if not self.is_within("class", at))
        return next((self.text(at + 1) for at in outer), "RefCounted")

    def uses(self, owner: str, member: str) -> Iterator[int]:
        """The `member` of each `owner.member`, where no variable hides Godot's `owner`."""
        for at in self.find(member):
            is_named = self.is_member(at) and self.text(at - 2) == owner
            if is_named and not self.is_member(at - 2) and self.declaration(at - 2) is None:
                yield at

    def calls(self, name: str) -> Iterator[int]:
        return (at for at in self.find(name) if self.is_call(at) and not self.is_declaration(at))

    def arguments(self, call: int) -> list[range]:
        opening = call + 1
        closing = self.partner[opening]
        commas = [
            at
            for at in range(opening + 1, closing)
            if self.text(at) == "," and self._bracket_around[at] == opening
        ]
        bounds = zip([opening, *commas], [*commas, closing], strict=True)
        return [range(start + 1, end) for start, end in bounds if end > start + 1]

    def receiver(self, member: int) -> range:
        """The expression before a member's dot. It is empty if there is no dot."""
        if not self.is_member(member):
            return range(member, member)
        at = member - 2
        while True:
            if self.text(at) in CLOSING:
                at = self.partner[at]
                before = self.token(at - 1)
                is_match = before.text in ("match", "when") and not self.is_member(at - 1)
                if self.tokens[at].indent is not None or not before.ends_value or is_match:
                    return range(at, member - 1)
                at -= 1
            elif self.is_member(at):
                at -= 2
            else:
                return range(at, member - 1)

    def repeat(self, receiver: range) -> str | None:
        """The receiver's text, if that is on one line and evaluating it again changes nothing."""
        if not receiver or self.text(receiver.stop - 1) == "super":
            return None if self.is_within("static", receiver.start) else "self"
        text = self.source[self.tokens[receiver.start].start : self.tokens[receiver.stop - 1].end]
        calls = (self.text(at) for at in receiver if self.is_call(at) or self.text(at) == "await")
        return text if "\n" not in text and _GETTERS.issuperset(calls) else None

    def is_statement(self, span: range) -> bool:
        """Whether this expression is a whole statement, whose value nothing uses."""
        before, after = self.text(span.start - 1), self.token(span.stop)
        opening = self._bracket_around[span.start]
        if opening is not None:
            inside = (
                at for at in range(opening, span.start) if self._bracket_around[at] == opening
            )
            last = [text for text in map(self.text, inside) if text in ("func", ",")][-1:]
            if last != ["func"]:
                return False
        begins = self.tokens[span.start].indent is not None or before in (":", ";")
        return begins and (after.indent is not None or after.text in {";", ",", *CLOSING})
