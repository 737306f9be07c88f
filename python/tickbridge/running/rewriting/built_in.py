"""Finds and replaces the scripts that are built into a text scene or resource."""

import re
from collections.abc import Callable

from tickbridge.running.project_settings import unquote
from tickbridge.running.rewriting.tokens import line_at

MARK = b"script/source"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
# Every string is matched, so that nothing inside one is taken for a heading or a script.
_PART = re.compile(
    rf"^\[(?P<heading>(?:[^\]\"\n]++|{_STRING})*+)\]"
    rf"|^script/source\s*=\s*(?P<source>{_STRING})|;[^\n]*+|{_STRING}",
    re.M | re.S,
)
_ID = re.compile(r'\bid="?(\w+)')


def rewrite_built_in(
    path: str, text: str, rewrite: Callable[[str, str, tuple[int, int]], str]
) -> str:
    """`rewrite` returns a script's new source, from its path, source, and first and last line."""
    script_path: str | None = None

    def change(part: re.Match[str]) -> str:
        nonlocal script_path
        if heading := part["heading"]:
            if heading != "resource":  # whose type is in the file's first heading
                name = _ID.search(heading)
                script_path = f"{path}::{name[1]}" if name else path
                script_path = script_path if 'type="GDScript"' in heading else None
            elif text.lstrip("\ufeff").startswith('[gd_resource type="GDScript"'):
                script_path = path
        elif part["source"] and script_path:
            source = unquote(part["source"])
            lines = line_at(text, part.start("source")), line_at(text, part.end())
            if (changed := rewrite(script_path, source, lines)) != source:
                escaped = changed.replace("\\", "\\\\").replace('"', '\\"')
                return f'{text[part.start() : part.start("source")]}"{escaped}"'
        return part[0]

    return _PART.sub(change, text)
