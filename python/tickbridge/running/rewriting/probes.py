"""Puts a counter before each block of a script, and on each outcome of its conditions.

A probe is a call of the extension's `TickCounters`, on the line of the statement that it counts.
Its number is at first one within the file, so that a file is only read again when it changes.
`number_probes` then makes it one within the project.
"""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Set
from typing import Literal

from msgspec import Struct, field

from tickbridge.running.rewriting.edits import Edit, surround
from tickbridge.running.rewriting.script import Script
from tickbridge.running.rewriting.tokens import CLOSING, UnreadableError

FunctionKind = Literal["func", "accessor", "lambda"]

_COUNTERS = "TickCounters"
_UNNUMBERED = re.compile(rb"\0(\d+)\0")
_OPENING = frozenset("([{")
_ENDS_STATEMENT = frozenset((";", ",", *CLOSING))
_PREFIX_SYMBOLS = frozenset("([{-+~!")
_JOINING_WORDS = frozenset(("elif", "else", "as", "is", "in", "and", "or"))
_JUMPS = frozenset(("return", "break", "continue"))
_LEAVING = _JUMPS | {"await"}
_REGIONS = ("@warning_ignore_start", "@warning_ignore_restore")
# A statement with one of these may never finish: it waits, or a script error ends its function.
_MAY_STOP = frozenset(("await", "(", "[", ".", "/", "%", "/=", "%=", "as"))


class ProbedFunction(Struct, array_like=True):
    """Its first block is its entry. A lambda's blocks are not those of the function around it."""

    name: str
    kind: FunctionKind
    line: int
    last_line: int = 0
    digest: str = ""
    blocks: list[int] = field(default_factory=list)


class BranchPoint(Struct, array_like=True):
    """A condition, or a `match`.

    Attributes:
        outcomes: A counter for each: true and then false, or each arm.
        tries: If the last outcome has no counter, one that counts all outcomes together.
    """

    line: int
    outcomes: list[int]
    tries: int | None = None


class Probes(Struct, array_like=True):
    """`lines` pairs the line of each statement with the counter that says how often it began."""

    first_counter: int
    counters: int = 0
    functions: list[ProbedFunction] = field(default_factory=list)
    lines: list[tuple[int, int]] = field(default_factory=list)
    decisions: list[BranchPoint] = field(default_factory=list)


def place_probes(script: Script, first_counter: int) -> tuple[Probes, list[Edit]]:
    """Apply the edits after all others. Raises `UnreadableError` if it cannot follow the script."""
    if _COUNTERS in script.names or "\0" in script.source:
        raise UnreadableError(f"it has the name {_COUNTERS}, or a zero byte")
    walk = _Walk(script, first_counter)
    try:
        walk.class_body()
    except RecursionError:
        raise UnreadableError("its blocks are nested too deeply") from None
    return walk.probes, walk.edits


def number_probes(file: bytes, first_counter: int) -> bytes:
    return _UNNUMBERED.sub(lambda found: b"%d" % (first_counter + int(found[1])), file)


def _call(method: str, counter: int) -> str:
    return f"{_COUNTERS}.{method}(\0{counter}\0)"


