"""Coverage by file and line, as LCOV has it. Unlike counters, it merges across runs."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from tickbridge.errors import InputError
from tickbridge.running.rewriting.survey import file_digest

Totals = dict[str, list[int]]

_log = logging.getLogger("tickbridge")
_RECORD = re.compile(r"(TN|SF):")


@dataclass
class FileCounts:
    """How often each part of one source file ran. Parts that never did have a count of 0.

    Attributes:
        digest: Of the file's contents at the time.
        functions: By line and name.
        branches: By line, the decision's number on that line, and the outcome's number.
    """

    digest: str = ""
    functions: Counter[tuple[int, str]] = field(default_factory=Counter)
    lines: Counter[int] = field(default_factory=Counter)
    branches: Counter[tuple[int, int, int]] = field(default_factory=Counter)

    def add(self, other: "FileCounts") -> None:
        self.functions.update(other.functions)
        self.lines.update(other.lines)
        self.branches.update(other.branches)


@dataclass
class Tracefile:
    """`files` is by absolute path. A built-in script is a part of its scene's file."""

    files: dict[Path, FileCounts] = field(default_factory=dict)

    @property
    def totals(self) -> Totals:
        """`[hit, all]` for `"functions"`, `"lines"` and `"branches"`."""
        return {
            kind: _tally(n for file in self.files.values() for n in getattr(file, kind).values())
            for kind in ("functions", "lines", "branches")
        }

    def merge(self, other: "Tracefile") -> None:
        """Adds the other's counts.

        Counts of two versions of a file are never mixed. Those of the version that is on disk are
        kept, or else the other's.
        """
        for path, counts in other.files.items():
            own = self.files.get(path)
            if own and own.digest != counts.digest:
                _log.warning(f"{path} has changed, so the coverage of one version is dropped.")
                if path.is_file() and own.digest == file_digest(path.read_bytes()).hex():
                    continue
                del self.files[path]
            self.files.setdefault(path, FileCounts(counts.digest)).add(counts)

    def text(self) -> str:
        records = (_record(path, counts) for path, counts in sorted(self.files.items()))
        return "".join(f"{line}\n" for record in records for line in record)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Replaces an LCOV file, and refuses to replace any other."""
        file = check_destination(path)
        try:
            file.write_text(self.text(), "utf-8", "surrogateescape", newline="\n")
        except OSError as error:
            raise InputError(f"Cannot write the coverage to {file}: {error.strerror}.") from error

    @classmethod
    def read(cls, *paths: str | os.PathLike[str]) -> Self:
        """Merges files that tickbridge has written."""
        merged = cls()
        for path in paths:
            try:
                merged.merge(cls.parse(Path(path).read_text("utf-8-sig", "surrogateescape")))
            except (OSError, ValueError) as error:
                raise InputError(f"{path} cannot be read as LCOV: {error}") from error
        return merged

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises `ValueError` for text that is not LCOV, or is cut short."""
        *records, rest = text.split("end_of_record")
        if rest.strip():
            raise ValueError("it does not end with end_of_record")
        merged = cls()
        for record in records:
            merged.merge(cls(dict([_parse_record(record)])))
        return merged


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Makes its folder. Call it before a run too, so that a wrong path costs no time."""
    file = Path(path).absolute()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists():
            with file.open(encoding="utf-8-sig", errors="replace") as earlier:
                if (start := earlier.read(3)) and not _RECORD.match(start):
                    raise InputError(
                        f"{path} is not an LCOV file, so coverage will not replace it. Give "
                        "another name, such as coverage.lcov."
                    )
    except OSError as error:
        raise InputError(f"Cannot write the coverage to {path}: {error.strerror}.") from error
    return file


def _tally(counts: Iterable[int]) -> list[int]:
    hits = [count > 0 for count in counts]
    return [sum(hits), len(hits)]


def _record(path: Path, counts: FileCounts) -> Iterator[str]:
    yield from ("TN:", f"SF:{path}", f"VER:{counts.digest}")
    functions = sorted(counts.functions.items())
    yield from (f"FN:{line},{name}" for (line, name), _ in functions)
    yield from (f"FNDA:{count},{name}" for (_, name), count in functions)
    yield "FNF:{1}\nFNH:{0}".format(*_tally(counts.functions.values()))
    reached = {branch[:2] for branch, count in counts.branches.items() if count}
    for (line, decision, outcome), count in sorted(counts.branches.items()):
        yield f"BRDA:{line},{decision},{outcome},{count if (line, decision) in reached else '-'}"
    yield "BRF:{1}\nBRH:{0}".format(*_tally(counts.branches.values()))
    yield from (f"DA:{line},{count}" for line, count in sorted(counts.lines.items()))
    yield "LF:{1}\nLH:{0}".format(*_tally(counts.lines.values()))
    yield "end_of_record"


def _parse_record(record: str) -> tuple[Path, FileCounts]:
    path, counts = None, FileCounts()
    function_lines: dict[str, int] = {}
    for entry in record.splitlines():
        key, _, value = entry.partition(":")
        match key, value.split(","):
            case "SF", _:
                path = Path(value)
            case "VER", _:
                counts.digest = value
            case "FN", [line, *_, name]:
                function_lines[name] = int(line)
            case "FNDA", [count, name] if name in function_lines:
                counts.functions[function_lines[name], name] += int(count)
            case "DA", [line, count, *_]:
                counts.lines[int(line)] += int(count)
            case "BRDA", [line, decision, outcome, count]:
                branch = int(line), int(decision), int(outcome)
                counts.branches[branch] += 0 if count == "-" else int(count)
    if path is None:
        raise ValueError("a record has no SF line")
    return path, counts
