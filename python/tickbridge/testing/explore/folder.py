"""An exploration's output folder: what is in it, and how earlier results are known."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import msgspec
from PIL import Image

from tickbridge.common.output_folder import OutputFolder
from tickbridge.errors import InputError
from tickbridge.recording.reader import read_records
from tickbridge.testing.explore import kept, results

RESULTS, ROUTES, PAGE, PICTURE = "results.json", "routes.json", "report.html", "map.png"
CORPUS, COVERAGE = "corpus.json", "coverage.lcov"
RECORDINGS, TESTS, LEVEL = "recordings", "tests", "0-level.tbrec"
_PARAMETERS = {"tickbridge.explore", "tickbridge.search"}  # An exploration's recording has one.


class _Recorded(msgspec.Struct):
    recording: str | None


class _EarlierResults(msgspec.Struct):
    """Version 1 had no `version`."""

    game: str
    broken_routes: list[str]
    targets: list[_Recorded]
    findings: list[_Recorded]
    unconfirmed: list[_Recorded] = []
    version: int = 1


def open_folder(path: Path) -> OutputFolder:
    """People commit routes and CI keeps results, so those are known by their content alone."""
    return OutputFolder(path, "explore", _recognise(path), editable=(RESULTS, ROUTES, CORPUS))


def _recognise(folder: Path) -> Iterator[str]:
    with suppress(InputError):
        if kept.read_routes_header(folder / ROUTES):
            yield ROUTES
    with suppress(InputError):
        if (
            corpus := kept.read_kept(folder / CORPUS, kept.KeptCorpus, kept.CORPUS_VERSION)
        ) and corpus.runs:
            yield CORPUS
    try:
        document = json.loads((folder / RESULTS).read_text("utf-8-sig"))
        earlier = msgspec.convert(document, _EarlierResults)
    except (OSError, ValueError, msgspec.ValidationError):
        return
    if earlier.version > results.VERSION:
        return
    yield RESULTS
    named = [each.recording for each in earlier.targets + earlier.findings + earlier.unconfirmed]
    for name in {PureWindowsPath(each).name for each in named if each} | {LEVEL}:
        if _was_explored(folder / RECORDINGS / name):
            yield f"{RECORDINGS}/{name}"
    with suppress(OSError, ValueError):
        page = (folder / PAGE).read_text("utf-8")
        if "<title>Exploring " in page and "content=\"default-src 'none';" in page:
            yield PAGE
            with Image.open(folder / PICTURE) as picture:
                if f'width="{picture.width}" height="{picture.height}" alt="The level' in page:
                    yield PICTURE


def _was_explored(recording: Path) -> bool:
    try:
        first = next(read_records(recording), None)
    except InputError:
        return False
    return isinstance(first, dict) and not _PARAMETERS.isdisjoint(first.get("parameters", {}))
