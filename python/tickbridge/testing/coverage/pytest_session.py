"""The pytest hooks of --game-coverage, which are registered only when that is given."""

from typing import Any

import pytest

from tickbridge.errors import InputError
from tickbridge.testing.coverage.collector import Collector
from tickbridge.testing.coverage.lcov import Tracefile

_FROM_WORKER = "tickbridge_coverage"


class SessionCoverage:
    """Under xdist, each worker sends its counts to the main process, which writes the file."""

    def __init__(self, path: str, addons: list[str]) -> None:
        try:
            self._collector = Collector(path, addons)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        self._outer, Collector.of_tests = Collector.of_tests, self._collector
        self._summary = ""

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        text, notes = getattr(node, "workeroutput", {}).pop(_FROM_WORKER, ("", ()))
        self._collector.tracefile.merge(Tracefile.parse(text))
        self._collector.notes.update(notes)

    @pytest.hookimpl(trylast=True)  # after the session's fixtures have closed their games
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        collector = self._collector
        if (output := getattr(session.config, "workeroutput", None)) is not None:
            output[_FROM_WORKER] = collector.tracefile.text(), list(collector.notes)
        elif not session.config.option.collectonly:
            try:
                collector.write()
                self._summary = collector.describe()
            except InputError as error:
                self._summary = str(error)
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._summary:
            terminalreporter.write_line(self._summary)

    def pytest_unconfigure(self) -> None:
        Collector.of_tests = self._outer