class _Walk:
    """Follows Godot's grammar for statements. Each method leaves `_at` after what it has read."""

    def __init__(self, script: Script, first_counter: int) -> None:
        self.probes = Probes(first_counter)
        self.edits: list[Edit] = []
        self._script = script
        self._text = script.text
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", script.source))]
        self._at = 0
        self._indent = 0  # of the innermost block that has lines of its own
        self._statement_line = 0
        self._has_jumped = False  # in the statement that has just been read
        self._open: list[ProbedFunction] = []
        self._member = ""  # the latest variable of a class, which owns accessors and lambdas
        self._lambdas: dict[str, int] = {}

    def class_body(self) -> None:
        script = self._script
        while self._at < len(script.tokens):
            at = self._at
            word = self._keyword(at)
            if word == "func":
                self._function()
            elif self._is_accessor(at):
                self._function(f"{self._member}.{self._text(at)}")
            else:
                if word == "var":
                    self._member = self._qualify(at + 1)
                self._at += 1

    def _keyword(self, at: int) -> str:
        token = self._script.token(at)
        return token.text if token.kind == "keyword" else ""

    def _begins_line(self, at: int) -> bool:
        return self._script.token(at).indent is not None

    def _line(self, at: int) -> int:
        return bisect_right(self._line_starts, self._script.tokens[at].start)

    def _lost(self) -> UnreadableError:
        line = self._line(min(self._at, len(self._script.tokens) - 1))
        return UnreadableError(f"line {line} is not understood")

    def _qualify(self, name: int) -> str:
        words = map(self._script.opening_word, self._script.headings(name))
        classes = [self._text(at + 1) for at in words if self._text(at) == "class"]
        return ".".join([*reversed(classes), self._text(name)])

    def _is_accessor(self, at: int) -> bool:
        script = self._script
        if self._text(at) not in ("get", "set") or any(script.brackets(at)):
            return False
        after = script.partner[at + 1] + 1 if script.is_call(at) else at + 1
        return self._text(after) == ":" and (self._begins_line(at) or self._text(at - 1) == ":")

    def _new_counter(self) -> int:
        counter = self.probes.first_counter + self.probes.counters
        self.probes.counters += 1
        self._open[-1].blocks.append(counter)
        return counter

    def _function(self, accessor: str = "") -> None:
        start = self._at
        self._at += 1
        kind: FunctionKind = "accessor" if accessor else "lambda"
        name = accessor
        if not accessor and self._text(self._at) != "(":
            if not (
                self._open or any(self._script.brackets(start)) or self._text(start - 1) == "="
            ):
                kind, name = "func", self._qualify(self._at)
            self._at += 1
        if not name:
            owner = self._open[-1].name if self._open else self._member
            self._lambdas[owner] = self._lambdas.get(owner, 0) + 1
            name = f"{owner}.<lambda {self._lambdas[owner]}>"
        function = ProbedFunction(name, kind, self._line(start))
        self._open.append(function)
        self._expression({":", ";"}, is_constant=True)
        if self._text(self._at) == ":":  # An abstract function has no body.
            self.probes.functions.append(function)
            line = self._statement_line
            self._body()
            self._statement_line = line
            function.last_line = self._line(self._at - 1)
            function.digest = self._digest(range(start, self._at))
        self._open.pop()

    def _digest(self, span: range) -> str:
        """Comments, blank lines, line ends and the kind of indentation make no difference."""
        tokens = self._script.tokens[span.start : span.stop]
        depths = sorted({token.indent for token in tokens[1:] if token.indent is not None})
        words = [tokens[0].text]
        for token in tokens[1:]:
            if token.indent is not None:
                words.append(f"\n{depths.index(token.indent)}")
            words.append(token.text.replace("\r", ""))
        return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:16]

    def _begins_statement(self) -> bool:
        token = self._script.token(self._at)
        if token.kind == "symbol":
            return token.text in _PREFIX_SYMBOLS
        return self._keyword(self._at) not in _JOINING_WORDS

    def _is_in_block(self, indent: int | None) -> bool:
        """Whether a statement stands here, of a block with this indent, or of a one-line body."""
        own = self._script.token(self._at).indent
        if own is None:
            return self._text(self._at - 1) == ";" and self._begins_statement()
        return own == indent and self._begins_statement()

    def _pass_colon(self) -> None:
        if self._text(self._at) != ":":
            raise self._lost()
        self._at += 1
        if not self._begins_statement():
            raise self._lost()

    def _body(self) -> int:
        """Reads from a heading's colon, and returns the counter of the first block."""
        self._pass_colon()
        indent, outer = self._script.token(self._at).indent, self._indent
        self._indent = outer if indent is None else indent
        first = counter = self._probe()
        while True:
            following = self._statement(counter, indent)
            while self._text(self._at) == ";":
                self._at += 1
            if not self._is_in_block(indent):
                self._indent = outer
                return first
            counter = self._probe() if following is None else following

    def _probe(self) -> int:
        """It stands before the statement's annotations, which would otherwise apply to it."""
        counter = self._new_counter()
        rest = range(self._at, len(self._script.tokens))
        self.edits += surround(self._script, rest, f"{_call('hit', counter)}; ", "")
        return counter

    def _statement(self, counter: int, indent: int | None) -> int | None:
        """Returns the next statement's counter, unless that needs a new probe."""
        script = self._script
        if self._text(self._at) in _REGIONS and script.is_call(self._at):
            self._at = script.partner[self._at + 1] + 1
            return counter
        start = self._at = script.opening_word(self._at)
        if not self._begins_statement():
            raise self._lost()
        word = self._text(start)
        self._statement_line = self._line(start)
        is_comment = script.token(start).kind == "string" and self._begins_line(start + 1)
        if word != "const" and not is_comment:
            self.probes.lines.append((self._statement_line, counter))
        following = None
        if word == "if":
            following = self._if(indent)
        elif word == "match":
            self._match(counter)
        elif word in ("for", "while"):
            self._at += 1
            if word == "for":
                self._expression({"in"})  # past the colon of `for i: int in`
            self._expression({":"})
            self._body()
        else:
            self._expression(_ENDS_STATEMENT, is_constant=word == "const")
            words = map(self._text, range(start, self._at))
            following = counter if word not in _JUMPS and _MAY_STOP.isdisjoint(words) else None
        self._has_jumped = word in _JUMPS
        return following

    def _if(self, indent: int | None) -> int | None:
        first = self._at
        while True:
            decision = BranchPoint(self._statement_line, [])
            self.probes.decisions.append(decision)
            start = self._at = self._at + 1
            self._expression({":"})
            condition = range(start, self._at)
            decision.outcomes.append(self._body())
            is_own = self._script.token(self._at).indent == self._indent
            word = self._keyword(self._at) if is_own else ""
            if word == "else":
                self._at += 1
                decision.outcomes.append(self._body())
                return None
            if start == first + 1 and is_own and self._is_in_block(indent):
                body = map(self._keyword, range(condition.stop, self._at))
                if self._has_jumped or _LEAVING.isdisjoint(body):
                    return self._count_false_by_next_statement(decision)
            failed = self._new_counter()
            decision.outcomes.append(failed)
            self._wrap(condition, f" or {_call('hit_false', failed)}")
            if word != "elif":
                return None
            self._statement_line = self._line(self._at)
            self.probes.lines.append((self._statement_line, failed))

    def _count_false_by_next_statement(self, decision: BranchPoint) -> int:
        """For a lone `if` whose body always leaves, or never does. It saves the slowest probe."""
        following = self._probe()
        if self._has_jumped:
            decision.outcomes.append(following)
        else:
            decision.tries = following
        return following

    def _wrap(self, condition: range, after: str) -> None:
        if not condition:
            raise self._lost()
        self.edits += surround(self._script, condition, "(", f"){after}")

    def _match(self, counter: int) -> None:
        decision = BranchPoint(self._statement_line, [], counter)
        self._at += 1
        self._expression({":"})
        self._pass_colon()
        indent = self._script.token(self._at).indent
        if indent is None:
            raise self._lost()
        outer, self._indent = self._indent, indent
        while self._is_in_block(indent):
            start = self._at = self._script.opening_word(self._at)
            if self._text(start) == "pass":
                self._at += 1
                continue
            self._expression({":"}, is_constant=True)
            pattern = [self._text(at) for at in range(start, self._at)]
            if pattern == ["_"] or pattern[:-1] == ["var"] or pattern[-2:] == [",", "_"]:
                decision.tries = None
            decision.outcomes.append(self._body())
        self._indent = outer
        if len(decision.outcomes) + (decision.tries is not None) > 1:
            self.probes.decisions.append(decision)

    def _expression(self, ends: Set[str], *, is_constant: bool = False) -> None:
        """Reads up to one of `ends`, or the next line, outside the brackets that it opens.

        Args:
            is_constant: Godot may need its value as it compiles, so only lambdas get probes.
        """
        script, start = self._script, self._at
        conditions: list[int] = []  # the `if` of each ternary whose `else` is to come
        while self._at < len(script.tokens):
            at = self._at
            text, word = self._text(at), self._keyword(at)
            if text in ends or text in CLOSING:
                return
            if at > start and self._begins_line(at) and ends is not CLOSING:
                return
            if word == "func":
                self._function()
                continue
            self._at += 1
            if text in _OPENING:
                self._expression(
                    CLOSING, is_constant=is_constant or self._text(at - 1) == "preload"
                )
                self._at = script.partner[at] + 1
            elif word == "if":
                conditions.append(at)
            elif word == "else" and conditions and not is_constant:
                self._ternary(range(conditions.pop() + 1, at))

    def _ternary(self, condition: range) -> None:
        passed, failed = self._new_counter(), self._new_counter()
        self.probes.decisions.append(BranchPoint(self._statement_line, [passed, failed]))
        self._wrap(condition, f" and {_call('hit_true', passed)} or {_call('hit_false', failed)}")
