"""Runs pytest for `tickbridge test`, and tells the stream of JSON lines about each test."""

import os
import re
import shlex
import sys
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from tickbridge.cli import stream
from tickbridge.errors import BridgeError, InputError
from tickbridge.testing.playtest.plugin import ScenarioItem

# What `explore` leaves in its folder. The tests there fail on purpose, and are not the user's yet.
_EXPLORE_MANIFEST = ".tickbridge/explore.json"
# The last two lines of a failed scripted test's message.
_LEFT_BEHIND = re.compile(r"Steps and pictures: (?P<page>.*)\n.*?Replay: tickbridge (?P<replay>.*)")
# Our own frames are hidden from a traceback, but not those of the `with` blocks between them.
_CONTEXTLIB_FRAME = re.compile(r"^.*contextlib\.py:\d+: in \w+\n(?: .*\n)*", re.MULTILINE)
_FAILED_CHECK = re.compile(r"^  (?:FAILED|ERROR) +(.*)", re.MULTILINE)  # among a scenario's


def run_tests(tests: Sequence[str], *, only_list: bool, junit: Path | None) -> int:
    for test in tests:
        if not Path(test.partition("::")[0]).exists():
            raise InputError(f"{test} does not exist. Name a folder, a file or FILE::NAME.")
    flags = ["-q", "--continue-on-collection-errors", "-p", "no:cacheprovider", "--rootdir=."]
    flags += ["-Wignore::pytest.PytestAssertRewriteWarning"]  # tickbridge is already imported.
    flags += ["--collect-only"] if only_list else []
    flags += [f"--junit-xml={junit}"] if junit else []
    flags += ["--color=no", "--tb=short"] if stream.is_open() else []
    reporter = _Reporter()
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # into the game
    try:
        status = pytest.main([*flags, "--", *tests], plugins=[reporter])
    finally:
        sys.dont_write_bytecode = wrote_bytecode
    if reporter.interrupted:
        raise KeyboardInterrupt
    if status == pytest.ExitCode.NO_TESTS_COLLECTED and not only_list:
        raise InputError("There are no tests. Name a file test_NAME.py, or NAME.playtest.toml.")
    if status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        return 0
    has_run = status == pytest.ExitCode.TESTS_FAILED and not reporter.has_unreadable
    return BridgeError.exit_status if has_run else InputError.exit_status


class _Reporter:
    def __init__(self) -> None:
        self.interrupted = self.has_unreadable = False
        self._reports: list[pytest.TestReport] = []
        self._line: int | None = None

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_godots = os.path.exists(collection_path.parent / "project.godot")  # noqa: PTH110
        is_results = os.path.exists(collection_path / _EXPLORE_MANIFEST)  # noqa: PTH110
        return (is_godots and collection_path.name == "addons") or is_results or None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.has_unreadable = True
            file = Path(report.nodeid.partition("::")[0])
            stream.emit("test", id=report.nodeid, kind="unreadable", file=file, line=1)
            details = report.longreprtext
            failure = {"message": details.strip().rpartition("\n")[2], "details": details}
            stream.emit("test_ended", id=report.nodeid, outcome="failed", **failure)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            kind = "scenario" if isinstance(item, ScenarioItem) else "script"
            line = (item.location[1] or 0) + 1
            stream.emit("test", id=item.nodeid, kind=kind, file=item.path, line=line)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._reports, self._line = [], None
        stream.emit("test_started", id=nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        if call.excinfo and self._line is None:
            own = [entry for entry in call.excinfo.traceback if entry.path == item.path]
            self._line = own[-1].lineno + 1 if own else None
        self._reports.append((yield).get_result())

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        worst = max(self._reports, key=lambda report: (report.failed, report.skipped))
        stream.emit(
            "test_ended",
            id=nodeid,
            outcome=worst.outcome,
            seconds=sum(report.duration for report in self._reports),
            **(_describe_failure(worst) | {"line": self._line} if worst.failed else {}),
        )

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = excinfo.type is KeyboardInterrupt


def _describe_failure(report: pytest.TestReport) -> dict[str, Any]:
    crash = getattr(report.longrepr, "reprcrash", None)
    message = crash.message if crash else report.longreprtext
    message = re.sub(r"^(?:tickbridge\.[\w.]+|Failed): ", "", message)  # The class says nothing.
    details = _CONTEXTLIB_FRAME.sub("", report.longreprtext)
    failure: dict[str, Any] = {"message": message, "details": details}
    if checks := _FAILED_CHECK.findall(message):
        failure["message"] = "\n".join(" ".join(check.split()) for check in checks)
    if left := _LEFT_BEHIND.search(report.longreprtext):
        words = shlex.split(left["replay"], posix=sys.platform != "win32")
        failure["message"] = _LEFT_BEHIND.sub("", message).strip()
        failure |= {"page": Path(left["page"]), "replay": [word.strip('"') for word in words]}
    return failure
