"""One game under test: what has been done in it, and what becomes of a failure."""

import atexit
import inspect
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tickbridge.common.text import counted, printable
from tickbridge.errors import BridgeError, CommandFailedError, EngineLostError, InputError
from tickbridge.running.launcher.relauncher import Relauncher
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.drawn_copy import Photographer
from tickbridge.testing.driver.driver import Driver, StepError
from tickbridge.testing.driver.route import Advance, RouteStep
from tickbridge.testing.scripted.failure import (
    MOST_STEPS,
    Evidence,
    FailureFolder,
    GameAssertionError,
    LoggedStep,
    NoWayError,
    add_pictures,
)
from tickbridge.testing.scripted.warm_start import WarmStart

if TYPE_CHECKING:
    from PIL import Image

__tracebackhide__ = True  # pytest then shows the test's own line

_MOST_FAULTS_TOLD = 5


class GameSession:
    """What `Game`, its locators and `expect` share.

    Attributes:
        timeout: In ticks, for the waits that name none.
        awaits_quit: A game that quits does not fail the test.
        relauncher: For the copies in which a way is searched for.
    """

    def __init__(
        self,
        run: RunSpec,
        *,
        drawn: bool,
        timeout: int,
        failures: Path,
        on_output: Callable[[int, str], None] | None,
        warm_start: WarmStart | None,
    ) -> None:
        self.timeout = timeout
        self.awaits_quit = False
        self.loss: EngineLostError | None = None
        self._folder = FailureFolder(failures, str(run.game))
        self._entries: deque[LoggedStep] = deque(maxlen=MOST_STEPS)
        self._faults_told = 0
        self._failure: tuple[BaseException, Evidence] | None = None
        self._has_failed = self._is_concluded = self._is_closed = False
        self._is_grouping = False
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="tickbridge-test-"))
            self.relauncher = stack.enter_context(Relauncher())
            self._recording = Path(scratch, "test.tbrec")
            lent = warm_start.lend(run) if warm_start and not drawn else nullcontext()
            self.driver = Driver(
                run,
                drawn=drawn,
                recording=self._recording,
                relauncher=stack.enter_context(lent),
                on_output=on_output,
            )
            self._stack = stack.pop_all()
        self.photographer = Photographer(self.driver)
        self._folder.remove()
        atexit.register(self.close)

    def call_when_closed(self, callback: Callable[[], None]) -> None:
        self._stack.callback(callback)

    def perform(self, action: str, *steps: RouteStep) -> Any:
        with self.doing(action):
            return self.driver.perform(*steps)

    @contextmanager
    def doing(self, action: str) -> Iterator[None]:
        """Notes one line of the test, and turns what goes wrong in it into a failure."""
        if self._is_closed:
            raise InputError(f"{action}: the game has been closed. Open another.")
        if self.loss:
            raise self.fail(f"{action}: the game is gone. {self.loss}")
        entry = LoggedStep(action, _find_caller(), self.driver.tick)
        if not self._is_grouping:
            self._entries.append(entry)
        problem = ""
        try:
            yield
        except StepError as error:
            if error.refused:
                raise InputError(printable(f"{action}: {error}")) from None
            waited = self.driver.tick - entry.start
            after = f" waited {counted(waited, 'tick')}, but" if waited else ":"
            problem = f"{action}{after} {error}"
        except (NoWayError, CommandFailedError) as error:
            problem = f"{action}: {error}"
        except EngineLostError as error:
            self.loss = error
            self.driver.close()  # which completes the recording, and the list of faults
            problem = "" if error.quit and self.awaits_quit else f"{action}: {error}"
        finally:
            entry.end, entry.turns = self.driver.tick, len(self.driver.turns)
        if message := "\n".join(filter(None, [self._take_faults(f"During {action}"), problem])):
            raise self.fail(message) from None

    @contextmanager
    def grouping(self, action: str) -> Iterator[None]:
        """Notes all that is done within it as one line."""
        with self.doing(action):
            was_grouping, self._is_grouping = self._is_grouping, True
            try:
                yield
            finally:
                self._is_grouping = was_grouping

    def check_faults(self, when: str) -> None:
        if message := self._take_faults(when):
            raise self.fail(message) from None

    def fail(self, message: str, pictures: dict[str, "Image.Image"] | None = None) -> Exception:
        """Leaves a page at once. Its pictures take long, and wait until the test has failed."""
        evidence = self._gather(printable(message))
        evidence.pictures = pictures or {}
        where = self._folder.write(evidence, self.driver, self._recording)
        failure = GameAssertionError(f"{evidence.message}\n{where}")
        self._failure = failure, evidence
        return failure

    def conclude(self, error: BaseException | None) -> None:
        """Call it when the test's body has ended, with what it raised."""
        if self._is_concluded or self._is_closed:
            return
        self._is_concluded = True
        if error is not None:
            self._blame(error)
        elif not self.loss:
            # What the last step has deferred runs in the next tick.
            self.awaits_quit = True
            with self._blaming():
                self.perform("the tick after the last step", Advance(ticks=1))

    def close(self, error: BaseException | None = None) -> None:
        if self._is_closed:
            return
        has_verdict = self._is_concluded
        try:
            self.conclude(error)
        finally:
            atexit.unregister(self.close)
            self._is_closed = True
            with self._stack:
                self.photographer.close()
                self.driver.close()
                try:
                    if error is None and not self._has_failed:
                        with self._blaming():
                            self.check_faults("By the end of the test")
                finally:
                    self._complete_page(has_verdict)

    def _complete_page(self, has_verdict: bool) -> None:
        if has_verdict and not self._has_failed:  # A test that passed has caught its failures.
            self._folder.remove()
        if self._failure and self._has_failed:
            add_pictures(self._failure[1], self.driver)
            self._folder.write(self._failure[1], self.driver, self._recording)

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except GameAssertionError as failure:
            self._blame(failure)
            raise

    def _blame(self, error: BaseException) -> None:
        """Any exception gets a page, a plain `assert`'s too; but not Ctrl-C, nor a skip."""
        if not isinstance(error, Exception) and type(error).__name__ != "Failed":  # pytest.fail's
            return
        self._has_failed = True
        if self._failure is None or self._failure[0] is not error:
            evidence = self._gather(printable(f"{type(error).__name__}: {error}"))
            error.add_note(self._folder.write(evidence, self.driver, self._recording))
            self._failure = error, evidence

    def _gather(self, message: str) -> Evidence:
        screen = None
        with suppress(BridgeError):
            screen = None if self.loss else self.driver.list_screen()
        entries = [replace(entry) for entry in self._entries]
        if entries:  # It may be a group that has yet to end.
            entries[-1].end, entries[-1].turns = self.driver.tick, len(self.driver.turns)
        return Evidence(message, entries, len(self.driver.turns), screen, self.loss)

    def _take_faults(self, when: str) -> str:
        fresh = self.driver.faults[self._faults_told :]
        self._faults_told += len(fresh)
        lines = [f"  {fault}" for fault in fresh]
        if not lines:
            return ""
        head = f"{when}, the game had {counted(len(lines), 'script error')}:"
        return "\n".join([head, *lines[:_MOST_FAULTS_TOLD]])


def _find_caller() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("tickbridge.", "contextlib")):
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if frame else ""


def spell_call(name: str, *arguments: Any, **options: Any) -> str:
    """As a test would write it. Options that are None are left out."""
    parts = [f"{each!r:.200}" for each in arguments]
    parts += [f"{key}={value!r:.200}" for key, value in options.items() if value is not None]
    return f"{name}({', '.join(parts)})"
