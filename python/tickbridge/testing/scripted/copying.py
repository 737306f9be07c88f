"""Copies a written test to another folder, from which it must still find its game."""

import ast
import json
import os
from collections.abc import Iterator
from pathlib import Path

from tickbridge.errors import InputError


def copy_test(source: Path, target: Path) -> None:
    """Raises `InputError` if the target exists, or the source is no Python file."""
    try:
        lines = source.read_bytes().splitlines(keepends=True)
        paths = list(_find_paths(ast.parse(b"".join(lines))))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{source} is not a Python file: {error}.") from None
    for found in sorted(paths, key=lambda each: (each.lineno, each.col_offset), reverse=True):
        place = source.parent / str(found.value)
        if found.lineno == found.end_lineno and place.exists():
            moved = Path(os.path.relpath(place.resolve(), target.parent.resolve())).as_posix()
            line, text = lines[found.lineno - 1], json.dumps(moved, ensure_ascii=False).encode()
            lines[found.lineno - 1] = line[: found.col_offset] + text + line[found.end_col_offset :]
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as file:
            file.writelines(lines)
    except FileExistsError:
        raise InputError(f"{target} exists. Choose another name, or delete it.") from None


def _find_paths(tree: ast.AST) -> Iterator[ast.Constant]:
    """The texts in `open_game("...")` and in `Path(__file__).parent / "..."`."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("open_game"), [ast.Constant(str()) as path, *_]):
                yield path
            case ast.BinOp(left, ast.Div(), ast.Constant(str()) as path):
                if ast.unparse(left) == "Path(__file__).parent":
                    yield path
