"""Splits GDScript into tokens, without its comments."""

import re
from typing import Literal, NamedTuple, cast

Kind = Literal["name", "keyword", "string", "number", "node", "annotation", "symbol"]

# GDScript takes `match` and `when` for names too.
_KEYWORDS = frozenset(
    {"if", "elif", "else", "for", "while", "break", "continue", "pass", "return", "await"}
    | {"class", "class_name", "extends", "signal", "func", "static", "const", "enum", "var"}
    | {"is", "in", "as", "and", "or", "not"}
)
_STRING = "|".join(
    rf"{quote}(?:[^\\{quote[0]}]++|\\.|(?!{quote}){quote[0]})*+{quote}"
    for quote in ('"""', "'''", '"', "'")
)
_NAME = r"[^\x00-@\[-^`{-\x7f\ufeff][^\x00-/:-@\[-^`{-\x7f]*+"
_NODE_PATH = rf"/?%?(?:{_NAME}|{_STRING})(?:/%?(?:{_NAME}|{_STRING}))*+"
_TOKEN = re.compile(
    r"(?:[ \t\r\ufeff]++|\#[^\n]*+|\\\r?\n(?:[ \t]*+\#[^\n]*+\n)*+)*+"
    rf"(?:(?P<newline>\n|\Z)|(?P<string>[r&^]?(?:{_STRING}))|(?P<name>{_NAME})"
    r"|(?P<number>\d\w*+(?:\.(?!\.)\w*+)?)"
    rf"|(?P<node>\${_NODE_PATH})|(?P<annotation>@{_NAME})"
    r"|(?P<symbol>->|[-+*/%&|^<>=!:]=|.))",
    re.DOTALL,
)
_UNIQUE_NODE = re.compile(rf"(?P<node>%{_NODE_PATH})", re.DOTALL)
CLOSING = frozenset(")]}")


class UnreadableError(Exception):
    """The text is not GDScript as far as the rewrite can tell. The message says why."""


class Token(NamedTuple):
    """`indent` is in characters for the first token of a line, and `None` for the others."""

    kind: Kind
    text: str
    start: int
    indent: int | None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def ends_value(self) -> bool:
        return self.kind in ("name", "string", "number", "node") or self.text in CLOSING


def tokenize(source: str) -> list[Token]:
    tokens: list[Token] = []
    line_start: int | None = 0
    at = 0
    while at < len(source):
        found = _TOKEN.match(source, at)
        assert found is not None
        kind = found.lastgroup or ""
        text, start, at = found[kind], found.start(kind), found.end()
        if kind == "newline":
            line_start = at
            continue
        if kind == "name" and text in _KEYWORDS and not (tokens and tokens[-1].text == "."):
            kind = "keyword"
        elif text == "%" and (line_start is not None or not tokens[-1].ends_value):
            if node := _UNIQUE_NODE.match(source, start):
                kind, text, at = "node", node[0], node.end()
        elif text in ('"', "'"):
            raise UnreadableError(f"the string on line {line_at(source, start)} never ends")
        indent = None if line_start is None else start - line_start
        tokens.append(Token(cast("Kind", kind), text, start, indent))
        line_start = None
    return tokens


def line_at(source: str, offset: int) -> int:
    return source.count("\n", 0, offset) + 1
